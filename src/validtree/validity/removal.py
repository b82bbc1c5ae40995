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
from validtree.validity.group import outside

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
        found = _search(lineups, np.flatnonzero(fails), len(members), min(map(len, options)))
        options.append(suspects[found])
    return np.sort(min(options, key=len))


def _intruders(
    source: Source, criterion: Criterion, members: Ints, failing: Ints, inner: Floats
) -> Ints:
    """The outsiders that some member does not clearly find farther than its farthest fellow."""
    outsiders = outside(source, members)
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


def _search(lineups: Ints, owners: Ints, size: int, enough: int) -> Ints:
    """Suspects to remove, where the first `size` are members and `owners` have the lineups.

    They go in growing batches, so that removing `enough`, which is known to do, takes few rounds.
    """
    present, removed = np.ones(lineups.shape[1], dtype=bool), np.empty(0, np.intp)

    def count(start: int, stop: int) -> Floats:
        triples = np.zeros(len(present))
        _count_triples(lineups[start:stop], owners[start:stop], size, present, triples)
        return triples

    step = max(8, 4 * TILE_ENTRIES // len(present))
    while (triples := np.sum(run_spans(count, len(owners), step), axis=0)).any():
        spare = np.count_nonzero(present[:size]) - 2
        triples[:size] *= spare > 0
        wanted = min(1 + max(len(removed) // 8, enough // 64), int(np.count_nonzero(triples)))
        ranked = np.flatnonzero(triples >= np.partition(triples, -wanted)[-wanted])[::-1]
        ranked = ranked[np.argsort(-triples[ranked], kind="stable")]  # of equals, outsiders first
        batch = ranked[(ranked >= size) | (np.cumsum(ranked < size) <= spare)][:wanted]
        present[batch], removed = False, np.concatenate([batch[::-1], removed])
    place = np.empty(lineups.shape[::-1], np.int32)
    np.put_along_axis(place.T, lineups, np.arange(len(present)), axis=1)
    last = np.max(place[:size], axis=0, where=present[:size, None], initial=-1)
    first = np.min(place[size:], axis=0, where=present[size:, None], initial=len(present))
    _give_back(place, owners, size, removed, last, first, present)
    return np.flatnonzero(~present)


@kernel
def _give_back(
    place: Ints, owners: Ints, size: int, removed: Ints, last: Ints, first: Ints, present: Bools
) -> None:
    """In each lineup, the `last` member must stay before the `first` outsider."""
    for suspect in removed:
        present[suspect], is_member = True, suspect < size
        for r in range(len(owners)):
            at = place[suspect, r]
            fits = last[r] < first[r] and (at < first[r] if is_member else last[r] < at)
            if present[owners[r]] and not fits:
                present[suspect] = False
                break
        for r in range(len(owners) if present[suspect] else 0):
            if is_member:
                last[r] = max(last[r], place[suspect, r])
            else:
                first[r] = min(first[r], place[suspect, r])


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
