"""Numbers as the shortest text that reads back the same, which is most of the work of writing."""

import numpy as np
import orjson

from validtree.runtime.arrays import Array

ROWS_AT_ONCE = 2**14
"""Writers spell this many rows together, which bounds the memory that the texts take."""


def format_floats(column: Array) -> list[str]:
    """A text for each of some numbers or booleans. NaN is blank."""
    if column.dtype.kind == "b" or not len(column):
        return [("False", "True")[value] for value in column.tolist()]
    return with_commas(column, nan="", low="-inf", high="inf").split(",")


def with_commas(numbers: Array, nan: str, low: str, high: str) -> str:
    """Numbers in one text, with these words for NaN and the two infinities."""
    widened = np.ascontiguousarray(numbers, f"{numbers.dtype.kind}8")
    text = orjson.dumps(widened, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()
    odd = widened[~np.isfinite(widened)]
    words = np.array([nan, low, high], dtype=object)[(odd < 0) + 2 * (odd > 0)]
    return text.replace("null", "%s") % tuple(words) if len(odd) else text
