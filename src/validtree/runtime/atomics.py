"""Atomic operations on an element of an int64 array, for kernels on several threads.

A read acquires, and a change acquires and releases: a thread that sees a change also sees all that
was written before it.
"""

from collections.abc import Callable
from threading import Lock
from typing import Any

from numba import types

from validtree.runtime.arrays import Ints
from validtree.runtime.jit import intrinsic
from validtree.runtime.numba_compat import element_pointer

_twins_lock = Lock()


def _load(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(element_pointer(context, builder, array, *args), "acquire", 8)

    return types.int64(array, types.intp), emit


def _read_modify_write(operation: str) -> Callable[..., Any]:
    def definition(_: Any, array: Any, position: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointer = element_pointer(context, builder, array, *args[:2])
            return builder.atomic_rmw(operation, pointer, args[2], "acq_rel")

        return types.int64(array, types.intp, types.int64), emit

    return definition


@intrinsic(_load)
def atomic_load(array: Ints, position: int) -> int:
    """Return an element. Unlike a plain read, this is never hoisted out of a loop."""
    return int(array[position])


@intrinsic(_read_modify_write("add"))
def atomic_add(array: Ints, position: int, value: int) -> int:
    """Add to an element, and return what it was."""
    with _twins_lock:
        former = int(array[position])
        array[position] = former + value
    return former


@intrinsic(_read_modify_write("xchg"))
def atomic_exchange(array: Ints, position: int, value: int) -> int:
    """Set an element, and return what it was."""
    with _twins_lock:
        former = int(array[position])
        array[position] = value
    return former
