"""Transforms of a table of numbers, as steps that are fitted once and then applied to any rows.

The order is fixed: fill in means, transform each row, keep the most variable columns, standardise,
project on principal components. Hellinger's transform follows Legendre and Gallagher (Oecologia
129, 2001), and the centred log-ratio Aitchison (J. R. Stat. Soc. B 44, 1982). Logarithms come from
SciPy, because the last bit of NumPy's depends on the processor.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from validtree.data.features.columns import CellError, refuse_cells, stored_values
from validtree.data.features.components import Projection
from validtree.data.numbers import is_sparse
from validtree.data.sparse import canonical_csr, with_values
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.errors import InputError, check_choice, check_whole
from validtree.runtime.memory import require_memory

Step: TypeAlias = Callable[[Any], Any]

_CENTRING = ("standardize", "clr", "clr1p")
_UNDEFINED_WHEN_CENTRED = {
    **dict.fromkeys(["braycurtis", "jensenshannon"], "needs values that are not negative"),
    **dict.fromkeys(
        ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"],
        "takes 0 for absent",
    ),
    "haversine": "needs latitudes and longitudes",
}


class Transformed(NamedTuple):
    """A table after its steps, the steps themselves, and the columns that they keep.

    Attributes:
        unprojected: If the table holds components, what they are of, before any standardising.
    """

    table: Any
    steps: list[Step]
    kept: Ints | None = None
    unprojected: Any = None


def resolve_transform(transform: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the names in one name, a list or `"log1p,standardize"`; none in `"none"`."""
    parts = transform.split(",") if isinstance(transform, str) else transform or ()
    if not isinstance(parts, Iterable):
        raise InputError("transform takes names. Apply a function to the table yourself.")
    names = tuple(name for part in parts if (name := str(part).strip().lower()) != "none")
    for name in names:
        check_choice("transform", name, ["standardize", *_OF_ROWS])
    if len(names) > 1 and (names[0] not in _OF_ROWS or names[1:] != ("standardize",)):
        raise InputError(f"Only standardize can follow another transform; got {', '.join(names)}.")
    return names


def refuse_centring(metric: object, setting: str) -> None:
    """Refuse a setting that makes values negative, if the metric has no meaning for those."""
    if reason := _UNDEFINED_WHEN_CENTRED.get(str(metric)):
        raise InputError(
            f"The {metric} metric {reason}, and {setting} centres the values on 0. "
            "Use one or the other."
        )


def transformed(
    table: Any,
    metric: object,
    names: Sequence[str],
    most_variable: int | None,
    fill: bool,
    components: int | None,
) -> Transformed:
    """Fit the steps to a dense or sparse table, and apply them. With `fill`, means replace NaN."""
    steps: list[Step] = []
    kept, unprojected, is_narrow = None, None, table.dtype.char in "ef"

    def apply(step: Step) -> None:
        nonlocal table
        steps.append(step)
        table = step(table)

    for name in sorted(set(names).intersection(_CENTRING)):
        refuse_centring(metric, f"the {name} transform")
    if components is not None:
        refuse_centring(metric, "taking components")
    apply(_as_floats)
    if fill:
        apply(partial(_filled, _means(table)))
    if "lognormalize" in names:
        apply(partial(_scaled_to, float(np.median(_row_totals(table)))))
    if names and names[0] in _OF_ROWS:
        apply(_OF_ROWS[names[0]])
    if most_variable is not None:
        kept = _most_variable(table, most_variable)
        apply(partial(_selected, kept))
    if components is not None:
        unprojected = table if is_sparse(table) else np.ascontiguousarray(table)  # as `values` is
        apply(Projection.of(table, components, _deviations(table), "standardize" in names).apply)
    elif "standardize" in names:
        apply(_dense)
        apply(_Standardizer.of(table).apply)
    if is_narrow:  # so that the tolerance still covers the input's rounding
        apply(_narrowed)
    return Transformed(table, steps, kept, unprojected)


def _as_floats(table: Any) -> Any:
    table = canonical_csr(table) if is_sparse(table) else np.asarray(table)
    refuse_cells(table, np.isinf(stored_values(table)), "is infinite")
    return table.astype(np.float64)


def _narrowed(table: Any) -> Any:
    return table.astype(np.float32)


def _dense(table: Any) -> Any:
    if not is_sparse(table):
        return table
    advice = "Keep fewer features, with most_variable, or standardize as part of components."
    require_memory(24 * table.shape[0] * table.shape[1], "Centring a sparse table", advice)
    return table.toarray()


def _with_stored(table: Any, values: Array) -> Any:
    return with_values(table, values) if is_sparse(table) else values


def _means(table: Any) -> Floats:
    if is_sparse(table):
        raise InputError("Means cannot be filled in among sparse points.")
    if np.isnan(table).all(axis=0).any():
        raise InputError("A feature has no values, and so no mean to fill in.")
    return np.asarray(np.nanmean(table, axis=0))


def _filled(means: Floats, table: Any) -> Floats:
    table = _dense(table)
    return np.where(np.isnan(table), means, table)


def _log1p(table: Any) -> Any:
    from scipy.special import log1p

    values = stored_values(table)
    refuse_cells(table, values < 0, "is negative, and log1p is for counts and amounts")
    return _with_stored(table, log1p(values))


def _sqrt(table: Any) -> Any:
    values = stored_values(table)
    refuse_cells(table, values < 0, "is negative, and so has no square root")
    return _with_stored(table, np.sqrt(values))


def _row_totals(table: Any) -> Floats:
    refuse_cells(table, stored_values(table) < 0, "is negative, and so is no share of its row")
    totals: Floats = np.ravel(table.sum(axis=1)) if is_sparse(table) else np.nansum(table, axis=1)
    if (totals == 0).any():
        raise CellError(int((totals == 0).argmax()), None, "is all zeros, and so has no shares")
    return totals


def _scaled_to(total: float, table: Any) -> Any:
    """Return the table with each row scaled to this total."""
    totals = _row_totals(table)
    divisors = np.repeat(totals, np.diff(table.indptr)) if is_sparse(table) else totals[:, None]
    return _with_stored(table, stored_values(table) / divisors * total)


def _hellinger(table: Any) -> Any:
    """Return the square root of each value's share of its row."""
    return _sqrt(_scaled_to(1.0, table))


def _clr(table: Any) -> Floats:
    """Return the logarithm of each value over its row's geometric mean."""
    from scipy.special import xlogy

    table = _dense(table)
    fault = "is not above 0, and so has no log-ratio. For counts, clr1p adds 1 to each"
    refuse_cells(table, table <= 0, fault)
    return _centred_rows(xlogy(1.0, table))


def _clr1p(table: Any) -> Floats:
    return _centred_rows(_dense(_log1p(table)))


def _centred_rows(logs: Any) -> Floats:
    count = np.maximum((~np.isnan(logs)).sum(axis=1, keepdims=True), 1)
    return np.asarray(logs - np.nansum(logs, axis=1, keepdims=True) / count)


_OF_ROWS: dict[str, Step] = {
    "log1p": _log1p,
    "lognormalize": _log1p,  # after `_scaled_to` the median total, which has to be fitted
    "sqrt": _sqrt,
    "hellinger": _hellinger,
    "clr": _clr,
    "clr1p": _clr1p,
}


def _most_variable(table: Any, count: int) -> Ints:
    """Return the columns of greatest variance, in the table's order. The first wins a tie."""
    check_whole("most_variable", count, 1)
    return np.sort(np.argsort(-_deviations(table), kind="stable")[:count])


def _deviations(table: Any) -> Floats:
    """Return each column's standard deviation, which for a constant one is exactly 0."""
    if not is_sparse(table):
        scaler = _Standardizer.of(table)
        return scaler.largest * scaler.deviation
    n, d = table.shape
    mean = np.bincount(table.indices, table.data, d) / n
    squares = np.bincount(table.indices, (table.data - mean[table.indices]) ** 2, d)
    squares += (n - np.bincount(table.indices, minlength=d)) * mean**2
    deviations: Floats = np.sqrt(squares / max(n - 1, 1))
    return np.where(deviations <= n * np.spacing(abs(mean)), 0, deviations)  # the mean's rounding


def _selected(columns: Ints, table: Any) -> Any:
    return table[:, columns]


class _Standardizer(NamedTuple):
    """Gives z-scores as R's `scale` does, but 0 for a constant feature, in new rows too.

    Attributes:
        origin: One of each feature's own values, from which a constant one is 0 to the bit.
        mean: The mean about the origin.
        largest: The largest distance from the mean, in units of which no square overflows.
        deviation: The standard deviation in those units.
    """

    origin: Floats
    mean: Floats
    largest: Floats
    deviation: Floats

    @classmethod
    def of(cls, table: Floats) -> "_Standardizer":
        present = ~np.isnan(table)
        count = present.sum(axis=0)
        origin = table[present.argmax(axis=0), np.arange(len(count))]
        values = table - origin
        values -= (mean := values.sum(axis=0, where=present) / np.maximum(count, 1))
        largest = np.max(np.abs(values, out=values), axis=0, where=present, initial=0.0)
        largest[largest == 0] = 1.0
        values /= largest
        squares = np.square(values, out=values).sum(axis=0, where=present)
        return cls(origin, mean, largest, np.sqrt(squares / np.maximum(count - 1, 1)))

    def apply(self, table: Floats) -> Floats:
        values = table - self.origin
        values -= self.mean
        values /= self.largest
        values /= np.where(self.deviation > 0, self.deviation, np.inf)
        return values
