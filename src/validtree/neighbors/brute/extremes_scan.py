"""Answering an `ExtremesQuery` from tiles, in O(n) for each item and O(levels) memory for each.

Unless whole rows are wanted, a batch of items reads only the columns of its outermost clusters.
"""

from collections.abc import Callable

import numpy as np

from validtree.neighbors.brute.tiles import Tiles
from validtree.neighbors.level_extremes import (
    ExtremesBounds,
    ExtremesQuery,
    LevelExtremes,
    Result,
    update_extremes,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans, spans
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import depths, nearest_marked

_MIN_SKIPPED_COLUMNS = 256  # a shorter gap between two clusters is cheaper to read


def scan_for_extremes(
    tiles: Tiles,
    tile_shape: tuple[int, int],
    query: ExtremesQuery,
    consume: Callable[[ExtremesBounds], Result],
) -> list[Result]:
    """Call `consume` on the bounds of each batch of items, and return what it returns."""
    tree, order, items, whole_rows, exact = query
    tiles, depth = Tiles(tiles.source) if exact else tiles, depths(tree.parent)
    outermost = nearest_marked(tree.parent, tree.parent == len(tree.parent) - 1)
    if not whole_rows:  # small clusters then share a batch, and so their columns
        items = items[np.argsort(tree.start[outermost[items]], kind="stable")]

    def read(first: int, last: int) -> Result:
        rows = items[first:last]
        n_levels = depth[rows].max()
        width = max(tile_shape[1], n_levels)  # climbing the tree must not outweigh a tile
        extremes, error = LevelExtremes.empty(len(rows), n_levels), np.zeros(len(rows))
        for start, stop in [(0, len(order))] if whole_rows else _covering(tree, outermost[rows]):
            for left, right in spans(stop - start, width):
                bounds = tiles.bounds(rows, order[start + left : start + right])
                update_extremes(tree, rows, bounds.lower, bounds.scale, start + left, extremes)
                error = np.maximum(error, bounds.error)
        low = _as_distances(tiles, extremes, np.zeros(len(rows)))
        return consume(ExtremesBounds(rows, low, _as_distances(tiles, extremes, error)))

    return run_spans(read, len(items), tile_shape[0], title="Validity")


def _covering(tree: LeafIntervals, outermost: Ints) -> list[tuple[int, int]]:
    """Return a few ranges of ranks that cover these outermost clusters."""
    nodes = np.unique(outermost)[::-1]
    start, stop = tree.start[nodes], tree.start[nodes] + tree.size[nodes]
    gaps = np.flatnonzero(start[1:] > stop[:-1] + _MIN_SKIPPED_COLUMNS)
    return list(
        zip(start[np.r_[0, gaps + 1]].tolist(), stop[np.r_[gaps, -1]].tolist(), strict=True)
    )


def _as_distances(tiles: Tiles, extremes: LevelExtremes, error: Floats) -> LevelExtremes:
    """Return the extremes of the tiles' entries, plus each row's `error`, as distances."""
    if tiles.are_exact:
        return extremes
    return LevelExtremes._make(
        np.where(np.isinf(side), side, tiles.as_distances(side + error[:, None]))
        for side in extremes
    )
