"""Counting the clusters of one linkage tree in the trees of resampled features."""

from typing import NamedTuple, Self

import numpy as np

from validtree.agglomerate.linkage import linkage
from validtree.agglomerate.matrix.linkage import merge_by_rule
from validtree.agglomerate.rules import Rule, as_update
from validtree.data.base import rows_per_tile
from validtree.data.dense import DenseMatrix, condensed_offsets
from validtree.data.points import Points
from validtree.resampling.weighted_distances import Resampler
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import spans
from validtree.tree.tree import Tree
from validtree.validity.criterion import criterion_for
from validtree.validity.hierarchy.candidates import OPEN
from validtree.validity.rings import Nest, Rings, judge, widen_rings

_LEAST_RTOL = 1e-12  # a linkage's own arithmetic rounds, even where the distances are exact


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
    """The tree of the data as it is, and a way to count its clusters in a batch of resamples.

    Args:
        unit_of: For each feature, the unit that it is drawn with.
        n_trees: The number of resamples in all, which decides whether a rule is compiled.
    """

    def __init__(
        self, points: Points, method: str | Rule, unit_of: Ints, seed: int, n_trees: int
    ) -> None:
        self._resampler, self._criterion = Resampler(points), criterion_for(points)
        self._method, self._unit_of, self._seed = method, unit_of, seed
        self._rounding = max(self._criterion.rtol, _LEAST_RTOL), self._criterion.unit
        tree = Tree.from_linkage(linkage(points.condensed(), method))
        heights = zip(tree.height, tree.height[tree.parent], strict=True)
        self.tree = tree.restrict([not _tied(self._rounding, *pair) for pair in heights])
        self._nest, self._node_at = Nest.of(self.tree), _nodes_by_end(self.tree)
        self._n_rings, self._offsets = (
            self._nest.ring_counts().max(),
            condensed_offsets(points.n_items),
        )
        n_calls = n_trees * points.n_items**2 // 2
        self._update = as_update(method, 1.0, n_calls) if callable(method) else None

    def __call__(self, batch: Batch) -> Tally:
        n, n_units = self.tree.n_items, self._unit_of.max() + 1
        tally = Tally.empty(self.tree.n_nodes)
        shuffled, runs = np.empty(n * (n - 1) // 2), np.empty((2, 2 * n - 1), np.int64)
        for resample in range(batch.start, batch.stop):
            random = np.random.default_rng([self._seed, batch.size, resample])
            times = np.bincount(random.integers(n_units, size=batch.size), minlength=n_units)
            try:
                condensed = self._resampler.condensed(times[self._unit_of])
            except InputError as error:
                tally.undefined.append(str(error))
                continue
            if batch.size == n_units:
                tally.valid[self._valid_nodes(condensed)] += 1
            # The order of the items settles ties, so a fixed one would favour some clusters.
            order = random.permutation(n)
            _reorder(condensed, self._offsets, order, shuffled)
            runs[:, :n] = self._nest.start[order]
            known = self._nest.start, self._nest.size, self._node_at
            _count_rebuilt(self._merges(shuffled), self._rounding, *known, runs, tally.rebuilt)
        return tally

    def _merges(self, condensed: Floats) -> Floats:
        if self._update is None:
            return linkage(condensed, self._method)
        return merge_by_rule(self._source(condensed), self._update)

    def _source(self, condensed: Floats) -> DenseMatrix:
        return DenseMatrix(frozen(condensed), frozen(self._offsets), 1.0)

    def _valid_nodes(self, condensed: Floats) -> Ints:
        tree, nest, source = self.tree, self._nest, self._source(condensed)
        status = np.full(tree.n_nodes, OPEN, np.int8)
        for start, stop in spans(tree.n_items, rows_per_tile(source, tree.n_items)):
            rows, rings = np.arange(start, stop), Rings.empty(stop - start, self._n_rings)
            widen_rings(nest, rows, source.tile(rows, tree.order), 1.0, 0, rings)
            judge(
                nest, self._criterion, rows, rings, rings, True, status, np.empty(len(rows), bool)
            )
        return np.flatnonzero(status == OPEN)


def _nodes_by_end(tree: Tree) -> Ints:
    """Each cluster under its first rank or, if its parent begins there too, under its last.

    No two clusters then share a place (Day, 1985). The other places hold the root.
    """
    nodes, node_at = tree.cluster_nodes, np.full((2, tree.n_items), tree.root)
    leads = (tree.start[nodes] == tree.start[tree.parent[nodes]]).astype(np.int64)
    node_at[leads, tree.start[nodes] + leads * (tree.size[nodes] - 1)] = nodes
    return node_at


@helper
def _tied(rounding: tuple[float, float], lower: float, upper: float) -> bool:
    rtol, unit = rounding
    return abs(upper - lower) <= rtol * max(abs(lower), unit)


@kernel
def _reorder(condensed: Floats, offsets: Ints, order: Ints, reordered: Floats) -> None:
    at = 0
    for row in range(len(order)):
        for column in range(row + 1, len(order)):
            low, high = min(order[row], order[column]), max(order[row], order[column])
            reordered[at], at = condensed[np.uint64(offsets[np.uint64(low)] + high)], at + 1


@kernel
def _count_rebuilt(
    Z: Floats,
    rounding: tuple[float, float],
    start: Ints,
    size: Ints,
    node_at: Ints,
    runs: Ints,
    rebuilt: Ints,
) -> None:
    """A merge is one of the tree's clusters if its items' ranks there fill that cluster's run.

    `runs` has the least and the greatest rank under each node of Z, and comes with the items'.
    """
    n = len(Z) + 1
    for row in range(n - 1):
        a, b = int(Z[row, 0]), int(Z[row, 1])
        runs[0, n + row] = min(runs[0, a], runs[0, b])
        runs[1, n + row] = max(runs[1, a], runs[1, b])
        for child in a, b:
            first, last = runs[0, child], runs[1, child]
            if child < n or last + 1 - first != Z[child - n, 3]:
                continue
            if not _tied(rounding, Z[child - n, 2], Z[row, 2]):
                for node in node_at[0, first], node_at[1, last]:
                    rebuilt[node] += start[node] == first and size[node] == last + 1 - first
