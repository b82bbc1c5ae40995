"""Telling users when a few features alone divide the groups, as a yes-or-no question does.

Such a feature leaves a real gap in any data, so the test of a boundary rightly passes. But the
groups then say no more than that feature does.
"""

import numpy as np

from validtree.data.base import Data
from validtree.data.points import Points
from validtree.groups.constants import SAMPLE
from validtree.runtime.arrays import Ints

_MOST_NAMED = 3  # if more features agree, the groups are no accident of one


def dividing_features_note(data: Data, groups: Ints) -> str:
    """Return a sentence, after a space, on the features that vary between the groups only."""
    table = data.values if isinstance(data, Points) else None
    if not (isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind in "biuf"):
        return ""
    assert isinstance(data, Points)
    items = np.flatnonzero(groups >= 0)
    features = np.arange(data.n_features)
    for rows in items[:: 1 + len(items) // SAMPLE], items:  # the sample spares most a full look
        rows = rows[np.argsort(groups[rows], kind="stable")]
        starts = np.flatnonzero(np.diff(groups[rows], prepend=-1))
        if len(starts) < 2 or not len(features):
            return ""
        block = table[np.ix_(rows, features)]
        low, high = np.fmin.reduceat(block, starts), np.fmax.reduceat(block, starts)
        features = features[~(low < high).any(axis=0)]
    spread = table[:, features]
    features = features[np.fmin.reduce(spread) < np.fmax.reduce(spread)]
    if not 0 < len(features) <= min(_MOST_NAMED, data.n_features - 1):
        return ""
    names = " and ".join(map(data.name_feature, features))
    return f" No group varies in {names}, which alone may make the gaps."
