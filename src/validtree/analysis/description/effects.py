"""Each group's mean in every feature, and Cohen's d between it and all other items.

For a group of a items and the b others, whose means differ by δ, the sum of squares within the two
is the feature's total less δ²ab/(a + b). So the groups' sums and one total for each feature are all
that is needed: O(entries + kd) for k groups and d features, in blocks of about a million values.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from validtree.analysis.description.features import Features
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


def effects(features: Features, grouping: Grouping) -> Iterator[Effects]:
    """Yield the effects of one block of groups at a time."""
    values, _, origin, present, column = features
    n = len(grouping.code) if present is None else present.sum(axis=0)[column]
    total, indicator = values.sum(axis=0), grouping.indicator()
    step = 1 + _VALUES_PER_BLOCK // (len(origin) + 1)
    squares = sum((values[slice(*rows)] ** 2).sum(axis=0) for rows in spans(values.shape[0], step))
    squares = squares - total**2 / np.maximum(n, 1)
    gaps = None if present is None else sparse.csr_array(~present)
    for start, stop in spans(len(grouping.size), step):
        rows, inside = indicator[start:stop], grouping.size[start:stop, None]
        if gaps is not None:
            inside = (inside - (rows @ gaps).toarray())[:, column]
        sums = (rows @ values).toarray() if sparse.issparse(values) else rows @ values
        outside = np.where(n > inside, n - inside, np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean, elsewhere = sums / inside, (total - sums) / outside
            difference = mean - elsewhere
            within = squares - difference**2 * (inside * outside / n)
            within[within <= _ROUNDING * squares] = 0
            effect = np.where(difference == 0, 0.0, difference / np.sqrt(within / (n - 2)))
        yield Effects(mean + origin, elsewhere + origin, effect)
