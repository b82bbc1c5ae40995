"""Points whose features are present or absent, such as species lists and fingerprints.

Each metric is a formula in the 2 × 2 contingency table of two rows, which follows from the rows'
counts and their Hamming distance. That takes d / 64 population counts for a dense pair, and comes
from an inverted index for sparse rows.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from validtree.data.metrics.inverted_index import quick_sums
from validtree.data.metrics.kernels import Cityblock
from validtree.data.metrics.rows import SparseRows, rows_of
from validtree.data.metrics.vectors import MetricRows
from validtree.data.numbers import is_sparse
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import spans

Formula: TypeAlias = Callable[[Array, Array, Array, int], tuple[Array, Array | int]]


def _yule(both: Array, apart: Array, first: Array, n: int) -> tuple[Array, Array]:
    crossed = (first - both) * (apart - (first - both))
    return 2 * crossed, both * (n - both - apart) + crossed


# Numerator and denominator, from the number of features that both items have, that only one has,
# that the first has, and that there are.
FORMULAS: dict[str, Formula] = {
    "dice": lambda both, apart, first, n: (apart, 2 * both + apart),
    "hamming": lambda both, apart, first, n: (apart, n),
    "jaccard": lambda both, apart, first, n: (apart, both + apart),
    "rogerstanimoto": lambda both, apart, first, n: (2 * apart, n + apart),
    "russellrao": lambda both, apart, first, n: (n - both, n),
    "sokalsneath": lambda both, apart, first, n: (2 * apart, both + 2 * apart),
    "yule": _yule,
}
_ENTRIES_AT_ONCE = 2**14  # so that a formula's intermediate arrays stay in the cache


class BinaryRows:
    """A `Source` that counts shared features; any value but 0 is present, and 0 / 0 is 0.

    Dense rows are packed into words of 64 features. Sparse ones become ones, on which the cityblock
    distance counts the features that differ.
    """

    def __init__(self, matrix: Any, metric: str) -> None:
        present, self._formula = matrix != 0, FORMULAS[metric]
        self.n_items, self._n_features = matrix.shape
        self._rows: Any
        if is_sparse(matrix):
            self._rows = rows_of(present.astype(np.float32), np.empty(0), np.empty(0))
            self._counts = np.diff(present.indptr).astype(np.float64)
            self.cost: float = 6 + present.nnz / self.n_items / 8
        else:
            self._rows = packed_bits(present)
            self._counts = np.bitwise_count(self._rows).sum(axis=1, dtype=np.float64)
            self.cost = 5 + self._n_features / 200

    def pairs(self, first: Ints, second: Ints) -> Floats:
        counts = self._counts[first], self._counts[second]
        if isinstance(self._rows, SparseRows):
            apart = MetricRows(Cityblock(), self._rows).pairs(first, second)
        else:
            apart = np.bitwise_count(self._rows[first] ^ self._rows[second]).sum(
                axis=1, dtype=float
            )
        return self._distances(apart, *counts)

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        if isinstance(self._rows, SparseRows):
            tile = quick_sums(Cityblock(), self._rows, self._counts, rows, columns)
        else:
            tile = np.empty((len(rows), len(columns)))
            _count_differences(self._rows[rows], self._rows[columns].T.copy(), tile)
        first, second = self._counts[rows, None], self._counts[columns]
        for start, stop in spans(len(rows), 1 + _ENTRIES_AT_ONCE // max(1, len(columns))):
            self._distances(tile[start:stop], first[start:stop], second)
        return tile

    def _distances(self, apart: Floats, first: Floats, second: Floats) -> Floats:
        """Turn Hamming distances into the metric's, in place, given each item's count."""
        both = 0.5 * (first + second - apart)
        numerator, denominator = self._formula(both, apart, first, self._n_features)
        return np.divide(numerator, np.maximum(denominator, 1), out=apart)


def packed_bits(present: Bools) -> Array:
    """Return each row of booleans as words of 64."""
    n, d = present.shape
    words = np.zeros((n, -(-d // 64)), np.uint64)
    words.view(np.uint8)[:, : -(-d // 8)] = np.packbits(present, axis=1)
    return words


@kernel
def _count_differences(rows: Array, columns: Array, tile: Floats) -> None:
    """Fill a tile with Hamming distances. `rows` is items × words, and `columns` words × items."""
    for r in range(len(rows)):
        counts = tile[r]
        counts[:] = 0.0
        for word in range(len(columns)):
            own, others = rows[r, word], columns[word]
            for c in range(len(counts)):
                counts[c] += np.int32(bit_count(own ^ others[c]))


@helper
def bit_count(word: np.uint64) -> np.uint64:
    """Return the number of set bits. LLVM turns this idiom into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (
        (word >> np.uint64(2)) & np.uint64(0x3333333333333333)
    )
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)
