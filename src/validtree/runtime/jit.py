"""The decorators that compile this package's inner loops, and so the compiler's options.

Kernels release the GIL and run on plain threads (see `parallel`): Numba's own `parallel=True`
survives either concurrent calls or a fork, depending on its threading layer, but not both.
`fastmath` stays off, because infinities are data here and sums must round the same way everywhere.

With `NUMBA_DISABLE_JIT=1` all of it runs as plain Python, which a debugger can step through.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending

from validtree.runtime import numba_compat

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and that fills arrays which it is given.

    It runs without reference counting, which makes slices and tuples of arrays free, so it can
    neither create nor return an array.
    """
    return _compile(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """Compile a function that Python calls, and that creates arrays or lists."""
    return _compile(function, allocates=True)


def helper(function: Function) -> Function:
    """Let kernels call a function, inlined. Called from Python, it stays plain Python.

    It takes its caller's options, so under a `kernel` it cannot return an array or a slice of one.
    """
    _overload(function, lambda *_: function)
    return function


def by_type(default: Function) -> Function:
    """Make a `helper` with variants, picked by the first argument's named-tuple class.

    This is `functools.singledispatch` for kernels, which pick at compile time. The decorated body
    serves the classes that have no `variant`.
    """
    variants: dict[type | None, Callable[..., Any]] = {}

    @wraps(default)
    def generic(first: Any, *others: Any) -> Any:
        return variants.get(type(first), default)(first, *others)

    generic.__dict__["variants"] = variants
    _overload(generic, lambda first, *_: variants.get(numba_compat.tuple_class(first), default))
    return cast(Function, generic)


def variant(generic: Callable[..., Any], *classes: type) -> Callable[[Function], Function]:
    """Register what a `by_type` function does for these classes. Keep it in the same file."""

    def register(function: Function) -> Function:
        generic.__dict__["variants"].update(dict.fromkeys(classes, function))
        return function

    return register


def intrinsic(definition: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile calls of a function to the LLVM code of `definition`, a Numba intrinsic.

    Only kernels and helpers may call it. The decorated body is its plain-Python twin, which runs
    when the JIT is off.
    """

    def decorate(twin: Function) -> Function:
        return twin if numba.config.DISABLE_JIT else cast(Function, extending.intrinsic(definition))

    return decorate


def _compile(function: Function, allocates: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # as silent as machine code
    return cast(Function, numba_compat.njit(function, allocates, nogil=True, error_model="numpy"))


def _overload(function: Callable[..., Any], choose: Callable[..., Any]) -> None:
    """Compile calls of `function` to the function that `choose` gives for the argument types."""
    options = {"error_model": "numpy", "forceinline": True, **numba_compat.HELPER_OPTIONS}
    extending.overload(function, jit_options=options, strict=False)(wraps(function)(choose))
