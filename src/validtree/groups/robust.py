"""The hierarchy of the groups that noise cannot explain."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.groups.boundary.boundary_test import LEAST_GROUP
from validtree.groups.graph.neighborhood import Neighborhood, neighborhood_of
from validtree.groups.graph.networks import stand_in
from validtree.groups.members import Members
from validtree.groups.membership import STRAY, settle
from validtree.groups.merging import Candidate, Partition, partition
from validtree.groups.nesting import mean_within, nest, sample_size
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import job
from validtree.structures.sorting import stable_argsort
from validtree.tree.matching import tree_for
from validtree.tree.tree import Tree

_LEAST_ITEMS = 2 * LEAST_GROUP
_MEMBERS_LISTED = 1000


def robust(
    data: Data | ArrayLike,
    *,
    alpha: float = 0.01,
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Tree:
    """The groups that noise cannot explain, and the hierarchy that they surely form.

    Two groups stand apart if a valley lies between them: lined up from one to the other, their
    items thin out in the middle by more than chance allows. Above the groups stand the valid
    clusters of their mean distances, where the gaps exceed the errors of those means. Strays hang
    from the root, and copies of an item count once.

    Takes the time of one search for nearest neighbours, and linear memory. Nothing is random.

    Args:
        data: `Points`, `Distances` or `Similarities`. A bare table is Euclidean points.
        alpha: The false-alarm level: how often structureless data may show any cluster.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.
        client: A Dask client, to spread the search for neighbours over its cluster.

    Returns:
        The tree. `groups()` gives flat labels, with −1 for strays. Each cluster has a `p_value`,
        and each group a `valley`: the density in its weakest valley, as a share of that beside it.
        If there is no cluster, `info` has the `reason`, and any `best_rejected` candidate.
    """
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha must be a number above 0 and below 1; got {alpha!r}.")
    info: dict[str, Any] = {"verb": "robust", "alpha": float(alpha)}
    with job(n_jobs, progress, client):
        data = as_data(data)
        around = _neighborhood(data)
        if around is None:
            return _star(data, np.arange(data.n_items), info | {"reason": _too_few(data)})
        found = partition(around, alpha)
        if len(found.p_value) > 1:
            return _hierarchy(data, around, found, info)
        sample = _sample(around, np.arange(len(around.lot)), 1)
        return _star(data, sample, info | _no_valley(around, found.rejected, alpha))


def _neighborhood(data: Data) -> Neighborhood | None:
    searched, items = stand_in(data)
    network = searched is not data and data.sign < 0
    around = None if searched is None else neighborhood_of(searched, _LEAST_ITEMS, network)
    if around is None or len(items) == data.n_items:
        return around
    place = np.full(data.n_items, -1)
    place[items] = around.place
    return replace(around, place=place, item=items[around.item])


def _hierarchy(data: Data, around: Neighborhood, found: Partition, info: dict[str, Any]) -> Tree:
    """Items come first, then the groups, then the clusters above them."""
    n, count = data.n_items, len(found.p_value)
    label = settle(around, found.label)
    samples = [_sample(around, group, count) for group in list(Members(label - STRAY))[1:]]
    nesting = nest(data.source, samples, info["alpha"])

    label = np.append(label, STRAY)[around.place]
    label[label == STRAY] = len(nesting.parent) - 1
    height, p_value, valley = np.full((3, n + len(nesting.parent)), np.nan)
    height[n:] = data.sign * nesting.height
    p_value[n:-1] = np.concatenate([found.p_value, nesting.p_value[count:-1]])
    valley[n : n + count] = found.density
    parent = n + np.concatenate([label, nesting.parent])
    return tree_for(data, parent, height, info, {"p_value": p_value, "valley": valley})


def _sample(around: Neighborhood, members: Ints, n_groups: int) -> Ints:
    """The data's items that stand for a group."""
    return around.item[members[stable_argsort(around.lot[members])[: sample_size(n_groups)]]]


def _star(data: Data, sample: Ints, info: dict[str, Any]) -> Tree:
    n_nodes = data.n_items + (data.n_items > 1)
    height = np.full(n_nodes, data.sign * mean_within(data.source, sample[: sample_size(1)]))
    values = dict.fromkeys(("p_value", "valley"), np.full(n_nodes, np.nan))
    return tree_for(data, np.full(n_nodes, n_nodes - 1), height, info, values)


def _too_few(data: Data) -> str:
    counted = (
        "items" if data.n_items < _LEAST_ITEMS else "distinct, linked items (copies count once)"
    )
    return (
        f"Telling groups from chance takes at least {_LEAST_ITEMS} {counted}. "
        "For the exact clusters of a few items, use finest."
    )


def _no_valley(around: Neighborhood, best: Candidate | None, alpha: float) -> dict[str, Any]:
    if best is None:
        return {"reason": "The density has no second peak with a valley before it."}
    inside = np.zeros(len(around.lot) + 1, bool)
    inside[best.members] = True
    members = np.flatnonzero(inside[around.place])
    return {
        "reason": (
            f"No valley is deeper than chance explains. The best candidate, of {len(members):,} "
            f"items, has a p-value of {best.p_value:.2g}, and the level is {alpha:g}."
        ),
        "best_rejected": {
            "size": len(members),
            "p_value": best.p_value,
            "valley": best.density,
            "members": members[:_MEMBERS_LISTED].tolist(),
        },
    }
