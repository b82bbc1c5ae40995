"""The neighbour graph with every link stored both ways."""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.lists import Neighbors, SpanningTree
from validtree.runtime.arrays import Array, Bools, Ints
from validtree.runtime.jit import helper, kernel


class Links(NamedTuple):
    """Item i is linked to `item[bounds[i]:bounds[i + 1]]`. A link may be listed twice.

    Attributes:
        firm: Whether the link is a bridge, or between mutual neighbours. Of the links that leap
            from one layer of a folded shape to the next, few are.
    """

    bounds: Ints
    item: Ints
    length: Array
    firm: Bools


def links_from(neighbors: Neighbors, bridges: SpanningTree) -> Links:
    """Each item's neighbours, the items that list it, and the bridges at both of their ends."""
    n, k = neighbors.index.shape
    one_way = np.empty((n, k), bool)
    _find_one_way(neighbors.index, one_way)
    ends = np.concatenate([neighbors.index[one_way], bridges.first, bridges.second])
    bounds = np.concatenate([[0], (k + np.bincount(ends, minlength=n)).cumsum()])
    links = Links(bounds, *(np.empty(bounds[-1], kind) for kind in (np.int32, np.float32, bool)))
    _fill(neighbors, one_way, bridges, bounds[:-1].copy(), links)
    return links


@kernel
def _find_one_way(index: Ints, one_way: Bools) -> None:
    for item in range(len(index)):
        for place in range(index.shape[1]):
            returned = False
            for theirs in range(index.shape[1]):
                returned |= index[index[item, place], theirs] == item
            one_way[item, place] = not returned


@kernel
def _fill(
    neighbors: Neighbors, one_way: Bools, bridges: SpanningTree, free: Ints, links: Links
) -> None:
    for item in range(len(free)):
        for place in range(one_way.shape[1]):
            near, length = neighbors.index[item, place], neighbors.distance[item, place]
            _add(links, free, item, near, length, not one_way[item, place])
            if one_way[item, place]:
                _add(links, free, near, item, length, False)
    for bridge in range(len(bridges.length)):
        first, second = bridges.first[bridge], bridges.second[bridge]
        _add(links, free, first, second, bridges.length[bridge], True)
        _add(links, free, second, first, bridges.length[bridge], True)


@helper
def _add(links: Links, free: Ints, item: int, other: int, length: float, firm: bool) -> None:
    at = free[item]
    links.item[at], links.length[at], links.firm[at] = other, length, firm
    free[item] = at + 1
