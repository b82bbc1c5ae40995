"""The checks of a table's missing and infinite values."""

from collections.abc import Callable
from math import ceil, isfinite, isqrt

import numpy as np

from validtree.data.features.columns import refuse_cells, stored_values
from validtree.data.numbers import is_sparse
from validtree.runtime.arrays import Array, Bools
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted

USE_PAIRWISE = 'missing to "pairwise" to use the features that both items have'

_MOST_ROWS_NAMED = 6
# Under mismatches, shares of the median row's calls: the least that is allowed, and that is sound.
_LEAST_CALLED, _WELL_CALLED = 0.5, 0.9
_GAPS_FORGIVEN = 10  # so that a gap or two among a few loci is no failure


def check_finite(table: Array, allows_nan: bool) -> bool:
    """Refuse infinities, and NaN unless it is allowed; return whether there is NaN."""
    stored = stored_values(table)
    if isfinite(stored.min(initial=0)) and isfinite(stored.max(initial=0)):
        return False
    refuse_cells(table, np.isinf(stored), "is infinite")
    if is_sparse(table) or not allows_nan:
        fault = f"is missing (NaN). Fill it or, for dense points, set {USE_PAIRWISE}"
        refuse_cells(table, np.isnan(stored), fault)
    return True


def fewest_values(gaps: Bools, metric: object, *, strict: bool = False) -> int:
    """Return how many values a row needs, or it would lie near items of every group.

    Two rows with under √d of the d features are expected to share less than one. Mismatches are
    not scaled up for gaps, so there a row also needs half as many calls as the median row.

    Args:
        gaps: Which values of the table are missing.
        strict: Ask for nine tenths in place of half, as is usual for bacterial isolates.
    """
    d = gaps.shape[1]
    needed = min(isqrt(d - 1) + 1, max(d - 1, 1))
    if metric != "mismatches":
        return needed
    typical = d - float(np.median(gaps.sum(axis=1)))
    share = _WELL_CALLED if strict else _LEAST_CALLED
    return max(needed, ceil(min(share * typical, typical - _GAPS_FORGIVEN)))


def check_overlap(gaps: Bools, metric: object, name_item: Callable[[int], str]) -> None:
    """Refuse rows with under the `fewest_values`."""
    d, needed = gaps.shape[1], fewest_values(gaps, metric)
    rows = np.flatnonzero(d - gaps.sum(axis=1) < needed)
    if len(rows):
        names = ", ".join(map(name_item, rows[:_MOST_ROWS_NAMED].tolist()))
        raise InputError(
            f"Comparing items pairwise needs at least {needed:,} of the {d:,} features, and "
            f"{counted(len(rows), 'row')} {'has' if len(rows) == 1 else 'have'} fewer: "
            f"{names}{', ...' if len(rows) > _MOST_ROWS_NAMED else ''}. "
            "Such a row lies near items of every group. Drop it, or fill its gaps."
        )
