"""The checks that a table of genes is normalised, and that new cells' table is like it."""

import warnings
from typing import Any

import numpy as np

from validtree.data.features.columns import Columns, stored_values
from validtree.data.numbers import is_lazy, is_sparse
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

_CELLS_CHECKED = 32
_FEWEST_GENES = 100  # among fewer, a cell's total may be the signal
_UNEVEN_DEPTH = 1.5  # the ratio of the totals' ninth decile to their first
# Pixels, alleles and logarithms are smaller than this, and spectra are less skewed.
_FEWEST_BULK_GENES, _LEAST_TOP_COUNT, _LEAST_TOP_OVER_MEAN = 1000, 1000, 50
_MOST_ABSENT = 0.25  # of the genes that the distances use


def are_counts(table: Any) -> bool:
    """Return whether the first cells have only whole numbers from 0, and perhaps gaps."""
    rows = table[:_CELLS_CHECKED]
    values = np.asarray(stored_values(rows.compute() if is_lazy(rows) else rows))
    return not ((values < 0) | (values > np.floor(values))).any()


def look_like_reads(table: Any) -> bool:
    """Return whether the first rows have many amounts, of which a few dwarf the others.

    They need not be whole numbers, as the counts that Salmon or RSEM estimate are not.
    """
    if (rows := table[:_CELLS_CHECKED]).shape[1] < _FEWEST_BULK_GENES:
        return False
    values = np.nan_to_num(stored_values(rows).astype(np.float64))
    least = max(_LEAST_TOP_COUNT, _LEAST_TOP_OVER_MEAN * (values / values.size).sum())
    return bool(values.max(initial=0) >= least and values.min() >= 0)


def refuse_raw_counts(table: Any) -> None:
    """Refuse counts whose Euclidean distances would mostly measure the depth of sequencing."""
    if table.shape[1] < _FEWEST_GENES or not table.shape[0] or is_lazy(table):
        return
    low, high = np.quantile(np.ravel(table.sum(axis=1, dtype=np.float64)), [0.1, 0.9])
    if high > _UNEVEN_DEPTH * low and are_counts(table):
        raise InputError(
            f"X holds raw counts, and most cells' totals run from {low:,.0f} to {high:,.0f}, so "
            'the groups would follow sequencing depth. Use metric="correlation", '
            'transform="lognormalize,standardize", most_variable=2000 (in the shell, --metric '
            "correlation --transform lognormalize --standardize --most-variable 2000), and for "
            "many cells components=30 (--components 30). To cluster the counts as they are, "
            'use use_rep="X" (for a file, sheet="X" or --sheet X).'
        )


def check_normalized_alike(old_are_counts: bool, new: Any) -> None:
    """Refuse new cells if only they, or only the old ones, are raw counts."""
    if new.shape[0] and are_counts(new) != old_are_counts:
        raw, other = ("old", "new") if old_are_counts else ("new", "old")
        raise InputError(
            f"The {raw} cells are raw counts and the {other} ones are not. "
            "Give the new cells normalised as the old ones were, or as raw as they were."
        )


def with_undetected_genes(cells: Columns, genes: list[str], used: list[str]) -> Columns:
    """Return the cells with zeros for any of `genes` that they lack, as after a filter.

    Args:
        used: Those of the genes that the distances are measured on.
    """
    from scipy import sparse

    table, own = cells.table, set(names := cells.names or [])
    if not (absent := [gene for gene in genes if gene not in own]):
        return cells
    if missed := [gene for gene in used if gene not in own]:
        lack = f"The new cells lack {len(missed):,} of the {counted(len(used), 'gene')} in use"
        if len(missed) > _MOST_ABSENT * len(used):
            raise InputError(
                f"{lack}: {listed(missed)}. Their own, such as {listed(names[:3])}, may be "
                "names of another kind, or a selection."
            )
        warnings.warn(f"{lack}, which count as 0: {listed(missed)}.", stacklevel=2)
    zeros = sparse.csr_array((table.shape[0], len(absent)), dtype=table.dtype)
    if is_sparse(table):
        return Columns(sparse.hstack([table, zeros], format="csr"), names + absent)
    return Columns(np.hstack([table, zeros.toarray()]), names + absent)
