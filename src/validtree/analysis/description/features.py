"""The columns of any points, as numbers that can be averaged.

A category becomes a feature of 0 and 1 for each of its values, whose mean is that value's share.
"""

import re
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from validtree.data.base import Data
from validtree.data.features.coding import CATEGORY, ORDERED, role_of
from validtree.data.features.columns import Columns, stored_values
from validtree.data.metrics.registry import CODED
from validtree.data.numbers import is_frame, is_sparse
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.memory import require_memory

_BYTES_PER_VALUE = 10  # a float64 copy, and two masks of the gaps
_FEWEST_DIMENSIONS = 64  # of an embedding


class Features(NamedTuple):
    """A dense or sparse (n, d) table with 0 for gaps, from c of the user's columns.

    Attributes:
        origin: What was subtracted from each feature, so that a constant one is 0 to the bit.
        present: Where each column has a value, (n, c); `None` if everywhere.
        column: The column that each feature is from.
    """

    values: Any
    names: list[str]
    origin: Floats
    present: Bools | None
    column: Ints


def features_of(data: Data) -> Features | None:
    """Return the features in the user's units. Matrices and objects have none."""
    if not isinstance(data, Points) or data.original.table.ndim == 1:
        return None
    return _of_codes(data) if _is_coded(data) else numeric_features(_in_users_units(data))


def clustered_features(data: Data) -> Features | None:
    """Return the same features as they were clustered, if they were transformed for that."""
    if not isinstance(data, Points) or _is_coded(data) or not _is_prepared(data):
        return None
    return numeric_features(data.unprojected)


def presence_of(data: Data) -> Features | None:
    """Return where the features are above 0, if they are amounts: numbers, and none negative."""
    if not isinstance(data, Points) or _is_coded(data):
        return None
    table, names = _in_users_units(data)
    if (stored_values(table) < 0).any():
        return None
    is_there = table.astype(float).sign() if is_sparse(table) else np.sign(table, dtype=float)
    return numeric_features(Columns(is_there, names))


def are_anonymous(names: list[str] | None) -> bool:
    """Return whether features are only numbered, as an embedding's `0, 1` or `dim0, dim1` are.

    A survey's `Q1, Q2` and years are not: those neither count from 0 nor are as many.
    """
    if names is None:
        return True
    stems = {re.sub(r"\d+$", "", name) for name in names}
    is_from_0 = names[0] == f"{min(stems)}0"
    return len(stems) == 1 < len(names) and (is_from_0 or len(names) >= _FEWEST_DIMENSIONS)


def _is_coded(points: Points) -> bool:
    return points.metric in CODED and points.use_rep is None


def _is_prepared(points: Points) -> bool:
    """Return whether the values were made from the user's own features, and differ from them."""
    table = points.given.table
    return table.ndim == 2 and points.original is points.given and points.values is not table


def _in_users_units(points: Points) -> Columns:
    if points.kept_features is None or not _is_prepared(points):
        return points.original
    return Columns(points.given.table[:, points.kept_features], points.unprojected.names)


def _names(columns: Columns) -> list[str]:
    return columns.names or list(map(str, range(columns.table.shape[1])))


def numeric_features(columns: Columns) -> Features:
    """Return a dense or sparse table of numbers as features."""
    table, names = columns.table, _names(columns)
    if sparse.issparse(table):
        return _of_sparse(table, names)
    require_memory(_BYTES_PER_VALUE * table.size, "Describing this table", "Give fewer features.")
    return _of_dense(table, names)


def _of_dense(table: Any, names: list[str]) -> Features:
    values, column = np.array(table, np.float64), np.arange(len(names))
    is_gap = np.isnan(values)
    origin = values[is_gap.argmin(axis=0), column]
    values -= origin
    values[is_gap] = 0
    return Features(values, names, origin, ~is_gap if is_gap.any() else None, column)


def _of_sparse(table: Any, names: list[str]) -> Features:
    """Only the features that every item has are moved to an origin: the others must stay sparse."""
    values = sparse.csr_array(table).astype(np.float64)
    values.sum_duplicates()
    n, d = values.shape
    origin = np.where(np.bincount(values.indices, minlength=d) == n, values[[0]].toarray()[0], 0.0)
    if origin.any():
        values.data -= origin[values.indices]
    return Features(values, names, origin, None, np.arange(d))


def _of_codes(points: Points) -> Features:
    """Return a mixed table's features. Ordered values count from 1, and times from 0 to 1."""
    table, codes = points.original.table, np.asfortranarray(points.values)
    is_gower = points.metric == "gower"
    present = ~np.isnan(codes) if is_gower else codes > 0
    blocks, features, origin, column = [], [], [], []
    for at, name in enumerate(_names(points.original)):
        given = table.iloc[:, at] if is_frame(table) else table[:, at]
        if is_gower and role_of(given) != CATEGORY:
            is_number = given.dtype.kind in "biuf"
            values = given.to_numpy(np.float64, na_value=np.nan) if is_number else codes[:, at]
            if role_of(given) == ORDERED:
                values = np.where(present[:, at], given.cat.codes.to_numpy() + 1.0, np.nan)
            part = _of_dense(values[:, None], [name])
            block, own, start = sparse.csc_array(part.values), part.names, part.origin
        else:
            # In the categories' own order, and not in that of the rows.
            rank = given.cat.codes.to_numpy() if given.dtype.name == "category" else codes[:, at]
            block, first = _indicators(rank, present[:, at])
            own = [f"{name}={_as_text(value)}" for value in np.asarray(given.take(first))]
            start = np.zeros(len(own))
        blocks.append(block)
        features += own
        origin.append(start)
        column += [at] * len(own)
    return Features(
        sparse.hstack(blocks, format="csc").tocsr(),
        features,
        np.concatenate(origin),
        None if present.all() else present,
        np.array(column, np.intp),
    )


def _indicators(codes: Array, present: Bools) -> tuple[Any, Ints]:
    """Return a sparse column for each value that some items share but not all, and one holder."""
    items = np.flatnonzero(present)
    items = items[np.argsort(codes[items], kind="stable")]
    starts = np.flatnonzero(np.diff(codes[items], prepend=-1))
    count = np.diff(starts, append=len(items))
    is_kept = (count > 1) & (count < len(items))
    holders, indptr = items[is_kept.repeat(count)], np.append(0, count[is_kept].cumsum())
    shape = len(codes), len(indptr) - 1
    return sparse.csc_array((np.ones(len(holders)), holders, indptr), shape), items[starts[is_kept]]


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
