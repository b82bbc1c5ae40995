"""Dithering: spreading each value of a rounded column evenly over the step that it stands for.

A column of whole numbers lays the items in sheets, with real gaps between them that say nothing
about the population. Uniform dither restores a density, as a histogram does. A column of two values
is left alone: it is a category, and may well make groups.
"""

from typing import NamedTuple

import numpy as np

from validtree.groups.constants import COARSE_STEP, SAMPLE
from validtree.runtime.arrays import Array, Floats, Ints


class Rounded(NamedTuple):
    """The columns to dither, and whether all columns are discrete, so rounding makes copies."""

    columns: Ints
    is_lattice: bool


def find_rounded(table: Array, rows: Ints, nearest: Ints) -> Rounded:
    """Return the columns whose steps are about as long as those between neighbours.

    Args:
        rows: The distinct rows of the table.
        nearest: The nearest other row to each of them.
    """
    chosen = np.random.default_rng(0).permutation(len(rows))[:SAMPLE]
    sample = table[rows[chosen]].astype(np.float64)
    spacing = np.median(np.sqrt(np.nansum(np.square(sample - table[nearest[chosen]]), axis=1)))
    coarse, is_lattice = [], True
    for column, gaps in enumerate(np.diff(np.sort(sample.T))):
        gaps = gaps[gaps > 0]
        if len(gaps) < 2:
            continue
        step = np.partition(gaps, len(gaps) // 2)[len(gaps) // 2]
        is_shared = 2 * len(gaps) < len(sample)
        is_discrete = is_shared or 2 * np.sum(abs(gaps - step) < step / 100) > len(gaps) + 1
        is_lattice &= bool(is_discrete)
        if is_discrete and step >= COARSE_STEP * spacing:
            coarse.append(column)
    return Rounded(np.array(coarse, np.intp), is_lattice)


def dithered(table: Array, columns: Ints) -> Floats:
    """Return a copy of a table, with each value of some columns moved by up to half a step.

    A value's step is the distance to the nearest other value, so a real gap stays open.
    """
    spread, random = table.astype(np.float64), np.random.default_rng(0)
    for column in columns:
        present = np.flatnonzero(~np.isnan(spread[:, column]))
        values, which = np.unique(spread[present, column], return_inverse=True)
        gaps = np.diff(values, prepend=-np.inf, append=np.inf)
        step = np.minimum(gaps[:-1], gaps[1:])
        spread[present, column] += step[which] * random.uniform(-0.5, 0.5, len(present))
    return spread
