"""Cluster-wise stability (Hennig, 2007): a cluster's mean Jaccard index with its best match.

Each resample is a random half of the vertices, with the links among them. Its candidates are found
anew, and a cluster may match one of any resolution. The halves come in complementary pairs, so
every vertex is in equally many.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from validtree.groups.candidates import (
    modularity_cuts,
    over_atoms,
    renumbered,
    volumes,
)
from validtree.groups.constants import HALVES
from validtree.groups.graph.neighbor_graph import NeighborGraph
from validtree.groups.levels.clusters import unique_clusters
from validtree.objectives.solvers.draft import draft
from validtree.objectives.solvers.multilevel.coarsening import contract
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_all


class Half(NamedTuple):
    """Some vertices, each one's atom among them alone, and which atoms each cluster holds."""

    vertices: Ints
    atom: Ints
    clusters: Any


def cluster_halves(graph: NeighborGraph, part: Ints, resolutions: Floats, seed: int) -> list[Half]:
    """Return the candidates of random halves of a graph, which is coarsened to these parts."""
    # A stream of its own: the seed's may be the one that numbered the vertices, by their density.
    random, n = np.random.default_rng(seed).spawn(1)[0], graph.n_vertices
    is_coarsened = part.max() < n - 1
    sweeps = 1 if is_coarsened else 3  # more leave a large graph's stabilities as they are
    masks = [random.permutation(n) < n // 2 for _ in range(HALVES // 2)]

    def cluster_half(vertices: Ints) -> Half:
        problem = Problem.of_items(graph.links.submatrix(vertices))
        own = renumbered(part[vertices])
        volume = volumes(own, problem.affinity.degrees())
        problem = contract(problem, own) if is_coarsened else problem
        levels = modularity_cuts(draft(problem, seed, sweeps), volume, resolutions)
        return Half(vertices, levels[-1][own], _membership(over_atoms(levels))[0])

    halves = [np.flatnonzero(side) for mask in masks for side in (mask, ~mask)]
    return run_all(cluster_half, halves, "Resampling") if n > 1 else []


def stability(atom: Ints, levels: Ints, halves: list[Half]) -> list[Floats]:
    """Return the stability of each group of each of some nested levels."""
    clusters, of_group = _membership(levels)
    total, count = np.zeros((2, clusters.shape[1]))
    for half in halves:
        shape = clusters.shape[0], half.clusters.shape[0]
        table = sparse.csr_array((np.ones(len(half.atom)), (atom[half.vertices], half.atom)), shape)
        shared = (clusters.T @ table @ half.clusters).tocoo()
        size, matched = table.sum(axis=1) @ clusters, table.sum(axis=0) @ half.clusters
        jaccard = shared.data / (size[shared.row] + matched[shared.col] - shared.data)
        best = np.zeros(len(size))
        np.maximum.at(best, shared.row, jaccard)
        total, count = total + best, count + (size > 0)
    mean = total / np.maximum(count, 1)
    return [mean[cluster] for cluster in of_group]


def _membership(levels: Ints) -> tuple[Any, list[Ints]]:
    """Return which atoms each cluster holds, as a (K, C) matrix, and each level's clusters."""
    of_group, parent = unique_clusters(levels)
    cluster = np.array([each[level] for each, level in zip(of_group, levels, strict=True)])
    depth, atom = np.nonzero(np.diff(cluster, axis=0, prepend=-1))
    entries = np.ones(len(atom)), (atom, cluster[depth, atom])
    return sparse.csr_array(entries, (levels.shape[1], len(parent))), of_group
