"""Dijkstra's search within one group, stopped early. SciPy's costs the whole graph each time."""

from math import inf
from typing import Any, NamedTuple, Self

import numpy as np

from validtree.groups.graph.links import Links
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel


class Heap(NamedTuple):
    """A binary heap of items, by distance and then by number.

    Attributes:
        best: Each item's distance so far. Between searches, all are infinite.
        place: Each item's position in `item`, and after a search in its result.
    """

    item: Array
    best: Floats
    place: Array

    @classmethod
    def for_items(cls, count: int) -> Self:
        return cls(np.empty(count, np.uint32), np.full(count, inf), np.empty(count, np.uint32))


@kernel
def search(
    links: Links,
    detour: float,
    label: Ints,
    sources: Ints,
    starts: Floats,
    heap: Heap,
    items: Ints,
    distance: Floats,
) -> None:
    """Fill `items` and `distance` with the nearest that have the sources' label.

    Each source starts at its own distance, and a link that is not firm counts `detour` times.
    """
    size, group = 0, label[sources[0]]
    for at in range(len(sources)):
        size = _offer(heap, size, np.uint32(sources[at]), starts[at])
    for rank in range(len(items)):
        item, size = heap.item[0], size - 1
        _sink(heap, size, heap.item[size])
        items[rank], distance[rank], heap.place[item] = item, heap.best[item], rank
        for at in range(links.bounds[item], links.bounds[item + 1]):
            near = links.item[at]
            there = distance[rank] + links.length[at] * (1.0 if links.firm[at] else detour)
            if (there < heap.best[near]) & (label[near] == group):
                size = _offer(heap, size, near, there)
    for at in range(size):
        heap.best[heap.item[at]] = inf
    for item in items:
        heap.best[item] = inf


@helper
def _offer(heap: Heap, size: int, item: Any, distance: float) -> int:
    if distance < heap.best[item]:
        is_new, heap.best[item] = heap.best[item] == inf, distance
        at, size = size if is_new else int(heap.place[item]), size + is_new
        while at and _precedes(heap, item, heap.item[(at - 1) >> 1]):
            _put(heap, at, heap.item[(at - 1) >> 1])
            at = (at - 1) >> 1
        _put(heap, at, item)
    return size


@helper
def _sink(heap: Heap, size: int, item: int) -> None:
    at, child = 0, 1
    while child < size:
        child += _precedes(heap, heap.item[child + 1], heap.item[child])  # at worst, `item` itself
        if not _precedes(heap, heap.item[child], item):
            break
        _put(heap, at, heap.item[child])
        at, child = child, 2 * child + 1
    _put(heap, at, item)


@helper
def _precedes(heap: Heap, a: int, b: int) -> bool:
    first, second = heap.best[a], heap.best[b]
    return bool((first < second) | ((first == second) & (a < b)))


@helper
def _put(heap: Heap, at: int, item: int) -> None:
    heap.item[at], heap.place[item] = item, at
