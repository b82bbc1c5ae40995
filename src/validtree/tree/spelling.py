"""Numbers as the shortest text that reads back the same, which is most of the work of writing."""

import numpy as np
import orjson

from validtree.runtime.arrays import Array

ROWS_AT_ONCE = 2**14
"""Writers spell this many rows together, which bounds the memory that the texts take."""


def spelled(
    column: Array, nan: str = "", infinities: tuple[str, str] = ("-inf", "inf")
) -> list[str]:
    """A text for each of some numbers or booleans."""
    if column.dtype.kind == "b" or not len(column):
        return [("False", "True")[value] for value in column.tolist()]
    widened = np.ascontiguousarray(column, f"{column.dtype.kind}8")
    texts = orjson.dumps(widened, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode().split(",")
    odd = np.flatnonzero(~np.isfinite(widened))
    for at, value in zip(odd.tolist(), widened[odd].tolist(), strict=True):
        texts[at] = nan if value != value else infinities[value > 0]
    return texts
