"""The height axis: its range, its ticks and its name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.drawing.number_format import format_number, typeset
from validtree.runtime.arrays import Floats, Ints
from validtree.tree.tree import Tree

TIP_MARGIN = 0.3
"""The space below the tightest cluster of similarities, as a fraction of their range."""
_LOG_RATIO = 0.1
_TICK_DIGITS = 7


class HeightAxis(NamedTuple):
    """Turns a rising height into a fraction of the axis, and that into the axis's units.

    Attributes:
        rising: For each node, as `Tree.rising_height` but in the axis's units.
        origin: The height of the items, whose rising height is 0.
        sign: 1 for distances, and −1 for similarities.
        low, high: The rising heights of the axis's ends.
        finite_high: The highest rising height that does not stand for infinity.
        has_infinity: Whether `high` stands for infinity.
    """

    rising: Floats
    origin: float
    sign: float
    low: float
    high: float
    finite_high: float
    has_infinity: bool
    name: str

    def fraction(self, rising: ArrayLike) -> Floats:
        """Return how far along the axis these rising heights lie, from 0 to 1."""
        above: Floats = np.maximum(np.asarray(rising) - self.low, 0)
        return above / (self.high - self.low)

    def height_at(self, fraction: ArrayLike) -> Floats:
        """Return the heights at these fractions of the axis."""
        rising: Floats = self.low + np.asarray(fraction) * (self.high - self.low)
        return self.origin + self.sign * rising

    def ticks(self, max_intervals: int) -> tuple[Floats, list[str]]:
        """Return round heights, as rising heights and as text."""
        ends = (self.origin + self.sign * end for end in (max(self.low, 0), self.finite_high))
        heights, texts = _round_ticks(max_intervals, *sorted(ends))
        rising = self.sign * (heights - self.origin)
        if self.has_infinity:
            rising, texts = np.append(rising, self.high), [*texts, str(self.sign * np.inf)]
        return rising, list(map(typeset, texts))


def height_axis(tree: Tree, shown: Ints) -> HeightAxis:
    """Return an axis that suits the nodes which are shown.

    Distances start at 0. Similarities have no such end, and start near the tightest cluster shown.
    If most of them are tiny beside that one, as in a large graph, the axis is their logarithm.
    """
    clusters, origin, name = shown[shown >= tree.n_items], float(tree.height[0]), _axis_name(tree)
    if tree.sign < 0 and tree.height.min() >= 0 and needs_logarithm(tree.height[clusters]):
        with np.errstate(divide="ignore"):
            tree = tree.replace(height=1 + np.log10(tree.height / origin))
        origin, name = float(np.log10(origin)), "log₁₀ similarity"
    rising = tree.rising_height
    high, low = float(rising[-1]), 0.0
    if high == 0:
        low = -1.0  # a star of duplicates still gets branches
    elif tree.sign < 0 and (lowest := rising[clusters].min()) < high:
        low = max(0.0, float(lowest - TIP_MARGIN * (high - lowest)))
    is_infinite = tree.sign * tree.height == np.inf
    finite_high, has_infinity = float(rising[~is_infinite].max()), bool(is_infinite.any())
    return HeightAxis(rising, origin, tree.sign, low, high, finite_high, has_infinity, name)


def needs_logarithm(similarities: Floats) -> bool:
    """Return whether most are too small beside the largest to be told apart on a linear scale."""
    if len(similarities) < 3:
        return False
    return bool(0 < np.median(similarities) < _LOG_RATIO * similarities.max())


def distance_name(metric: str | None) -> str:
    """Return what an axis or a colour bar calls a distance."""
    return f"Distance ({metric})" if metric else "Distance"


def _axis_name(tree: Tree) -> str:
    if tree.sign < 0:
        return "Similarity"
    info = tree.info
    while info.get("verb") == "audit":  # which keeps the heights that it is given
        info = info.get("source", {})
    if info.get("data") not in ("points", "distances"):
        return "Height"
    return distance_name(info.get("metric"))


def _round_ticks(max_intervals: int, low: float, high: float) -> tuple[Floats, list[str]]:
    """Return round numbers from `low` to `high`, and their texts, with every digit they have."""
    from matplotlib.ticker import MaxNLocator

    if low == high:
        return np.array([low + 0.0]), [format_number(low + 0.0, _TICK_DIGITS, ",")]
    ticks = np.asarray(MaxNLocator(max_intervals, steps=[1, 2, 5, 10]).tick_values(low, high))
    step, slack = ticks[1] - ticks[0], 1e-9 * (high - low)
    ticks = np.unique(ticks[(ticks >= low - slack) & (ticks <= high + slack)])
    ticks[abs(ticks) <= slack] = 0
    # The step is 1, 2 or 5 units of the last digit, up to rounding.
    first_digit, last_digit = np.floor(np.log10([max(abs(low), abs(high)), 1.5 * step]))
    digits = max(_TICK_DIGITS, int(first_digit - last_digit) + 1)
    return ticks, [f"{tick:,.{digits}g}" for tick in ticks]
