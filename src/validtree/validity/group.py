"""Testing one group of items, or every cluster of a tree."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, Source, rows_per_tile
from validtree.data.coerce import as_data
from validtree.data.labels import in_order_of
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import job, run_spans
from validtree.tree.matching import as_tree
from validtree.tree.tree import Tree
from validtree.validity.criterion import criterion_for, failing
from validtree.validity.hierarchy.finest import finest
from validtree.validity.rings import NO_PLACE, extreme_place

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
            columns, size = members_first(members, data)
            if size in (1, data.n_items):
                return True
            if size <= max(_FEW_MEMBERS, _SEARCH_NANOSECONDS / data.source.cost):
                inner, _, outer, _ = extremes(data.source, columns, size)
                if criterion.is_global:
                    outer[:] = outer.min()
                return not np.count_nonzero(failing(criterion, columns[:size], inner, outer))
            tree = Tree.from_clusters([columns[:size]], data.n_items)
        valid = finest(data, margin=margin, rtol=rtol, separation=separation)
    return bool(tree.shared_with(valid).all())


def members_first(members: Any, data: Data) -> tuple[Ints, int]:
    """A group of numbers or labels, or a mask, as its items and then the others; and its size."""
    if _dimensions(members) == 1 and (inside := np.asarray(members)).dtype == bool:
        if len(members) != data.n_items:
            raise InputError(f"The mask has {len(members):,} entries for {data.n_items:,} items.")
        inside = np.asarray(in_order_of(data.labels, members)) if data.has_labels else inside
    else:
        inside = np.zeros(data.n_items, dtype=bool)
        inside[data.index_of(members)] = True
    if not (size := int(np.count_nonzero(inside))):
        raise InputError("The group has no members.")
    return (~inside).argsort(kind="stable"), size


def _dimensions(members: Any) -> int:
    try:
        return np.ndim(members)
    except ValueError:
        raise InputError("Give one group of items, or Tree.from_clusters of several.") from None


def extremes(source: Source, columns: Ints, size: int) -> Extremes:
    """The extremes of the first items, at least two, against the others, at least one."""
    values, items = np.empty((2, size)), np.empty((2, size), np.intp)

    def measure(start: int, stop: int) -> None:
        _measure(source.tile(columns[start:stop], columns), columns, start, values, items)

    run_spans(measure, size, rows_per_tile(source, len(columns)), title="Measuring")
    return Extremes(values[0], items[0], values[1], items[1])


@kernel
def _measure(tile: Floats, columns: Ints, top: int, values: Floats, items: Ints) -> None:
    size = items.shape[1]
    for own in range(top, top + len(tile)):
        row = tile[own - top]
        fellow = extreme_place(row, (0, own, own + 1, size), 1.0, NO_PLACE)
        outsider = extreme_place(row, (0, 0, size, len(row)), -1.0, NO_PLACE)
        values[0, own], items[0, own] = row[fellow], columns[fellow]
        values[1, own], items[1, own] = row[outsider], columns[outsider]
