"""Letting kernels read float16 in place. Numba has the type, but no layout for it on a CPU."""

import platform
from functools import cache
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.extending import models, register_model


@cache
def enable_float16() -> bool:
    """Give Numba the layout and return true, if the processor has an instruction to widen it."""
    is_native = numba.config.CPU_NAME is None and numba.config.CPU_FEATURES is None
    has_f16c = is_native and numba.config.ENABLE_AVX and binding.get_host_cpu_features().get("f16c")
    if not (has_f16c or platform.machine().lower() in ("aarch64", "arm64")):
        return False
    register_model(types.Float)(_float_model)
    return True


def _float_model(manager: Any, kind: Any) -> Any:
    if kind == types.float16:
        return models.PrimitiveModel(manager, kind, ir.HalfType())
    return models.FloatModel(manager, kind)
