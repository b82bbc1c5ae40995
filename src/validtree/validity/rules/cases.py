"""Trials for a linkage rule: four clusters that meet the premise of one of the two conditions.

In each trial, clusters 1 and 2 are the closest pair, and merge. Under *monotonicity*, clusters 1, 2
and 3 together are valid, and so must stay closer to each other than to 4. Under *dominance*,
clusters 3 and 4 together are valid, and so must stay closer to each other than to the new union.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats, Ints

MONOTONICITY, DOMINANCE = "monotonicity across merges", "dominance preservation"
LARGEST_CLUSTER = 256

_TRIALS = 2000
# Plain cases come first, so that a counterexample is as easy to read as it can be.
_SIZES = (1, 2, 4, 16, LARGEST_CLUSTER)
_SCALES = ((0, 0), (1, 0), (2, 0), (4, 0), (7, 0), (1, 3), (3, 6), (7, 9))


class Trials(NamedTuple):
    """A row for each: the values d12, d13, d14, d23, d24 and d34, and the sizes n1 to n4."""

    condition: str
    values: Floats
    sizes: Ints


def all_trials(sign: float) -> Iterator[Trials]:
    """Yield batches, always the same, of distances or, for a negative sign, similarities."""
    random = np.random.default_rng(0)
    for largest in _SIZES:
        for spread, reach in _SCALES:
            for condition in MONOTONICITY, DOMINANCE:
                values = _whole_values(random, condition, spread, sign)
                powers = random.integers(-reach - spread * (reach > 0), reach + 1, (_TRIALS, 1))
                values = values * 10.0 ** np.maximum(powers, 0) / 10.0 ** np.maximum(-powers, 0)
                yield Trials(condition, values, _sizes(random, largest))


def _whole_values(random: np.random.Generator, condition: str, spread: int, sign: float) -> Floats:
    """Return values whose offset and gaps are each a digit times 10 to the `spread` at most."""
    shape = 7, _TRIALS
    steps = random.integers(1, 10, shape) * 10.0 ** random.integers(0, spread + 1, shape)
    steps[1 : 3 if condition == MONOTONICITY else 2] *= random.random(_TRIALS) < 0.9  # ties
    d12, a, b, c, d, e, offset = steps
    if condition == MONOTONICITY:
        values = d12 + np.array([0 * a, a, a + c, b, b + d, np.maximum(a, b) + e])
    else:
        values = d12 + np.array([0 * a, a + b, a + c, a + d, a + e, a])
    return np.transpose(values if sign > 0 else values.max(axis=0) + offset - values)


def _sizes(random: np.random.Generator, largest: int) -> Ints:
    """Return sizes that are even on a log scale, but for a third of them that are 1."""
    shape = _TRIALS, 4
    exponents = random.random(shape) * (random.random(shape) < 2 / 3)
    sizes: Ints = ((largest + 1) ** exponents).astype(np.int64)
    return sizes


def as_matrix(values: Floats, sizes: Ints, order: tuple[int, ...], sign: float) -> Floats:
    """Return a trial as a matrix of items: a tight block for each cluster, in the given order."""
    between = np.zeros((4, 4))
    between[np.triu_indices(4, 1)] = values
    between += between.T + np.diag([values[0] * 2**-sign] * 4)
    cluster = np.repeat(order, sizes[list(order)])
    matrix: Floats = between[np.ix_(cluster, cluster)]
    np.fill_diagonal(matrix, 0.0 if sign > 0 else matrix.max())
    return matrix
