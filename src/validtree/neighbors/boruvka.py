"""Borůvka's algorithm over neighbour lists: the part of the spanning tree that all routes share.

Each component takes its shortest edge to another. A list gives that edge for as long as it still
names a foreigner; after that, its last distance is a floor under the item's edges. An item whose
floor is below its component's best edge is *doubtful*, and only such items need a new search.
Ties need no care: a cycle among the chosen edges has equal lengths, so any of them can go.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.lists import NO_NEIGHBOR, Lists, SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans

_ITEMS_PER_TASK = 2**17


class Frontier(NamedTuple):
    """Per item: its component, and its nearest foreigner or else `NO_NEIGHBOR` and a floor."""

    component: Ints
    target: Ints
    reach: Floats


class Proposals(NamedTuple):
    """Per component: its size, and the item with the shortest known edge out, or `NO_NEIGHBOR`."""

    size: Ints
    item: Ints
    length: Floats


class Forest:
    """Part of a minimum spanning tree, grown a round at a time."""

    def __init__(self, lists: Lists) -> None:
        n = self.n_components = len(lists.bounds) - 1
        self.frontier = Frontier(np.arange(n, dtype=np.int32), np.empty(n, np.int32), np.empty(n))
        self._proposals = Proposals(np.ones(n, np.int32), np.empty(n, np.int32), np.empty(n))
        self._edges = SpanningTree(
            np.empty(n - 1, np.int32), np.empty(n - 1, np.int32), np.empty(n - 1)
        )
        self._scratch = np.empty(n, np.int32)
        self.consult(lists, np.arange(n))

    @property
    def proposals(self) -> Proposals:
        return Proposals._make(column[: self.n_components] for column in self._proposals)

    def consult(self, lists: Lists, items: Ints) -> None:
        """Switch to new lists, one for each of `items`. The others keep only what they know."""
        n = len(self.frontier.target)
        self._lists, self._cursor = lists, np.zeros((n, 2), lists.bounds.dtype)
        _open_lists(lists, items, self._cursor, self.frontier)

    def propose(self) -> Ints:
        """Find each component's best known edge, and return the doubtful items."""
        n, proposals = len(self._cursor), self.proposals
        run_spans(_advance, n, _ITEMS_PER_TASK, self._lists, self._cursor, self.frontier)
        proposals.item[:], proposals.length[:] = NO_NEIGHBOR, np.inf
        count = _propose(self.frontier, proposals, self._scratch)
        return self._scratch[:count].copy()

    def offer(self, items: Ints) -> None:
        """Take in what a search has written to these items' places in `frontier`."""
        _offer(self.frontier, self.proposals, items)

    def outside_largest(self, items: Ints) -> Ints:
        """Those not in the largest component, which is the dearest to search and can wait."""
        return np.compress(self.frontier.component[items] != self.proposals.size.argmax(), items)

    def certain(self, doubtful: Ints) -> Bools:
        """For each component, whether its proposal is known to be its shortest edge out."""
        certain: Bools = self.proposals.item != NO_NEIGHBOR
        certain[self.frontier.component[doubtful]] = False
        return certain

    def merge(self, certain: Bools) -> bool:
        """Add these components' proposals to the tree; return whether there were any."""
        before, leader = self.n_components, self._scratch[: self.n_components]
        self.n_components = _merge(self.frontier, self.proposals, certain, self._edges, leader)
        run_spans(_relabel, len(self._cursor), _ITEMS_PER_TASK, self.frontier.component, leader)
        return self.n_components < before

    def grow(self) -> Ints:
        """Merge for as long as the lists alone decide, and return the doubtful items then."""
        while True:
            doubtful = self.propose()
            if not self.merge(self.certain(doubtful)):
                return doubtful

    def complete(self, last: SpanningTree | None = None) -> SpanningTree:
        """The whole tree, given the edges that join what components are left."""
        for column, values in zip(self._edges, last or (), strict=False):
            column[len(column) - len(values) :] = values
        order = np.argsort(self._edges.length)
        return SpanningTree._make(column.take(order) for column in self._edges)


def joining(first: Ints, second: Ints, n: int) -> Bools:
    """Kruskal's algorithm: which of these edges, taken in order, join two sets of the n nodes."""
    _mark_joins(first, second, np.arange(n, dtype=np.int32), joins := np.empty(len(first), bool))
    return joins


@kernel
def _mark_joins(first: Ints, second: Ints, leader: Ints, joins: Bools) -> None:
    for edge in range(len(joins)):
        a, b = find(leader, first[edge]), find(leader, second[edge])
        joins[edge], leader[max(a, b)] = a != b, min(a, b)


@helper
def find(leader: Ints, node: int) -> int:
    """The root of a union-find set, halving the path on the way."""
    while leader[node] != node:
        leader[node] = leader[leader[node]]
        node = leader[node]
    return node


@kernel
def _open_lists(lists: Lists, items: Ints, cursor: Ints, frontier: Frontier) -> None:
    for row in range(len(items)):
        item = items[row]
        cursor[item, 0], cursor[item, 1] = lists.bounds[row], lists.bounds[row + 1]
        frontier.target[item] = item  # no foreigner, so the first advance reads the list
        frontier.reach[item] = -np.inf


@kernel
def _advance(lists: Lists, cursor: Ints, frontier: Frontier, start: int, stop: int) -> None:
    component, target, reach = frontier
    for item in range(start, stop):
        other = target[item]
        if other == NO_NEIGHBOR or component[other] != component[item]:
            continue
        at, end, other = cursor[item, 0], cursor[item, 1], NO_NEIGHBOR
        while at < end:
            listed, reach[item] = lists.index[at], lists.distance[at]
            at += 1
            if listed == NO_NEIGHBOR or component[listed] != component[item]:
                other = listed
                break
        cursor[item, 0], target[item] = at, other
        if other == NO_NEIGHBOR and not np.isnan(lists.rest):
            reach[item] = lists.rest


@helper
def _consider(frontier: Frontier, proposals: Proposals, item: int) -> None:
    own = frontier.component[item]
    if frontier.target[item] != NO_NEIGHBOR and (
        frontier.reach[item] < proposals.length[own] or proposals.item[own] == NO_NEIGHBOR
    ):
        proposals.item[own], proposals.length[own] = item, frontier.reach[item]


@kernel
def _offer(frontier: Frontier, proposals: Proposals, items: Ints) -> None:
    for item in items:
        _consider(frontier, proposals, item)


@kernel
def _propose(frontier: Frontier, proposals: Proposals, doubtful: Ints) -> int:
    for item in range(len(doubtful)):
        _consider(frontier, proposals, item)
    count = 0
    for item in range(len(doubtful)):
        own = frontier.component[item]
        doubtful[count] = item
        count += (frontier.reach[item] < proposals.length[own]) | (
            proposals.item[own] == NO_NEIGHBOR
        )
    return count


@kernel
def _merge(
    frontier: Frontier,
    proposals: Proposals,
    certain: Bools,
    edges: SpanningTree,
    leader: Ints,
) -> int:
    """Leaves each old component's new number in `leader`, and returns how many there are."""
    size, n_edges = proposals.size, len(frontier.target) - len(leader)
    for own in range(len(leader)):
        leader[own] = own
    for own in range(len(leader)):
        if certain[own]:
            item = proposals.item[own]
            other = frontier.target[item]
            a, b = find(leader, own), find(leader, frontier.component[other])
            if a != b:
                leader[max(a, b)] = min(a, b)
                edges.first[n_edges], edges.second[n_edges] = item, other
                edges.length[n_edges] = proposals.length[own]
                n_edges += 1
    count = 0
    for own in range(len(leader)):  # a leader precedes its followers, so one sweep numbers all
        members = size[own]
        if leader[own] == own:
            leader[own], size[count] = count, members
            count += 1
        else:
            leader[own] = leader[leader[own]]
            size[leader[own]] += members
    return count


@kernel
def _relabel(component: Ints, number: Ints, start: int, stop: int) -> None:
    for item in range(start, stop):
        component[item] = number[component[item]]
