"""`cluster`: the best groups in the data, each marked by how sure it is."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.groups.atoms import Atoms
from validtree.groups.boundary.boundary_test import BoundaryTester
from validtree.groups.candidates import Candidates, find_candidates, refined
from validtree.groups.constants import MAX_LEVELS
from validtree.groups.graph.neighbor_graph import NeighborGraph, neighbor_graph
from validtree.groups.levels.choice import (
    Chosen,
    first_with,
    level_with,
    levels_around,
    scores,
    without_small,
    without_unstable,
)
from validtree.groups.levels.marked_tree import Evidence, marked_tree
from validtree.groups.levels.stability import cluster_halves, stability
from validtree.groups.nesting import sure_supergroups
from validtree.groups.separation import divided_by_valleys, weakest_boundaries
from validtree.groups.settings import MIN_ITEMS, check_alpha
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_whole
from validtree.runtime.parallel import job
from validtree.runtime.wording import counted
from validtree.tree.tree import Tree


def cluster(
    data: Data | ArrayLike,
    n_clusters: int | None = None,
    min_size: int | None = None,
    alpha: float = 0.01,
    seed: int = 0,
    *,
    neighbors: str = "auto",
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Tree:
    """Return the best groups in the data, within up to five nested levels, and how sure each is.

    It minimises Dasgupta's cost on the graph of nearest neighbours, and cuts that tree where the
    groups are well separated and stable. Every item gets a group, also in structureless data: read
    `distinct` to tell the groups that stand apart from those that are merely convenient.

    Takes little more than the time of a search for nearest neighbours, and linear memory.

    Args:
        data: `Points`, `Distances` or `Similarities` of at least 12 items. A bare table is
            Euclidean points, and sparse similarities are a network.
        n_clusters: The number of groups; by default, the data decides.
        min_size: The fewest items in any cluster. Smaller ones join their best linked neighbour.
        alpha: The false-alarm level: how often structureless data may show a `distinct` cluster.
        seed: The same seed gives the same tree, on any number of threads.
        neighbors: `"exact"`, `"approximate"`, or `"auto"` for the latter where it pays.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.
        client: A Dask client, to spread the search for neighbours over its cluster.

    Returns:
        A marked tree. `groups()` has a label for each item, and `levels()` the coarser and finer
        labels too. For each cluster, `values` has `distinct` (it passes `robust`'s test at
        `alpha`), `p_value`, `stability` (0 to 1, in random halves of the data) and its
        `representative` item. For each item it has `strength`: the share of its links, by weight,
        that stay in its group.
    """
    check_alpha(alpha)
    check_whole("seed", seed, 0)
    with job(n_jobs, progress, client):
        data = as_data(data)
        _check_sizes(data.n_items, n_clusters, min_size)
        graph = neighbor_graph(data, neighbors, seed)
        count = n_clusters
        if graph.n_vertices < MIN_ITEMS and n_clusters is None and min_size is None:
            count = graph.n_vertices  # a few rows, repeated: each with its copies is a group
        candidates, atoms = _with_min_size(
            graph, find_candidates(graph, seed, count or 0), min_size
        )
        halves = cluster_halves(graph, candidates.part, candidates.resolutions, seed)
        score = scores(atoms, candidates.levels, halves)
        if count or not graph.has_few_dimensions:
            candidates, atoms = _refined(candidates, atoms, score, count, min_size)

        tester = BoundaryTester(atoms, candidates)
        chosen = without_unstable(atoms, _choose(candidates, tester, score, count, alpha), halves)
        chosen = _with_supergroups(data, atoms, chosen, alpha)
        evidence = Evidence(
            p_value=[weakest_boundaries(level, tester, alpha)[0] for level in chosen.levels],
            stability=stability(atoms.atom, chosen.levels, halves),
        )
        info = {
            "verb": "cluster",
            "n_clusters": n_clusters and int(n_clusters),
            "min_size": min_size and int(min_size),
            "alpha": float(alpha),
            "seed": int(seed),
            "neighbors": graph.report,
        }
        return marked_tree(data, atoms, chosen, evidence, info)


def _check_sizes(n_items: int, n_clusters: int | None, min_size: int | None) -> None:
    if n_items < MIN_ITEMS:
        raise InputError(
            f"cluster needs at least {MIN_ITEMS} items, and got {n_items}. "
            "For the exact clusters of a few items, use finest."
        )
    for name, value in ("n_clusters", n_clusters), ("min_size", min_size):
        if value is not None:
            check_whole(name, value, 1)
    if (needed := (n_clusters or 1) * (min_size or 1)) > n_items:
        raise InputError(
            f"{counted(n_clusters or 1, 'group')} of at least {counted(min_size or 1, 'item')} "
            f"would take {needed:,} items, and there are {n_items:,}."
        )


def _with_min_size(
    graph: NeighborGraph, candidates: Candidates, min_size: int | None
) -> tuple[Candidates, Atoms]:
    """Return candidates whose every atom holds `min_size` items, or one."""
    atoms = Atoms(graph, candidates.atom)
    if np.bincount(atoms.atom[graph.vertex], minlength=len(atoms.size)).min() < (min_size or 1):
        candidates = without_small(atoms, candidates, min_size or 1)
        atoms = Atoms(graph, candidates.atom)
    return candidates, atoms


def _refined(
    candidates: Candidates, atoms: Atoms, score: Floats, count: int | None, min_size: int | None
) -> tuple[Candidates, Atoms]:
    """Refine the level that the groups will come from, unless that leaves too few for `count`."""
    index = first_with(candidates.levels, count) if count else int(score.argmax())
    moved = _with_min_size(atoms.graph, refined(atoms.graph, candidates, index), min_size)
    return moved if len(moved[1].size) >= (count or 1) else (candidates, atoms)


def _choose(
    candidates: Candidates,
    tester: BoundaryTester,
    score: Floats,
    n_clusters: int | None,
    alpha: float,
) -> Chosen:
    """Return the levels around the default one.

    In few dimensions valleys decide, since they are plain there, and scores would cut a ring into
    arcs. In many, real groups overlap, and the best score decides.
    """
    atoms, default = tester.atoms, candidates.levels[score.argmax()]
    if n_clusters is not None:
        default = level_with(atoms, candidates.levels, n_clusters)
    elif atoms.graph.has_few_dimensions:
        default = divided_by_valleys(candidates, tester, default, alpha)
    return levels_around(default, candidates.levels, score, atoms.size)


def _with_supergroups(data: Data, atoms: Atoms, chosen: Chosen, alpha: float) -> Chosen:
    """Add a level above the graph's components, which no link can arrange, if one is sure."""
    levels, default = chosen
    if atoms.graph.lengths is None or len(atoms.bridges) < 2:
        return chosen
    top = sure_supergroups(data.source, atoms, levels[0], alpha)
    if top.max() == levels[0].max():
        return chosen
    if len(levels) < MAX_LEVELS or default < len(levels) - 1:
        return Chosen(np.vstack([top, levels])[:MAX_LEVELS], default + 1)
    return Chosen(np.vstack([top, levels[1:]]), default)
