"""Testing one group of s items, from its s rows in O(sn), or every cluster of a tree."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, Source, rows_per_tile
from validtree.data.coerce import as_data
from validtree.neighbors.level_extremes import NO_POSITION, argmax_in_ranges
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import job, run_spans
from validtree.tree.matching import matched
from validtree.tree.tree import Tree
from validtree.validity.criterion import criterion_for, failing
from validtree.validity.hierarchy.finest import finest

# Beyond both of these, for each item, finding all valid clusters is as quick as reading rows.
_FEW_MEMBERS = 256
_SEARCH_NANOSECONDS = 2000


class Group(NamedTuple):
    """All the items: first the `size` members, then the outsiders, each in rising order."""

    items: Ints
    size: int

    @property
    def members(self) -> Ints:
        return self.items[: self.size]

    @property
    def is_trivial(self) -> bool:
        """Whether it is one item or all, and so always valid."""
        return self.size in (1, len(self.items))


class MemberExtremes(NamedTuple):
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
    """Return whether a group, or every cluster of a tree, is valid.

    One item alone and all items together are always valid. The other arguments are those of
    `finest`.

    Args:
        members: A group, as labels, item numbers or a boolean mask; or a `Tree` or linkage matrix.
        data: `Points`, `Distances` or `Similarities`.
    """
    with job(n_jobs, progress):
        if isinstance(members, Tree) or _dimensions(members) == 2:
            tree, data = matched(members, data)  # type: ignore[arg-type]
        else:
            data = as_data(data)
            criterion = criterion_for(data, margin, rtol, separation)
            group = as_group(members, data)
            if group.is_trivial:
                return True
            if group.size <= max(_FEW_MEMBERS, _SEARCH_NANOSECONDS / data.source.cost):
                inner, _, outer, _ = member_extremes(data.source, group)
                if criterion.is_global:
                    outer[:] = outer.min()
                return not failing(criterion, group.members, inner, outer).any()
            tree = Tree.from_clusters([group.members], data.n_items)
        valid = finest(data, margin=margin, rtol=rtol, separation=separation)
    return bool(tree.shared_with(valid).all())


def as_group(members: Any, data: Data) -> Group:
    """Check a group that is given as item numbers, labels or a mask, and return it."""
    if _dimensions(members) == 1 and (inside := np.asarray(members)).dtype == bool:
        if len(members) != data.n_items:
            raise InputError(f"The mask has {len(members):,} entries for {data.n_items:,} items.")
        inside = np.asarray(data.aligned(members))
    else:
        inside = np.zeros(data.n_items, dtype=bool)
        inside[data.index_of(members)] = True
    if not (size := int(np.count_nonzero(inside))):
        raise InputError("The group has no members.")
    return Group((~inside).argsort(kind="stable"), size)


def _dimensions(members: Any) -> int:
    try:
        return np.ndim(members)
    except ValueError:
        raise InputError("Give one group of items, or Tree.from_clusters of several.") from None


def member_extremes(source: Source, group: Group) -> MemberExtremes:
    """Return each member's farthest fellow and nearest outsider, in a group that is not trivial."""
    items, size = group
    found = MemberExtremes._make(np.empty(size, kind) for kind in (float, np.intp, float, np.intp))

    def measure(start: int, stop: int) -> None:
        _find_extremes(source.tile(items[start:stop], items), items, start, found)

    run_spans(measure, size, rows_per_tile(source, len(items)), title="Measuring")
    return found


@kernel
def _find_extremes(tile: Floats, items: Ints, top: int, found: MemberExtremes) -> None:
    size = len(found.inner)
    for own in range(top, top + len(tile)):
        row = tile[own - top]
        fellow = argmax_in_ranges(row, (0, own, own + 1, size), 1.0, NO_POSITION)
        outsider = argmax_in_ranges(row, (0, 0, size, len(row)), -1.0, NO_POSITION)
        found.inner[own], found.fellow[own] = row[fellow], items[fellow]
        found.outer[own], found.outsider[own] = row[outsider], items[outsider]
