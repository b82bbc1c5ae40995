"""The evidence for and against each cluster of any tree."""

from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, rows_per_tile
from validtree.data.coerce import as_data
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.errors import TooLargeError
from validtree.runtime.jit import kernel
from validtree.runtime.lanes import greatest, least
from validtree.runtime.workers import job, run_spans
from validtree.tree.item_values import ITEM_VALUES
from validtree.tree.pairing import as_tree, describe
from validtree.tree.tree import Tree
from validtree.validity.criterion import Criterion, criterion_for, gap_between
from validtree.validity.finest import finest
from validtree.validity.group import farthest_and_nearest
from validtree.validity.rings import Nest, Rings, widen_rings
from validtree.validity.support import count_fellows

EXACT_ITEMS = 25_000
MOST_ITEMS = 300_000
_SAMPLED_MEMBERS = 400
_NO_ITEM = -1


class _Findings(NamedTuple):
    """For each node. `worst` is the member with the least gap."""

    gap: Floats
    diameter: Floats
    worst: Ints
    sampled: Ints
    fellows: Ints
    fellows_squared: Ints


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
        valid = tree.shared_with(finest(data, margin=margin, rtol=rtol))
        # An item is sampled for its clusters up to this size, and so with chance 400 / size.
        largest = np.full(n, np.inf)
        if n > EXACT_ITEMS:
            largest = _SAMPLED_MEMBERS / (1 - np.random.default_rng(seed).random(n))
        found = _read_rows(tree, data, criterion, largest)
        triples = _triples(tree, data, found.worst, valid)

    support, error = _support(found, tree.size)
    values: dict[str, Array] = {"valid": valid, "support": support}
    values |= {"gap": found.gap, "diameter": data.sign * found.diameter}
    values |= {"support_se": error} if n > EXACT_ITEMS else {}
    for column in values.values():
        column[:n] = np.nan if column.dtype.kind == "f" else True
    values |= dict(zip(ITEM_VALUES, triples.T, strict=True))
    info = {"verb": "audit", **criterion.settings(), "seed": seed, **describe(data)}
    return tree.replace(
        values={**tree.values, **values},
        annotations={**tree.annotations, **data.annotations},
        info={**info, "source": tree.info},
    )


def _read_rows(tree: Tree, data: Data, criterion: Criterion, largest: Floats) -> _Findings:
    n, nest, order, lock = tree.n_items, Nest.of(tree), tree.order, Lock()
    depth, by_need = nest.ring_counts(), np.argsort(largest, kind="stable")
    found = _Findings(
        np.full(tree.n_nodes, np.inf),
        np.full(tree.n_nodes, -np.inf),
        np.full(tree.n_nodes, _NO_ITEM),
        *np.zeros((3, tree.n_nodes), np.int64),
    )

    def read(start: int, stop: int) -> None:
        rows = by_need[start:stop]
        tile, rings = data.source.tile(rows, order), Rings.empty(len(rows), depth[rows].max())
        widen_rings(nest, rows, tile, 1.0, 0, rings)
        counts = count_fellows(nest, criterion, rows, tile, largest[rows], rings.nearest.shape[1])
        with lock:
            _record(nest, rows, rings, counts, found)

    run_spans(read, n, rows_per_tile(data.source, n), title="Audit")
    return found


def _triples(tree: Tree, data: Data, worst: Ints, valid: Bools) -> Ints:
    """The worst member of each invalid cluster, its farthest fellow and its nearest outsider."""
    triples, order = np.full((tree.n_nodes, 3), _NO_ITEM), tree.order
    nodes = np.flatnonzero(~valid)
    nodes = nodes[np.argsort(worst[nodes])]

    def locate(start: int, stop: int) -> None:
        items, row_of = np.unique(worst[nodes[start:stop]], return_inverse=True)
        tile = data.source.tile(items, order)
        part, members = nodes[start:stop], items[row_of]
        runs = tree.start[members], tree.start[part], tree.size[part]
        triples[part, 0], triples[part, 1:] = (
            members,
            order[farthest_and_nearest(tile, row_of, *runs)].T,
        )

    run_spans(locate, len(nodes), rows_per_tile(data.source, len(order)), title="Violating triples")
    return triples


def _support(found: _Findings, size: Ints) -> tuple[Floats, Floats]:
    """The mean share, and its standard error for a sample drawn without replacement."""
    count, fellows = np.maximum(found.sampled, 2), np.maximum(size - 1, 1)
    mean = found.fellows / count
    variance = np.maximum(found.fellows_squared / count - mean**2, 0.0) / (count - 1)
    support, error = mean / fellows, np.sqrt(variance * np.maximum(1 - count / size, 0)) / fellows
    support[-1] = 1.0
    return support, error


@kernel
def _record(nest: Nest, rows: Ints, rings: Rings, counts: Ints, found: _Findings) -> None:
    """Of equally bad members the first is kept, so the order of the rows does not matter."""
    for r in range(len(rows)):
        item, nearest, farthest = rows[r], rings.nearest[r], rings.farthest[r]
        for ring in range(len(nearest) - 2, -1, -1):
            nearest[ring] = least(nearest[ring], nearest[ring + 1])
        node, ring, inner = item, 0, -np.inf
        while nest.parent[node] != node:
            node, inner = nest.parent[node], greatest(farthest[ring], inner)
            found.diameter[node] = greatest(inner, found.diameter[node])
            if nest.parent[node] != node:
                gap = gap_between(inner, nearest[ring + 1])
                if gap < found.gap[node] or (gap == found.gap[node] and item < found.worst[node]):
                    found.gap[node], found.worst[node] = gap, item
            if counts[r, ring] >= 0:
                found.sampled[node] += 1
                found.fellows[node] += counts[r, ring]
                found.fellows_squared[node] += counts[r, ring] ** 2
            ring += 1
