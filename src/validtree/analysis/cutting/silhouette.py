"""The cut with the highest mean silhouette (Rousseeuw, 1987).

An item's silhouette is (b − a) / max(a, b), where a is its mean distance to the rest of its group
and b its least mean distance to another group; alone in its group, it has 0. Every group of every
cut is an interval of the items from left to right, so running sums along one row of distances give
that item's silhouette in all cuts. For m items and up to k groups this takes O(m² + m·k²) time, and
holds a few rows at once. Past `SAMPLE_SIZE` items, m is that many, evenly spaced along the tree.

A network has no distance between most of its items, so there the cut with the highest modularity
(Newman and Girvan, 2004) is taken, from the weight of the links inside each node.
"""

from collections.abc import Callable
from math import isqrt
from typing import NamedTuple

import numpy as np

from validtree.data.base import TILE_ENTRIES, Data, rows_per_tile
from validtree.data.matrix.graph import Graph
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.tree.cuts import successive_splits
from validtree.tree.intervals.lca import adjacent_lcas, lowest_common_ancestors
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import sum_up
from validtree.tree.tree import Tree

SAMPLE_SIZE = 5_000
_FEWEST_GROUPS_TRIED, _MOST_GROUPS_TRIED = 10, 300
_MOST_STRAYS = 4
_TIE = 1e-12


class BestCut(NamedTuple):
    """The chosen groups' nodes, and each cut's number of groups and score by the `measure`."""

    nodes: Ints
    measure: str
    score: float
    counts: list[int]
    scores: list[float]
    n_measured: int


class _Cuts(NamedTuple):
    """Cut c has the groups `indptr[c]` to `indptr[c + 1]`, each a range of a tile's columns."""

    indptr: Ints
    first: Ints
    stop: Ints


def best_cut(tree: Tree, data: Data | None, min_size: int | None) -> BestCut:
    """Return the best cut by the data's distances or, without data, by the tree's own heights."""
    cuts = _candidates(tree, min_size or 1)
    if not cuts:
        raise InputError(
            f"No cut of this tree has two groups of at least {min_size:,} items."
            if min_size and min_size > 1
            else "No cut of this tree has two groups that are not all single items."
        )
    measure, n_measured = "silhouette", min(tree.n_items, SAMPLE_SIZE)
    if data is not None and isinstance(data.source, Graph):
        measure, n_measured = "modularity", tree.n_items
        scores = _modularities(tree, data.source, cuts)
    else:
        scores = _mean_silhouettes(tree, data, cuts)
    # One far outlier against all the rest scores well, and tells nothing.
    strays = min(_MOST_STRAYS, tree.n_items // 20) if min_size is None else 0
    divides = np.array([np.sort(tree.size[cut])[-2] > strays for cut in cuts])
    eligible = np.where(divides | ~divides.any(), scores, -np.inf)
    best = int(np.argmax(eligible >= eligible.max() - _TIE))
    counts = list(map(len, cuts))
    return BestCut(cuts[best], measure, scores[best], counts, scores.tolist(), n_measured)


def _candidates(tree: Tree, min_size: int) -> list[Ints]:
    """Return the nodes of at least `min_size` items in each cut that has more than any before."""
    most = min(max(_FEWEST_GROUPS_TRIED, 2 * isqrt(tree.n_items)), _MOST_GROUPS_TRIED)
    cuts: list[Ints] = []
    current = {tree.root}
    for split in successive_splits(tree, min_size):
        for node in split:
            children = tree.children(node)
            current.remove(node)
            current.update(children[tree.size[children] >= min_size].tolist())
        if len(current) == tree.n_items or (cuts and len(current) > most):
            break
        if len(current) > (len(cuts[-1]) if cuts else 1):
            cuts.append(np.array(sorted(current)))
    return cuts


def _modularities(tree: Tree, network: Graph, cuts: list[Ints]) -> Floats:
    """Return each cut's modularity. Each stored distance counts as a link of weight 1."""
    links = network.matrix.tocoo()
    weight = links.data if network.sign < 0 else np.ones(links.nnz)
    meets = lowest_common_ancestors(LeafIntervals.of(tree), links.row, links.col)
    inside, degree = (
        sum_up(tree.parent, np.bincount(nodes, weight, tree.n_nodes) / (weight.sum() or 1.0))
        for nodes in (meets, links.row)
    )
    return np.array([(inside[cut] - degree[cut] ** 2).sum() for cut in cuts])


def _mean_silhouettes(tree: Tree, data: Data | None, cuts: list[Ints]) -> Floats:
    ranks = evenly_spaced(tree.n_items, SAMPLE_SIZE)
    rows = np.arange(len(ranks))
    nodes = np.concatenate(cuts)
    bounds = ranks.searchsorted([tree.start[nodes], tree.start[nodes] + tree.size[nodes]])
    ranges = _Cuts(np.cumsum([0, *map(len, cuts)]), bounds[0], bounds[1])
    tile = _tree_tiles(tree, ranks) if data is None else _data_tiles(tree, data, ranks)
    silhouettes = np.zeros((len(rows), len(cuts)))

    def fill(start: int, stop: int) -> None:
        own = rows[start:stop]
        _fill_silhouettes(tile(own), own, ranges, silhouettes[start:stop])

    step = (
        1 + TILE_ENTRIES // len(ranks) if data is None else rows_per_tile(data.source, len(ranks))
    )
    run_spans(fill, len(rows), step, title="Silhouettes")
    return np.asarray(silhouettes.mean(axis=0))


def evenly_spaced(total: int, most: int) -> Ints:
    """Return all of `range(total)`, or the middles of `most` equal parts of it."""
    count = min(total, most)
    return (2 * np.arange(count) + 1) * total // (2 * count)


def _data_tiles(tree: Tree, data: Data, ranks: Ints) -> Callable[[Ints], Floats]:
    """Return a function from some places in `ranks` to their distances to all of them."""
    items = tree.order[ranks]
    return lambda rows: distance_tile(tree, data, items[rows], items)


def distance_tile(tree: Tree, data: Data, rows: Ints, columns: Ints) -> Floats:
    """Return finite distances on the scale of `tree.rising_height`."""
    tile = data.source.tile(rows, columns)
    if data.sign < 0:
        tile += tree.height[0] if tree.sign < 0 else 1.0
        np.maximum(tile, 0.0, out=tile)
    if tile.max() == np.inf:
        tile[tile == np.inf] = tree.rising_height[-1]
    return tile


def _tree_tiles(tree: Tree, ranks: Ints) -> Callable[[Ints], Floats]:
    """Return such a function for the heights at which items meet, from the steps between ranks."""
    steps = tree.rising_height[adjacent_lcas(LeafIntervals.of(tree))[1 : ranks[-1] + 1]]
    steps = np.maximum.reduceat(steps, ranks[:-1])

    def tile(rows: Ints) -> Floats:
        heights = np.zeros((len(rows), len(ranks)))
        for row, at in zip(heights, rows.tolist(), strict=True):
            np.maximum.accumulate(steps[at:], out=row[at + 1 :])
            np.maximum.accumulate(steps[:at][::-1], out=row[:at][::-1])
        return heights

    return tile


@kernel
def _fill_silhouettes(tile: Floats, own: Ints, cuts: _Cuts, silhouettes: Floats) -> None:
    """Fill a row for each row of the tile, whose item is column `own[row]`. It spoils the tile."""
    for row in range(len(tile)):
        running = tile[row]
        running[own[row]] = 0.0
        for column in range(1, len(running)):
            running[column] += running[column - 1]
        for cut in range(len(cuts.indptr) - 1):
            inside, nearest = np.inf, np.inf
            for group in range(cuts.indptr[cut], cuts.indptr[cut + 1]):
                first, stop = cuts.first[group], cuts.stop[group]
                if first == stop:  # the sample missed it
                    continue
                total = running[stop - 1] - (running[first - 1] if first else 0.0)
                if not first <= own[row] < stop:
                    nearest = min(nearest, total / (stop - first))
                elif stop - first > 1:
                    inside = total / (stop - first - 1)
            larger = max(inside, nearest)
            if 0 < larger < np.inf:
                silhouettes[row, cut] = (nearest - inside) / larger
