"""Recognising a rounded column when only the distances are given.

Rounding lays the items in flat, parallel sheets. So the shortest distances between candidate groups
pile up just above one step, with few just below it, and some lie at two steps. Real groups have
thickness, so their gaps neither agree so closely nor add up.
"""

import numpy as np

from validtree.groups.atoms import Atoms, atoms_by_group
from validtree.groups.constants import SAMPLE, SHEET_TOLERANCE
from validtree.groups.graph.lengths import Lengths
from validtree.runtime.arrays import Floats, Ints

_LEAST_TIES = 3


def sheet_step(atoms: Atoms, lengths: Lengths, level: Ints) -> float:
    """Return the length between neighbouring sheets, or 0 if the items lie in none."""
    gaps = _gaps(atoms, lengths, level)
    tolerance = np.minimum(SHEET_TOLERANCE * gaps, np.median(atoms.graph.spacing) / 5)

    def count(low: Floats, high: Floats) -> Ints:
        return gaps.searchsorted(high, "right") - gaps.searchsorted(low)

    tied = count(gaps, gaps + tolerance)
    doubled = count(2 * (gaps - tolerance), 2 * (gaps + tolerance))
    below = count(gaps - 8 * tolerance, gaps) - 1
    is_step = (tied >= max(_LEAST_TIES, level.max() / 4)) & (tied > 3 * below) & (doubled > 1)
    return float(gaps[is_step.argmax()]) if is_step.any() else 0.0


def _gaps(atoms: Atoms, lengths: Lengths, level: Ints) -> Floats:
    """Return the distinct shortest lengths between two groups, in a sample, in rising order.

    Exact ties count once: they come from a discrete metric, and not from sheets.
    """
    groups = atoms_by_group(level)[: SAMPLE // 8]
    samples = [atoms.sample(group, 2 * SAMPLE // len(groups)) for group in groups]
    items, starts = np.concatenate(samples), np.cumsum([0, *map(len, samples[:-1])])
    least = np.minimum.reduceat(
        np.minimum.reduceat(lengths.squares(items, items), starts).T, starts
    )
    return np.unique(np.sqrt(least[np.triu_indices(len(groups), 1)]).round(12))
