"""Testing one group of items, or every cluster of a tree."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, Source, rows_per_tile
from validtree.data.coerce import as_data
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel
from validtree.runtime.labels import in_order_of
from validtree.runtime.lanes import greatest, least
from validtree.runtime.workers import job, run_spans
from validtree.tree.pairing import as_tree
from validtree.tree.tree import Tree
from validtree.validity.criterion import criterion_for, failing
from validtree.validity.finest import finest
from validtree.validity.rings import run_extremes

# Beyond both of these, for each item, finding all valid clusters is as quick as reading rows.
_FEW_MEMBERS = 256
_SEARCH_NANOSECONDS = 2000


class Extremes(NamedTuple):
    """For each member x: in(x) and the fellow member there, and out(x) and the outsider there."""

    inner: Floats
    fellow: Ints
    outer: Floats
    outsider: Ints


def is_valid(
    members: Iterable[int | str] | Tree | ArrayLike,
    data: Data | ArrayLike,
    *,
    margin: float = 0.0,
    rtol: float | None = None,
    separation: str = "local",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> bool:
    """Whether a group, or every cluster of a tree or linkage matrix, is valid.

    A group is item numbers, labels or a boolean mask. One item alone and all items together are
    always valid. The settings are those of `finest`.
    """
    with job(n_jobs, progress):
        data = as_data(data)
        criterion = criterion_for(data, margin, rtol, separation)
        if isinstance(members, Tree) or _dimensions(members) == 2:
            tree = as_tree(members, data)  # type: ignore[arg-type]
        else:
            group = as_members(members, data)
            if len(group) in (1, data.n_items):
                return True
            if len(group) <= max(_FEW_MEMBERS, _SEARCH_NANOSECONDS / data.source.cost):
                inner, _, outer, _ = extremes(data.source, group)
                if criterion.is_global:
                    outer[:] = outer.min()
                return not failing(criterion, group, inner, outer).any()
            tree = Tree.from_clusters([group], data.n_items)
        valid = finest(data, margin=margin, rtol=rtol, separation=separation)
    return bool(tree.shared_with(valid).all())


def as_members(members: Any, data: Data) -> Ints:
    """Sorted item numbers, from numbers, labels or a mask."""
    if _dimensions(members) == 1 and np.asarray(members).dtype == bool:
        if len(members) != data.n_items:
            raise InputError(f"The mask has {len(members):,} entries for {data.n_items:,} items.")
        members = np.flatnonzero(in_order_of(data.labels, members) if data.has_labels else members)
    items = np.unique(np.array(data.index_of(members), dtype=np.intp))
    if not len(items):
        raise InputError("The group has no members.")
    return items


def _dimensions(members: Any) -> int:
    try:
        return np.ndim(members)
    except ValueError:
        raise InputError("Give one group of items, or Tree.from_clusters of several.") from None


def extremes(source: Source, members: Ints) -> Extremes:
    """The extremes of a group of at least two members against at least one outsider."""
    size, columns = len(members), np.concatenate([members, outside(source, members)])

    def measure(start: int, stop: int) -> Extremes:
        tile, rows = source.tile(members[start:stop], columns), np.arange(stop - start)
        first = np.zeros_like(rows)
        fellow, outsider = farthest_and_nearest(tile, rows, start + rows, first, first + size)
        return Extremes(
            tile[rows, fellow], columns[fellow], tile[rows, outsider], columns[outsider]
        )

    parts = run_spans(measure, size, rows_per_tile(source, len(columns)), title="Measuring")
    return Extremes._make(map(np.concatenate, zip(*parts, strict=True)))


def outside(source: Source, members: Ints) -> Ints:
    """The other items, in order."""
    return np.delete(np.arange(source.n_items), members)


def farthest_and_nearest(tile: Floats, rows: Ints, own: Ints, start: Ints, size: Ints) -> Ints:
    """The places of each row's largest entry in a run, `own` aside, and of its least outside."""
    places = np.empty((2, len(rows)), np.intp)
    _locate(tile, rows, own, start, start + size, places)
    return places


@kernel
def _locate(tile: Floats, rows: Ints, own: Ints, start: Ints, stop: Ints, places: Ints) -> None:
    """Finding an extreme and then its place is quicker than tracking the place."""
    for k in range(len(rows)):
        row, inner, outer = tile[rows[k]], -np.inf, np.inf
        cuts = 0, start[k], own[k], own[k] + 1, stop[k], len(row)
        for part in 0, 1, 3, 4:
            low, high = run_extremes(row, cuts[part], cuts[part + 1])
            if part in (1, 3):
                inner = greatest(high, inner)
            else:
                outer = least(low, outer)
        fellow, outsider = start[k], 0
        while fellow == own[k] or row[fellow] != inner:
            fellow += 1
        while outsider == start[k] or row[outsider] != outer:
            outsider = stop[k] if outsider == start[k] else outsider + 1
        places[0, k], places[1, k] = fellow, outsider
