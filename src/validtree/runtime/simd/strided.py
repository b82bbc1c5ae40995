"""Vectors down a column of eight-wide blocks, reductions across lanes, and a choice by lane."""

import numpy as np

from validtree.runtime.arrays import Floats
from validtree.runtime.jit import intrinsic
from validtree.runtime.simd import codegen
from validtree.runtime.simd.twin import PythonVector
from validtree.runtime.simd.vector import WIDTH, Vector


@intrinsic(codegen.gather)
def gather(array: Floats, start: int) -> Vector:
    """Return every eighth number from position `start` of a flat float64 array."""
    return PythonVector(array.reshape(-1)[int(start) + WIDTH * np.arange(WIDTH)])


@intrinsic(codegen.scatter)
def scatter(array: Floats, start: int, vector: Vector) -> None:
    """Write a vector to every eighth place from position `start` of a flat float64 array."""
    array.reshape(-1)[int(start) + WIDTH * np.arange(WIDTH)] = vector.lanes


@intrinsic(codegen.select)
def select(mask: int, a: Vector, b: Vector) -> Vector:
    """Return `a` in the lanes of a mask, and `b` in the others."""
    return PythonVector(np.where(int(mask) >> np.arange(WIDTH) & 1, a.lanes, b.lanes))


@intrinsic(codegen.reduction(codegen.minimum))
def reduce_min(vector: Vector) -> float:
    """Return the least of eight numbers, none of which is NaN."""
    return np.float64(vector.lanes.min())


@intrinsic(codegen.reduction(codegen.maximum))
def reduce_max(vector: Vector) -> float:
    """Return the greatest of eight numbers, none of which is NaN."""
    return np.float64(vector.lanes.max())


@intrinsic(codegen.reduction(codegen.add))
def reduce_add(vector: Vector) -> float:
    """Return the sum of eight numbers, added in pairs."""
    fours = vector.lanes[:4] + vector.lanes[4:]
    twos = fours[:2] + fours[2:]
    return np.float64(twos[0] + twos[1])
