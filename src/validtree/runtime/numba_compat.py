"""Every use of Numba's private names, with a fall-back for a Numba that lacks them.

They buy kernels without reference counting, a disk cache that is safe (see `cache_files`), and
bounds checks in intrinsics. Without them, kernels are plain `njit` functions that give the same
results, and that each process compiles anew.
"""

import gc
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import event

from validtree.runtime.cache_files import CacheFile
from validtree.runtime.fingerprint import fingerprint

try:
    from numba.core.caching import CompileResultCacheImpl
    from numba.core.cgutils import do_boundscheck
    from numba.core.compiler import Compiler
    from numba.core.cpu import CPUTargetOptions
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps
except ImportError:
    HAS_INTERNALS = False
else:
    HAS_INTERNALS = all(hasattr(CPUTargetOptions, name) for name in ("_nrt", "no_cfunc_wrapper"))

    class _Compiler(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            """Compile with garbage collection paused, which takes up to 1 s off a first call."""
            was_collecting = gc.isenabled()
            gc.disable()
            try:
                return super().compile_extra(function)
            finally:
                if was_collecting:
                    gc.enable()


HELPER_OPTIONS = {"no_cfunc_wrapper": True} if HAS_INTERNALS else {}
# Python never calls a rule's compiled parts, and wrappers for that would double the compile time.
CALLEE_OPTIONS = {"no_cpython_wrapper": True, **HELPER_OPTIONS} if HAS_INTERNALS else {}


def njit(function: Callable[..., Any], allocates: bool, **options: Any) -> Any:
    """Return `numba.njit(function)`, cached on disk, and counting references if it `allocates`."""
    if not HAS_INTERNALS:
        return numba.njit(**options)(function)
    private = {"_nrt": allocates, "no_cfunc_wrapper": True, "pipeline_class": _Compiler}
    dispatcher = numba.njit(**private, **options)(function)
    dispatcher._cache = _DiskCache(function, {**options, "allocates": allocates})
    return dispatcher


@contextmanager
def before_compiling(call: Callable[[], object]) -> Iterator[None]:
    """Call a function once, if and when a block first has to compile a kernel."""
    pending = [call]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def tuple_class(numba_type: Any) -> type | None:
    """Return the class that the type of a named tuple stands for, and `None` for other types."""
    return getattr(numba_type, "instance_class", None)


def element_pointer(
    context: Any, builder: Any, array_type: Any, array: Any, position: Any, n_checked: int = 1
) -> Any:
    """Emit the address of a flat position in a C-contiguous array.

    Under `NUMBA_BOUNDSCHECK=1`, the `n_checked` elements from there on must be in the array.
    """
    fields = context.make_array(array_type)(context, builder, array)
    if HAS_INTERNALS and n_checked and numba.config.BOUNDSCHECK:
        for end in position, builder.add(position, position.type(n_checked - 1)):
            do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [position])


class _DiskCache:
    """Takes the place of a dispatcher's own cache.

    A cache only saves time, so whatever goes wrong in it, from a full disk to a change inside
    Numba, the kernel is compiled and the program carries on.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    @cached_property
    def _serializer(self) -> Any:
        return CompileResultCacheImpl(self._function)

    @property
    def cache_path(self) -> str | None:
        """The first writable one of Numba's cache folders."""
        with suppress(RuntimeError):
            return str(self._serializer.locator.get_cache_path())
        return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled kernel for these argument types, or `None` if there is none."""
        with suppress(Exception):
            if (content := self._file(signature, context.codegen()).read()) is not None:
                # Numba's own cache imports the whole compiler here, which loading does not need.
                rtsys.initialize(context)
                return self._serializer.rebuild(context, pickle.loads(content))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            if self._serializer.check_cachable(compiled):
                content = dumps(self._serializer.reduce(compiled))
                self._file(signature, compiled.codegen).write(content)

    def _file(self, signature: Any, codegen: Any) -> CacheFile:
        function, config = self._function, numba.config
        module = function.__module__.rpartition(".")[2]
        compiler = numba.__version__, llvmlite.__version__, self._options
        settings = codegen.magic_tuple(), config.BOUNDSCHECK, config.OPT, config.DEBUGINFO_DEFAULT
        return CacheFile(
            folder=Path(self._serializer.locator.get_cache_path()),
            name=f"{module}.{function.__name__}.{sys.implementation.cache_tag}",
            version=fingerprint(function, compiler),
            variant=repr((list(_spelled_out(signature)), settings)),
        )


def _spelled_out(numba_types: Any) -> Iterator[object]:
    """Yield types' names, which leave out a named tuple's module and fields, and then those."""
    for numba_type in numba_types:
        yield str(numba_type)
        if isinstance(numba_type, numba.types.BaseTuple):
            yield tuple_class(numba_type), getattr(numba_type, "fields", ())
            yield from _spelled_out(numba_type.types)
