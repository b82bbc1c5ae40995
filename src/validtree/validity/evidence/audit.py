"""The evidence for and against each cluster of any tree."""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, rows_per_tile
from validtree.data.coerce import as_data
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.errors import TooLargeError
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import job, run_spans
from validtree.tree.item_values import ITEM_VALUES
from validtree.tree.matching import as_tree, data_info
from validtree.tree.tree import Tree
from validtree.validity.criterion import Criterion, criterion_for, gap_between, passes
from validtree.validity.evidence.support import count_fellows
from validtree.validity.rings import NO_PLACE, Nest, extreme_place, ring_runs

EXACT_ITEMS = 25_000
MOST_ITEMS = 300_000
_SAMPLED_MEMBERS = 400
_NO_ITEM = -1


class _Findings(NamedTuple):
    """For each node, from the rows of some of its members.

    Attributes:
        triple: The first member with the least gap, its farthest fellow and its nearest outsider.
        powers: As `count_fellows` sums them.
    """

    valid: Bools
    gap: Floats
    diameter: Floats
    triple: Ints
    powers: Ints

    @classmethod
    def empty(cls, n_nodes: int) -> Self:
        gap, powers = np.full(n_nodes, np.inf), np.zeros((n_nodes, 3), np.int64)
        return cls(gap > 0, gap, -gap, powers + n_nodes, powers)

    def joined(self, other: "_Findings") -> "_Findings":
        earlier = other.triple[:, 0] < self.triple[:, 0]
        worse = np.where(other.gap == self.gap, earlier, other.gap < self.gap)
        return _Findings(
            self.valid & other.valid,
            np.minimum(self.gap, other.gap),
            np.maximum(self.diameter, other.diameter),
            np.where(worse[:, None], other.triple, self.triple),
            self.powers + other.powers,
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
    """The same tree, or that of a SciPy linkage matrix, with the evidence for each cluster.

    Takes quadratic time, for at most 300,000 items. These `values` are added:

    - `valid`: whether the cluster is valid, with `margin` and `rtol` as in `finest`.
    - `gap`: the least out(x) − in(x) over its members.
    - `diameter`: the distance or similarity of its two members that are farthest apart.
    - `support`: the mean share of a member's |C| − 1 nearest items that are members, with ties
      counted against. It is 1 exactly when the cluster is valid. It describes, and does not test.
    - `support_se`: only above 25,000 items, where the support of a cluster of more than 400 comes
      from about 400 of its members, drawn by `seed`.
    - `member`, `fellow`, `outsider`: for an invalid cluster, the items of its worst violating
      triple: the member is not clearly closer to the fellow than to the outsider. Otherwise −1.
    """
    with job(n_jobs, progress):
        data = as_data(data)
        tree, n = as_tree(tree, data), data.n_items
        if n > MOST_ITEMS:
            raise TooLargeError(
                f"An audit reads every pair, so it takes at most {MOST_ITEMS:,} items, not {n:,}. "
                "prune finds the valid clusters of a tree of any size."
            )
        criterion = criterion_for(data, margin, rtol)
        # An item is sampled for its clusters up to this size, and so with chance 400 / size.
        largest = np.full(n, np.inf)
        if n > EXACT_ITEMS:
            largest = _SAMPLED_MEMBERS / (1 - np.random.default_rng(seed).random(n))
        found = _read_rows(tree, data, criterion, largest)

    count, fellows = np.maximum(found.powers[:, 0], 2), np.maximum(tree.size - 1, 1)
    mean = found.powers[:, 1] / count
    values: dict[str, Array] = {"support": mean / fellows, "gap": found.gap}
    values["support"][-1], values["diameter"] = 1.0, data.sign * found.diameter
    if n > EXACT_ITEMS:  # the sample is drawn without replacement
        variance = np.maximum(found.powers[:, 2] / count - mean**2, 0.0) / (count - 1)
        values["support_se"] = np.sqrt(variance * np.maximum(1 - count / tree.size, 0)) / fellows
    for column in values.values():
        column[:n] = np.nan
    found.triple[found.valid] = _NO_ITEM
    values = {"valid": found.valid, **values, **dict(zip(ITEM_VALUES, found.triple.T, strict=True))}
    info = {"verb": "audit", **criterion.settings(), "seed": seed, **data_info(data)}
    return tree.replace(
        values={**tree.values, **values},
        annotations={**tree.annotations, **data.annotations},
        info={**info, "source": tree.info},
    )


def _read_rows(tree: Tree, data: Data, criterion: Criterion, largest: Floats) -> _Findings:
    n, nest, order = tree.n_items, Nest.of(tree), tree.order
    by_need, idle = largest.argsort(kind="stable"), list[_Findings]()

    def read(start: int, stop: int) -> None:
        """Adds to findings that no other thread is using."""
        try:
            found = idle.pop()
        except IndexError:
            found = _Findings.empty(tree.n_nodes)
        tile = data.source.tile(rows := by_need[start:stop], order)
        _record(nest, order, criterion, rows, tile, np.empty((2, n), np.intp), found)
        count_fellows(nest, criterion, rows, tile, largest[rows], found.powers)
        idle.append(found)

    run_spans(read, n, rows_per_tile(data.source, n), title="Audit")
    return reduce(_Findings.joined, idle)


@kernel
def _record(
    nest: Nest,
    order: Ints,
    criterion: Criterion,
    rows: Ints,
    tile: Floats,
    scratch: Ints,
    found: _Findings,
) -> None:
    """Goes out through a row's rings for the farthest fellows, and back for the nearest outsiders.

    The row's own entry becomes −∞.
    """
    path, fellows = scratch[0], scratch[1]
    for r in range(len(rows)):
        item, row = rows[r], tile[r]
        node, depth, fellow, outsider = item, 0, NO_PLACE, NO_PLACE
        row[nest.start[item]] = -np.inf
        while node != len(nest.parent) - 1:
            path[depth], fellows[depth] = node, fellow
            fellow = extreme_place(row, ring_runs(nest, node), 1.0, fellow)
            node, depth = nest.parent[node], depth + 1
            found.diameter[node] = max(row[fellow], found.diameter[node])
        for ring in range(depth - 1, 0, -1):
            node, fellow = path[ring], fellows[ring]
            outsider = extreme_place(row, ring_runs(nest, node), -1.0, outsider)
            gap, least = gap_between(row[fellow], row[outsider]), found.gap[node]
            if gap < least or (gap == least and item < found.triple[node, 0]):
                found.gap[node], found.triple[node, 0] = gap, item
                found.triple[node, 1], found.triple[node, 2] = order[fellow], order[outsider]
            if found.valid[node]:
                found.valid[node] = passes(criterion, item, row[fellow], row[outsider])
