"""A group's make-up by an annotation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from validtree.analysis.grouping import Grouping
from validtree.runtime.arrays import Floats
from validtree.tree.annotations import MISSING_TEXTS, annotation_kind, are_dates


class Share(float):
    """A fraction that prints with three digits, so that a frame of them can be read."""

    def __repr__(self) -> str:
        return f"{self:.3g}"


def make_up(name: str, column: Sequence[str], grouping: Grouping, count: int) -> Any:
    """Return each group's commonest classes, as a dictionary of their shares of its members.

    Measurements give each group's median instead, and dates their range. Identifiers give `None`,
    and so does a column that is the same for all items.
    """
    code, classes = pd.factorize(np.array(column, dtype=object))
    is_blank, groups = pd.Index(classes).isin(MISSING_TEXTS), range(len(grouping.size))
    if len(classes) == 1 or is_blank.all():
        return None
    if are_dates(column):
        dates = pd.Series(column).str.removesuffix(" 00:00:00")[~is_blank[code]]
        ends = dates.groupby(grouping.code[~is_blank[code]]).agg(["min", "max"])
        ranges = ends["min"].where(ends["min"] == ends["max"], ends["min"] + " to " + ends["max"])
        return ranges.reindex(groups, fill_value="").tolist()
    if (kind := annotation_kind(column, name)) == "identifiers":
        return None
    if kind == "measurements":
        medians = pd.Series(as_numbers(column)).groupby(grouping.code).median().reindex(groups)
        return [float(f"{median:.15g}") for median in medians]  # not 0.30000000000000004
    is_counted = (grouping.code >= 0) & ~is_blank[code]
    cell, members = np.unique((grouping.code * len(classes) + code)[is_counted], return_counts=True)
    group, which = np.divmod(cell, len(classes))
    order = np.lexsort([-members, group])
    best = order[np.arange(len(order)) - group.searchsorted(group[order]) < count]
    shares: list[dict[str, float]] = [{} for _ in grouping.size]
    for at, text, n_members in zip(group[best], classes[which[best]], members[best], strict=True):
        shares[at][text] = Share(n_members / grouping.size[at])
    return shares


def as_numbers(column: Sequence[str]) -> Floats:
    """Return an annotation of measurements as numbers, with NaN for gaps."""
    return np.array([np.nan if text in MISSING_TEXTS else float(text) for text in column])
