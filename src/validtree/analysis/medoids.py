"""Each group's medoid: the member whose distances to the others have the least sum.

A large group's members are first ranked by their distances to a random sample of it, and only the
best are measured against all, as in TOPRANK (Okamoto, Chen and Li, 2008). That takes O(n) distances
for n items. In a graph, the sums are over the stored pairs, and exact.
"""

from typing import NamedTuple

import numpy as np

from validtree.analysis.grouping import Grouping
from validtree.data.base import Source, rows_per_tile
from validtree.data.matrix.graph import Graph
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_all, run_spans, spans
from validtree.tree.tree import Tree

_NANOSECONDS_PER_ITEM = 10_000
_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 32, 500
_GROUPS_PER_TASK = 64


class Medoids(NamedTuple):
    """An item for each group, and the size of the sample if any group needed one."""

    items: Ints
    sample_size: int | None


def sample_size(source: Source) -> int:
    """Return how many members to measure a group's others against: fewer under a slow metric."""
    return int(np.clip(_NANOSECONDS_PER_ITEM / source.cost, _SMALLEST_SAMPLE, _LARGEST_SAMPLE))


def sample_of(members: Ints, size: int) -> Ints:
    """Return at most `size` of a group's members, the same ones every time."""
    if len(members) <= size:
        return members
    return np.sort(np.random.default_rng(0).choice(members, size, replace=False))


def representatives(tree: Tree, source: Source, grouping: Grouping) -> Medoids:
    """Return the items that a tree already shows for these groups, or else their medoids."""
    if tree.roles.get("representative") == "item":
        nodes = grouping.nodes_in(tree)
        own = np.where(grouping.size == 1, nodes, tree.values["representative"][nodes])
        if (nodes >= 0).all() and (own >= 0).all():
            return Medoids(own, None)
    return _medoids(source, grouping)


def central_members(source: Source, members: Ints) -> Ints:
    """Return a sample of a group's members, the most central first."""
    sample = sample_of(members, sample_size(source))
    return sample if len(sample) <= 2 else sample[_most_central_first(source, sample, sample)]


def _medoids(source: Source, grouping: Grouping) -> Medoids:
    """Return each group's medoid. Of several that tie, it is the first."""
    if isinstance(source, Graph):
        return Medoids(_best_linked(source, grouping), None)
    size, groups = sample_size(source), grouping.members()

    def of_some(span: tuple[int, int]) -> list[int]:
        return [_medoid(source, members, size) for members in groups[slice(*span)]]

    parts = run_all(of_some, spans(len(groups), _GROUPS_PER_TASK), "Medoids")
    items = np.array([item for part in parts for item in part], np.int64)
    return Medoids(items, size if (grouping.size > size).any() else None)


def _medoid(source: Source, members: Ints, size: int) -> int:
    if len(members) <= 2:
        return int(members[0])
    candidates = members
    if len(members) > size:
        ranking = _most_central_first(source, members, sample_of(members, size))
        candidates = np.sort(members[ranking[: size // 4]])
    return int(candidates[_most_central_first(source, candidates, members)[0]])


def _most_central_first(source: Source, rows: Ints, columns: Ints) -> Ints:
    """Rank the rows by how many columns are infinitely far, and then by the others' mean."""

    def sums(start: int, stop: int) -> Floats:
        items = rows[start:stop]
        tile, is_self = source.tile(items, columns), items[:, None] == columns
        tile[is_self] = 0
        is_far = tile == np.inf
        tile[is_far] = 0
        return np.array([tile.sum(axis=1) / (len(columns) - is_self.sum(axis=1)), is_far.sum(1)])

    return np.lexsort(np.hstack(run_spans(sums, len(rows), rows_per_tile(source, len(columns)))))


def _best_linked(graph: Graph, grouping: Grouping) -> Ints:
    """Return the medoids of a graph. An absent distance is infinite, and an absent similarity 0."""
    pairs, code = graph.matrix.tocoo(), grouping.code
    inside = code[pairs.row] == code[pairs.col]
    total = graph.sign * np.bincount(pairs.row[inside], pairs.data[inside], len(code))
    links = np.bincount(pairs.row[inside], minlength=len(code)) * (graph.sign > 0)
    order = np.lexsort([total, -links, code])
    return order[code[order].searchsorted(np.arange(len(grouping.size)))]
