"""A symmetric matrix in blocked packed storage, whose rows and columns are both quick to read.

A merge reads all the distances of two clusters. In a condensed matrix half of them lie down a
column, where each costs a cache miss that the processor cannot foresee. Here the upper triangle is
cut into *blocks* of eight columns, one cache line wide, each stored row by row. So a row is one
whole line from each block, and a column is one sequential stream.

The storage is flat, of about n²/2 numbers. Each block ends in a full, symmetric square on the
diagonal, and a spare line, without which a row's lines would crowd into a few sets of the cache.
The diagonal itself, and the entries past the last column, hold no meaning.
"""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper
from validtree.runtime.simd.strided import gather, scatter
from validtree.runtime.simd.vector import WIDTH, Vector, load, prefetch, store

_PREFETCH_COLUMNS = 24 * WIDTH  # the processor cannot foresee a row's growing strides by itself


class InputRows(NamedTuple):
    """Rows to copy in: entry (top + r, j) is `factor * values[offsets[r] + j]`, or its square."""

    top: int
    values: Array
    offsets: Ints
    factor: float
    squared: bool


@helper
def block_start(column: int) -> int:
    """Return the first column of the block that holds a column."""
    return column & -WIDTH


@helper
def position(row: int, column: int) -> int:
    """Return where an entry is stored. The row must not be below the column's block."""
    left = block_start(column)
    return left * ((left >> 1) + WIDTH // 2 + 1) + WIDTH * row + column - left


def storage_length(n: int) -> int:
    """Return how many numbers `new_triangle` allocates."""
    return position(0, block_start(n + WIDTH - 1)) + WIDTH


def new_triangle(n: int) -> Floats:
    """Return unfilled storage for n rows, which begins on a cache line."""
    storage = np.empty(storage_length(n))
    return storage[-(storage.ctypes.data // storage.itemsize) % WIDTH :]


@helper
def read(triangle: Floats, row: int, left: int) -> Vector:
    """Return a row's entries in the block that starts at column `left`."""
    if left < block_start(row):
        return gather(triangle, position(left, row))
    return read_right(triangle, row, left)


@helper
def read_right(triangle: Floats, row: int, left: int) -> Vector:
    """Return a row's entries in a block on or right of the diagonal."""
    prefetch(triangle, position(row, left + _PREFETCH_COLUMNS))
    return load(triangle, position(row, left))


@helper
def write(triangle: Floats, row: int, left: int, lanes: Vector) -> None:
    """Set a row's entries in the block that starts at column `left`."""
    if left <= block_start(row):
        scatter(triangle, position(left, row), lanes)
    if left >= block_start(row):
        store(triangle, position(row, left), lanes)


@helper
def copy_rows(triangle: Floats, n: int, rows: InputRows, start: int, stop: int) -> None:
    """Copy in rows `start` to `stop`, right of the diagonal: up to eight, from a block's start."""
    top, values, offsets, factor, squared = rows
    for left in range(start, n, WIDTH):
        for row in range(start, stop):
            source, target = offsets[np.uint64(row - top)] + left, position(row, left)
            if 0 <= source <= len(values) - WIDTH:
                lanes = factor * load(values, source)
                store(triangle, target, lanes * lanes if squared else lanes)
                continue
            for lane in range(max(0, -source), min(WIDTH, len(values) - source)):
                value = factor * np.float64(values[source + lane])
                triangle[target + lane] = value * value if squared else value
    _mirror(triangle, start)


@helper
def keep_only(triangle: Floats, kept: Ints, scratch: Ints) -> None:
    """Shrink the matrix, in place, to these rising rows and columns. `scratch` is (8,).

    No entry moves to a later position, so none is overwritten before it is read.
    """
    column_starts = scratch
    for left in range(0, len(kept), WIDTH):
        width, target = min(WIDTH, len(kept) - left), position(0, left)
        for lane in range(WIDTH):
            column_starts[lane] = position(0, kept[left + min(lane, width - 1)])
        for row in range(left):
            new, old = target + WIDTH * row, WIDTH * kept[row]
            for lane in range(WIDTH):
                triangle[np.uint64(new + lane)] = triangle[np.uint64(column_starts[lane] + old)]
        for row in range(left, left + width):
            new, old = target + WIDTH * row, WIDTH * kept[row]
            for lane in range(row - left + 1, width):
                triangle[new + lane] = triangle[column_starts[lane] + old]
        _mirror(triangle, left)


@helper
def _mirror(triangle: Floats, left: int) -> None:
    """Complete a block's square on the diagonal from its upper half."""
    corner = position(left, left)
    for row in range(WIDTH):
        for column in range(row):
            below, above = corner + WIDTH * row + column, corner + WIDTH * column + row
            triangle[np.uint64(below)] = triangle[np.uint64(above)]
