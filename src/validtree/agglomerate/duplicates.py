"""Merging equal points first, at height 0, so that the rest of a linkage has fewer clusters.

The equal rows of an (n, d) array are found by sorting, in O(nd log n).
"""

import numpy as np

from validtree.agglomerate.matrix.linkage import merge_by_chain
from validtree.agglomerate.merge_log import MergeLog, cheapest_first, linkage_along, new_log
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Floats, Ints


def merge_duplicates(values: Array, log: MergeLog) -> tuple[Ints, Ints]:
    """Log the merges of equal rows; return each distinct row's first item, in order, and count."""
    n = len(values)
    if np.diff(np.sort(values[:, 0])).all():
        return np.arange(n), np.ones(n, np.int64)
    rows = values.view((np.void, values[0].nbytes)).ravel()
    _, distinct, which = np.unique(rows, return_index=True, return_inverse=True)
    first = distinct[which]
    copies = np.flatnonzero(first != np.arange(n))
    copies = copies[np.argsort(first[copies], kind="stable")]
    log.done[0] = done = len(copies)
    log.low[:done], log.high[:done] = first[copies], copies
    distinct.sort()
    return distinct, np.bincount(first)[distinct]


def link_distinct(points: Points, method: int) -> Floats | None:
    """Return complete, average or weighted linkage; `None` if over half the rows are distinct."""
    # Under `russellrao`, as under a user's function, equal rows need not be at distance 0.
    equal_at_zero = isinstance(points.metric, str) and points.metric != "russellrao"
    if not (equal_at_zero and isinstance(points.values, np.ndarray)) or points.incomplete:
        return None
    log = new_log(method, points.n_items)
    distinct, count = merge_duplicates(points.values, log)
    if 2 * len(distinct) > points.n_items:
        return None
    values, options = points.portable()
    rest = merge_by_chain(Points(values[distinct], **options).source, method, count)
    later = slice(log.done[0], None)
    log.low[later], log.high[later] = distinct[rest.low], distinct[rest.high]
    log.cost[later] = rest.cost
    return linkage_along(cheapest_first(log))
