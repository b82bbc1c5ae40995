"""The finest valid hierarchy, and the valid part of any other."""

from typing import Any

from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.neighbors.brute.scan import ScanRoute
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.kdtree.index import KDRoute
from validtree.neighbors.select import index_for
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import job
from validtree.tree.matching import as_tree, tree_for
from validtree.tree.traversal import contract
from validtree.tree.tree import Tree
from validtree.validity.criterion import Criterion, criterion_for
from validtree.validity.hierarchy.boxes import settle_by_boxes
from validtree.validity.hierarchy.candidates import (
    VALID,
    candidates_from,
    refute_by_probes,
    settle_by_lists,
    settle_by_radius,
)
from validtree.validity.hierarchy.rows import settle_by_rows
from validtree.validity.hierarchy.small import FEW_ITEMS, small_hierarchy


def finest(
    data: Data | ArrayLike,
    *,
    margin: float = 0.0,
    rtol: float | None = None,
    separation: str = "local",
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Tree:
    """Every valid cluster, exactly, as one tree.

    For a member x of a cluster, let in(x) be its distance to the farthest other member and out(x)
    to the nearest outsider; for similarities, reverse the order. The cluster is valid if, for
    every member, `out(x) - in(x) > margin + rtol * max(|in(x)|, |out(x)|)`.

    Takes quadratic time at worst, near-linear time in few dimensions, and linear memory.

    Args:
        data: `Points`, `Distances` or `Similarities`. A bare table is Euclidean points.
        margin: The gap that every member must exceed, in the data's units.
        rtol: Differences of this relative size are ties. By default 1e-9 for float64, 1e-6 for
            float32 and 0 for integer matrices. For points, ties also cover the rounding of the
            coordinates. 0 turns all of this off.
        separation: `"global"` compares the largest in(x) with the smallest out(x): stricter.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.
        client: A `dask.distributed` client, to compare points in many dimensions on its cluster.

    Returns:
        The tree. A cluster's height is the longest step that is needed to connect it.
    """
    with job(n_jobs, progress, client):
        data = as_data(data)
        criterion = criterion_for(data, margin, rtol, separation)
        if data.n_items <= FEW_ITEMS:
            parent, height = small_hierarchy(data, criterion)
        else:
            parent, height = valid_hierarchy(index_for(data), criterion)
    return tree_for(data, parent, data.sign * height, {"verb": "finest", **criterion.settings()})


def prune(
    tree: Tree | ArrayLike,
    data: Data | ArrayLike,
    *,
    margin: float = 0.0,
    rtol: float | None = None,
    separation: str = "local",
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Tree:
    """The valid clusters of any tree or SciPy linkage matrix.

    Items are matched by label where both have labels. The settings, the cost and the meaning of
    the heights are those of `finest`; the tree's per-node `values` are kept.
    """
    with job(n_jobs, progress, client):
        data = as_data(data)
        tree = as_tree(tree, data)
        valid = finest(data, margin=margin, rtol=rtol, separation=separation)
    kept = valid.restrict(valid.shared_with(tree))
    # Nodes are numbered by their members, so the clusters in common stand in the same order.
    values = tree.restrict(tree.shared_with(valid)).values if tree.values else {}
    return kept.replace(
        labels=tree.labels if tree.has_labels else None,
        values=values,
        annotations={**tree.annotations, **data.annotations},
        info={**valid.info, "verb": "prune", "source": tree.info},
    )


def valid_hierarchy(route: NeighborIndex, criterion: Criterion) -> tuple[Ints, Floats]:
    """The parents and heights of the finest valid hierarchy, by way of the given route."""
    n, items = route.source.n_items, route.items
    criterion, lists = criterion.renumbered(items), route.lists()
    candidates = candidates_from(route.span(lists))
    settle_by_lists(candidates, lists, criterion)
    del lists
    refute_by_probes(candidates, route, criterion)
    if isinstance(route, KDRoute):
        settle_by_boxes(candidates, route, criterion)
    elif isinstance(route, ScanRoute):
        settle_by_radius(candidates, route, criterion)
        settle_by_rows(candidates, route, criterion)

    parent, kept = contract(candidates.parent, n, candidates.status == VALID)
    if items is not None:
        parent[items] = parent[:n].copy()
    return parent, candidates.height[kept]
