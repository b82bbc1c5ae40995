"""Which groups stand apart: merging until all of them do, or judging those of a given level."""

from typing import NamedTuple

import numpy as np

from validtree.groups.agglomeration import Agglomeration
from validtree.groups.boundary.boundary_test import UNTESTABLE, BoundaryTester, Outcome
from validtree.groups.candidates import Candidates, intersection
from validtree.groups.constants import START_RESOLUTIONS, SUGGESTIVE
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import progress_bar, run_all


class Rejected(NamedTuple):
    """The smaller side of a boundary that did not stand, by its atoms."""

    outcome: Outcome
    atoms: list[int]


class Separated(NamedTuple):
    """A level whose groups all stand apart, and the last boundary that fell, if any did."""

    level: Ints
    rejected: Rejected | None


def separate(candidates: Candidates, tester: BoundaryTester, alpha: float) -> Separated:
    """Merge rivals that do not stand apart, from each start, and keep the most groups."""
    best = Separated(np.zeros(len(tester.atoms.size), np.intp), None)
    for resolution in START_RESOLUTIONS + (1.0,) * tester.atoms.graph.is_network:
        start = candidates.at(resolution)
        if start.max() > best.level.max():
            found = _merge_unseparated(start, tester, alpha)
            best = max(best, found, key=_merit)
    return best


def divided_by_valleys(
    candidates: Candidates, tester: BoundaryTester, scored: Ints, alpha: float
) -> Ints:
    """Return the groups that stand apart, each cut as in `scored` if most of those cuts nearly do.

    Chance makes a few of the many cuts across a ring suggestive, but not most of them. If no
    group stands apart, the last boundary to fall is drawn if it is suggestive, or else `scored`.
    """
    lenient = max(alpha, SUGGESTIVE)
    apart, rejected = separate(candidates, tester, alpha)
    if not apart.any():
        if rejected is None or rejected.outcome.p_value > lenient:
            return scored
        apart[rejected.atoms] = 1
    merging = Agglomeration(tester.atoms, intersection(apart, scored), only_rivals=True)
    parts, whole = merging.groups, {part: apart[atoms[0]] for part, atoms in merging.groups.items()}
    rivals = {(min(a, b), max(a, b)) for a in parts for b in merging.rivals(a)}
    inner = sorted((a, b) for a, b in rivals if whole[a] == whole[b])

    def is_suggestive(pair: tuple[int, int]) -> bool:
        return tester.test(parts[pair[0]], parts[pair[1]], len(parts), lenient).p_value <= lenient

    majority = np.zeros(apart.max() + 1)
    for (part, _), vote in zip(inner, run_all(is_suggestive, inner), strict=True):
        majority[whole[part]] += 1 if vote else -1
    return intersection(apart, np.where(majority[apart] > 0, scored, 0))


def weakest_boundaries(level: Ints, tester: BoundaryTester, alpha: float) -> Floats:
    """Return each group's largest p-value against a rival, and that boundary's density: (2, G).

    The number of discoveries is found by Benjamini and Hochberg's step-up. A p-value above both
    `alpha` and 0.1 may be understated.
    """
    merging, enough = Agglomeration(tester.atoms, level, only_rivals=True), max(alpha, SUGGESTIVE)
    count = len(merging.groups)
    most = 1 if tester.atoms.graph.is_network else None  # there, the heaviest cut decides

    def weakest(group: int) -> Outcome:
        worst = Outcome(0.0, 0.0)
        for rival in [merging.groups[rival] for rival in merging.rivals(group)[:most]] or [[]]:
            if worst.p_value <= enough:
                worst = max(worst, tester.test(merging.groups[group], rival, count, enough))
        return worst

    if count == 1:
        return np.array([UNTESTABLE]).T
    while True:
        outcomes = np.array(run_all(weakest, list(merging.groups), "Testing boundaries")).T
        if (passed := int(np.sum(outcomes[0] <= alpha))) >= count or count <= 2:
            return outcomes
        count = passed


def _merit(found: Separated) -> tuple[int, float]:
    return found.level.max(), -found.rejected.outcome.p_value if found.rejected else -np.inf


def _merge_unseparated(start: Ints, tester: BoundaryTester, alpha: float) -> Separated:
    merging, last = Agglomeration(tester.atoms, start), None

    def should_merge(a: int, b: int) -> bool:
        nonlocal last
        sides = merging.groups[a], merging.groups[b]
        if tester.test(*sides, len(merging.groups), enough=alpha).p_value <= alpha:
            return False
        if len(merging.groups) == 2:
            smaller = min(sides, key=lambda side: tester.atoms.size[side].sum())
            last = Rejected(tester.test(*sides, 2), smaller.copy())
        bar.advance(1)
        return True

    with progress_bar("Testing boundaries", len(merging.groups)) as bar:
        merging.merge_while(should_merge)
    return Separated(merging.level(), last)
