"""Categories, text and gaps as numbers, for the Gower and mismatches metrics.

A coding is fitted to the data and kept. Values that only new rows have get further codes.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from validtree.data.features.columns import CellError, Columns, column_weights
from validtree.data.features.spelling import ANY_SPELLING, plain_spelling
from validtree.data.features.transforms import Transformed
from validtree.data.metrics.categorical.gower import Gower
from validtree.data.numbers import FLOAT64_RTOL, default_rtol, is_frame
from validtree.runtime.arrays import Array, Floats
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import spans

NUMBER, CATEGORY, ORDERED, BOOLEAN = "number", "category", "ordered", "boolean"
"""The roles of a column under Gower's distance."""

_BLOCK_VALUES = 2**20
_FEWEST_NAMES = 20  # among fewer items, a true category may happen not to repeat
_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_TIMES = ("datetime64", "datetime", "date")


def coded_calls(columns: Columns) -> Transformed:
    """Return a table as the codes that `Mismatches` compares: 0 for a gap, and else from 1."""
    codes = {"": 0}
    return Transformed(_encoded(columns.table, codes), [partial(_encoded_like, codes)])


def _encoded_like(codes: dict[str, int], table: Any) -> Array:
    return _encoded(table, dict(codes))


def _encoded(table: Any, codes: dict[str, int]) -> Array:
    """Return each value's code in the narrowest type, and add the unknown values to `codes`."""
    if is_frame(table):
        # Integers beside floats would be rounded, and hashes of alleles are long.
        table = table.to_numpy(dtype=None if len(set(table.dtypes)) == 1 else object)
    blocks = []
    for start, stop in spans(len(table), 1 + _BLOCK_VALUES // table.shape[1]):
        found, values = _factorized(table[start:stop].ravel())
        known = [codes.setdefault(_as_text(value), len(codes)) for value in values]
        lookup = np.array([*known, 0], np.min_scalar_type(len(codes)))
        blocks.append(lookup[found].reshape(-1, table.shape[1]))
    return np.concatenate(blocks)


def _factorized(values: Array) -> tuple[Array, list[Any]]:
    """Return each value's place among the distinct ones, or −1 if it is missing, and those."""
    import pandas as pd

    if values.dtype.kind in "SU" and values.itemsize in (1, 2, 4, 8):  # no string need be made
        found, distinct = pd.factorize(values.view(f"u{values.itemsize}"))
        return found, distinct.view(values.dtype).tolist()
    try:
        found, distinct = pd.factorize(values if values.dtype.char in "fd" else _hashable(values))
    except TypeError as error:
        raise InputError(f"Each value must be a number or a text: {error}.") from None
    return found, distinct.tolist()


def _hashable(values: Array) -> Array:
    return values if values.dtype.kind in "biu" and values.dtype.isnative else values.astype(object)


def _as_text(value: object) -> str:
    """Return one spelling for 4, 4.0 and "4", which is how the same call comes from two files."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def role_of(column: Any) -> str:
    """Return what a pandas column is to Gower's distance, as its type says."""
    from pandas.api.types import infer_dtype

    if column.dtype.name == "category":
        return ORDERED if column.cat.ordered else CATEGORY
    held = infer_dtype(column)
    if held == "boolean":
        return BOOLEAN
    return NUMBER if held in (*_NUMERIC, *_TIMES, "timedelta64", "timedelta") else CATEGORY


class _GowerColumn(NamedTuple):
    """How a column is coded: numbers and ranks from 0 to 1, and the rest as whole numbers."""

    role: str
    codes: dict[str, int]
    low: float = 0.0
    span: float = 1.0
    any_spelling: bool = False

    @classmethod
    def of(cls, column: Any, at: int, any_spelling: bool) -> "_GowerColumn":
        role, codes = role_of(column), {"": 0}
        if role == ORDERED:
            codes |= {_as_text(level): rank for rank, level in enumerate(column.cat.categories, 1)}
        elif role == BOOLEAN:
            codes |= dict.fromkeys(["False", "0"], 1) | dict.fromkeys(["True", "1"], 2)
            return cls(role, codes, low=1.0)
        elif role == CATEGORY:
            _encoded(_answers(column, any_spelling), codes)
            return cls(role, codes, any_spelling=any_spelling)
        values = cls(role, codes).encode(column, at)
        low, high = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)])
        return cls(role, codes, low, high - low or 1.0)

    def encode(self, column: Any, at: int) -> Floats:
        if self.role == NUMBER:
            values = _as_floats(column, at)
        else:
            codes = _encoded_like(self.codes, _answers(column, self.any_spelling))[:, 0]
            if self.role != CATEGORY and (unknown := codes > max(self.codes.values())).any():
                value = column.iloc[item := int(unknown.argmax())]
                raise CellError(item, at, f"is {value!r}, which is none of its levels")
            values = np.where(codes > 0, codes, np.nan)
        return (values - self.low) / self.span


def _answers(column: Any, any_spelling: bool) -> Array:
    """Return a column as a table of objects, with one spelling for each answer if any will do."""
    values: Array = column.to_numpy(dtype=object)
    if any_spelling:
        found, distinct = _factorized(values)
        values = np.array([*(plain_spelling(_as_text(x)) for x in distinct), None], object)[found]
    return values[:, None]


def _as_floats(column: Any, at: int) -> Floats:
    """Return a column of numbers as it is, and one of times in seconds."""
    import pandas as pd

    if pd.api.types.infer_dtype(column) in _TIMES:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if pd.api.types.infer_dtype(column).startswith("timedelta"):
        column = pd.to_timedelta(column).dt.total_seconds()
    values: Floats = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (wrong := ~np.isfinite(values) & column.notna().to_numpy()).any():
        item = int(wrong.argmax())
        raise CellError(item, at, f"is {str(column.iloc[item])!r}, which is no finite number")
    return values


def _encoded_for_gower(coding: list[_GowerColumn], table: Any) -> Floats:
    frame = as_frame(table)
    return np.column_stack([how.encode(frame.iloc[:, at], at) for at, how in enumerate(coding)])


def coded_for_gower(columns: Columns, weights: Any) -> tuple[Transformed, Gower]:
    """Return a frame as the numbers that `Gower` compares, and that metric for its columns."""
    frame = columns.table
    loose = set(frame.attrs.get(ANY_SPELLING, ()))
    coding = [_GowerColumn.of(x, at, name in loose) for at, (name, x) in enumerate(frame.items())]
    weights = column_weights(weights, columns)
    for at, (how, (_, column)) in enumerate(zip(coding, frame.items(), strict=True)):
        never_repeats = _FEWEST_NAMES <= len(how.codes) - 1 == len(frame)
        if never_repeats and weights[at] and column.dtype.name != "category":
            raise InputError(
                f"No value repeats in {columns.name(at)}, so it names the items and says nothing "
                "of how alike they are. Make it the index to use it as labels, or drop it."
            )
    types = [getattr(dtype, "numpy_dtype", dtype) for dtype in frame.dtypes]
    rtol = max([FLOAT64_RTOL, *(default_rtol(t) for t in types if isinstance(t, np.dtype))])
    asymmetric = np.array([how.role == BOOLEAN for how in coding])
    metric = Gower(weights, asymmetric, rtol)
    step = partial(_encoded_for_gower, coding)
    return Transformed(step(frame), [step]), metric


def as_frame(table: Any) -> Any:
    """Return a table as a data frame, whose columns have the types of what they hold."""
    import pandas as pd

    return table if is_frame(table) else pd.DataFrame(table, copy=True).infer_objects()
