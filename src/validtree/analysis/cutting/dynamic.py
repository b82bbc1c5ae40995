"""The dynamic hybrid cut (Langfelder, Zhang and Horvath, 2008), which judges a branch by its shape.

A branch's *core* is the items that joined it first, and its *scatter* their mean distance. It is a
cluster if it is large enough, its scatter is low, and it joins the rest far above that scatter. The
first stage climbs the tree. A *basic* branch takes in whatever is no cluster; where two clusters
meet they stay apart, and all above them is *composite*. The second stage attaches what hangs from a
composite branch to the nearest of the clusters below, by mean distance.

A core has about √s of a branch's s items, so the first stage takes O(n) distances on a balanced
tree. The second takes at most `_PAIRS` or so: past that, each cluster is known by a sample.
"""

from collections import defaultdict
from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.analysis.cutting.silhouette import distance_tile, evenly_spaced
from validtree.data.base import Data, rows_per_tile
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import run_spans
from validtree.tree.tree import Tree

MAX_SCATTERS = (0.64, 0.73, 0.82, 0.91, 0.95)
"""By `deep_split`, as a share of the way from the lowest merges to the top."""
_REFERENCE_SHARE, _TOP_SHARE = 0.05, 0.99
_PAIRS = 100_000_000
_SMALLEST_SAMPLE = 4
_UNIT_RATIO = 1.5


class DynamicCut(NamedTuple):
    """The clusters' nodes from left to right; a row (item, node) for each item attached to one."""

    nodes: Ints
    attached: Ints
    sample_size: int | None


class _Limits(NamedTuple):
    """Merges count from `lowest` up to `highest`; the rest is what a cluster must meet."""

    lowest: float
    highest: float
    min_size: int
    max_scatter: float
    min_gap: float


class _Stray(NamedTuple):
    """Items that are attached together, and the composite node that they hang from."""

    items: list[int]
    above: int


def dynamic_cut(tree: Tree, data: Data, min_size: int, deep_split: int) -> DynamicCut:
    """Return the clusters, with the defaults of R's `cutreeHybrid`."""
    _check_heights(tree, data)
    branches = _Branches(tree, data, _limits(tree, min_size, deep_split))
    branches.climb()
    nodes = np.array(sorted(branches.clusters, key=tree.start.__getitem__), np.int64)
    return DynamicCut(nodes, *_attach(tree, data, nodes, branches.strays, branches.limits.highest))


def _check_heights(tree: Tree, data: Data) -> None:
    """Refuse heights in other units than the data's. Any linkage joins two items at their value."""
    pairs = tree.n_items + np.flatnonzero(tree.size[tree.n_items :] == 2)
    members = tree.order[tree.start[pairs]], tree.order[tree.start[pairs] + 1]
    values = abs(data.source.pairs(*members))
    known = np.isfinite(values)
    theirs, ours = values[known].sum(), abs(tree.height[pairs[known]]).sum()
    has_none = tree.n_items > 2 and np.array_equal(tree.rising_height, tree.size - 1)
    if has_none or tree.sign != data.sign or max(ours, theirs) > _UNIT_RATIO * min(ours, theirs):
        raise InputError(
            "The dynamic cut compares the tree's heights with the data's distances, and these are "
            "in different units. Give a linkage tree, with the data and metric that made it."
        )


def _limits(tree: Tree, min_size: int, deep_split: int) -> _Limits:
    merges = tree.to_linkage()[:, 2]
    lowest = merges[max(round(_REFERENCE_SHARE * len(merges)), 1) - 1]
    span, scatter = _TOP_SHARE * (merges[-1] - lowest), MAX_SCATTERS[deep_split]
    return _Limits(
        lowest, lowest + span, min_size, lowest + scatter * span, 0.75 * (1 - scatter) * span
    )


class _Branches:
    """The first stage. A branch is tested only when it meets another that is large enough."""

    def __init__(self, tree: Tree, data: Data, limits: _Limits) -> None:
        self._tree, self._data, self.limits = tree, data, limits
        self._size: list[int] = tree.size.tolist()
        # Each basic branch's first items, as they joined it. A composite one has no entry.
        self._joined = {item: [item] for item in range(tree.n_items)}
        self._largest_core = self._core_size(tree.n_items)
        self.clusters: list[int] = []
        self.strays: list[_Stray] = []

    def climb(self) -> None:
        """Find the clusters and the strays."""
        tree, height = self._tree, self._tree.rising_height
        indptr, children = (part.tolist() for part in tree.child_lists)
        for node in np.flatnonzero(height <= self.limits.highest)[tree.n_items :].tolist():
            self._merge(node, children[indptr[node] : indptr[node + 1]])
        self.clusters += [top for top in self._joined if self._is_cluster(top, self.limits.highest)]

    def _merge(self, node: int, children: list[int]) -> None:
        joined, size, height = self._joined, self._size, self._tree.rising_height[node]
        apart = [child for child in children if size[child] >= self.limits.min_size]
        is_composite = any(child not in joined for child in apart)
        if is_composite or len(apart) > 1:
            apart = [c for c in apart if c not in joined or self._is_cluster(c, height)]
        if is_composite or len(apart) > 1:
            self.clusters += [child for child in apart if child in joined]
            for child in sorted(set(children).difference(apart)):
                self._add_strays(child, node)
            for child in children:
                joined.pop(child, None)
            return
        # Of two equal branches, R keeps the core of the one that formed later.
        formed = self._tree.rising_height
        lead, *rest = sorted(children, key=lambda c: (c not in apart, -size[c], -formed[c]))
        items = joined[node] = joined.pop(lead)
        for child in rest:
            items += joined.pop(child)
        del items[self._largest_core :]

    def _add_strays(self, branch: int, above: int) -> None:
        """A branch that fails only by its size stays together; any other falls into its items."""
        if self._size[branch] == 1:
            self.strays.append(_Stray([branch], above))
            return
        items = self._tree.members(branch).tolist()
        if self._has_shape(branch, self._tree.rising_height[above]):
            self.strays.append(_Stray(items, above))
        else:
            self.strays += [_Stray([item], above) for item in items]

    def _core_size(self, size: int) -> int:
        base = self.limits.min_size / 2 + 1
        return int(base + sqrt(size - base)) if size > base else size

    def _is_cluster(self, branch: int, height: float) -> bool:
        is_large = self._size[branch] >= self.limits.min_size
        return is_large and height >= self.limits.lowest and self._has_shape(branch, height)

    def _has_shape(self, branch: int, height: float) -> bool:
        core = np.array(self._joined[branch][: self._core_size(self._size[branch])])
        tile = distance_tile(self._tree, self._data, core, core)
        scatter = (tile.sum() - tile.trace()) / (len(core) * (len(core) - 1))
        return bool(scatter < self.limits.max_scatter and height - scatter > self.limits.min_gap)


def _attach(
    tree: Tree, data: Data, nodes: Ints, strays: list[_Stray], reach: float
) -> tuple[Ints, int | None]:
    """Return a row (item, node) for each item that is attached, and the size of any sample."""
    above = np.array([stray.above for stray in strays], np.int64)
    ends = tree.start[nodes].searchsorted([tree.start[above], tree.start[above] + tree.size[above]])
    by_choice: dict[tuple[int, int], list[list[int]]] = defaultdict(list)
    for stray, (first, stop) in zip(strays, ends.T.tolist(), strict=True):
        by_choice[first, stop].append(stray.items)
    n_choices = np.array([len(stray.items) for stray in strays]) @ (ends[1] - ends[0])
    quota = max(_SMALLEST_SAMPLE, int(_PAIRS // max(n_choices, 1)))
    samples = [tree.order[tree.start[x] + evenly_spaced(tree.size[x], quota)] for x in nodes]
    attached = [np.empty((0, 2), np.int64)]
    for (first, stop), units in by_choice.items():
        nearest, distance = _nearest_cluster(tree, data, units, samples[first:stop])
        sizes = list(map(len, units))
        rows = np.column_stack([np.concatenate(units), nodes[first + nearest].repeat(sizes)])
        attached.append(rows[(distance < reach).repeat(sizes)])
    return np.concatenate(attached), quota if (tree.size[nodes] > quota).any() else None


def _nearest_cluster(
    tree: Tree, data: Data, units: list[list[int]], clusters: list[Ints]
) -> tuple[Ints, Floats]:
    """Return, for each set of items, the cluster at the least mean distance, and that distance."""
    columns, sizes = np.concatenate(clusters), np.array(list(map(len, clusters)))
    nearest, distance = np.empty(len(units), np.int64), np.empty(len(units))

    def fill(start: int, stop: int) -> None:
        counts = np.array(list(map(len, units[start:stop])))
        tile = distance_tile(tree, data, np.concatenate(units[start:stop]), columns)
        sums = np.add.reduceat(tile, sizes.cumsum() - sizes, axis=1)
        means = np.add.reduceat(sums, counts.cumsum() - counts) / np.outer(counts, sizes)
        nearest[start:stop], distance[start:stop] = means.argmin(axis=1), means.min(axis=1)

    run_spans(fill, len(units), rows_per_tile(data.source, len(columns)))
    return nearest, distance
