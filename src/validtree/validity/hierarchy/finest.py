"""The finest valid hierarchy, and the valid part of any other.

Every valid cluster is a node of the single-linkage tree, so `valid_hierarchy` builds that tree and
verifies its nodes, by the cheapest means first. That takes O(n²) at worst, and O(n) memory.
"""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.kdtree.box_bounds import BoxBounds
from validtree.neighbors.level_extremes import ExtremesReader
from validtree.neighbors.select import index_for
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import job
from validtree.tree.matching import matched, tree_for
from validtree.tree.traversal import contract
from validtree.tree.tree import Tree
from validtree.validity.criterion import Criterion, criterion_for
from validtree.validity.hierarchy.boxes import verify_by_boxes
from validtree.validity.hierarchy.candidates import VALID, Candidates, candidates_from
from validtree.validity.hierarchy.lists import verify_by_lists
from validtree.validity.hierarchy.probes import refute_by_probes, verify_by_radius
from validtree.validity.hierarchy.rows import verify_by_diameters, verify_by_rows
from validtree.validity.hierarchy.small import MAX_SMALL_ITEMS, small_hierarchy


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
    """Return every valid cluster, exactly, as one tree.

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
        if data.n_items <= MAX_SMALL_ITEMS:
            parent, height = small_hierarchy(data, criterion)
        else:
            parent, height = valid_hierarchy(index_for(data), criterion, data.stretch)
    info = {"verb": "finest", **criterion.settings()}
    return tree_for(data, parent, data.sign * height, info, rtol=criterion.rtol)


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
    """Return a tree with only its valid clusters left.

    The other arguments, the cost and the meaning of the heights are those of `finest`.

    Args:
        tree: A `Tree`, whose per-node `values` are kept, or a SciPy linkage matrix.
        data: The items' data. They are matched by label where both have labels.
    """
    with job(n_jobs, progress, client):
        tree, data = matched(tree, data)
        valid = finest(data, margin=margin, rtol=rtol, separation=separation)
    kept = valid.restrict(valid.shared_with(tree))
    # Nodes are numbered by their members, so the clusters in common stand in the same order.
    values = tree.restrict(tree.shared_with(valid)).values if tree.values else {}
    return kept.replace(
        labels=tree.labels if tree.has_labels else None,
        values=values,
        roles=tree.roles,
        annotations={**tree.annotations, **data.annotations},
        info={**valid.info, "verb": "prune", "source": tree.info},
    )


def valid_hierarchy(
    index: NeighborIndex, criterion: Criterion, stretch: float
) -> tuple[Ints, Floats]:
    """Return the parents and heights of the finest valid hierarchy. `stretch` is the data's."""
    criterion, lists = criterion.renumbered(index.items), index.lists()
    candidates = candidates_from(index.minimum_spanning_tree(lists))
    verify_by_lists(candidates, lists, criterion)
    del lists
    refute_by_probes(candidates, index, criterion)
    index.verify(_Verifier(candidates, index, criterion, stretch))

    n = index.source.n_items
    parent, kept = contract(candidates.tree.parent, n, candidates.status == VALID)
    if index.items is not None:
        parent[index.items] = parent[:n].copy()
    return parent, candidates.height[kept]


@dataclass(frozen=True)
class _Verifier:
    """Decides the clusters that are still open, from whichever bounds the index gives."""

    candidates: Candidates
    index: NeighborIndex
    criterion: Criterion
    stretch: float

    def by_boxes(self, bounds: BoxBounds) -> None:
        verify_by_boxes(self.candidates, bounds, self.criterion)

    def by_rows(self, reader: ExtremesReader) -> None:
        verify_by_radius(self.candidates, self.index, self.criterion, self.stretch)
        verify_by_diameters(self.candidates, self.index, self.criterion)
        verify_by_rows(self.candidates, reader, self.criterion)
