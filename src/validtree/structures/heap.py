"""A binary min-heap for kernels (Williams 1964), with decrease-key.

An entry is `(key, tie, item)`. Entries are ordered by key and then by tie, so distinct ties make
the order total; for a max-heap, negate both. The caller keeps the heap's size, and every operation
takes O(log size) steps:

    push           sift_up(heap, size, entry); size += 1
    pop            entry = entry_at(heap, 0); size -= 1; remove_top(heap, size)
    replace top    sift_down(heap, size, 0, entry)
    decrease key   sift_up(heap, heap.position[item], entry)
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel

Entry: TypeAlias = tuple[float, int, int]


class Heap(NamedTuple):
    """The entries in heap order: the children of position p are at 2p + 1 and 2p + 2.

    Attributes:
        key: (capacity,) Never NaN.
        tie: (capacity,) Decides between equal keys.
        item: (capacity,) What the entry stands for.
        position: (n_items,) Where each item in the heap is; empty if that is not tracked.
    """

    key: Floats
    tie: Ints
    item: Ints
    position: Ints


def new_heap(capacity: int, n_items: int = 0) -> Heap:
    """Return an empty heap. Give `n_items` to track the positions of items below that number."""
    tie, item = np.empty((2, capacity), np.int64)
    return Heap(np.empty(capacity), tie, item, np.empty(n_items, np.int64))


@helper
def entry_at(heap: Heap, at: int) -> Entry:
    """Return the entry at a position. The least is at 0."""
    index = np.uint64(at)  # unsigned, which spares the test for a negative index
    return heap.key[index], heap.tie[index], heap.item[index]


@helper
def sift_up(heap: Heap, at: int, entry: Entry) -> None:
    """Store an entry at `at` or above. That position is the heap's end, or holds a greater one."""
    while at:
        parent = (at - 1) >> 1
        above = entry_at(heap, parent)
        if not _precedes(entry, above):
            break
        _store(heap, at, above)
        at = parent
    _store(heap, at, entry)


@helper
def sift_down(heap: Heap, size: int, at: int, entry: Entry) -> None:
    """Store an entry at `at` or below, replacing the one there. Both subtrees must be heaps."""
    child = 2 * at + 1
    while child < size:
        child += int(_precedes(entry_at(heap, min(child + 1, size - 1)), entry_at(heap, child)))
        below = entry_at(heap, child)
        if not _precedes(below, entry):
            break
        _store(heap, at, below)
        at, child = child, 2 * child + 1
    _store(heap, at, entry)


@helper
def remove_top(heap: Heap, size: int) -> None:
    """Remove the least entry of a heap that has `size` entries afterwards."""
    sift_down(heap, size, 0, entry_at(heap, size))


@kernel
def heapify(heap: Heap, size: int) -> None:
    """Put the first `size` entries in heap order, in O(size)."""
    for at in range(size - 1, -1, -1):
        sift_down(heap, size, at, entry_at(heap, at))


@helper
def _precedes(first: Entry, second: Entry) -> bool:
    return (first[0] < second[0]) | ((first[0] == second[0]) & (first[1] < second[1]))


@helper
def _store(heap: Heap, at: int, entry: Entry) -> None:
    index = np.uint64(at)
    heap.key[index], heap.tie[index], heap.item[index] = entry
    if len(heap.position):
        heap.position[np.uint64(entry[2])] = at
