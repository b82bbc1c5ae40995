"""The evidence for and against each cluster of any tree, from one read of every row.

With its columns in the tree's order, a row gives its item's farthest fellow and nearest outsider in
all its clusters in O(n), and its `support` in O(n log n). The memory is O(n) for each thread.
"""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, rows_per_tile
from validtree.neighbors.level_extremes import NO_POSITION, argmax_in_ranges
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.errors import TooLargeError, check_whole
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import job, run_spans
from validtree.tree.intervals.leaf_intervals import LeafIntervals, sibling_ranges
from validtree.tree.item_values import NO_ITEM
from validtree.tree.matching import data_info, matched, settings_of
from validtree.tree.tree import Tree
from validtree.validity.criterion import Criterion, criterion_for, gap_between, passes
from validtree.validity.evidence.support import Rows, count_fellows

_MAX_ITEMS = 300_000
_TRIPLE = ("member", "fellow", "outsider")


class Sampling(NamedTuple):
    """Above `max_exact_items`, a cluster's support comes from about `n_members` of its members."""

    seed: int
    max_exact_items: int = 25_000
    n_members: int = 400


class _Findings(NamedTuple):
    """For each node, from the rows of some of its members.

    Attributes:
        triple: The first member with the least gap, its farthest fellow and its nearest outsider.
        moments: As `count_fellows` sums them.
    """

    valid: Bools
    gap: Floats
    diameter: Floats
    triple: Ints
    moments: Ints

    @classmethod
    def empty(cls, n_nodes: int) -> Self:
        """Return the findings before any row is read."""
        gap, moments = np.full(n_nodes, np.inf), np.zeros((n_nodes, 3), np.int64)
        return cls(gap > 0, gap, -gap, moments + n_nodes, moments)

    def joined(self, other: "_Findings") -> "_Findings":
        """Return the findings from the rows of both."""
        earlier = other.triple[:, 0] < self.triple[:, 0]
        worse = np.where(other.gap == self.gap, earlier, other.gap < self.gap)
        return _Findings(
            self.valid & other.valid,
            np.minimum(self.gap, other.gap),
            np.maximum(self.diameter, other.diameter),
            np.where(worse[:, None], other.triple, self.triple),
            self.moments + other.moments,
        )


def audit(
    tree: Tree | ArrayLike,
    data: Data | ArrayLike,
    *,
    margin: float = 0.0,
    rtol: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Tree:
    """Return the same tree, with the evidence for each cluster in its `values`.

    It reads every pair, and so takes at most 300,000 items. These `values` are added:

    - `valid`: whether the cluster is valid.
    - `gap`: the least out(x) − in(x) over its members.
    - `diameter`: the distance or similarity of its two members that are farthest apart.
    - `support`: in a cluster of s items, the mean share of a member's s − 1 nearest that are
      members, with ties counted against. It is 1 exactly when the cluster is valid.
    - `support_se`: only above 25,000 items, where the support of a cluster of more than 400 comes
      from about 400 of its members. The other values stay exact.
    - `member`, `fellow`, `outsider`: for an invalid cluster, the items of its worst violating
      triple: the member is not clearly closer to the fellow than to the outsider. Otherwise −1.

    Args:
        tree: A `Tree` or a SciPy linkage matrix.
        data: The items' data. They are matched by label where both have labels.
        margin: As in `finest`.
        rtol: As in `finest`.
        seed: Draws the members from which a support is estimated.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.
    """
    check_whole("seed", seed, 0)
    with job(n_jobs, progress):
        tree, data = matched(tree, data)
        if (n := data.n_items) > _MAX_ITEMS:
            raise TooLargeError(
                f"An audit reads every pair, so it takes at most {_MAX_ITEMS:,} items, not {n:,}. "
                "prune finds the valid clusters of a tree of any size."
            )
        criterion = criterion_for(data, margin, rtol)
        values = audit_values(tree, data, criterion, Sampling(seed))
    info = {"verb": "audit", **criterion.settings(), "seed": seed, **data_info(data)}
    return tree.replace(
        values={**tree.values, **values},
        annotations={**tree.annotations, **data.annotations},
        info={**info, "source": tree.info},
        roles={**tree.roles, **dict.fromkeys(_TRIPLE, "item")},
        data_settings=settings_of(data),
    )


def audit_values(
    tree: Tree, data: Data, criterion: Criterion, sampling: Sampling
) -> dict[str, Array]:
    """Return the `values` that `audit` adds."""
    n, is_sampled = tree.n_items, tree.n_items > sampling.max_exact_items
    max_size = np.full(n, np.inf)
    if is_sampled:  # an item counts for its clusters up to this size: with chance n_members / size
        max_size = sampling.n_members / (1 - np.random.default_rng(sampling.seed).random(n))
    found = _read_rows(tree, data, criterion, max_size)

    count, fellows = np.maximum(found.moments[:, 0], 2), np.maximum(tree.size - 1, 1)
    mean = found.moments[:, 1] / count
    values: dict[str, Array] = {"support": mean / fellows, "gap": found.gap}
    values["support"][-1], values["diameter"] = 1.0, data.sign * found.diameter
    if is_sampled:  # the sample is drawn without replacement
        variance = np.maximum(found.moments[:, 2] / count - mean**2, 0.0) / (count - 1)
        values["support_se"] = np.sqrt(variance * np.maximum(1 - count / tree.size, 0)) / fellows
    for column in values.values():
        column[:n] = np.nan
    found.triple[found.valid] = NO_ITEM
    return {"valid": found.valid, **values, **dict(zip(_TRIPLE, found.triple.T, strict=True))}


def _read_rows(tree: Tree, data: Data, criterion: Criterion, max_size: Floats) -> _Findings:
    """Return the findings from all rows."""
    n, intervals, order = tree.n_items, LeafIntervals.of(tree), tree.order
    by_max_size, idle = max_size.argsort(kind="stable"), list[_Findings]()

    def read(start: int, stop: int) -> None:
        """Add some rows to findings that no other thread is using."""
        try:
            found = idle.pop()
        except IndexError:
            found = _Findings.empty(tree.n_nodes)
        items = by_max_size[start:stop]
        rows = Rows(items, data.source.tile(items, order), max_size[items])
        rows.distances[np.arange(len(items)), tree.start[items]] = -np.inf
        _record_gaps(intervals, order, criterion, rows, np.empty((2, n), np.intp), found)
        count_fellows(intervals, criterion, rows, found.moments)
        idle.append(found)

    run_spans(read, n, rows_per_tile(data.source, n), title="Audit")
    return reduce(_Findings.joined, idle)


@kernel
def _record_gaps(
    tree: LeafIntervals,
    order: Ints,
    criterion: Criterion,
    rows: Rows,
    scratch: Ints,
    found: _Findings,
) -> None:
    """Climb from each item for its farthest fellows, and come back for its nearest outsiders."""
    path, fellows = scratch[0], scratch[1]
    for r in range(len(rows.items)):
        item, row = rows.items[r], rows.distances[r]
        node, depth, fellow, outsider = item, 0, NO_POSITION, NO_POSITION
        while node != len(tree.parent) - 1:
            path[depth], fellows[depth] = node, fellow
            fellow = argmax_in_ranges(row, sibling_ranges(tree, node), 1.0, fellow)
            node, depth = tree.parent[node], depth + 1
            found.diameter[node] = max(row[fellow], found.diameter[node])
        for level in range(depth - 1, 0, -1):
            node, fellow = path[level], fellows[level]
            outsider = argmax_in_ranges(row, sibling_ranges(tree, node), -1.0, outsider)
            gap, least = gap_between(row[fellow], row[outsider]), found.gap[node]
            if gap < least or (gap == least and item < found.triple[node, 0]):
                found.gap[node], found.triple[node, 0] = gap, item
                found.triple[node, 1], found.triple[node, 2] = order[fellow], order[outsider]
            if found.valid[node]:
                found.valid[node] = passes(criterion, item, row[fellow], row[outsider])
