"""Equal rows of a table merge first, at 0, so that the rest of a linkage has fewer clusters."""

import numpy as np

from validtree.agglomerate.matrix.linkage import merge_by_chain
from validtree.agglomerate.merge_log import MergeLog, cheapest_first, linkage_along, new_log
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Floats, Ints


def merge_repeats(table: Array, log: MergeLog) -> tuple[Ints, Ints]:
    """Log these merges; return each distinct row's first item, in order, and its count."""
    n = len(table)
    if np.diff(np.sort(table[:, 0])).all():
        return np.arange(n), np.ones(n, np.int64)
    rows = table.view((np.void, table[0].nbytes)).ravel()
    _, item, group = np.unique(rows, return_index=True, return_inverse=True)
    first = item[group]
    repeats = np.flatnonzero(first != np.arange(n))
    repeats = repeats[np.argsort(first[repeats], kind="stable")]
    log.done[0] = done = len(repeats)
    log.low[:done], log.high[:done] = first[repeats], repeats
    item.sort()
    return item, np.bincount(first)[item]


def merge_distinct(points: Points, method: int) -> Floats | None:
    """Complete, average or weighted linkage, unless over half of the rows are distinct."""
    # Under `russellrao`, as under a user's function, equal rows need not be at distance 0.
    known = isinstance(points.metric, str) and points.metric != "russellrao"
    if not (known and isinstance(points.values, np.ndarray)) or points.incomplete:
        return None
    log = new_log(method, points.n_items)
    item, count = merge_repeats(points.values, log)
    if 2 * len(item) > points.n_items:
        return None
    table, options = points.portable()
    rest = merge_by_chain(Points(table[item], **options).source, method, count)
    later = slice(log.done[0], None)
    log.low[later], log.high[later], log.cost[later] = item[rest.low], item[rest.high], rest.cost
    return linkage_along(cheapest_first(log))
