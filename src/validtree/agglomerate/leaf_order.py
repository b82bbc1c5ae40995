"""The optimal leaf order: of all ways to flip a tree's nodes, the least sum over neighbours.

This is the recurrence of Bar-Joseph, Gifford and Jaakkola (2001), with no shortcut. `best[i, j]` is
the cheapest order, from item i to item j, of the lowest cluster that holds both. Items are numbered
by their rank in the given tree, so that every cluster is a range.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Source, rows_per_tile
from validtree.data.dense import condensed_offsets
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import progress_bar, run_spans
from validtree.runtime.simd.vector import WIDTH, broadcast, load, minimum, store

_SUMS_PER_CALL = 2**27
_ROWS = 4  # at once, so that each number loaded serves several sums
_DEPTH = 8  # rows of the other factor at once: few enough for the processor to stream them all


class Layout(NamedTuple):
    """Each node's range of ranks, and where its second child begins (for an item, `stop`)."""

    start: Ints
    middle: Ints
    stop: Ints
    children: Ints


class Tables(NamedTuple):
    """Flat, and padded for whole lanes. The step from i to j > i is `steps[step_rows[i] + j]`."""

    best: Floats
    best_rows: Ints
    steps: Floats
    step_rows: Ints


def require_room_to_order(n: int) -> None:
    require_memory(12 * n * n, f"The optimal order of {n:,} items", "Leave optimal_ordering off.")


def optimally_ordered(Z: Floats, source: Source) -> Floats:
    """A copy of any linkage matrix, with children swapped so that its leaf order is optimal."""
    n, Z = len(Z) + 1, Z.copy()
    if n < 3:
        return Z
    require_room_to_order(n)
    start, middle, stop = np.zeros((3, 2 * n - 1), np.int64)
    layout = Layout(start, middle, stop, Z[:, :2].astype(np.int64, order="C"))
    _lay_out(layout)
    tables = _tables(source, np.argsort(start[:n]))
    _solve(layout, tables)
    _flip(layout, tables, np.empty((2 * n - 1, 2), np.int64), Z)
    return Z


def _tables(source: Source, order: Ints) -> Tables:
    n = len(order)
    steps, step_rows = np.zeros(n * (n - 1) // 2 + WIDTH), condensed_offsets(n)

    def fill(start: int, stop: int) -> None:
        above = np.arange(start, stop)[:, None] < np.arange(start, n)
        values = source.tile(order[start:stop], order[start:])[above]
        steps[step_rows[start] + start + 1 :][: len(values)] = values

    run_spans(fill, n, rows_per_tile(source, n), title="Distances")
    if np.isinf([steps.min(), steps.max()]).any():  # one infinite step outweighs all finite ones
        limit = 2 * n * (np.max(abs(steps), where=np.isfinite(steps), initial=0.0) or 1.0)
        steps.clip(-limit, limit, out=steps)
    return Tables(np.zeros(n * n + WIDTH), n * np.arange(n), steps, step_rows)


def _solve(layout: Layout, tables: Tables) -> None:
    """Fill `best`, children first. Runs of small nodes share a call; large ones are shared out."""
    n = len(tables.best_rows)
    left, right = (layout.middle - layout.start)[n:], (layout.stop - layout.middle)[n:]
    work = left * right * (left + right)
    done = np.concatenate([[0], work.cumsum()])

    def solve(first: int, last: int, start: int, stop: int) -> None:
        room = np.empty((2, _ROWS * (n + WIDTH)))
        _solve_nodes(layout, tables, n + first, n + last, start, stop, *room)

    with progress_bar("Ordering", done[-1]) as bar:
        first = 0
        while first < n - 1:
            last = int(done.searchsorted(done[first] + _SUMS_PER_CALL, "right")) - 1
            if last > first:
                solve(first, last, 0, n)
            else:
                last = first + 1
                rows = _ROWS * (1 + _SUMS_PER_CALL * left[first] // work[first] // _ROWS)
                run_spans(solve, left[first], rows, first, last)
            bar.advance(done[last] - done[first])
            first = last


@kernel
def _lay_out(layout: Layout) -> None:
    start, middle, stop, children = layout
    n = len(children) + 1
    for node in range(len(stop)):  # sizes, for now
        stop[node] = 1 if node < n else stop[children[node - n, 0]] + stop[children[node - n, 1]]
    for node in range(len(stop) - 1, -1, -1):
        middle[node] = start[node] + stop[node if node < n else children[node - n, 0]]
        stop[node] += start[node]
        if node >= n:
            start[children[node - n, 0]], start[children[node - n, 1]] = start[node], middle[node]


@helper
def _far_ends(layout: Layout, node: int, end: int) -> tuple[int, int]:
    """The range in which a node's order can stop if it begins at `end`: the other child's."""
    start, middle, stop = layout.start[node], layout.middle[node], layout.stop[node]
    return (middle, stop) if end < middle < stop else (start, middle)


@kernel
def _solve_nodes(
    layout: Layout,
    tables: Tables,
    first: int,
    last: int,
    start: int,
    stop: int,
    entering: Floats,
    leaving: Floats,
) -> None:
    """For these nodes, the orders that begin at items `start` to `stop` of the first child.

    `entering` gets the cheapest ways through the first child and on to each item of the second,
    and `leaving` the cheapest ways from there through the second.
    """
    best, best_rows, steps, step_rows = tables
    n, width = len(best_rows), len(entering) // _ROWS
    for node in range(first, last):
        left, right = layout.children[node - n, 0], layout.children[node - n, 1]
        middle, end = layout.middle[node], layout.stop[node]
        top, bottom = layout.start[node] + start, min(layout.start[node] + stop, middle)
        while top < bottom:
            alike = layout.middle[left] if top < layout.middle[left] else middle
            count = min(_ROWS, alike - top, bottom - top)
            via = _far_ends(layout, left, top)
            _cheapest(
                best[best_rows[top] :], n, count, steps, step_rows, via, (middle, end), entering
            )
            for side in (middle, layout.middle[right]), (layout.middle[right], end):
                via = _far_ends(layout, right, side[0])
                _cheapest(entering, width, count, best, best_rows, via, side, leaving)
            for j in range(middle, end):
                for r in range(count):
                    total = leaving[r * width + j]
                    best[best_rows[top + r] + j] = best[best_rows[j] + top + r] = total
            top += count


@kernel
def _cheapest(
    left: Floats,
    stride: int,
    count: int,
    right: Floats,
    right_rows: Ints,
    via: tuple[int, int],
    to: tuple[int, int],
    out: Floats,
) -> None:
    """A (min, +) product: `out[r, j]` is the least `left[r, k] + right[k, j]` over k in `via`."""
    one, two, three = min(1, count - 1) * stride, min(2, count - 1) * stride, (count - 1) * stride
    width = len(out) // _ROWS
    for top in range(via[0], via[1], _DEPTH):
        for j in range(to[0], to[1], WIDTH):
            a = b = c = d = broadcast(np.inf)
            if top > via[0]:
                a, b = load(out, j), load(out, width + j)
                c, d = load(out, 2 * width + j), load(out, 3 * width + j)
            for k in range(top, min(top + _DEPTH, via[1])):
                lanes = load(right, right_rows[np.uint64(k)] + j)
                a = minimum(left[np.uint64(k)] + lanes, a)
                b = minimum(left[np.uint64(one + k)] + lanes, b)
                c = minimum(left[np.uint64(two + k)] + lanes, c)
                d = minimum(left[np.uint64(three + k)] + lanes, d)
            for r, lanes in enumerate((a, b, c, d)):
                store(out, r * width + j, lanes)


@kernel
def _flip(layout: Layout, tables: Tables, ends: Ints, Z: Floats) -> None:
    """From the root down, find the two inner ends that give each node's best order."""
    best, best_rows, steps, step_rows = tables
    n, lowest = len(best_rows), np.inf
    ends[-1, 0], ends[-1, 1] = 0, n - 1
    for i in range(layout.middle[-1]):
        for j in range(layout.middle[-1], n):
            if best[best_rows[i] + j] < lowest:
                lowest, ends[-1, 0], ends[-1, 1] = best[best_rows[i] + j], i, j
    for row in range(n - 2, -1, -1):
        left, right = layout.children[row, 0], layout.children[row, 1]
        flipped = int(ends[n + row, 0] > ends[n + row, 1])
        i, j = ends[n + row, flipped], ends[n + row, 1 - flipped]
        lefts, rights = _far_ends(layout, left, i), _far_ends(layout, right, j)
        lowest, inner = np.inf, (lefts[0], rights[0])
        for h in range(*lefts):
            for k in range(*rights):
                total = best[best_rows[i] + h] + steps[step_rows[h] + k] + best[best_rows[j] + k]
                if total < lowest:
                    lowest, inner = total, (h, k)
        ends[left, flipped], ends[left, 1 - flipped] = i, inner[0]
        ends[right, flipped], ends[right, 1 - flipped] = inner[1], j
        Z[row, flipped], Z[row, 1 - flipped] = left, right
