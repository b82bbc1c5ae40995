"""The neighbour graph with every link stored both ways."""

from typing import Any, NamedTuple

import numpy as np

from validtree.neighbors.lists import Neighbors, SpanningTree
from validtree.runtime.arrays import Array, Bools, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans

_ITSELF = 64  # outweighs all of an item's neighbours, so that one sum holds two counts
_LEAST_TASK, _MOST_TASKS = 2**12, 64


class Overlap(NamedTuple):
    """For each item and each of its neighbours: whether that lists it too, and how many both do."""

    mutual: Bools
    shared: Ints


class Links(NamedTuple):
    """Item i is linked to `item[bounds[i]:bounds[i + 1]]`. A link may be listed twice.

    Attributes:
        firm: Whether the link is a bridge, or between mutual neighbours. Of the links that leap
            from one layer of a folded shape to the next, few are.
    """

    bounds: Ints
    item: Array
    length: Array
    firm: Bools


def overlap_of(index: Ints) -> Overlap:
    overlap = Overlap(np.empty(index.shape, bool), np.empty(index.shape, np.int8))

    def fill(start: int, stop: int) -> None:
        _compare(index, np.zeros(len(index), np.int8), overlap, start, stop)

    run_spans(fill, len(index), max(_LEAST_TASK, len(index) // _MOST_TASKS))
    return overlap


def links_from(neighbors: Neighbors, mutual: Bools, bridges: SpanningTree) -> Links:
    """Each item's neighbours, the items that list it, and the bridges at both of their ends."""
    n, k = mutual.shape
    ends = np.concatenate([neighbors.index.compress(~mutual.ravel()), *bridges[:2]])
    bounds = np.concatenate([[0], (k + np.bincount(ends, minlength=n)).cumsum()])
    links = Links(bounds, *(np.empty(bounds[-1], kind) for kind in (np.uint32, np.float32, bool)))
    _fill(neighbors, mutual, bridges, bounds[:-1].copy(), links)
    return links


@kernel
def _compare(index: Ints, listed: Ints, overlap: Overlap, start: int, stop: int) -> None:
    k = index.shape[1]
    for item in range(start, stop):
        for place in range(k):
            listed[index[item, place]] = 1
        listed[item] = _ITSELF
        for place in range(k):
            near, total = index[item, place], 0
            for theirs in range(k):
                total += listed[index[near, theirs]]
            overlap.mutual[item, place], overlap.shared[item, place] = (
                total >= _ITSELF,
                total % _ITSELF,
            )
        for place in range(k):
            listed[index[item, place]] = 0
        listed[item] = 0


@kernel
def _fill(
    neighbors: Neighbors, mutual: Bools, bridges: SpanningTree, free: Ints, links: Links
) -> None:
    for item in range(len(free)):
        for place in range(mutual.shape[1]):
            near, length = np.intp(neighbors.index[item, place]), neighbors.distance[item, place]
            _add(links, free, item, near, length, mutual[item, place])
            if not mutual[item, place]:
                _add(links, free, near, item, length, False)
    for bridge in range(len(bridges.length)):
        first, second = np.intp(bridges.first[bridge]), np.intp(bridges.second[bridge])
        _add(links, free, first, second, bridges.length[bridge], True)
        _add(links, free, second, first, bridges.length[bridge], True)


@helper
def _add(links: Links, free: Ints, item: Any, other: Any, length: float, firm: bool) -> None:
    at = free[item]
    links.item[at], links.length[at], links.firm[at] = other, length, firm
    free[item] = at + 1
