"""Sharing steps of a few microseconds among threads, which no lock or queue is quick enough for.

One thread leads: it posts a step as some parts, and takes parts itself like everyone else. It waits
only for parts that have been taken, so a thread that is late, or never runs, holds nobody up. One
that the system pauses in mid-part is a sign of busy cores, and the desk then closes.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from validtree.runtime.arrays import Ints
from validtree.runtime.jit import helper

# Places in a desk. Each counter has a cache line to itself.
_OPEN, _UNTAKEN, _UNFINISHED, _LENGTH = 0, 8, 16, 24

PATIENCE = 2**18
"""Looking at a counter this often takes some hundred microseconds."""


@helper
def new_desk(opened: bool) -> Ints:
    desk = np.empty(_LENGTH, np.int64)
    desk[_OPEN], desk[_UNTAKEN] = opened, 0
    return desk


@helper
def close(desk: Ints) -> None:
    _swap(desk, _OPEN, 0)


@helper
def is_open(desk: Ints) -> bool:
    return _peek(desk, _OPEN) != 0


@helper
def post(desk: Ints, n_parts: int) -> None:
    """Offer a step. Whoever takes a part sees all that the leader wrote before."""
    desk[_UNFINISHED] = n_parts
    _swap(desk, _UNTAKEN, n_parts)


@helper
def has_parts(desk: Ints) -> bool:
    return _peek(desk, _UNTAKEN) > 0


@helper
def take_part(desk: Ints) -> int:
    """Claim a part, and return how many are left after it; negative if there was none."""
    return _add(desk, _UNTAKEN, -1) - 1 if has_parts(desk) else -1


@helper
def finish_part(desk: Ints) -> None:
    _add(desk, _UNFINISHED, -1)


@helper
def await_parts(desk: Ints) -> None:
    """Return once all parts are finished. The leader then sees all that they wrote."""
    looks = 0
    while _peek(desk, _UNFINISHED):
        looks += 1
    if looks > PATIENCE:
        close(desk)


def _address(context: Any, builder: Any, kind: Any, args: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, args[0]).data, [args[1]])


def _atomic_read(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, array, args), "acquire", 8)

    return types.int64(array, types.intp), emit


def _atomic_change(operation: str) -> Any:
    def typed(_: Any, array: Any, at: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = _address(context, builder, array, args)
            return builder.atomic_rmw(operation, address, args[2], "acq_rel")

        return types.int64(array, types.intp, types.int64), emit

    return intrinsic(typed)


if TYPE_CHECKING:

    def _peek(array: Ints, at: int) -> int: ...
    def _add(array: Ints, at: int, value: int) -> int: ...
    def _swap(array: Ints, at: int, value: int) -> int: ...

else:
    _peek, _add, _swap = intrinsic(_atomic_read), _atomic_change("add"), _atomic_change("xchg")
