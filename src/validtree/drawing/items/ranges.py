"""Measurements and dates as a few ranges that hold about equally many items."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from validtree.drawing.number_format import typeset
from validtree.runtime.arrays import Floats, Ints

_MOST_DIGITS = 17
_WIDE_SPREAD = 200
_LEEWAY = 0.25  # of the way to the next break, by which rounding may move one


def ranges(
    numbers: Floats, count: int, text: Callable[[float], str] | None = None
) -> tuple[list[str], Ints]:
    """Return the names of up to `count` ranges, and the range of each of these finite numbers.

    They are divided at round numbers. But whole numbers that lie close together, and any that
    `text` writes, are named by each range's least and greatest. A few values each stand alone.
    """
    distinct = np.unique(numbers)
    lows = np.unique(np.quantile(numbers, np.arange(count) / count, method="lower"))
    if len(distinct) <= count:
        lows = distinct
    elif len(lows) == 1:  # nearly all are the least, such as 0
        lows = distinct[:2]
    elif text is None and ((numbers % 1).any() or np.ptp(numbers) > _WIDE_SPREAD):
        breaks = _round_breaks(np.append(lows, numbers.max()))
        texts = list(map(_in_full, breaks))
        between = [f"{low} to {high}" for low, high in pairwise(texts)]
        names = [f"under {texts[0]}", *between, f"{texts[-1]} or more"]
        return names, np.searchsorted(breaks, numbers, "right")
    highs = np.append(distinct[np.searchsorted(distinct, lows[1:]) - 1], distinct[-1])
    text = text or _in_full
    names = [
        text(low) if low == high else f"{text(low)} to {text(high)}"
        for low, high in zip(lows, highs, strict=True)
    ]
    return names, np.searchsorted(lows, numbers, "right") - 1


def _in_full(value: float) -> str:
    return typeset(f"{value:.15g}")


def _round_breaks(edges: Floats) -> Floats:
    """Return the inner edges, each in the fewest digits that leave it near its place."""
    edges = np.unique(edges)
    if len(edges) < 3:  # nearly all are the least or the greatest
        return edges[-1:]
    leeways = _LEEWAY * np.minimum(np.diff(edges)[:-1], np.diff(edges)[1:])
    breaks = []
    for edge, leeway in zip(edges[1:-1], leeways, strict=True):
        rounded = (float(f"{edge:.{digits}e}") for digits in range(_MOST_DIGITS))
        breaks.append(next(value for value in rounded if abs(value - edge) <= leeway))
    return np.array(breaks)
