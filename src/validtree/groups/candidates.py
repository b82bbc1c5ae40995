"""The candidate groups: a tree of low Dasgupta cost, cut at each of a ladder of resolutions.

A tree of the neighbour graph that is cheap under Dasgupta's cost has the sparse cuts on top. Among
all its partitions, the one of greatest modularity (Reichardt and Bornholdt, 2006) takes one pass,
since modularity adds over clusters. The partitions are nested as the resolution rises.

A large graph is coarsened first. Local moves, as in the Louvain method, then put each vertex on
the right side of its boundary. The time is near-linear in the links.
"""

from typing import NamedTuple

import numpy as np

from validtree.groups.constants import REFINING_RESOLUTION, RESOLUTIONS
from validtree.groups.graph.neighbor_graph import NeighborGraph
from validtree.objectives.affinity import Affinity, from_csr
from validtree.objectives.solvers.annealing import Solution
from validtree.objectives.solvers.draft import draft
from validtree.objectives.solvers.multilevel.coarsening import coarsen
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import spans
from validtree.tree.traversal import sum_up

_LEAST_PARTS, _VERTICES_PER_PART = 8192, 64  # what a large graph is coarsened to
_SWEEPS = 6
_VERTICES_PER_CALL = 2**18


class Candidates(NamedTuple):
    """Nested partitions of m vertices, as r levels over K atoms.

    Attributes:
        atom: (m,) Each vertex's atom.
        levels: (r, K) Each atom's group at each level, coarse to fine.
        resolutions: (r,) The resolution of each level.
        part: (m,) Each vertex's part in the coarsened graph, which is itself in a small one.
    """

    atom: Ints
    levels: Ints
    resolutions: Floats
    part: Ints

    def at(self, resolution: float) -> Ints:
        """Return the first level of at least this resolution."""
        return np.asarray(self.levels[self.resolutions.searchsorted(resolution)])


def find_candidates(graph: NeighborGraph, seed: int, least_atoms: int = 0) -> Candidates:
    """Return the ladder of partitions. It goes on until it has `least_atoms`, if it can."""
    problem, part = Problem.of_items(graph.links), np.arange(graph.n_vertices)
    max_parts = max(_LEAST_PARTS, len(part) // _VERTICES_PER_PART, 4 * least_atoms)
    if len(part) > max_parts:
        part, problem = coarsen(problem, max_parts, seed)
    tree, volume = draft(problem, seed, _draft_sweeps(graph, part)), volumes(part, graph.degree)
    resolutions, levels = RESOLUTIONS, modularity_cuts(tree, volume, RESOLUTIONS)
    while levels[-1].max() + 1 < min(2 * least_atoms, problem.n_parts):
        resolutions = np.append(resolutions, resolutions[-1] * RESOLUTIONS[1] / RESOLUTIONS[0])
        levels = np.vstack([levels, modularity_cuts(tree, volume, resolutions[-1:])])
    cuts = Candidates(levels[-1][part], over_atoms(levels), resolutions, part)
    found = moved_locally(graph.links, cuts, len(levels) - 1)
    if graph.is_network:  # whose finest clusters are chance, and cross its communities
        found = moved_locally(graph.links, found, int(resolutions.searchsorted(1.0)))
    return found if found.levels.shape[1] >= least_atoms else cuts  # moves leave no vertex alone


def _draft_sweeps(graph: NeighborGraph, part: Ints) -> int:
    """Return how many sweeps of local search are worth their time.

    A coarsened network's parts have many stray links, which make each move slow. There, later
    sweeps find no better groups.
    """
    return 1 if graph.is_network and part.max() < len(part) - 1 else 3


def modularity_cuts(tree: Solution, volume: Floats, resolutions: Floats) -> Ints:
    """Return the tree's partition of greatest modularity at each resolution, as (r, parts)."""
    n = len(volume)
    volume = sum_up(tree.parent, np.append(volume, np.zeros(n - 1)))
    expected = np.ones(2 * n - 1) / (volume[-1] or 1.0)
    np.multiply.at(expected, tree.parent[:-1], volume[:-1])
    levels = np.empty((len(resolutions), 2 * n - 1), np.intp)
    for level, resolution in zip(levels, resolutions, strict=True):
        _best_cut(tree.parent, tree.cut_weight - resolution * expected, level)
    return levels[:, :n]


def volumes(group: Ints, degree: Floats) -> Floats:
    """Return the sum of the degrees in each group."""
    return np.bincount(group, degree).astype(np.float64)


def over_atoms(levels: Ints) -> Ints:
    """Return nested levels with a column for each group of the last one."""
    member = np.empty(levels[-1].max() + 1, np.intp)
    member[levels[-1]] = np.arange(levels.shape[1])
    return levels[:, member]


def renumbered(labels: Ints) -> Ints:
    """Return labels in the same order, from 0 and with none left out."""
    number: Ints = np.cumsum(np.bincount(labels) > 0) - 1
    return number[labels]


def intersection(first: Ints, second: Ints) -> Ints:
    """Return the coarsest level whose every group lies inside one group of each of two levels."""
    return np.unique(first * len(second) + second, return_inverse=True)[1]


def with_atoms(candidates: Candidates, atom: Ints) -> Candidates:
    """Return the candidates after vertices have changed atoms, without those that are empty."""
    levels = [renumbered(level) for level in candidates.levels[:, np.bincount(atom).nonzero()[0]]]
    return candidates._replace(atom=renumbered(atom), levels=np.array(levels))


def refined(graph: NeighborGraph, candidates: Candidates, index: int) -> Candidates:
    """Return the candidates with each vertex on the right side of one level's boundaries.

    Shared neighbours show where the groups are, but blur which one a single vertex is nearest to.
    So the plain lists of neighbours decide that.
    """
    if graph.lists is None:
        return moved_locally(graph.links, candidates, index)
    both = graph.lists + graph.lists.T
    links = from_csr(both.indptr, both.indices, both.data.astype(np.float64))
    return moved_locally(links, candidates, index, REFINING_RESOLUTION)


def moved_locally(
    links: Affinity, candidates: Candidates, index: int, resolution: float | None = None
) -> Candidates:
    """Move vertices to the groups of one level in which they add the most to its modularity.

    The resolution is the level's own, unless one is given.
    """
    atom, level = candidates.atom.astype(np.int32), candidates.levels[index].astype(np.int32)
    volume = volumes(level[atom], links.degrees())
    penalty = (resolution or candidates.resolutions[index]) / (volume.sum() or 1.0)
    moves = _Moves(atom, level, volume, np.zeros(len(volume)), np.ones(len(atom), bool))
    for _ in range(_SWEEPS):
        for start, stop in spans(len(atom), _VERTICES_PER_CALL):
            _move_vertices(links, moves, penalty, start, stop)
    return with_atoms(candidates, atom.astype(np.intp))


@kernel
def _best_cut(parent: Ints, gain: Floats, label: Ints) -> None:
    """Label each node by its highest ancestor that is worth more whole than its best partition.

    `gain` starts as what each node gains by joining its two children whole.
    """
    root = len(parent) - 1
    n, count = root // 2 + 1, 0
    for node in range(n, root):
        gain[parent[node]] += min(gain[node], 0.0)
    for node in range(root, -1, -1):
        label[node] = label[parent[node]] if node < root else -1
        if label[node] < 0 and (node < n or gain[node] > 0):
            label[node], count = count, count + 1


class _Moves(NamedTuple):
    """Each vertex's atom, each atom's group, each group's volume, and work space."""

    atom: Ints
    group: Ints
    volume: Floats
    weight_to: Floats
    is_pending: Ints


@kernel
def _move_vertices(links: Affinity, moves: _Moves, penalty: float, start: int, stop: int) -> None:
    """Give each vertex the best of its neighbours' groups, and there its best neighbour's atom.

    One without a link inside its own group always moves, so no linked vertex stays alone.
    """
    atom, group, volume, weight_to, is_pending = moves
    for vertex in range(start, stop):
        if not is_pending[vertex]:
            continue
        is_pending[vertex] = False
        entries = slice(links.indptr[vertex], links.indptr[vertex + 1])
        others, weights = links.indices[entries], links.data[entries]
        own, degree = group[atom[vertex]], 0.0
        for place, other in enumerate(others):
            weight_to[group[atom[other]]] += weights[place]
            degree += weights[place]
        volume[own] -= degree
        best, best_atom, heaviest = own, atom[vertex], np.inf
        most = weight_to[own] - penalty * degree * volume[own] if weight_to[own] else -np.inf
        for place, other in enumerate(others):
            theirs = group[atom[other]]
            gain = weight_to[theirs] - penalty * degree * volume[theirs]
            if gain > most or (theirs == best and weights[place] > heaviest):
                most, best, best_atom, heaviest = gain, theirs, atom[other], weights[place]
        for other in others:
            weight_to[group[atom[other]]] = 0.0
            is_pending[other] |= best != own
        volume[best] += degree
        atom[vertex] = best_atom
