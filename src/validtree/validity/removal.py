"""A small set of items without which a group is valid.

It must meet every violating triple. The smallest such set is NP-hard to find, so this is greedy:
take the items that are in the most triples, then give back each one that proves unneeded.
"""

import numpy as np

from validtree.data.base import TILE_ENTRIES, Source, rows_per_tile
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.workers import run_spans
from validtree.validity.criterion import Criterion, passes

_MOST_ENTRIES = 10**8  # failing members times suspects, for the greedy search


def spoilers(
    source: Source, criterion: Criterion, members: Ints, fails: Bools, inner: Floats
) -> Ints:
    """Sorted items to remove. At least two members stay. `fails` and `inner` are per member."""
    failing = members[fails]
    intruders = _intruders(source, criterion, members, failing, inner[fails])
    # Without all the intruders, or without all the failing members, no triple is left.
    options = [intruders, failing] if len(failing) <= len(members) - 2 else [intruders]
    suspects = np.concatenate([members, intruders])
    if len(failing) * len(suspects) <= _MOST_ENTRIES:
        lineups = _line_up(source, criterion, failing, suspects, len(members))
        options.append(suspects[_search(lineups, np.flatnonzero(fails), len(members))])
    return np.sort(min(options, key=len))


def _intruders(
    source: Source, criterion: Criterion, members: Ints, failing: Ints, inner: Floats
) -> Ints:
    """The outsiders that some member does not clearly find farther than its farthest fellow."""
    outsiders = np.setdiff1d(np.arange(source.n_items), members, assume_unique=True)
    intrudes = np.zeros(len(outsiders), dtype=bool)

    def mark(start: int, stop: int) -> None:
        rows = failing[start:stop]
        _mark_intruders(criterion, rows, inner[start:stop], source.tile(rows, outsiders), intrudes)

    run_spans(mark, len(failing), rows_per_tile(source, len(outsiders)), title="Intruders")
    return outsiders[intrudes]


def _line_up(source: Source, criterion: Criterion, rows: Ints, suspects: Ints, size: int) -> Ints:
    """For each row, the suspects from near to far: an outsider before a member is a violation."""
    lineups = np.empty((len(rows), len(suspects)), np.int32)

    def fill(start: int, stop: int) -> None:
        for row, distance in enumerate(source.tile(rows[start:stop], suspects), start):
            distance[suspects == rows[row]] = -np.inf
            inside, outside = np.argsort(distance[:size]), size + np.argsort(distance[size:])
            _interleave(criterion, rows[row], distance, inside, outside, lineups[row])

    run_spans(fill, len(rows), rows_per_tile(source, len(suspects)))
    return lineups


def _search(lineups: Ints, owners: Ints, size: int) -> Ints:
    """Suspects to remove, where the first `size` are members and `owners` have the lineups."""
    present = np.ones(lineups.shape[1], dtype=bool)
    removed: list[int] = []

    def count(start: int, stop: int) -> Floats:
        triples = np.zeros(len(present))
        _count_triples(lineups[start:stop], owners[start:stop], size, present, triples)
        return triples

    step = max(8, 4 * TILE_ENTRIES // len(present))
    while (triples := np.sum(run_spans(count, len(owners), step), axis=0)).any():
        ranked = np.lexsort((-np.arange(len(present)), -triples))  # of equals, outsiders first
        ranked = ranked[triples[ranked] > 0]
        spare = np.count_nonzero(present[:size]) - 2
        ranked = ranked[(ranked >= size) | (np.cumsum(ranked < size) <= spare)]
        batch = ranked[: 1 + len(removed) // 16]  # growing batches keep the rounds few
        present[batch] = False
        removed += batch.tolist()
    _give_back(np.argsort(lineups, axis=1), owners, size, present, removed[::-1])
    return np.flatnonzero(~present)


def _give_back(place: Ints, owners: Ints, size: int, present: Bools, removed: list[int]) -> None:
    """In each row of `place`, the last member must stay before the first outsider."""
    last = np.max(place[:, :size], axis=1, where=present[:size], initial=-1)
    first = np.min(place[:, size:], axis=1, where=present[size:], initial=len(present))
    for suspect in removed:
        present[suspect] = True
        if suspect < size:
            new_last, new_first = np.maximum(last, place[:, suspect]), first
        else:
            new_last, new_first = last, np.minimum(first, place[:, suspect])
        if (new_last < new_first)[present[owners]].all():
            last, first = new_last, new_first
        else:
            present[suspect] = False


@kernel
def _mark_intruders(
    criterion: Criterion, rows: Ints, inner: Floats, tile: Floats, intrudes: Bools
) -> None:
    for r in range(len(rows)):
        for c in range(len(intrudes)):
            if not passes(criterion, rows[r], inner[r], tile[r, c]):
                intrudes[c] = True


@kernel
def _interleave(
    criterion: Criterion, item: int, distance: Floats, inside: Ints, outside: Ints, lineup: Ints
) -> None:
    i = o = 0
    while i + o < len(lineup):
        if o == len(outside) or (
            i < len(inside) and passes(criterion, item, distance[inside[i]], distance[outside[o]])
        ):
            lineup[i + o] = inside[i]
            i += 1
        else:
            lineup[i + o] = outside[o]
            o += 1


@kernel
def _count_triples(lineups: Ints, owners: Ints, size: int, present: Bools, triples: Floats) -> None:
    n_members = 0
    for member in range(size):
        n_members += present[member]
    for r in range(len(owners)):
        if present[owners[r]]:
            members_after, outsiders_before, total = n_members, 0, 0
            for suspect in lineups[r]:
                is_member = present[suspect] & (suspect < size)
                is_outsider = present[suspect] & (suspect >= size)
                triples[suspect] += is_member * outsiders_before + is_outsider * members_after
                total += is_member * outsiders_before
                members_after -= is_member
                outsiders_before += is_outsider
            triples[owners[r]] += total
