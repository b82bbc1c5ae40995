"""The data between blocks of items, at a cost that does not grow with the square of their sizes."""

import numpy as np

from validtree.data.base import TILE_ENTRIES, Data
from validtree.data.graph import Graph
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans

_LEAST_ROWS = 32


def block_means(data: Data, items: Ints, bounds: Ints, sample: int) -> Floats:
    """The mean dissimilarity between each two blocks; block k is `items[bounds[k]:bounds[k+1]]`.

    A sparse matrix is read in full. Of other data, `sample` evenly spaced items stand for a block.
    An item is not compared with itself, so a block of one is NaN against itself.
    """
    if isinstance(data.source, Graph):
        return _sparse_means(data.source, items, np.diff(bounds))
    sizes = np.diff(bounds)
    taken = np.minimum(sizes, sample)
    firsts = np.cumsum(taken) - taken
    block = np.repeat(np.arange(len(sizes)), taken)
    turn = np.arange(len(block)) - firsts[block]
    chosen = items[bounds[block] + (2 * turn + 1) * sizes[block] // (2 * taken[block])]

    def rows(start: int, stop: int) -> Floats:
        return data.source.tile(chosen[start:stop], chosen)

    step = max(_LEAST_ROWS, TILE_ENTRIES // 16 // len(chosen))
    values = np.concatenate(run_spans(rows, len(chosen), step))
    np.fill_diagonal(values, 0)
    with np.errstate(invalid="ignore"):
        sums = np.add.reduceat(np.add.reduceat(values, firsts, axis=0), firsts, axis=1)
        means: Floats = sums / _pair_counts(taken)
    return means


def _sparse_means(graph: Graph, items: Ints, sizes: Ints) -> Floats:
    """An absent similarity counts as 0. An absent distance has no value, and is left out."""
    k, block = len(sizes), np.empty(len(items), np.int64)
    block[items] = np.repeat(np.arange(k), sizes)
    pairs = graph.matrix.tocoo()
    cell = block[pairs.row] * k + block[pairs.col]
    sums, stored = (np.bincount(cell, w, k * k).reshape(k, k) for w in (pairs.data, None))
    possible = _pair_counts(sizes)
    with np.errstate(invalid="ignore"):
        if graph.sign < 0:
            return np.asarray(-sums / possible)
        return np.where((stored == 0) & (possible > 0), np.inf, sums / stored)


def _pair_counts(sizes: Ints) -> Ints:
    return np.outer(sizes, sizes) - np.diag(sizes)
