"""Trees from the top down: cut the parts in two, and then each side."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from validtree.objectives.affinity import Affinity, shared_columns
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import progress_bar
from validtree.runtime.simd.vector import lowest_bit

Cutter: TypeAlias = Callable[[Problem], list[Ints]]
"""Gives two or more sets of parts, each of which is to be cut off from all the later ones."""


def divide(problem: Problem, cut: Cutter, exact_up_to: int) -> Ints:
    """The parent array from `cut`, and from the sparsest cuts of sets of up to `exact_up_to`."""
    n = problem.n_parts
    parent, node = np.empty(2 * n - 1, np.int64), 2 * n - 2
    scratch = _scratch(exact_up_to)
    pending = [(problem, np.arange(n), node)]
    with progress_bar("Cutting", n) as bar:
        while pending:
            piece, parts, above = pending.pop()
            if len(parts) <= exact_up_to:
                square = frozen(piece.affinity.square())
                _divide_exactly(square, frozen(piece.mass), parts, scratch, parent, above, node)
                node -= len(parts) - 1
                bar.advance(len(parts))
                continue
            sides = cut(piece)
            for rank, side in enumerate(sides):
                if rank < len(sides) - 1:
                    parent[node], above, node = above, node, node - 1
                if len(side) == 1:
                    parent[parts[side]] = above
                    bar.advance()
                else:
                    pending.append((piece.among(side), parts[side], above))
    return parent


def halves(side: Bools) -> list[Ints]:
    return [np.flatnonzero(side), np.flatnonzero(~side)]


def explore(problem: Problem, random: np.random.Generator) -> tuple[Bools | None, Floats]:
    """A cut that nothing crosses, if there is one, and a first guess at the eigenvector."""
    n = problem.n_parts
    queue, hops, start = np.empty(n, np.int64), np.empty(n), int(random.integers(n))
    if middle := _walk(problem.affinity, start, queue, hops):
        side = np.zeros(n, bool)
        side[queue[:middle]] = True
        return side, hops
    _walk(problem.affinity, int(queue[-1]), queue, hops)  # from a far end, hops run along the graph
    return None, hops + 2 * random.random(n)


@kernel
def _walk(affinity: Affinity, start: int, queue: Ints, hops: Floats) -> int:
    """Search breadth first. Returns the most central place in `queue` between components, or 0."""
    n, count, middle = len(queue), 0, 0
    for part in range(n):
        hops[part] = -1.0
    for done in range(n):
        if done == count:
            middle = done if abs(2 * done - n) < abs(2 * middle - n) else middle
            while hops[start] >= 0:
                start = (start + 1) % n
            queue[count], hops[start], count = start, 0.0, count + 1
        if count == n:
            break
        part = queue[done]
        shift = shared_columns(affinity, part)
        for at in range(affinity.bounds[part], affinity.bounds[part + 1]):
            other = affinity.columns[at - shift]
            if hops[other] < 0 and affinity.values[at] > 0:
                queue[count], hops[other], count = other, hops[part] + 1, count + 1
    return middle


class _Scratch(NamedTuple):
    crossing: Floats
    links: Floats
    held: Floats
    members: Ints
    pending: Ints


def _scratch(n: int) -> _Scratch:
    crossing, links, held = np.zeros((3, 1 << n))
    return _Scratch(crossing, links, held, np.empty(n, np.int64), np.empty((2 * n, 2), np.int64))


def least_density(problem: Problem) -> float:
    """The density of the sparsest cut of a few parts."""
    square, n = frozen(problem.affinity.square()), problem.n_parts
    return _sparsest(square, frozen(problem.mass), (1 << n) - 1, _scratch(n))[0]


@kernel
def _sparsest(square: Floats, mass: Ints, subset: int, scratch: _Scratch) -> tuple[float, int]:
    """The least density of any cut of a subset, and one side. Both sets are bit masks."""
    crossing, links, held, members, _ = scratch
    count, total, crossing[0] = 0, 0.0, 0.0
    while subset:  # each member doubles the cuts; nothing is subtracted, so tiny sums stay right
        part, cuts = lowest_bit(subset), 1 << count
        for earlier in range(count):
            for cut in range(1 << earlier):
                links[cut | 1 << earlier] = links[cut] + square[part, members[earlier]]
        for cut in range(cuts):
            crossing[cut | cuts] = crossing[cut] + links[cuts - 1 - cut]
            held[cut | cuts] = held[cut] + mass[part]
            crossing[cut] += links[cut]
        members[count], count, total = part, count + 1, total + mass[part]
        subset &= subset - 1
    least, best, side = np.inf, 1, 0
    for cut in range(1, 1 << (count - 1)):
        density = crossing[cut] / (held[cut] * (total - held[cut]))
        if density < least:
            least, best = density, cut
    for member in range(count):
        side |= (best >> member & 1) << members[member]
    return least, side


@kernel
def _divide_exactly(
    square: Floats, mass: Ints, parts: Ints, scratch: _Scratch, parent: Ints, above: int, node: int
) -> None:
    pending, count = scratch.pending, 1
    pending[0, 0], pending[0, 1] = (1 << len(parts)) - 1, above
    while count:
        count -= 1
        subset, above = pending[count, 0], pending[count, 1]
        if subset & (subset - 1) == 0:
            parent[parts[lowest_bit(subset)]] = above
            continue
        side = _sparsest(square, mass, subset, scratch)[1]
        for half in side, subset ^ side:
            pending[count, 0], pending[count, 1], count = half, node, count + 1
        parent[node] = above
        node -= 1
