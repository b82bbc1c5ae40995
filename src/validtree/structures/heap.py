"""A binary heap of five-number entries, one to a row, with the least tuple on top."""

from typing import TypeAlias

from validtree.runtime.arrays import Floats
from validtree.runtime.jit import helper, kernel

Entry: TypeAlias = tuple[float, float, float, float, float]


@helper
def entry(heap: Floats, at: int) -> Entry:
    return heap[at, 0], heap[at, 1], heap[at, 2], heap[at, 3], heap[at, 4]


@kernel
def sink(heap: Floats, length: int, at: int, new: Entry) -> None:
    """Put an entry in place of the one at `at`, whose two branches are heaps."""
    while 2 * at + 1 < length:
        child = 2 * at + 1
        child += child + 1 < length and entry(heap, child + 1) < entry(heap, child)
        if new <= entry(heap, child):
            break
        _put(heap, at, entry(heap, child))
        at = child
    _put(heap, at, new)


@helper
def _put(heap: Floats, at: int, new: Entry) -> None:
    heap[at, 0], heap[at, 1], heap[at, 2], heap[at, 3], heap[at, 4] = new
