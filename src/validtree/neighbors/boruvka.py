"""Borůvka's algorithm (1926) over neighbour lists: the spanning tree's core in every back end.

In each round, components take their shortest edges to other components. An item's list gives its
shortest such edge for as long as it names an item of another component; after that, the list's
last distance is a lower bound. An item whose lower bound is under its component's best edge is
*unresolved*, and the back end has to search only from such items.

A round takes O(n), and all rounds together read each list once. Ties need no care: a cycle among
the chosen edges has equal lengths, so any of them can go.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.lists import NO_NEIGHBOR, NeighborLists, SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans
from validtree.structures.sorting import stable_argsort
from validtree.structures.union_find import union

_ITEMS_PER_TASK = 2**17


class ItemEdges(NamedTuple):
    """Each item's component, and its shortest edge to another component, all (n,).

    Where the `target` is `NO_NEIGHBOR`, the `length` is only a lower bound.
    """

    component: Ints
    target: Ints
    length: Floats


class BestEdges(NamedTuple):
    """Each component's size, and the item with its shortest known edge out, or `NO_NEIGHBOR`."""

    size: Ints
    item: Ints
    length: Floats


class BoruvkaForest:
    """Part of a minimum spanning tree, grown a round at a time.

    Attributes:
        component: Each item's component, numbered from 0. Merging updates it in place.
    """

    def __init__(self, lists: NeighborLists) -> None:
        n = self.n_components = len(lists.indptr) - 1
        self.component = np.arange(n, dtype=np.int32)
        self.item_edges = ItemEdges(self.component, np.empty(n, np.int32), np.empty(n))
        self._best = BestEdges(np.ones(n, np.int32), np.empty(n, np.int32), np.empty(n))
        self._edges = SpanningTree(
            np.empty(n - 1, np.int32), np.empty(n - 1, np.int32), np.empty(n - 1)
        )
        self._scratch = np.empty(n, np.int32)
        self.use_lists(lists)

    @property
    def best_edges(self) -> BestEdges:
        return BestEdges._make(column[: self.n_components] for column in self._best)

    def use_lists(self, lists: NeighborLists, items: Ints | None = None) -> None:
        """Switch to new lists for all items, or for some. The others keep their present edge."""
        n, rows = len(self.component), slice(None) if items is None else items
        self._lists, self._cursor = lists, np.zeros((n, 2), lists.indptr.dtype)
        self._cursor[rows, 0], self._cursor[rows, 1] = lists.indptr[:-1], lists.indptr[1:]
        # An edge from an item to itself lies within its component, so the next round replaces it.
        self.item_edges.target[rows] = np.arange(n, dtype=np.int32)[rows]
        self.item_edges.length[rows] = -np.inf

    def find_best_edges(self) -> Ints:
        """Find each component's best known edge, and return the unresolved items."""
        n, best = len(self.component), self.best_edges
        run_spans(_advance_lists, n, _ITEMS_PER_TASK, self._lists, self._cursor, self.item_edges)
        best.item[:], best.length[:] = NO_NEIGHBOR, np.inf
        count = _find_best_edges(self.item_edges, best, self._scratch)
        return self._scratch[:count].copy()

    def update_best_edges(self, items: Ints) -> None:
        """Take in what a search has written to these items' places in `item_edges`."""
        _update_best_edges(self.item_edges, self.best_edges, items)

    def outside_largest(self, items: Ints) -> Ints:
        """Return the items not in the largest component, which is the dearest to search."""
        return np.compress(self.component[items] != self.best_edges.size.argmax(), items)

    def resolved_components(self, unresolved: Ints) -> Bools:
        """Return, for each component, whether its best edge is known to be its shortest."""
        resolved: Bools = self.best_edges.item != NO_NEIGHBOR
        resolved[self.component[unresolved]] = False
        return resolved

    def merge(self, resolved: Bools) -> bool:
        """Add these components' best edges to the tree; return whether there were any."""
        before, number = self.n_components, self._scratch[: self.n_components]
        self.n_components = _merge(self.item_edges, self.best_edges, resolved, self._edges, number)
        run_spans(_relabel, len(self.component), _ITEMS_PER_TASK, self.component, number)
        return self.n_components < before

    def grow(self) -> Ints:
        """Merge for as long as the lists alone decide, and return the unresolved items then."""
        while True:
            unresolved = self.find_best_edges()
            if not self.merge(self.resolved_components(unresolved)):
                return unresolved

    def spanning_tree(self, last: SpanningTree | None = None) -> SpanningTree:
        """Return the whole tree, given the edges that join what components are left."""
        if last is not None:
            for column, values in zip(self._edges, last, strict=True):
                column[len(column) - len(values) :] = values
        order = stable_argsort(self._edges.length)
        return SpanningTree._make(column.take(order) for column in self._edges)


@kernel
def _advance_lists(
    lists: NeighborLists, cursor: Ints, edges: ItemEdges, start: int, stop: int
) -> None:
    """Replace each edge that now lies within a component by the next listed one that does not.

    `cursor` is (n, 2): the start and stop of the unread part of each item's list.
    """
    component, target, length = edges
    for item in range(start, stop):
        other = target[item]
        if other == NO_NEIGHBOR or component[other] != component[item]:
            continue
        at, end, other = cursor[item, 0], cursor[item, 1], NO_NEIGHBOR
        while at < end:
            listed, length[item] = lists.index[at], lists.distance[at]
            at += 1
            if listed == NO_NEIGHBOR or component[listed] != component[item]:
                other = listed
                break
        cursor[item, 0], target[item] = at, other
        if other == NO_NEIGHBOR and not np.isnan(lists.unlisted):
            length[item] = lists.unlisted


@helper
def _offer_edge(edges: ItemEdges, best: BestEdges, item: int) -> None:
    own = edges.component[item]
    if edges.target[item] != NO_NEIGHBOR and (
        edges.length[item] < best.length[own] or best.item[own] == NO_NEIGHBOR
    ):
        best.item[own], best.length[own] = item, edges.length[item]


@kernel
def _update_best_edges(edges: ItemEdges, best: BestEdges, items: Ints) -> None:
    for item in items:
        _offer_edge(edges, best, item)


@kernel
def _find_best_edges(edges: ItemEdges, best: BestEdges, unresolved: Ints) -> int:
    """Fill `best` and the start of `unresolved`; return the number of unresolved items."""
    for item in range(len(unresolved)):
        _offer_edge(edges, best, item)
    count = 0
    for item in range(len(unresolved)):
        own = edges.component[item]
        unresolved[count] = item
        count += (edges.length[item] < best.length[own]) | (best.item[own] == NO_NEIGHBOR)
    return count


@kernel
def _merge(
    edges: ItemEdges, best: BestEdges, resolved: Bools, tree: SpanningTree, parent: Ints
) -> int:
    """Join components by union-find; leave their new numbers in `parent`, and return how many."""
    size, n_edges = best.size, len(edges.target) - len(parent)
    for own in range(len(parent)):
        parent[own] = own
    for own in range(len(parent)):
        if resolved[own]:
            item = best.item[own]
            other = edges.target[item]
            if union(parent, own, np.int64(edges.component[other])):
                tree.first[n_edges], tree.second[n_edges] = item, other
                tree.length[n_edges] = best.length[own]
                n_edges += 1
    count = 0
    for own in range(len(parent)):  # a parent precedes its children, so one sweep numbers all
        members = size[own]
        if parent[own] == own:
            parent[own], size[count] = count, members
            count += 1
        else:
            parent[own] = parent[parent[own]]
            size[parent[own]] += members
    return count


@kernel
def _relabel(component: Ints, number: Ints, start: int, stop: int) -> None:
    for item in range(start, stop):
        component[item] = number[component[item]]
