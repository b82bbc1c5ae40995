"""A symmetric matrix, stored once, whose rows and columns are both cheap to read.

A merge reads all the distances of two clusters. In a condensed matrix half of them lie down a
column, where each costs a cache miss that the processor cannot foresee. Here the upper triangle is
cut into upright strips, one cache line wide: a row is one whole line from each strip, and a column
is one sequential stream. Each strip ends in a full, symmetric square on the diagonal, and a spare
line, without which a row's lines would crowd into a few sets of the cache.

The cells on the diagonal itself, and those past the last column, hold no meaning.
"""

import numpy as np

from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper
from validtree.runtime.simd.strided import gather, scatter
from validtree.runtime.simd.vector import WIDTH, Vector, load, prefetch, store

_AHEAD = 24 * WIDTH  # columns; the processor cannot foresee a row's growing steps by itself


@helper
def strip_of(column: int) -> int:
    """The first column of the strip that holds a column."""
    return column & -WIDTH


@helper
def cell(row: int, column: int) -> int:
    """Where a pair is stored, for a row that is not below the column's strip."""
    left = strip_of(column)
    return left * ((left >> 1) + WIDTH // 2 + 1) + WIDTH * row + column - left


@helper
def cell_count(n: int) -> int:
    """The length of an array that holds n items, from its `line_start` on."""
    return cell(0, strip_of(n + WIDTH - 1)) + WIDTH


@helper
def line_start(cells: Floats) -> int:
    """The first position in an array at which a cache line begins."""
    return -(int(cells.ctypes.data) >> 3) & (WIDTH - 1)


@helper
def read(cells: Floats, item: int, left: int) -> Vector:
    """An item's distances to the eight from `left`."""
    if left < strip_of(item):
        return gather(cells, cell(left, item))
    return read_right(cells, item, left)


@helper
def read_right(cells: Floats, item: int, left: int) -> Vector:
    """The same, from the item's own strip on."""
    prefetch(cells, cell(item, left + _AHEAD))
    return load(cells, cell(item, left))


@helper
def write(cells: Floats, item: int, left: int, lanes: Vector) -> None:
    """Set an item's distances to the eight from `left`."""
    if left <= strip_of(item):
        scatter(cells, cell(left, item), lanes)
    if left >= strip_of(item):
        store(cells, cell(item, left), lanes)


@helper
def copy_rows(
    cells: Floats, n: int, top: int, values: Array, offsets: Ints, factor: float, squared: bool
) -> None:
    """Set each pair `top + r < j` to `factor * values[offsets[r] + j]`, or to its square.

    These are up to eight rows, from a multiple of eight.
    """
    for left in range(top, n, WIDTH):
        for r in range(len(offsets)):
            source, target = offsets[r] + left, cell(top + r, left)
            if 0 <= source <= len(values) - WIDTH:
                lanes = factor * load(values, source)
                store(cells, target, lanes * lanes if squared else lanes)
                continue
            for lane in range(max(0, -source), min(WIDTH, len(values) - source)):
                value = factor * values[source + lane]
                cells[target + lane] = value * value if squared else value
    _mirror(cells, top)


@helper
def keep_only(cells: Floats, kept: Ints, tops: Ints) -> None:
    """Shrink the matrix, in place, to these rows and columns. No cell moves to a later place.

    `tops` is room for eight numbers.
    """
    for left in range(0, len(kept), WIDTH):
        width, target = min(WIDTH, len(kept) - left), cell(0, left)
        for lane in range(WIDTH):
            tops[lane] = cell(0, kept[left + min(lane, width - 1)])
        for row in range(left):
            here, down = target + WIDTH * row, WIDTH * kept[row]
            for lane in range(WIDTH):
                cells[np.uint64(here + lane)] = cells[np.uint64(tops[lane] + down)]
        for row in range(left, left + width):
            for lane in range(row - left + 1, width):
                cells[target + WIDTH * row + lane] = cells[tops[lane] + WIDTH * kept[row]]
        _mirror(cells, left)


@helper
def _mirror(cells: Floats, left: int) -> None:
    """Complete a strip's square from its upper half."""
    corner = cell(left, left)
    for row in range(WIDTH):
        for column in range(row):
            below, above = corner + WIDTH * row + column, corner + WIDTH * column + row
            cells[np.uint64(below)] = cells[np.uint64(above)]
