"""The data between blocks of items, at a cost that does not grow with the square of their sizes."""

import numpy as np

from validtree.data.base import TILE_ENTRIES, Data
from validtree.data.matrix.graph import Graph
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans

_MIN_ROWS = 32


def block_means(data: Data, items: Ints, indptr: Ints, sample: int) -> Floats:
    """Return the (k, k) mean dissimilarities between blocks `items[indptr[b]:indptr[b + 1]]`.

    A sparse matrix is read in full. Of other data, `sample` evenly spaced items stand for a block.
    An item is not compared with itself, so a block of one is NaN against itself.
    """
    if isinstance(data.source, Graph):
        return _sparse_means(data.source, items, np.diff(indptr))
    sizes = np.diff(indptr)
    n_sampled = np.minimum(sizes, sample)
    starts = np.cumsum(n_sampled) - n_sampled
    block = np.repeat(np.arange(len(sizes)), n_sampled)
    rank = np.arange(len(block)) - starts[block]
    sampled = items[indptr[block] + (2 * rank + 1) * sizes[block] // (2 * n_sampled[block])]

    def rows(start: int, stop: int) -> Floats:
        return data.source.tile(sampled[start:stop], sampled)

    step = max(_MIN_ROWS, TILE_ENTRIES // 16 // len(sampled))
    values = np.concatenate(run_spans(rows, len(sampled), step))
    np.fill_diagonal(values, 0)
    with np.errstate(invalid="ignore"):
        sums = np.add.reduceat(np.add.reduceat(values, starts, axis=0), starts, axis=1)
        means: Floats = sums / _pair_counts(n_sampled)
    return means


def _sparse_means(graph: Graph, items: Ints, sizes: Ints) -> Floats:
    """Return the means, in which an absent similarity is 0 and an absent distance is left out."""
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
