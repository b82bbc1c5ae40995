"""A small set of items without which a group is valid: a hitting set of its violating triples.

The smallest is NP-hard to find, so this is greedy (Johnson, 1974). Members are peeled off, the one
in the most triples first, and each leaves fewer outsiders that intrude. The stage with the fewest
of both is taken, less the members that prove unneeded.

A set of under k items holds under k outsiders, so each member's k nearest are enough to find it,
and k grows until it exceeds the set's size. For f failing members of s, a try reads f rows, and
takes O(f (s + k)) memory.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Source, rows_per_tile
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans, spans
from validtree.structures.top_k import insert
from validtree.validity.criterion import Criterion, passes
from validtree.validity.group import Group

_PEELED_AT_ONCE = 256
_MAX_INSERTED = 128  # longer lists are quicker to select by partition


class Effort(NamedTuple):
    """The first k, the factor by which it grows, and the most entries that a try may keep."""

    first_listed: int = 32
    growth: int = 32
    max_entries: int = 10**8


DEFAULT_EFFORT = Effort()


class _Triples(NamedTuple):
    """A row for each failing member. Items are known by their positions in `Group.items`.

    Attributes:
        owner: (f,) The member.
        near: (f, k) Its nearest outsiders, nearest first.
        count: (f, s) For each fellow member, how many of those are not clearly farther.
        unknown: The count that stands for "as many or more", because the list ran out.
    """

    owner: Ints
    near: Ints
    count: Ints  # type: ignore[assignment]
    unknown: int


def hitting_set(
    source: Source,
    criterion: Criterion,
    group: Group,
    fails: Bools,
    effort: Effort = DEFAULT_EFFORT,
) -> Ints:
    """Return the sorted items to remove, given which members fail. At least two members stay."""
    (items, size), owners = group, np.flatnonzero(fails)
    options = [owners] if len(owners) <= size - 2 else []
    listed = min(effort.first_listed, len(items) - size)
    while len(owners) * (size + listed) <= effort.max_entries:
        triples = _tabulate(source, criterion, group, owners, listed)
        options = _greedy_set(triples, len(items)) + options
        enough = min(map(len, options), default=listed * effort.growth)
        if enough < listed or triples.count.max() < triples.unknown:
            break
        listed = min(enough + 1, len(items) - size)
    else:
        options.append(_intruders(source, criterion, group, owners))
    return np.sort(items[min(options, key=len)])


def _tabulate(
    source: Source, criterion: Criterion, group: Group, owners: Ints, listed: int
) -> _Triples:
    """Return the triples of the failing members with their `listed` nearest outsiders.

    No count parts outsiders at one distance, so their order has no effect.
    """
    items, size = group
    near, count = (np.empty((len(owners), width), np.int32) for width in (listed, size))
    triples = _Triples(owners, near, count, listed + (size + listed == len(items)))

    def fill(start: int, stop: int) -> None:
        tile = source.tile(items[owners[start:stop]], items)
        if listed <= _MAX_INSERTED:
            _list_nearest(tile, size, np.empty(listed), near[start:stop])
        else:
            for row, nearest in zip(tile[:, size:], near[start:stop], strict=True):
                kept = row.argpartition(listed - 1)[:listed]
                nearest[:] = size + kept[row[kept].argsort()]
        _count_intruders(criterion, items, tile, triples, start)

    run_spans(fill, len(owners), rows_per_tile(source, len(items)), title="Intruders")
    return triples


def _greedy_set(triples: _Triples, n_items: int) -> list[Ints]:
    """Return the set to remove, in a list that is empty if too few outsiders are listed."""
    (owners, _, count, _), size = triples, triples.count.shape[1]
    row_of, degree = np.full(size, -1), count.sum(axis=0)
    row_of[owners] = np.arange(len(owners))
    degree[owners] += count.sum(axis=1)
    # The first stage at which a member is peeled off, or an outsider no longer intrudes.
    ends = np.full(n_items, size)
    for stages in spans(size - 2, _PEELED_AT_ONCE):
        _peel(triples, row_of, degree, ends, *stages)
    ends[size:] = 0
    earliest = _end_intrusions(triples, np.empty(triples.unknown + 1, int), ends)
    if earliest > size - 2:
        return []
    savings = np.bincount(ends[size:], minlength=size).cumsum()[: size - 1] - np.arange(size - 1)
    stage = earliest + savings[earliest:].argmax()
    removed = np.concatenate([ends[:size] <= stage, ends[size:] > stage])
    peeled = ends[:size].argsort(kind="stable")[:stage]
    _restore_unneeded(triples, row_of, peeled, np.zeros_like(owners), removed)
    return [np.flatnonzero(removed)]


def _intruders(source: Source, criterion: Criterion, group: Group, owners: Ints) -> Ints:
    """Return the outsiders that are not clearly farther from a member than its farthest fellow."""
    items, size = group
    intrudes = np.zeros(len(items), dtype=bool)

    def mark(start: int, stop: int) -> None:
        members = items[owners[start:stop]]
        tile = source.tile(members, items)
        tile[np.arange(len(tile)), owners[start:stop]] = -np.inf
        _mark_intruders(criterion, members, tile[:, :size].max(axis=1), tile, size, intrudes)

    run_spans(mark, len(owners), rows_per_tile(source, len(items)), title="Intruders")
    return np.flatnonzero(intrudes)


@kernel
def _mark_intruders(
    criterion: Criterion, members: Ints, inner: Floats, tile: Floats, size: int, intrudes: Bools
) -> None:
    for r in range(len(members)):
        row, marks = tile[r, size:], intrudes[size:]
        for c in range(len(marks)):
            if not passes(criterion, members[r], inner[r], row[c]):
                marks[c] = True


@kernel
def _list_nearest(tile: Floats, size: int, lengths: Floats, near: Ints) -> None:
    """Fill `near` with each row's nearest outsiders."""
    for r in range(len(tile)):
        row = tile[r, size:]
        for seen in range(len(row)):
            if seen < len(lengths) or row[seen] < lengths[-1]:
                insert(near[r, : seen + 1], lengths, size + seen, row[seen])


@kernel
def _count_intruders(
    criterion: Criterion, items: Ints, tile: Floats, triples: _Triples, top: int
) -> None:
    """Fill the rows of `triples.count` from `top` on, by binary search."""
    size = triples.count.shape[1]
    for r in range(len(tile)):
        owner, near, row = triples.owner[top + r], triples.near[top + r], tile[r]
        for fellow in range(size):
            low, high, middle = 0, 0 if fellow == owner else len(near), 0  # most pass at once
            while low < high:
                if passes(criterion, items[owner], row[fellow], row[near[middle]]):
                    high = middle
                else:
                    low = middle + 1
                middle = (low + high) // 2
            triples.count[top + r, fellow] = low


@kernel
def _peel(triples: _Triples, row_of: Ints, degree: Ints, ends: Ints, first: int, stop: int) -> None:
    """Peel off a member in each stage. `degree` counts its triples, and is negative afterwards."""
    for stage in range(first, stop):
        worst = 0
        for member in range(len(degree)):
            worst = member if degree[member] > degree[worst] else worst
        if degree[worst] <= 0:
            return
        ends[worst], degree[worst] = stage + 1, -1
        for r in range(len(triples.owner)):
            degree[triples.owner[r]] -= triples.count[r, worst]
        if row_of[worst] >= 0:
            for member in range(len(degree)):
                degree[member] -= triples.count[row_of[worst], member]


@kernel
def _end_intrusions(triples: _Triples, by_count: Ints, ends: Ints) -> int:
    """Fill in the outsiders' part of `ends`; return the first stage at which no list runs out."""
    size, earliest = triples.count.shape[1], 0
    for r in range(len(triples.owner)):
        by_count[:] = 0  # the stage that ends the last pair with each count
        for fellow in range(size):
            count = triples.count[r, fellow]
            by_count[count] = max(by_count[count], min(ends[fellow], ends[triples.owner[r]]))
        earliest, stage = max(earliest, by_count[triples.unknown]), 0
        for place in range(triples.near.shape[1] - 1, -1, -1):
            outsider, stage = triples.near[r, place], max(stage, by_count[place + 1])
            ends[outsider] = max(ends[outsider], stage)
    return earliest


@kernel
def _restore_unneeded(
    triples: _Triples, row_of: Ints, peeled: Ints, cleared: Ints, removed: Bools
) -> None:
    """Put back each peeled member, last first, that would be in no triple.

    `cleared` counts the outsiders at the start of each list that are all removed. A pair of members
    is in no triple if its count is within that.
    """
    owner, near, count, unknown = triples
    for r in range(len(owner)):
        while cleared[r] < unknown - 1 and removed[near[r, cleared[r]]]:
            cleared[r] += 1
    for member in peeled[::-1]:
        row, r, fellow = row_of[member], 0, 0 if row_of[member] >= 0 else len(row_of)
        while fellow < len(row_of) and (removed[fellow] or count[row, fellow] <= cleared[row]):
            fellow += 1
        if fellow == len(row_of):
            while r < len(owner) and (removed[owner[r]] or count[r, member] <= cleared[r]):
                r += 1
            removed[member] = r < len(owner)
