"""A digest of all that goes into a kernel's machine code, by which its cache is keyed.

Numba notices a change to a kernel's own file only. It also compiles in the helpers and constants
that the kernel names, wherever they were defined, so those are followed here, object by object.
An edit thus recompiles the kernels that it can affect, and no others.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from hashlib import sha256
from importlib import import_module
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# These shape machine code without being named in it: by options, and by the operators of vectors.
_COMPILER_MODULES = ("jit", "numba_compat", "simd.codegen")


def fingerprint(function: Callable[..., Any], settings: object) -> str:
    """Return a digest of a function, of all that it refers to, and of the compiler's settings."""
    packages = {function.__module__.partition(".")[0], "validtree"}
    digest = sha256(_compiler_source())
    pending: list[Any] = [function, settings]
    functions: dict[FunctionType, int] = {}
    while pending:
        value = pending.pop()
        if isinstance(value, FunctionType) and _package(value.__module__) in packages:
            parts = [] if value in functions else list(_function_parts(value, packages))
            text = f"function {functions.setdefault(value, len(functions))}"
        else:
            text, parts = _split(value)
        digest.update(repr((text, len(parts))).encode())
        pending += parts
    return digest.hexdigest()


@cache
def _compiler_source() -> bytes:
    modules: list[Any] = [import_module(f"validtree.runtime.{name}") for name in _COMPILER_MODULES]
    return b"".join(module.__loader__.get_data(module.__file__) for module in modules)


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _function_parts(function: FunctionType, packages: set[str]) -> Iterator[object]:
    """Yield a function's code, defaults, closure, and the globals that it may read."""
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    names = list(dict.fromkeys(_names(function.__code__)))
    namespaces = [function.__globals__]
    for namespace in namespaces:
        for value in (namespace[name] for name in names if name in namespace):
            yield value
            is_ours = isinstance(value, ModuleType) and _package(value.__name__) in packages
            if is_ours and not any(vars(value) is known for known in namespaces):
                namespaces.append(vars(value))


def _names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in some code, and in the functions inside it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _split(value: Any) -> tuple[str, list[Any]]:
    """Return a text for a value that is the same in every process, and the values that it holds."""
    if isinstance(value, CodeType):
        return repr((value.co_code, value.co_names, value.co_varnames)), list(value.co_consts)
    if isinstance(value, tuple | list):
        return "sequence", [type(value), *value]
    if isinstance(value, Mapping):
        return "mapping", list(value.items())
    if isinstance(value, set | frozenset):
        return "set", sorted(value, key=repr)
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes())), []
    if isinstance(value, ModuleType):
        return value.__name__, []
    if isinstance(value, type):  # perhaps a named tuple or an enumeration
        details = "_fields", "_field_defaults", "__members__"
        return repr(value), [getattr(value, name, None) for name in details]
    if hasattr(value, "__wrapped__"):  # a kernel or an intrinsic
        return type(value).__name__, [value.__wrapped__]
    if isinstance(value, FunctionType):  # of a library
        return f"{value.__module__}.{value.__qualname__}", []
    return repr(value), []
