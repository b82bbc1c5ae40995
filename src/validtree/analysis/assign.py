"""`assign`: where new items belong."""

from math import isnan
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from validtree.analysis.assignment.nearest import nearest_in_rows, nearest_points
from validtree.analysis.assignment.placement import candidate_groups, place
from validtree.analysis.assignment.reach import Reach, group_reach, threshold
from validtree.analysis.grouping import grouped
from validtree.data.arrow import from_arrow
from validtree.data.base import Data
from validtree.data.features.columns import NewRows, matching_columns, numeric_columns
from validtree.data.metrics.registry import CODED
from validtree.data.points import Points
from validtree.neighbors.lists import Neighbors
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import job
from validtree.tree.tree import Tree


def assign(
    tree: Tree | ArrayLike,
    data: Data | ArrayLike,
    new: Any,
    *,
    groups: ArrayLike | None = None,
    reach: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Put each new item in the commonest group of its ten nearest, if that group reaches so far.

    New rows are scaled, transformed and measured as the data's were. No result depends on which
    other new items come along.

    Args:
        tree: A tree or linkage matrix. A binary one that marks no groups is cut by `choose`.
        data: The data behind the tree.
        new: The new items' raw features, in any form that `Points` takes. Columns are matched by
            name if both have names. For distances or similarities, a table with a row for each new
            item and a column for each old one.
        groups: Other groups than the tree's own, such as `tree.cut(5)` or `tree.levels()[0]`.
        reach: The greatest distance to the nearest member, or the least similarity; the nearest
            item then decides alone. By default, each group has its own, from the distances among
            its members, but single linkage that was cut at a height reaches that far.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.

    Returns:
        A frame with a row for each new item. `group` is −1 if the item is out of reach, or if the
        nearest is in no group. `strength`, from 0 to 1, is the group's share of the ten nearest,
        fading towards the limit of its reach. `nearest` is the nearest item's label, and
        `distance` or `similarity` its value.
    """
    if reach is not None and (not isinstance(reach, Real) or isnan(reach)):
        raise InputError(f"reach must be a number; got {reach!r}.")
    if getattr(new, "shape", (1,))[:1] == (0,) or (isinstance(new, list | tuple) and not new):
        raise InputError("There are no new items.")
    with job(n_jobs, progress):
        tree, data, grouping, notes = grouped(tree, data, groups)
        near = _nearest(data, new)
        if reach is None and groups is None:
            reach = threshold(tree, data)
        by_vote = reach is None
        own = group_reach(data, grouping, candidate_groups(grouping, near, by_vote))
    if reach is not None:
        limit = data.sign * reach + tree.tolerance.around(reach)
        own = Reach(np.minimum(own.usual, limit), np.full_like(own.limit, limit))
    group, strength = place(grouping, near, own, by_vote)
    nearest, distance = near.index[:, 0], near.distance[:, 0]
    columns = {
        "group": grouping.named(group),
        "strength": strength,
        "nearest": np.where(distance < np.inf, np.array(tree.labels, dtype=object)[nearest], ""),
        "distance" if data.sign > 0 else "similarity": data.sign * distance,
    }
    frame = pd.DataFrame(columns, _index(new))
    frame.attrs["notes"] = notes
    return frame


def _nearest(data: Data, new: Any) -> Neighbors:
    columns = "feature" if isinstance(data, Points) else "old item"
    wanted = f"Give a table with a row for each new item, and a column for each {columns}."
    if isinstance(new, Data) and not isinstance(new, Points):
        raise InputError(f"These {new.kind} are among the new items only. {wanted}")
    if isinstance(data, Points):
        if getattr(new, "ndim", 2) == 1 and data.values.ndim == 2 and data.metric not in CODED:
            raise InputError(f"The new items have one dimension. {wanted}")
        return nearest_points(data, new)
    table = (
        new.given if isinstance(new, Points) else new.columns if isinstance(new, NewRows) else new
    )
    table = from_arrow(table)
    table = table if isinstance(table, pd.DataFrame) else numeric_columns(table)
    old = list(data.labels) if data.has_labels else None
    return nearest_in_rows(matching_columns(table, old, data.n_items), data.sign)


def _index(new: Any) -> Any:
    """Return the new items' own index, so that the result can be joined to their table."""
    if isinstance(new, pd.DataFrame | pd.Series):
        return new.index
    if isinstance(new, Points):
        return list(new.labels) if new.has_labels else None
    if isinstance(new, NewRows):
        return new.labels or _index(new.columns)
    return getattr(new, "obs_names", None)
