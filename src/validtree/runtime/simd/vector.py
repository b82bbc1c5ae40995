"""Eight float64 values in one machine vector, for the inner loops of kernels.

LLVM will not vectorise a float minimum, a search for rare hits or a very short loop by itself.
Vectors take `+ - * /` and the functions below, with each other or with a number, and round exactly
as eight scalar operations would, so one helper can serve both. A comparison gives a bit mask: an
integer whose bit `k` is the result in lane `k`.

The machine code is in `codegen`. The bodies here run when the JIT is off.
"""

from typing import Any, TypeAlias

import numpy as np

from validtree.runtime.arrays import Array
from validtree.runtime.jit import intrinsic
from validtree.runtime.simd import codegen
from validtree.runtime.simd.twin import PythonVector, lanewise

WIDTH = codegen.WIDTH
Vector: TypeAlias = Any


@intrinsic(codegen.load)
def load(array: Array, start: int) -> Vector:
    """Return eight numbers from flat position `start` of a C-contiguous array, as float64."""
    return PythonVector(array.reshape(-1)[int(start) + np.arange(WIDTH)])


@intrinsic(codegen.store)
def store(array: Array, start: int, vector: Vector) -> None:
    """Write a vector at flat position `start` of a C-contiguous float64 array."""
    array.reshape(-1)[int(start) + np.arange(WIDTH)] = vector.lanes


@intrinsic(codegen.prefetch)
def prefetch(array: Array, position: int) -> None:
    """Start fetching a flat position into the cache. Any position is harmless."""


@intrinsic(codegen.broadcast)
def broadcast(number: float) -> Vector:
    """Return a vector with one number in every lane."""
    return number if isinstance(number, PythonVector) else PythonVector([number] * WIDTH)


@intrinsic(codegen.lowest_bit)
def lowest_bit(mask: int) -> int:
    """Return the first lane of a mask that is not 0. `mask &= mask - 1` then clears it."""
    return (int(mask) & -int(mask)).bit_length() - 1


@intrinsic(codegen.binary(codegen.minimum))
def minimum(a: Vector, b: Vector) -> Vector:
    """Return the smaller of two numbers, lane by lane; `b` where either is NaN."""
    return lanewise(lambda a, b: np.where(a < b, a, b), a, b)


@intrinsic(codegen.binary(codegen.maximum))
def maximum(a: Vector, b: Vector) -> Vector:
    """Return the larger of two numbers, lane by lane; `b` where either is NaN."""
    return lanewise(lambda a, b: np.where(a > b, a, b), a, b)


@intrinsic(codegen.binary(codegen.differs))
def differs(a: Vector, b: Vector) -> Vector:
    """Return 1.0 where two numbers differ, and else 0.0."""
    return lanewise(np.not_equal, a, b)


@intrinsic(codegen.binary(codegen.power))
def power(a: Vector, b: Vector) -> Vector:
    """Return `a ** b`, lane by lane."""
    return lanewise(np.float_power, a, b)


@intrinsic(codegen.unary(codegen.absolute))
def absolute(a: Vector) -> Vector:
    """Return the magnitude, lane by lane."""
    return lanewise(np.abs, a)


@intrinsic(codegen.unary(codegen.log))
def log(a: Vector) -> Vector:
    """Return the natural logarithm of a positive number, to a few last bits; −709 for 0."""
    return lanewise(lambda a: np.log(np.maximum(a, 2.0**-1023)), a)
