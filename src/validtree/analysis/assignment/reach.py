"""How far from its members each group takes in new items.

A member's *spacing* is its distance to the nearest other one that is no copy of it. A group reaches
to the greatest of three lengths. Tukey's fence of the spacings, Q3 + 1.5·IQR, decides in many
dimensions, where all distances are alike. The greatest spacing allows for a long tail. The mean
distance within the group, less Q3, decides in few dimensions, where spacings shrink as the sample
grows. All come from a sample of the members, each measured against all, so n items take O(n)
distances. Single linkage that was cut at a height reaches to that `threshold` instead.
"""

from typing import NamedTuple

import numpy as np

from validtree.analysis.grouping import Grouping
from validtree.analysis.medoids import sample_of, sample_size
from validtree.data.base import Data, rows_per_tile
from validtree.data.matrix.graph import Graph
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_all, run_spans
from validtree.tree.tree import Tree

_LARGEST_SAMPLE = 64
_LEAST_IQR = 1.2  # of Q3, over the sample's size: a few can be evenly spaced by chance
_TYPICAL_GROUPS = 200


class Reach(NamedTuple):
    """For each group, the dissimilarity that is usual to a nearest member, and the greatest."""

    usual: Floats
    limit: Floats


def group_reach(data: Data, grouping: Grouping, wanted: Ints | None = None) -> Reach:
    """Return the reach of the `wanted` groups, by default all. That of the others may be NaN.

    A group of one item, or of copies, has the median reach of the groups that have one.
    """
    count, members = len(grouping.size), grouping.members()
    wanted = np.arange(count) if wanted is None else wanted
    reach = np.full((2, count), np.nan)

    def measure(groups: Ints) -> None:
        groups = groups[np.isnan(reach[0, groups]) & (grouping.size[groups] > 1)]
        if len(groups):
            reach.T[groups] = run_all(lambda group: _of_one(data, members[group]), groups.tolist())

    if isinstance(data.source, Graph):
        reach[:] = _of_stored_pairs(data.source, grouping)
    else:
        measure(wanted)
    if len(lacking := wanted[np.isnan(reach[0, wanted])]):
        typical = sample_of(np.flatnonzero(grouping.size > 1), _TYPICAL_GROUPS)
        if not isinstance(data.source, Graph):
            measure(typical)
        known = reach[:, typical[~np.isnan(reach[0, typical])]]
        no_reach = 0.0 if data.sign > 0 else -np.inf
        reach[:, lacking] = np.median(known, axis=1, keepdims=True) if known.size else no_reach
    return Reach(*reach)


def threshold(tree: Tree, data: Data) -> float | None:
    """Return the height at which the tree's groups were cut, if it is single linkage's.

    There, and under no other rule, a node joins the tree at its distance to the nearest outsider.
    That is checked for a sample of the items and pairs that join larger clusters.
    """
    if (height := tree.level().height) is None:
        return None
    everyone = np.arange(tree.n_items)
    small = np.flatnonzero((tree.size <= 2) & (tree.size[tree.parent] > 2))
    for node in sample_of(small, _LARGEST_SAMPLE):
        members = tree.members(node)
        nearest = np.delete(data.source.tile(members, everyone), members, axis=1).min()
        if data.sign * tree.height[tree.parent[node]] > nearest + tree.tolerance.around(nearest):
            return None
    return height


def _of_one(data: Data, members: Ints) -> tuple[float, float]:
    source = data.source
    sample = sample_of(members, min(_LARGEST_SAMPLE, sample_size(source)))

    def of_rows(start: int, stop: int) -> Floats:
        rows = sample[start:stop]
        tile = source.tile(rows, members)
        tile[np.arange(len(rows)), members.searchsorted(rows)] = np.inf
        counts = np.isfinite(tile) & ((tile > 0) | (data.sign < 0))
        spacing = tile.min(axis=1, where=counts, initial=np.inf)
        return np.array([spacing, tile.sum(axis=1, where=counts), counts.sum(axis=1)])

    parts = run_spans(of_rows, len(sample), rows_per_tile(source, len(members)))
    spacing, total, count = np.hstack(parts)
    if not len(spacing := np.sort(spacing[count > 0])):
        return np.nan, np.nan
    low, high = spacing[len(spacing) // 4], spacing[3 * len(spacing) // 4]
    fence = high + 1.5 * max(high - low, _LEAST_IQR * abs(high) / len(spacing))
    zero = 0.0 if data.sign > 0 else spacing[0]  # similarities have none of their own
    return high, max(fence, spacing[-1], total.sum() / count.sum() - (high - zero))


def _of_stored_pairs(graph: Graph, grouping: Grouping) -> tuple[Floats, Floats]:
    """Return the mean and the greatest of each group's links: a graph stores only near pairs."""
    pairs, code, count = graph.matrix.tocoo(), grouping.code, len(grouping.size)
    inside = (code[pairs.row] == code[pairs.col]) & (code[pairs.row] >= 0)
    group, length = code[pairs.row[inside]], graph.sign * pairs.data[inside]
    links, greatest = np.bincount(group, minlength=count), np.full(count, np.nan)
    np.fmax.at(greatest, group, length)
    mean = np.bincount(group, length, count) / np.where(links, links, np.nan)
    return np.minimum(mean, greatest), greatest
