"""Points whose features are present or absent, such as species lists and fingerprints."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.runtime.arrays import Array, Floats, Ints

Formula: TypeAlias = Callable[[Array, Array, Array, int], tuple[Array, Array | int]]

# Numerator and denominator, from the features that both items have, that only the first has,
# that only the second has, and their number in all.
FORMULAS: dict[str, Formula] = {
    "dice": lambda both, a, b, n: (a + b, 2 * both + a + b),
    "hamming": lambda both, a, b, n: (a + b, n),
    "jaccard": lambda both, a, b, n: (a + b, both + a + b),
    "rogerstanimoto": lambda both, a, b, n: (2 * (a + b), n + a + b),
    "russellrao": lambda both, a, b, n: (n - both, n),
    "sokalsneath": lambda both, a, b, n: (2 * (a + b), both + 2 * (a + b)),
    "yule": lambda both, a, b, n: (2 * a * b, both * (n - both - a - b) + a * b),
}


class BinaryRows:
    """A `Source` that counts shared features; any value but 0 is present, and 0 / 0 is 0."""

    def __init__(self, matrix: Any, metric: str) -> None:
        self._present = matrix != 0
        self._metric = metric
        self.n_items: int = matrix.shape[0]
        self.cost: float = 10 + matrix.size / self.n_items / 16
        self._counts = np.asarray(self._present.sum(axis=1), dtype=np.float64)
        # A product of zeros and ones is exact while the counts fit the mantissa.
        self._dtype = np.float32 if self._counts.max() < 2**24 else np.float64

    def pairs(self, first: Ints, second: Ints) -> Floats:
        both = (self._present[first] * self._present[second]).sum(axis=1)
        return self._distances(both, self._counts[first], self._counts[second])

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        left, right = (self._present[items].astype(self._dtype) for items in (rows, columns))
        both = left @ right.T
        both = both.toarray(order="C") if is_sparse(both) else both
        return self._distances(both, self._counts[rows, None], self._counts[columns])

    def _distances(self, both: Array, first: Floats, second: Floats) -> Floats:
        both = both.astype(np.float64)
        n_features = self._present.shape[1]
        above, below = FORMULAS[self._metric](both, first - both, second - both, n_features)
        return np.divide(above, np.maximum(below, 1), out=both)
