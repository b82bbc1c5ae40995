"""Recognising a rounded column when only the distances are given.

Rounding lays the items in flat, parallel sheets. So the shortest distances between candidate groups
pile up just above one step, with few just below it, and two steps in a row add up. Real groups
have thickness, so their gaps neither agree so closely nor add up.
"""

import numpy as np

from validtree.groups.atoms import Atoms, atoms_by_group
from validtree.groups.constants import SAMPLE, SHEET_TOLERANCE
from validtree.groups.graph.lengths import Lengths
from validtree.runtime.arrays import Floats, Ints

_LEAST_TIES = 3


def sheet_step(atoms: Atoms, lengths: Lengths, level: Ints) -> float:
    """Return the length between neighbouring sheets, or 0 if the items lie in none."""
    between, third = _gaps(atoms, lengths, level)
    gaps = np.unique(between[between > 0].round(12))  # exact ties come from a discrete metric
    tolerances = np.minimum(SHEET_TOLERANCE * gaps, np.median(atoms.graph.spacing) / 5)
    place = np.arange(len(gaps))
    tied = gaps.searchsorted(gaps + tolerances) - place
    below = place - gaps.searchsorted(gaps - 8 * tolerances)
    is_edge = (tied >= max(_LEAST_TIES, len(between) / 4)) & (tied > 3 * below)
    for step, tolerance in zip(gaps[is_edge], tolerances[is_edge], strict=True):
        one, two = (abs(between / steps - step) <= tolerance for steps in (1, 2))
        one &= third <= step + 3 * tolerance  # several items lie at the gap: the side is flat
        if (one @ one & two).any():
            return float(step)
    return 0.0


def _gaps(atoms: Atoms, lengths: Lengths, level: Ints) -> tuple[Floats, Floats]:
    """Return the length from each group to another's nearest item and its third, in a sample."""
    groups = atoms_by_group(level)[: SAMPLE // 8]
    samples = [atoms.sample(group, 2 * SAMPLE // len(groups)) for group in groups]
    items, starts = np.concatenate(samples), np.cumsum([0, *map(len, samples[:-1])])
    to_group = np.sqrt(np.minimum.reduceat(lengths.squares(items, items), starts, axis=1))
    rising = [np.sort(rows, axis=0) for rows in np.split(to_group, starts[1:])]
    nearest, third = np.array([rows[:3][[0, -1]] for rows in rising]).swapaxes(0, 1)
    np.fill_diagonal(nearest, 0.0)
    return nearest, np.maximum(third, third.T)
