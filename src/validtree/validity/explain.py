"""Why one group is valid, or is not."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.runtime.arrays import Ints
from validtree.runtime.parallel import job
from validtree.validity.criterion import criterion_for, failing, gap_between
from validtree.validity.evidence.hitting_set import hitting_set
from validtree.validity.group import as_group, member_extremes

_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Explanation:
    """The case for or against a group. It is true if the group is valid, and prints as words.

    Attributes:
        valid: Whether the group is valid.
        gap: The least out(x) − in(x) over its members.
        triple: The item numbers of the worst member, its farthest fellow and its nearest outsider.
            For a valid group this is the closest call; for a trivial one, `None`.
        remove: The numbers of a few items, members or not, without which the group is valid.
        text: All of this in words, with labels.
    """

    valid: bool
    gap: float
    triple: tuple[int, int, int] | None
    remove: tuple[int, ...]
    text: str

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        return self.text


def explain(
    members: Iterable[int | str] | ArrayLike,
    data: Data | ArrayLike,
    *,
    margin: float = 0.0,
    rtol: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Explanation:
    """Return a group's worst violating triple, and a small set of items that spoil it.

    Without that set, the rest of the group is valid, and has at least two members. The set is found
    greedily, so a smaller one may exist. The search pairs each failing member with every member,
    and with about as many outsiders as the set has items. Past 10⁸ such pairs it takes the smallest
    answer at hand, which may be all the failing members, or all the intruding outsiders.

    The other arguments are those of `finest`.

    Args:
        members: The group, as labels, item numbers or a boolean mask. It names no item twice.
        data: `Points`, `Distances` or `Similarities`. Each member's row of distances is read.
    """
    with job(n_jobs, progress):
        data = as_data(data)
        group, criterion = as_group(members, data), criterion_for(data, margin, rtol)
        if group.is_trivial:
            trivial = "one item alone" if group.size == 1 else "the set of all items"
            return Explanation(True, np.inf, None, (), f"Valid: {trivial} is always a cluster.")
        found = member_extremes(data.source, group)
        fails = failing(criterion, group.members, found.inner, found.outer)
        valid = not fails.any()
        remove = np.empty(0, int) if valid else hitting_set(data.source, criterion, group, fails)

    gaps = list(map(gap_between, found.inner.tolist(), found.outer.tolist()))
    worst = np.lexsort((np.array(gaps), ~fails))[0]
    triple = int(group.members[worst]), int(found.fellow[worst]), int(found.outsider[worst])
    comparison = _compare(data, triple, found.inner[worst], found.outer[worst], valid)
    if valid:
        lines = [
            f"Valid: all {group.size:,} members are closer to each other than to any outsider.",
            f"The closest call: {comparison}",
        ]
    else:
        lines = [
            f"Not valid: it fails for {fails.sum():,} of the {group.size:,} members.",
            f"The worst case: {comparison}",
            _remedy(data, group.members, remove),
        ]
    return Explanation(valid, min(gaps), triple, tuple(remove.tolist()), "\n".join(lines))


def _compare(data: Data, triple: tuple[int, ...], inner: float, outer: float, valid: bool) -> str:
    """Return a triple in words."""
    member, fellow, outsider = map(data.name_item, triple)
    noun = "distance" if data.sign > 0 else "similarity"
    fellow = f"its fellow member {fellow} ({noun} {data.sign * inner + 0.0:.6g})"
    outsider = f"the outsider {outsider} ({data.sign * outer + 0.0:.6g})"
    if valid:
        return f"{member} is closer to {fellow} than to {outsider}."
    how = "farther from" if inner > outer else "not clearly closer to"
    return f"{member} is {how} {fellow} than {'from' if inner > outer else 'to'} {outsider}."


def _remedy(data: Data, members: Ints, remove: Ints) -> str:
    """Return the items to remove in words."""
    inside = np.isin(remove, members)
    parts = []
    for role, items in ("member", remove[inside]), ("outsider", remove[~inside]):
        names = ", ".join(map(data.name_item, items[:_NAMES_SHOWN]))
        if len(items) == 1:
            parts.append(f"the {role} {names}")
        elif len(items):
            parts.append(f"{len(items):,} {role}s ({names}{', …' * (len(items) > _NAMES_SHOWN)})")
    return f"Removing {' and '.join(parts)} from the data makes it valid."
