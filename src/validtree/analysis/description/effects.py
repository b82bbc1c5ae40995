"""Each group's mean in every feature, and Cohen's d between it and all other items.

For a group of a items and the b others, whose means differ by δ, the sum of squares within the two
is the feature's total less δ²ab/(a + b). So the groups' sums and one total for each feature are all
that is needed: O(entries + kd) for k groups and d features, in blocks of about a million values.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from validtree.analysis.grouping import Grouping
from validtree.runtime.arrays import Floats
from validtree.runtime.parallel import spans

_VALUES_PER_BLOCK = 2**20
_ROUNDING = 1e-12  # of the total sum of squares


class Effects(NamedTuple):
    """Some groups by all features. What gaps or too few items leave undefined is NaN."""

    mean: Floats
    mean_elsewhere: Floats
    effect_size: Floats


class _Columns(NamedTuple):
    """A table less its `origin`, with 0 for gaps; where it has values, if not everywhere."""

    values: Any
    origin: Floats
    present: Floats | None


def effects(table: Any, grouping: Grouping) -> Iterator[Effects]:
    """Yield the effects in a dense or sparse (n, d) table, for one block of groups at a time."""
    values, origin, present = _sparse_columns(table) if sparse.issparse(table) else _columns(table)
    n = len(grouping.code) if present is None else present.sum(axis=0)
    total, indicator = values.sum(axis=0), grouping.indicator()
    squares = (values * values).sum(axis=0) - total**2 / np.maximum(n, 1)
    for start, stop in spans(len(grouping.size), 1 + _VALUES_PER_BLOCK // len(origin)):
        rows = indicator[start:stop]
        inside = grouping.size[start:stop, None] if present is None else rows @ present
        sums = (rows @ values).toarray() if sparse.issparse(values) else rows @ values
        with np.errstate(divide="ignore", invalid="ignore"):
            mean, elsewhere = (
                sums / inside,
                (total - sums) / np.where(n > inside, n - inside, np.nan),
            )
            difference = mean - elsewhere
            within = squares - difference**2 * inside * (n - inside) / n
            within[within <= _ROUNDING * squares] = 0
            effect = np.where(difference == 0, 0.0, difference / np.sqrt(within / (n - 2)))
        yield Effects(mean + origin, elsewhere + origin, effect)


def _columns(table: Any) -> _Columns:
    """Measure each feature from one of its own values, so that a constant one is 0 to the bit."""
    values = table.astype(np.float64)
    is_gap = np.isnan(values)
    origin = values[is_gap.argmin(axis=0), np.arange(values.shape[1])]
    values -= origin
    values[is_gap] = 0
    return _Columns(values, origin, 1.0 - is_gap if is_gap.any() else None)


def _sparse_columns(table: Any) -> _Columns:
    """Do the same for the features that every item has. The others are measured from 0."""
    values = sparse.csr_array(table).astype(np.float64)
    values.sum_duplicates()
    n, d = values.shape
    origin = np.where(np.bincount(values.indices, minlength=d) == n, values[[0]].toarray()[0], 0)
    values.data -= origin[values.indices]
    return _Columns(values, origin, None)
