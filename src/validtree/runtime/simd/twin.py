"""A `Vector` in plain Python, for when the JIT is off."""

from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.runtime.arrays import Floats


def lanewise(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply a NumPy function to numbers and vectors, in float64. Any vector makes a vector."""
    values = function(*map(_values, operands))
    return PythonVector(values) if np.ndim(values) else np.float64(values)


def _values(operand: Any) -> Any:
    return operand.lanes if isinstance(operand, PythonVector) else np.float64(operand)


def _arithmetic(function: np.ufunc) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return lambda a, b: lanewise(function, a, b), lambda a, b: lanewise(function, b, a)


def _comparison(function: np.ufunc) -> Callable[..., Any]:
    return lambda a, b: int(np.packbits(function(a.lanes, _values(b)), bitorder="little")[0])


class PythonVector:
    """Eight float64 values, with the operators that compiled vectors have."""

    __array_ufunc__ = None  # so that NumPy's numbers leave the operators to this class

    def __init__(self, lanes: Any) -> None:
        self.lanes: Floats = np.array(lanes, np.float64)

    def __repr__(self) -> str:
        return f"Vector({self.lanes.tolist()})"

    __add__, __radd__ = _arithmetic(np.add)
    __sub__, __rsub__ = _arithmetic(np.subtract)
    __mul__, __rmul__ = _arithmetic(np.multiply)
    __truediv__, __rtruediv__ = _arithmetic(np.divide)
    __lt__, __le__ = _comparison(np.less), _comparison(np.less_equal)
    __gt__, __ge__ = _comparison(np.greater), _comparison(np.greater_equal)
    __eq__, __ne__ = _comparison(np.equal), _comparison(np.not_equal)
