"""The hierarchy of the groups that noise cannot explain."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.groups.atoms import Atoms, atoms_by_group
from validtree.groups.boundary.boundary_test import BoundaryTester
from validtree.groups.candidates import find_candidates
from validtree.groups.dividing_features import dividing_features_note
from validtree.groups.graph.neighbor_graph import neighbor_graph
from validtree.groups.nesting import group_samples, mean_within, nest
from validtree.groups.separation import Rejected, separate, weakest_boundaries
from validtree.groups.settings import MIN_ITEMS, check_alpha
from validtree.groups.strays import find_strays
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import job
from validtree.runtime.wording import counted
from validtree.tree.marks import NO_GROUP
from validtree.tree.matching import tree_for
from validtree.tree.tree import Tree

_MEMBERS_LISTED = 1000
_NEXT_STEP = (
    "That does not show that there are no groups: they may overlap, or be too small to prove. "
    "cluster gives the best groups anyway, and says how stable each is; "
    "bootstrap tests clusters by resampling the features."
)


class _Groups(NamedTuple):
    """Each item's group or `NO_GROUP`; and each group's atoms, p-value and valley."""

    label: Ints
    atoms: list[Ints]
    p_value: Floats
    valley: Floats


def robust(
    data: Data | ArrayLike,
    *,
    alpha: float = 0.01,
    neighbors: str = "auto",
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Tree:
    """Return the groups that noise cannot explain, and the hierarchy that they surely form.

    Two groups stand apart if their items thin out between them by more than chance allows, and
    the neighbour graph has a bottleneck there. Above the groups stand the valid clusters of their
    mean distances, where the gaps exceed the errors of those means. Strays hang from the root, and
    copies of an item count once.

    Takes little more than the time of a search for nearest neighbours, and linear memory.

    Args:
        data: `Points`, `Distances` or `Similarities`. A bare table is Euclidean points.
        alpha: The false-alarm level: how often structureless data may show any cluster.
        neighbors: `"exact"`, `"approximate"`, or `"auto"` for the latter where it pays.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.
        client: A Dask client, to spread the search for neighbours over its cluster.

    Returns:
        The tree. `groups()` gives flat labels, with −1 for strays. Each cluster has a `p_value`,
        and each group a `valley`: the density in its weakest valley, as a share of that beside it.
        If there is no cluster, `info` has the `reason`, and any `best_rejected` candidate.
    """
    check_alpha(alpha)
    with job(n_jobs, progress, client):
        data = as_data(data)
        graph = neighbor_graph(data, neighbors, seed=0)
        info = {"verb": "robust", "alpha": float(alpha), "neighbors": graph.report}
        if graph.n_vertices < MIN_ITEMS:
            return _star(data, graph.item, info | {"reason": _too_few(data)})
        candidates = find_candidates(graph, seed=0)
        atoms = Atoms(graph, candidates.atom)
        tester = BoundaryTester(atoms, candidates)
        level, rejected = separate(candidates, tester, alpha)
        groups = _without_strays(level, tester, alpha)
        if len(groups.atoms) < 2:
            return _star(data, graph.item[graph.shuffled], info | _why_none(atoms, rejected, alpha))
        return _hierarchy(data, atoms, groups, info)


def _without_strays(level: Ints, tester: BoundaryTester, alpha: float) -> _Groups:
    """Leave out the strays, and the pieces of a network that are too slight to be groups."""
    atoms, graph, count = tester.atoms, tester.atoms.graph, level.max() + 1
    p_value, valley = weakest_boundaries(level, tester, alpha)
    stands = np.flatnonzero(p_value <= alpha)
    label, groups = level[atoms.atom], atoms_by_group(level)
    label[find_strays(graph, [atoms.members(groups[group]) for group in stands])] = count
    label = label[graph.vertex]
    kept = stands[np.bincount(label, minlength=count)[stands] > 1]
    number = np.full(count + 1, NO_GROUP)
    number[kept] = np.arange(len(kept))
    return _Groups(number[label], [groups[group] for group in kept], p_value[kept], valley[kept])


def _hierarchy(data: Data, atoms: Atoms, groups: _Groups, info: dict[str, Any]) -> Tree:
    """Build the tree: items come first, then the groups, then the clusters above them."""
    n, count = data.n_items, len(groups.atoms)
    nesting = nest(data.source, group_samples(atoms, groups.atoms), info["alpha"])
    below = np.where(groups.label == NO_GROUP, len(nesting.parent) - 1, groups.label)
    parent = n + np.concatenate([below, nesting.parent])
    height, p_value, valley = np.full((3, len(parent)), np.nan)
    height[n:] = data.sign * nesting.height
    p_value[n:-1] = np.concatenate([groups.p_value, nesting.p_value[count:-1]])
    valley[n : n + count] = groups.valley
    values = {"p_value": p_value, "valley": valley}
    info = info | {"summary": _summary(data, groups.label, len(nesting.parent), info["alpha"])}
    return tree_for(data, parent, height, info, values, marks=[~np.isnan(valley)])


def _summary(data: Data, groups: Ints, n_clusters: int, alpha: float) -> str:
    """Return the sentences that a printed tree starts with. `n_clusters` includes the root."""
    count = groups.max() + 1
    summary = (
        f"{count:,} groups hold {(groups >= 0).sum():,} of the {data.n_items:,} items, "
        f"at a false-alarm level of {alpha:g}."
    )
    if above := n_clusters - count - 1:
        summary += f" They nest in {counted(above, 'larger cluster')}."
    return summary + dividing_features_note(data, groups)


def _star(data: Data, shuffled: Ints, info: dict[str, Any]) -> Tree:
    n_nodes = data.n_items + (data.n_items > 1)
    height = np.full(n_nodes, data.sign * mean_within(data.source, shuffled))
    values = dict.fromkeys(("p_value", "valley"), np.full(n_nodes, np.nan))
    return tree_for(data, np.full(n_nodes, n_nodes - 1), height, info, values)


def _too_few(data: Data) -> str:
    unit = "items" if data.n_items < MIN_ITEMS else "distinct items (copies count once)"
    return (
        f"Telling groups from chance takes at least {MIN_ITEMS} {unit}. "
        "For the exact clusters of a few items, use finest or bootstrap."
    )


def _why_none(atoms: Atoms, rejected: Rejected | None, alpha: float) -> dict[str, Any]:
    """Return a star's `reason`, with the last boundary to fall if it had any evidence."""
    reason = "No boundary is clearer than chance explains."
    if rejected is None or rejected.outcome.p_value >= 1:
        return {"reason": f"{reason} {_NEXT_STEP}"}
    members = np.flatnonzero(np.isin(atoms.atom, rejected.atoms)[atoms.graph.vertex])
    p_value, density = rejected.outcome
    return {
        "reason": (
            f"{reason} The best candidate, of {len(members):,} items, has a p-value of "
            f"{p_value:.3g}, above the level of {alpha:g}. {_NEXT_STEP}"
        ),
        "best_rejected": {
            "size": len(members),
            "p_value": p_value,
            "valley": density,
            "members": members[:_MEMBERS_LISTED].tolist(),
        },
    }
