"""How the cut between two groups compares with the cuts inside them.

A front sweeps from the boundary into a group, by fast marching on the p-eikonal equation with p = 1
(Calder and Ettehad, 2022): a vertex is reached one unit after the weighted mean time of its links,
those not yet reached counting as now. Unlike shortest paths, such a front is not led astray by a
few weak links. The cut behind the front is recorded at each step.

Sweeping s vertices of degree k takes O(s k log s).
"""

from typing import NamedTuple

import numpy as np

from validtree.groups.atoms import Atoms, row_entries
from validtree.objectives.affinity import Affinity
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.structures.heap import Heap, new_heap, remove_top, sift_up

_OUTSIDE, _BEHIND = -2, -1


class Crossing(NamedTuple):
    """The links between two groups: each one's end in the first and in the second, and weight."""

    first: Ints
    second: Ints
    weight: Floats


class Cuts(NamedTuple):
    """The cut between two groups, and the lesser of their typical inner cuts."""

    between: float
    within: float


def crossing_links(atoms: Atoms, first: Ints, second: Ints) -> Crossing:
    """Return the links between two groups, which are given by their atoms."""
    in_second = np.zeros(len(atoms.size), bool)
    in_second[second] = True
    indptr, indices, weights, _ = atoms.graph.shared
    facing = np.union1d(first[:1], atoms.linked(first, second))
    rows, entries = row_entries(indptr, atoms.members(facing))
    crosses = in_second[atoms.atom[indices[entries]]]
    entries = entries[crosses]
    return Crossing(rows[crosses], indices[entries].astype(np.intp), weights[entries])


def compare_cuts(atoms: Atoms, small: Ints, large: Ints, crossing: Crossing) -> Cuts:
    """Return the cuts of two groups, of which the larger may be empty, in mean degrees.

    A link counts by the inverse square of its ends' radius, since a neighbour graph hides the
    density that it adapts to. The unit is a link of the sparser group.
    """
    graph, steps = atoms.graph, 2 * int(atoms.size[small].sum())
    radius = np.maximum(graph.radius[crossing.first], graph.radius[crossing.second])
    between = float((crossing.weight / radius**2).sum())
    within, typical_radius = np.inf, 0.0
    for ahead, behind, seeds in (small, large, crossing.first), (large, small, crossing.second):
        if len(ahead):
            members = atoms.sample(ahead, steps)
            start = _Start(np.unique(seeds), members[: 3 * len(members) // 4])
            middle = (between + _sweep(atoms, ahead, behind, start).cumsum())[len(members) // 4 :]
            within = min(within, max(0.0, median(middle)))
            typical_radius = max(typical_radius, median(graph.radius[members]))
    unit = graph.mean_shared_degree / typical_radius**2
    return Cuts(between / unit, within / unit)


def median(values: Floats) -> float:
    """Return `np.median`, without its overhead, which is most of a small test's time."""
    places = [(len(values) - 1) // 2, len(values) // 2]
    return float(np.partition(values, places)[places].sum()) / 2


class _Start(NamedTuple):
    """The vertices at the boundary, and one for each step to go on from if the front dies out."""

    seeds: Ints
    spares: Ints


class _Front(NamedTuple):
    """A sweep's state. Vertex v has the slot `offset[atom[v]] + rank[v]`, if that offset is one.

    Attributes:
        weight: The weight of a slot's links to vertices that are reached; −1 once it is itself.
        moment: The sum of those weights times their vertices' times, plus its whole degree.
    """

    atom: Ints
    rank: Ints
    radius: Floats
    offset: Ints
    vertex: Ints
    weight: Floats
    moment: Floats


def _sweep(atoms: Atoms, ahead: Ints, behind: Ints, start: _Start) -> Floats:
    """Return how the cut changes at each step of a front that moves into a group."""
    size, offset = atoms.size[ahead], np.full(len(atoms.size), _OUTSIDE)
    offset[ahead], offset[behind], n = size.cumsum() - size, _BEHIND, int(size.sum())
    state = np.empty(n, np.intp), np.zeros(n), np.zeros(n)
    front = _Front(atoms.atom, atoms.rank, atoms.graph.radius, offset, *state)
    changes = np.zeros(len(start.spares))
    _march(atoms.graph.shared, front, new_heap(n, n), start, changes)
    return changes


@kernel
def _march(links: Affinity, front: _Front, heap: Heap, start: _Start, changes: Floats) -> None:
    size = spare = 0
    for seed in start.seeds:
        _enter(links, front, seed)
        _schedule(front, heap, size, _slot(front, seed))
        size += 1
    for step in range(len(changes)):
        while front.weight[_slot(front, start.spares[spare])] < 0:
            spare += 1
        time, vertex = 0.0, start.spares[spare]
        if size:
            time, vertex = heap.key[0], front.vertex[heap.item[0]]
            size -= 1
            remove_top(heap, size)
        front.weight[_slot(front, vertex)] = -1.0
        for at in range(links.indptr[vertex], links.indptr[vertex + 1]):
            other, weight = links.indices[at], links.data[at]
            offset, slot = front.offset[front.atom[other]], _slot(front, other)
            counted = weight / max(front.radius[vertex], front.radius[other]) ** 2
            if offset >= 0 and front.weight[slot] >= 0:
                changes[step] += counted
                if front.weight[slot] == 0:
                    _enter(links, front, other)
                    heap.position[slot] = size
                    size += 1
                front.weight[slot] += weight
                front.moment[slot] += weight * time
                _schedule(front, heap, heap.position[slot], slot)
            elif offset != _OUTSIDE:
                changes[step] -= counted


@helper
def _schedule(front: _Front, heap: Heap, at: int, slot: int) -> None:
    """Move a slot up the heap to its time of arrival, which only ever falls."""
    sift_up(heap, at, (front.moment[slot] / front.weight[slot], slot, slot))


@helper
def _slot(front: _Front, vertex: int) -> int:
    return int(front.offset[front.atom[vertex]] + front.rank[vertex])


@helper
def _enter(links: Affinity, front: _Front, vertex: int) -> None:
    """Fill in a vertex's slot when the front first touches it."""
    slot = _slot(front, vertex)
    front.vertex[slot] = vertex
    for at in range(links.indptr[vertex], links.indptr[vertex + 1]):
        offset = front.offset[front.atom[links.indices[at]]]
        front.moment[slot] += links.data[at] * (offset != _OUTSIDE)
        front.weight[slot] += links.data[at] * (offset == _BEHIND)
