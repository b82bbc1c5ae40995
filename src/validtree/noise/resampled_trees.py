"""Counting the clusters of one linkage tree in the trees of resampled features."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import squareform

from validtree.agglomerate.linkage import linkage
from validtree.data.points import Points
from validtree.noise.resampling import Resampler
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import WIDTH
from validtree.tree.tree import Tree
from validtree.validity.candidates import OPEN
from validtree.validity.criterion import Criterion, criterion_for
from validtree.validity.rings import Nest, Rings, judge, widen_rings


class Batch(NamedTuple):
    """Resamples `start` to `stop` of those that draw `size` units."""

    size: int
    start: int
    stop: int


class Tally(NamedTuple):
    """For each node, the resamples that rebuilt it and those in which it was valid."""

    rebuilt: Ints
    valid: Ints
    undefined: list[str]

    @classmethod
    def empty(cls, n_nodes: int) -> Self:
        return cls(np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64), [])


class Trial:
    """The tree of the data as it is, and a way to count its clusters in a batch of resamples."""

    def __init__(
        self, points: Points, method: str | Callable[..., float], unit_of: Ints, seed: int
    ) -> None:
        self._resampler, self._method, self._unit_of, self._seed = (
            Resampler(points),
            method,
            unit_of,
            seed,
        )
        self._criterion = criterion_for(points)
        tree = Tree.from_linkage(linkage(points.condensed(), method))
        heights = zip(tree.height, tree.height[tree.parent], strict=True)
        self.tree = tree.restrict([not _tied(self._criterion, *pair) for pair in heights])
        self._nest = Nest.of(self.tree)

    def __call__(self, batch: Batch) -> Tally:
        tree, n_units = self.tree, self._unit_of.max() + 1
        tally = Tally.empty(tree.n_nodes)
        keys = self._nest.size * tree.n_items + self._nest.start
        by_key, runs = np.argsort(keys), np.empty((2 * tree.n_items - 1, 2), np.int64)
        keys = keys[by_key]
        for resample in range(batch.start, batch.stop):
            drawn = np.random.default_rng([self._seed, batch.size, resample]).integers(
                n_units, size=batch.size
            )
            try:
                condensed = self._resampler.condensed(
                    np.bincount(drawn, minlength=n_units)[self._unit_of]
                )
            except InputError as error:
                tally.undefined.append(str(error))
                continue
            if batch.size == n_units:
                tally.valid[self._valid_nodes(condensed)] += 1
            Z = linkage(condensed, self._method)
            _count_rebuilt(Z, self._criterion, self._nest.start, keys, by_key, runs, tally.rebuilt)
        return tally

    def _valid_nodes(self, condensed: Floats) -> Ints:
        tree, nest, rows = self.tree, self._nest, np.arange(self.tree.n_items)
        rings, status = (
            Rings.empty(len(rows), nest.ring_counts().max()),
            np.full(tree.n_nodes, OPEN, np.int8),
        )
        tile = squareform(condensed).take(tree.order, axis=1)
        widen_rings(nest, rows, tile, 1.0, 0, np.empty(WIDTH), rings)
        judge(
            nest, self._criterion, rows, rings, rings, True, status, np.empty(len(rows), dtype=bool)
        )
        return np.flatnonzero(status == OPEN)


@helper
def _tied(criterion: Criterion, lower: float, upper: float) -> bool:
    return abs(upper - lower) <= criterion.rtol * max(abs(lower), criterion.unit)


@kernel
def _count_rebuilt(
    Z: Floats,
    criterion: Criterion,
    rank: Ints,
    keys: Ints,
    node_of: Ints,
    runs: Ints,
    rebuilt: Ints,
) -> None:
    """A merge is one of the tree's clusters if its items' ranks there fill that cluster's run."""
    n = len(Z) + 1
    for item in range(n):
        runs[item, 0] = runs[item, 1] = rank[item]
    for row in range(n - 1):
        a, b = int(Z[row, 0]), int(Z[row, 1])
        runs[n + row, 0], runs[n + row, 1] = (
            min(runs[a, 0], runs[b, 0]),
            max(runs[a, 1], runs[b, 1]),
        )
        for child in a, b:
            size = runs[child, 1] - runs[child, 0] + 1
            if (
                child >= n
                and size == Z[child - n, 3]
                and not _tied(criterion, Z[child - n, 2], Z[row, 2])
            ):
                key = size * n + runs[child, 0]
                place = np.searchsorted(keys, key)  # the root's key is above all others
                rebuilt[node_of[place]] += keys[place] == key
