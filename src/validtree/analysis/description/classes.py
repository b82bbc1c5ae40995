"""A group's make-up by an annotation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from validtree.analysis.grouping import Grouping
from validtree.tree.annotations import MISSING_TEXTS, annotation_kind


def make_up(column: Sequence[str], grouping: Grouping, count: int) -> Any:
    """Return each group's commonest classes, as a dictionary of their shares of its members.

    Measurements give each group's median instead, and identifiers give `None`.
    """
    if (kind := annotation_kind(column)) == "identifiers":
        return None
    code, classes = pd.factorize(np.array(column, dtype=object))
    is_blank = pd.Index(classes).isin(MISSING_TEXTS)
    if kind == "measurements":
        numbers = np.where(is_blank, "nan", classes).astype(np.float64)
        medians = pd.Series(numbers[code]).groupby(grouping.code).median()
        return medians.reindex(range(len(grouping.size))).to_numpy()
    is_counted = (grouping.code >= 0) & ~is_blank[code]
    cell, members = np.unique((grouping.code * len(classes) + code)[is_counted], return_counts=True)
    group, which = np.divmod(cell, len(classes))
    order = np.lexsort([-members, group])
    best = order[np.arange(len(order)) - group.searchsorted(group[order]) < count]
    shares: list[dict[str, float]] = [{} for _ in grouping.size]
    for at, name, n_members in zip(group[best], classes[which[best]], members[best], strict=True):
        shares[at][name] = float(n_members / grouping.size[at])
    return shares
