"""The compiler's options, in one place.

Kernels release the GIL and are run on plain threads (see `workers`): Numba's own `parallel=True`
survives either concurrent calls or a fork, depending on its threading layer, but not both.
`fastmath` stays off, because infinities are data here and sums must round the same way everywhere.
"""

import gc
import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler
from numba.core.runtime import rtsys
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and that fills arrays which it is given.

    It runs without reference counting, which makes slices and tuples of arrays free, so it can
    neither create nor return an array.
    """
    return _compile(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """Compile a function that Python calls, and that creates arrays or lists."""
    return _compile(function, _nrt=True)


def helper(function: Function) -> Function:
    """Let kernels call a function, inlined. Called from Python, it stays plain Python.

    It takes its caller's options, so under a `kernel` it cannot return an array or a slice of one.
    """
    _implement(function, lambda *_: function)
    return function


def by_type(default: Function) -> Function:
    """A `helper` with variants, picked at compile time by the first argument's named-tuple class.

    `functools.singledispatch` for kernels. The decorated body serves classes with no `variant`.
    """
    variants: dict[type | None, Callable[..., Any]] = {}
    default.__dict__["variants"] = variants
    _implement(
        default, lambda first, *_: variants.get(getattr(first, "instance_class", None), default)
    )
    return default


def variant(generic: Callable[..., Any], *classes: type) -> Callable[[Function], Function]:
    """Register what a `by_type` function does for these classes. Keep it in the same file."""

    def register(function: Function) -> Function:
        generic.__dict__["variants"].update(dict.fromkeys(classes, function))
        return function

    return register


def _implement(function: Callable[..., Any], choose: Callable[..., Any]) -> None:
    options = {**_OPTIONS, "forceinline": True}
    overload(function, jit_options=options, strict=False)(wraps(function)(choose))


def _compile(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(nogil=True, pipeline_class=_Compiler, **_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process instead
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Looking for garbage among the compiler's many objects would add a tenth to its time."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


@cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """A module's digest, and the modules of this package that it imports when it loads."""
    text = _PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py").read_text("utf-8")
    imports = []
    for origin, names in re.findall(r"^from (validtree[\w.]*) import (\([^)]*|.*)", text, re.M):
        if _PACKAGE.parent.joinpath(*origin.split(".")).is_dir():
            imports += [f"{origin}.{name}" for name in re.findall(r"(?:^|[(,])\s*(\w+)", names)]
        else:
            imports.append(origin)
    return hashlib.sha256(text.encode()).digest(), imports


@cache
def _fingerprint(module: str) -> str:
    """A digest of all the source that a module's kernels can reach."""
    reached = [module] if module.startswith("validtree.") else []
    for name in reached:
        reached.extend(sorted(set(_source(name)[1]).difference(reached)))
    return hashlib.sha256(b"".join(_source(name)[0] for name in reached)).hexdigest()[:12]


class _CacheFiles(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Names files by `_fingerprint`: Numba itself misses a change to a helper in another file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.module, self.fingerprint = function.__module__, _fingerprint(function.__module__)
        checks = ".checked" if numba.config.BOUNDSCHECK else ""
        self._filename_base: str = f"{self.filename_base}.{self.fingerprint}{checks}"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheFiles

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """As Numba's own, but without importing its whole compiler just to load machine code."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Also deletes what other versions of the module left. Any process can do without it."""
        super().save_overload(sig, data)
        stem = self._impl.module.rpartition(".")[2]
        for path in Path(self.cache_path).glob(f"{stem}.*.nb[ci]"):
            if self._impl.fingerprint not in path.name:
                with suppress(OSError):
                    path.unlink()
