"""The binary heap against Python's sorting, on keys full of ties."""

import numpy as np
import pytest

from validtree.runtime.jit import kernel
from validtree.structures.heap import entry_at, heapify, new_heap, remove_top, sift_up


@kernel
def heapsort(heap, order):
    heapify(heap, len(order))
    for rank in range(len(order)):
        order[rank] = entry_at(heap, 0)[2]
        remove_top(heap, len(order) - 1 - rank)


@pytest.mark.parametrize("n", [1, 2, 3, 8, 101])
def test_heapsort_is_a_stable_sort(n):
    keys = np.random.default_rng(n).choice([-np.inf, -1.0, 0.0, 2.5, np.inf], n)
    heap, order = new_heap(n), np.empty(n, np.int64)
    heap.key[:], heap.tie[:], heap.item[:] = keys, range(n), range(n)
    heapsort(heap, order)
    assert order.tolist() == sorted(range(n), key=keys.__getitem__)


def test_pushes_pops_and_decreased_keys_in_any_order():
    rng, n = np.random.default_rng(0), 30
    heap, held = new_heap(n, n), {}
    for _ in range(3000):
        item, key = int(rng.integers(n)), float(rng.integers(6))
        entry = key, -item, item
        if held and rng.random() < 0.3:
            least = min(held.values())
            assert entry_at(heap, 0) == least
            del held[least[2]]
            remove_top(heap, len(held))
        elif item not in held or entry < held[item]:
            sift_up(heap, heap.position[item] if item in held else len(held), entry)
            held[item] = entry
        assert all(entry_at(heap, heap.position[item]) == held[item] for item in held)
