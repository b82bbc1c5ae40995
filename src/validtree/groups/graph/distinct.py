"""The distinct items of some data, and the nearest neighbours of each.

Copies of an item count once, so that repeated rows make no groups. There are two exceptions. Rows
that only rounding made equal are dithered apart, and a *spike*, a far item with many more copies
than its neighbours have, keeps enough of them to be a group.
"""

from collections.abc import Callable
from dataclasses import replace
from math import sqrt
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from validtree.data.base import Data
from validtree.data.metrics.rounding import MINKOWSKI_FAMILY
from validtree.data.numbers import is_lazy, is_sparse
from validtree.data.points import Points
from validtree.groups.constants import MIN_GROUP, NEIGHBORS, NEIGHBORS_PER_ROOT
from validtree.groups.graph.dither import dithered, find_rounded
from validtree.groups.graph.lengths import Lengths, Selection
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.tiles import Tiles
from validtree.neighbors.lists import Neighbors
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans, spans
from validtree.structures.sorting import stable_argsort
from validtree.tree.traversal import inverse

_COPY_LENGTH = 1e-6  # of a typical neighbour's, which allows for rounding in a metric
_PROBES = 64
_KEY_COLUMNS, _ROWS_AT_ONCE = 32, 2**13
_CHEAP_ENTRIES = 2**22  # a table that is quick to copy, and to search again
_HARMLESS_COPIES = 0.02  # of a larger one's rows: too few to repay a second search

Search: TypeAlias = Callable[[Data, int], tuple[Neighbors, dict[str, Any]]]


class Distinct(NamedTuple):
    """m vertices, which stand for n items.

    Attributes:
        vertex: (n,) The vertex whose group each item takes. Copies share one.
        item: (m,) The item that each vertex was made from.
        neighbors: (m, k) With the source's values for distances.
        report: How the neighbours were searched for.
    """

    vertex: Ints
    item: Ints
    neighbors: Neighbors
    lengths: Lengths
    report: dict[str, Any]


def neighbor_count(n_items: int) -> int:
    """Return the length of the neighbour lists among so many items."""
    return min(NEIGHBORS, n_items - 1, max(3, round(NEIGHBORS_PER_ROOT * sqrt(n_items))))


def distinct_items(data: Data, search: Search) -> Distinct:
    """Return the distinct items of points or of a dense matrix, with their neighbours."""
    found = _among(data, *_distinct_rows(data), search)
    while (original := _originals(found)) is not None:
        kept, number = np.unique(original, return_inverse=True)
        if _are_harmless(data, 1 - len(kept) / len(original)):
            return found._replace(vertex=original[found.vertex])
        zero, found = (
            found.lengths.zero,
            _among(data, number[found.vertex], found.item[kept], search),
        )
        found = found._replace(lengths=replace(found.lengths, zero=zero))
    return _without_rounding(data, found, search) or _with_spikes(data, found, search)


def _is_cheap(data: Data) -> bool:
    return not isinstance(data, Points) or data.values.size <= _CHEAP_ENTRIES


def _are_harmless(data: Data, share_of_copies: float) -> bool:
    return share_of_copies <= _HARMLESS_COPIES and not _is_cheap(data)


def _distinct_rows(data: Data) -> tuple[Ints, Ints]:
    """Return each item's vertex and each vertex's item, with the equal rows that sorting shows.

    That spares a second search. The vertices come in an order that depends on their values alone,
    and so settles all ties, unless that would be the only reason to copy a large table.
    """
    everyone = np.arange(data.n_items)
    if not (isinstance(data, Points) and data.values.dtype.kind in "biuf"):
        return everyone, everyone
    table = (data.loaded() if _is_cheap(data) else data).values
    if is_lazy(table):
        return everyone, everyone
    keys = _row_keys(table)
    order, is_copy = stable_argsort(keys), np.zeros(len(keys), bool)
    tied = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    for start, stop in spans(len(tied), 1 + _CHEAP_ENTRIES * len(keys) // max(1, table.size)):
        at = tied[start:stop]
        is_copy[at + 1] = np.ravel((table[order[at]] != table[order[at + 1]]).sum(axis=1)) == 0
    if _are_harmless(data, is_copy.mean()):
        return everyone, everyone
    return (np.cumsum(~is_copy) - 1)[inverse(order)], order[~is_copy]


def _row_keys(table: Any) -> Floats:
    """Return a random weighted sum of each row; in a large dense table, of some columns only."""
    weights = np.random.default_rng(0).random(table.shape[1])
    step = 1 if table.size <= _CHEAP_ENTRIES else 1 + len(weights) // _KEY_COLUMNS

    def sums(start: int, stop: int) -> Floats:
        rows = table[start:stop]
        with np.errstate(over="ignore", invalid="ignore"):
            if is_sparse(rows):
                return np.asarray(rows @ weights)
            return np.asarray(np.nansum(rows[:, ::step] * weights[::step], axis=1))

    keys: Floats = np.concatenate(run_spans(sums, table.shape[0], _ROWS_AT_ONCE))
    return np.nan_to_num(keys)


def _among(data: Data, vertex: Ints, item: Ints, search: Search) -> Distinct:
    """Search among the given items, which may repeat."""
    if np.array_equal(item, np.arange(data.n_items)):
        return _searched(data, vertex, item, search)
    if isinstance(data, Points):
        table, options = (data.loaded() if _is_cheap(data) else data).portable()
        return _searched(Points(table[item], **options), vertex, item, search)
    source = Selection(data.source, item)
    k = neighbor_count(len(item))
    found = BlockIndex(Tiles(source)).neighbors_in_data_order(k) if k else Neighbors.empty(1, 1)
    lengths = Lengths.of(data, source, found.distance)
    return Distinct(vertex, item, found, lengths, {"method": "exact"})


def _searched(data: Data, vertex: Ints, item: Ints, search: Search) -> Distinct:
    k = neighbor_count(len(item))
    found, report = search(data, k) if k else (Neighbors.empty(1, 1), {"method": "exact"})
    return Distinct(vertex, item, found, Lengths.of(data, data.source, found.distance), report)


def _originals(found: Distinct) -> Ints | None:
    """Return the first vertex among each one's copies, or `None` if there are no copies."""
    index, distance = found.neighbors
    copied = np.flatnonzero(found.lengths.from_values(distance[:, 0]) <= _COPY_LENGTH)
    if not len(copied):
        return None
    rows, places = np.nonzero(found.lengths.from_values(distance[copied]) <= _COPY_LENGTH)
    first, second = copied[rows], index[copied[rows], places]
    involved, profile = np.union1d(copied, second), np.zeros(len(index))
    profile[involved] = _profiles(found.lengths, involved)
    agree = abs(profile[first] - profile[second]) <= sqrt(_COPY_LENGTH)
    if not agree.any():
        return None
    copies = sparse.csr_array(
        (np.ones(agree.sum()), (first[agree], second[agree])), 2 * index.shape[:1]
    )
    component = connected_components(copies, directed=False)[1]
    original: Ints = np.unique(component, return_index=True)[1]
    return original[component]


def _profiles(lengths: Lengths, vertices: Ints) -> Floats:
    """Return a weighted sum of each vertex's lengths to a few others, in which copies agree.

    A distance of 0 is not enough: with gaps, or in a matrix, it need not be transitive.
    """
    random = np.random.default_rng(0)
    probes = random.permutation(lengths.source.n_items)[:_PROBES]
    weights = random.random((len(probes), 1))

    def sums(start: int, stop: int) -> Floats:
        items = vertices[start:stop]
        squares = lengths.squares(probes, items) * (probes[:, None] != items)
        return np.asarray((weights * np.sqrt(squares)).sum(axis=0))

    return np.concatenate(run_spans(sums, len(vertices), 2**12))


def _without_rounding(data: Data, found: Distinct, search: Search) -> Distinct | None:
    """Search again with the coarsely rounded columns dithered, if there are any."""
    if not isinstance(data, Points) or is_sparse(data.values) or len(found.item) < 3:
        return None
    table, options = (data.loaded() if _is_cheap(data) else data).portable()
    if options["metric"] not in MINKOWSKI_FAMILY or is_lazy(table):
        return None
    vertex, item = found.vertex, found.item
    rounded = find_rounded(table, item, item[found.neighbors.index[:, 0]])
    if not len(rounded.columns):
        return None
    if rounded.is_lattice:
        copies = np.bincount(vertex)
        vertex, item = (copies.cumsum() - copies)[vertex], item.repeat(copies)
    spread = Points(dithered(table[item], rounded.columns), **options)
    return _searched(spread, vertex, item, search)


def _with_spikes(data: Data, found: Distinct, search: Search) -> Distinct:
    """Search again with a neighbourhood of copies for each spike, if there are any."""
    copies, index = np.bincount(found.vertex), found.neighbors.index
    heavy = np.flatnonzero(copies >= MIN_GROUP)
    heavy = heavy[copies[heavy] >= MIN_GROUP * np.median(copies[index[heavy]], axis=1)]
    is_mutual = (index[index[heavy]] == heavy[:, None, None]).any(axis=2)
    spikes = heavy[is_mutual.mean(axis=1) < 0.5]
    if not len(spikes):
        return found
    added = found.item[spikes].repeat(np.minimum(copies[spikes] - 1, NEIGHBORS))
    return _among(data, found.vertex, np.concatenate([found.item, added]), search)
