"""Filling a working matrix from any source, and choosing the algorithm that runs on it."""

from math import frexp, inf

import numpy as np

from validtree.agglomerate.lance_williams import is_geometric, is_reducible
from validtree.agglomerate.matrix.blocked_triangle import InputRows, block_start, storage_length
from validtree.agglomerate.matrix.by_rule import Update, rule_linkage
from validtree.agglomerate.matrix.chain import chain_merges
from validtree.agglomerate.matrix.generic import generic_linkage
from validtree.agglomerate.matrix.working_matrix import WorkingMatrix, fill_rows, new_matrix
from validtree.agglomerate.merge_log import MergeLog, cheapest_first, linkage_along
from validtree.data.base import Source, rows_per_tile
from validtree.data.matrix.dense import DenseMatrix
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans

SMALL = 1000
"""Up to this many items the generic algorithm is quick even at its worst, and so needs no other."""

_SWEEP_LIMIT = 8  # for each item and merge; past this, the chain is quicker


def link_matrix(source: Source, method: int) -> Floats:
    """Return the linkage matrix under a built-in method, with dissimilarities for heights."""
    squared = is_geometric(method)
    scale = _scale_for_squares(source) if squared else 1.0
    sweep_limit = _SWEEP_LIMIT if is_reducible(method) and source.n_items > SMALL else inf
    Z = generic_linkage(_working_matrix(source, scale, squared), method, sweep_limit)
    if Z is None:
        log = chain_merges(_working_matrix(source, scale, squared), method)
        Z = linkage_along(cheapest_first(log))
    if squared:
        Z[:, 2] = np.sqrt(Z[:, 2]) / scale
        check_squares(Z, source)
    return Z


def link_by_rule(source: Source, update: Update) -> Floats:
    """Return the linkage matrix under a rule that takes and returns dissimilarities."""
    return rule_linkage(_working_matrix(source), update)


def merge_by_chain(source: Source, method: int, size: Ints) -> MergeLog:
    """Return the merges of clusters of these sizes, under a method that is not geometric.

    This runs longer than `link_matrix`, and compiles seconds sooner.
    """
    matrix = _working_matrix(source)
    matrix.size[: len(size)] = size
    return chain_merges(matrix, method)


def matrix_bytes(n: int) -> int:
    """Return the memory that a working matrix of n items takes."""
    return 8 * storage_length(n)


def _working_matrix(source: Source, scale: float = 1.0, squared: bool = False) -> WorkingMatrix:
    n = source.n_items
    require_memory(
        matrix_bytes(n),
        f"This linkage of {n:,} items works on all their distances, and",
        "Single linkage and finest need no such matrix, nor do Ward, centroid and median linkage "
        "of Euclidean points, or complete and average linkage of a sparse matrix. Otherwise, work "
        "on a sample of the items.",
    )
    matrix, step = new_matrix(n), 2 * rows_per_tile(source, n)

    def fill(start: int, stop: int) -> None:
        if isinstance(source, DenseMatrix):
            values, offsets, sign = source.values, source.offsets[start:stop], source.sign
        else:
            columns = np.arange(start, n)
            tile = source.tile(columns if stop == n else columns[: stop - start], columns)
            values, offsets, sign = tile.ravel(), (n - start) * np.arange(stop - start) - start, 1.0
        fill_rows(matrix, InputRows(start, frozen(values), frozen(offsets), sign * scale, squared))

    if not isinstance(source, DenseMatrix):
        step = min(step, 8 + n // 16)  # what a tile has below the diagonal is wasted
    run_spans(fill, n, block_start(step), title="Distances")
    return matrix


def _scale_for_squares(source: Source) -> float:
    """Return a power of two that lets 1e-200 to 1e90 times the first row's greatest be squared."""
    first_row = source.tile(np.arange(1), np.arange(1, source.n_items))
    return 2.0 ** min(1000, 200 - frexp(first_row.max(initial=0.0))[1])


def check_squares(Z: Floats, source: Source) -> None:
    """Refuse a result in which a square overflowed or underflowed.

    An overflow shows in some height, and an underflow in that of a merge of two single items.
    """
    of_items = Z[Z[:, 1] < source.n_items]
    given = source.pairs(*of_items[:, :2].T.astype(np.int64))
    if not (np.isfinite(Z[:, 2]).all() and (abs(of_items[:, 2] - given) <= 1e-9 * given).all()):
        raise InputError(
            "Ward, centroid and median linkage need finite distances within a range that can "
            "be squared. Single, complete, average and weighted linkage take any."
        )
