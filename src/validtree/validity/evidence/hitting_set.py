"""A small set of items without which a group is valid.

It must meet every violating triple. The smallest such set is NP-hard to find, so this is greedy.
Members are peeled off, the one in the most triples first, and each leaves fewer outsiders that
intrude. The stage with the fewest of both is taken, less the members that prove unneeded.

A set of under k items holds under k outsiders, so each member's k nearest are enough to find it.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Source, rows_per_tile
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans, spans
from validtree.validity.criterion import Criterion, passes

_MOST_ENTRIES = 10**8  # of the tables below
_FIRST_LISTED = 32
_GROWTH = 32
_PEELED_AT_ONCE = 256


class _Triples(NamedTuple):
    """A row for each failing member. Items are known by their place: first members, then outsiders.

    Attributes:
        near: Its nearest outsiders, nearest first.
        count: For each fellow member, how many of those are not clearly farther.
        unknown: The count that stands for "as many or more", because the list ran out.
    """

    owner: Ints
    near: Ints
    count: Ints  # type: ignore[assignment]
    unknown: int


def spoilers(
    source: Source, criterion: Criterion, columns: Ints, fails: Bools, inner: Floats
) -> Ints:
    """Sorted items to remove, which leave at least two members.

    `columns` are the members and then the outsiders; `fails` and `inner` are per member.
    """
    size, owners, listed = len(fails), fails.nonzero()[0], _FIRST_LISTED
    options = [owners] if len(owners) <= size - 2 else []
    while len(owners) * (size + (listed := min(listed, len(columns) - size))) <= _MOST_ENTRIES:
        triples = _tabulate(source, criterion, columns, owners, size, listed)
        options = _search(triples, len(columns)) + options
        enough = min(map(len, options), default=listed * _GROWTH)
        if enough < listed or triples.count.max() < triples.unknown:
            break
        listed = enough + 1
    else:
        options.append(_intruders(source, criterion, columns[owners], inner[owners], columns, size))
    return np.sort(columns[min(options, key=len)])


def _tabulate(
    source: Source, criterion: Criterion, columns: Ints, owners: Ints, size: int, listed: int
) -> _Triples:
    near, count = (np.empty((len(owners), width), np.int32) for width in (listed, size))

    def fill(start: int, stop: int) -> None:
        tile = source.tile(columns[owners[start:stop]], columns)
        if 8 * listed < len(columns):
            _list_nearest(tile, size, near[start:stop])
        else:
            near[start:stop] = size + tile[:, size:].argsort()[:, :listed]
        _count(criterion, columns, tile, triples, start)

    triples = _Triples(owners, near, count, listed + (size + listed == len(columns)))
    run_spans(fill, len(owners), rows_per_tile(source, len(columns)), title="Intruders")
    return triples


def _search(triples: _Triples, n_items: int) -> list[Ints]:
    """The set to remove, if the lists are long enough to show one."""
    (owners, _, count, _), size = triples, triples.count.shape[1]
    row_of, score = np.full(size, -1), count.sum(axis=0)
    row_of[owners] = np.arange(len(owners))
    score[owners] += count.sum(axis=1)
    gone = np.full(n_items, size)  # the first stage without a member, or an intrusion
    for stages in spans(size - 2, _PEELED_AT_ONCE):
        _peel(triples, row_of, score, gone, *stages)
    gone[size:] = 0
    if (earliest := _time_intrusions(triples, np.empty(triples.unknown + 1, int), gone)) > size - 2:
        return []
    savings = np.bincount(gone[size:], minlength=size).cumsum()[: size - 1] - np.arange(size - 1)
    stage = earliest + savings[earliest:].argmax()
    removed = gone > stage
    removed[:size] ^= True
    peeled = gone[:size].argsort()[:stage]
    _give_back(triples, row_of, peeled, np.zeros_like(owners), removed)
    return [removed.nonzero()[0]]


def _intruders(
    source: Source, criterion: Criterion, failing: Ints, inner: Floats, columns: Ints, size: int
) -> Ints:
    """The outsiders that some member does not clearly find farther than its farthest fellow."""
    intrudes = np.zeros(len(columns) - size, dtype=bool)

    def mark(start: int, stop: int) -> None:
        tile = source.tile(rows := failing[start:stop], columns[size:])
        _mark_intruders(criterion, rows, inner[start:stop], tile, intrudes)

    run_spans(mark, len(failing), rows_per_tile(source, len(intrudes)), title="Intruders")
    return size + intrudes.nonzero()[0]


@kernel
def _mark_intruders(
    criterion: Criterion, rows: Ints, inner: Floats, tile: Floats, intrudes: Bools
) -> None:
    for r in range(len(rows)):
        for c in range(len(intrudes)):
            if not passes(criterion, rows[r], inner[r], tile[r, c]):
                intrudes[c] = True


@kernel
def _list_nearest(tile: Floats, size: int, near: Ints) -> None:
    """Each list is a heap with the farthest on top, until it is sorted at the end."""
    for r in range(len(tile)):
        row, heap = tile[r], near[r]
        for at in range(len(heap) - 1, -1, -1):
            bar = _sink(row, heap, at, size + at)
        for place, value in enumerate(row[size + len(heap) :], size + len(heap)):
            if value < bar:
                bar = _sink(row, heap, 0, place)
        for last in range(len(heap) - 1, 0, -1):
            place, heap[last] = int(np.int64(heap[last])), heap[0]
            _sink(row, heap[:last], 0, place)


@helper
def _sink(row: Floats, heap: Ints, top: int, place: int) -> float:
    """Put a place of the row in the stead of `heap[top]`, and return the value that ends there."""
    at, child = top, 2 * top + 1
    while child < len(heap):
        child += row[heap[min(child + 1, len(heap) - 1)]] > row[heap[child]]
        if row[heap[child]] <= row[place]:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = place
    return float(row[heap[top]])


@kernel
def _count(criterion: Criterion, columns: Ints, tile: Floats, triples: _Triples, top: int) -> None:
    size = triples.count.shape[1]
    for r in range(len(tile)):
        owner, near, row = triples.owner[top + r], triples.near[top + r], tile[r]
        for fellow in range(size):
            low, high, middle = 0, 0 if fellow == owner else len(near), 0  # most pass at once
            while low < high:
                if passes(criterion, columns[owner], row[fellow], row[near[middle]]):
                    high = middle
                else:
                    low = middle + 1
                middle = (low + high) // 2
            triples.count[top + r, fellow] = low


@kernel
def _peel(triples: _Triples, row_of: Ints, score: Ints, gone: Ints, first: int, stop: int) -> None:
    """`score` is the number of a member's triples, or negative once it is gone."""
    for stage in range(first, stop):
        worst = 0
        for member in range(len(score)):
            worst = member if score[member] > score[worst] else worst
        if score[worst] <= 0:
            return
        gone[worst], score[worst] = stage + 1, -1
        for r in range(len(triples.owner)):
            score[triples.owner[r]] -= triples.count[r, worst]
        for member in range(len(score) if row_of[worst] >= 0 else 0):
            score[member] -= triples.count[row_of[worst], member]


@kernel
def _time_intrusions(triples: _Triples, lasts: Ints, gone: Ints) -> int:
    """Fill in the outsiders' part of `gone`. Returns the first stage at which no list runs out."""
    size, earliest = triples.count.shape[1], 0
    for r in range(len(triples.owner)):
        lasts[:] = 0  # for each count, the stage that ends its last pair
        for fellow in range(size):
            count = triples.count[r, fellow]
            lasts[count] = max(lasts[count], min(gone[fellow], gone[triples.owner[r]]))
        earliest, stage = max(earliest, lasts[triples.unknown]), 0
        for place in range(triples.near.shape[1] - 1, -1, -1):
            outsider, stage = triples.near[r, place], max(stage, lasts[place + 1])
            gone[outsider] = max(gone[outsider], stage)
    return earliest


@kernel
def _give_back(triples: _Triples, row_of: Ints, peeled: Ints, room: Ints, removed: Bools) -> None:
    """A pair can stay if its count is within the row's `room`: the outsiders removed in a run."""
    owner, near, count, unknown = triples
    for r in range(len(owner)):
        while room[r] < unknown - 1 and removed[near[r, room[r]]]:
            room[r] += 1
    for member in peeled[::-1]:
        row, r, fellow = row_of[member], 0, 0 if row_of[member] >= 0 else len(row_of)
        while fellow < len(row_of) and (removed[fellow] or count[row, fellow] <= room[row]):
            fellow += 1
        if fellow == len(row_of):
            while r < len(owner) and (removed[owner[r]] or count[r, member] <= room[r]):
                r += 1
            removed[member] = r < len(owner)
