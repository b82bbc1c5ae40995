"""A fork-join spin barrier, for steps of a few microseconds, where locks and queues are too slow.

The *leader* forks a step into parts, and claims parts itself, like any worker. It then spins only
for parts that have been claimed, so a worker that is late, or never runs, holds nobody up. A worker
that the system pauses in mid-part is a sign of busy cores, and the barrier then closes.

A barrier is an int64 array of three atomic counters, each on a cache line of its own.
"""

import numpy as np

from validtree.runtime.arrays import Ints
from validtree.runtime.atomics import atomic_add, atomic_exchange, atomic_load
from validtree.runtime.jit import helper

_OPEN, _UNCLAIMED, _UNFINISHED, _LENGTH = 0, 8, 16, 24

MAX_SPINS = 2**18
"""Reading a counter this often takes some hundred microseconds."""


def new_barrier(opened: bool) -> Ints:
    """Return a barrier. While it is closed, the leader works alone."""
    barrier = np.zeros(_LENGTH, np.int64)
    barrier[_OPEN] = opened
    return barrier


@helper
def close(barrier: Ints) -> None:
    """Dismiss the workers."""
    atomic_exchange(barrier, _OPEN, 0)


@helper
def is_open(barrier: Ints) -> bool:
    """Return whether steps are still being shared."""
    return atomic_load(barrier, _OPEN) != 0


@helper
def fork(barrier: Ints, n_parts: int) -> None:
    """Offer a step. Whoever claims a part sees all that the leader wrote before."""
    barrier[_UNFINISHED] = n_parts
    atomic_exchange(barrier, _UNCLAIMED, n_parts)


@helper
def has_parts(barrier: Ints) -> bool:
    """Return whether any part is unclaimed."""
    return atomic_load(barrier, _UNCLAIMED) > 0


@helper
def claim_part(barrier: Ints) -> int:
    """Claim a part, and return how many are left after it; negative if there was none."""
    return atomic_add(barrier, _UNCLAIMED, -1) - 1 if has_parts(barrier) else -1


@helper
def finish_part(barrier: Ints) -> None:
    """Report that a claimed part is done."""
    atomic_add(barrier, _UNFINISHED, -1)


@helper
def join(barrier: Ints) -> None:
    """Spin until all parts are finished. The leader then sees all that they wrote."""
    spins = 0
    while atomic_load(barrier, _UNFINISHED):
        spins += 1
    if spins > MAX_SPINS:
        close(barrier)
