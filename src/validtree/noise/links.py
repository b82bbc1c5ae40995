"""The neighbour graph with every link stored both ways."""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.lists import Neighbors, SpanningTree
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import kernel


class Links(NamedTuple):
    """Item i is linked to `item[bounds[i]:bounds[i + 1]]`. A link may be listed twice."""

    bounds: Ints
    item: Ints
    length: Array


def links_from(neighbors: Neighbors, bridges: SpanningTree) -> Links:
    """Each item's neighbours, the items that list it, and the bridges at both of their ends."""
    n, k = neighbors.index.shape
    # An item that is strictly inside its neighbour's radius is on that neighbour's list already.
    one_way = neighbors.distance >= np.ascontiguousarray(neighbors.distance[:, -1])[neighbors.index]
    first = np.concatenate([neighbors.index[one_way], bridges.first, bridges.second])
    second = np.concatenate([np.flatnonzero(one_way) // k, bridges.second, bridges.first])
    length = np.concatenate([neighbors.distance[one_way], bridges.length, bridges.length])
    bounds = np.concatenate([[0], (k + np.bincount(first, minlength=n)).cumsum()])
    links = Links(bounds, np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32))
    _fill(neighbors, first.astype(np.intp), second.astype(np.intp), length, bounds[:-1] + k, links)
    return links


@kernel
def _fill(
    neighbors: Neighbors, first: Ints, second: Ints, length: Floats, free: Ints, links: Links
) -> None:
    for item in range(len(free)):
        for place in range(neighbors.index.shape[1]):
            at = links.bounds[item] + place
            links.item[at] = neighbors.index[item, place]
            links.length[at] = neighbors.distance[item, place]
    for link in range(len(first)):
        at = free[first[link]]
        links.item[at], links.length[at] = second[link], length[link]
        free[first[link]] += 1
