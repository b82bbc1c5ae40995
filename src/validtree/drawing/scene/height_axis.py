"""The height axis: its scale, its range, its ticks and its name."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.drawing.number_format import format_number, typeset
from validtree.drawing.quantities import distance_name
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.tree.tree import Tree

TIP_MARGIN = 0.3
"""The space below the tightest cluster of similarities, as a fraction of their range."""
_LOG_RATIO = 0.1
_TICK_DIGITS = 7
_CLIP_MARGIN = 0.15  # the space for what is clipped, as a fraction of the rest
_MAX_DECADES = 6

Ticks = list[tuple[float, str]]
"""Rising heights, and their texts."""


class Scale(NamedTuple):
    """What the user asks of the axis. Heights are in the tree's own units.

    With `cuts=None`, they are left to the tree.
    """

    log: bool = False
    clip: float | None = None
    cuts: tuple[float, ...] | None = None

    @classmethod
    def checked(cls, log: bool, clip: float | None, cuts: float | Iterable[float] | None) -> Scale:
        """Return the scale for these options of `plot`."""
        heights = () if cuts is None else tuple(cuts) if isinstance(cuts, Iterable) else (cuts,)
        for name, values in ("cuts", heights), ("clip", () if clip is None else (clip,)):
            for value in values:
                if not isinstance(value, Real) or not np.isfinite(value):
                    raise InputError(f"{name} takes finite heights; got {value!r}.")
        return cls(bool(log), clip, None if cuts is None else tuple(map(float, heights)))


class HeightAxis(NamedTuple):
    """Turns a rising height into a fraction of the axis, and that into the axis's units.

    Attributes:
        rising: For each node, as `Tree.rising_height` but in the axis's units.
        origin: The height of the items, whose rising height is 0.
        sign: 1 for distances, and −1 for similarities.
        low, high: The rising heights of the axis's ends.
        finite_high: The highest rising height that stands for itself.
        top_text: What `high` stands for, if for infinity or for all that is clipped.
        log_ticks: On a logarithmic axis of distances, all that it may show, the roundest first.
        cuts: Where lines cross the tree.
        is_whole: Whether all heights are whole numbers, as its ticks then are.
    """

    rising: Floats
    origin: float
    sign: float
    low: float
    high: float
    finite_high: float
    top_text: str
    name: str
    log_ticks: Ticks
    cuts: Ticks
    is_whole: bool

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
        if self.log_ticks:
            ticks = _spaced(self.log_ticks, 0.6 * self.high / max_intervals)
        else:
            ends = (self.origin + self.sign * end for end in (max(self.low, 0), self.finite_high))
            heights, texts = _round_ticks(max_intervals, self.is_whole, *sorted(ends))
            ticks = list(zip(self.sign * (heights - self.origin), texts, strict=True))
        if self.top_text:
            ticks.append((self.high, self.top_text))
        return np.array([at for at, _ in ticks]), [typeset(text) for _, text in ticks]


def height_axis(tree: Tree, shown: Ints, scale: Scale) -> HeightAxis:
    """Return an axis that suits the nodes which are shown.

    Distances start at 0. Similarities have no such end, and start near the tightest cluster shown.
    If most of them are tiny beside that one, as in a large graph, the axis is their logarithm.
    """
    clusters, origin, name = shown[shown >= tree.n_items], float(tree.height[0]), _axis_name(tree)
    heights = scale.cuts or ()
    asked = np.array([*heights, tree.sign * np.inf if scale.clip is None else scale.clip])
    if scale.log and tree.height.min() < 0:
        raise InputError("Some heights are negative, and have no place on a logarithmic axis.")
    is_log = scale.log or (tree.height.min() >= 0 and needs_logarithm(tree.height[clusters]))
    if tree.sign < 0 and is_log:
        with np.errstate(divide="ignore"):
            tree = tree.replace(height=1 + np.log10(tree.height / origin))
            asked = np.log10(np.maximum(asked, 0))
        origin, name = float(np.log10(origin)), "log₁₀ similarity"
    rising, asked = tree.rising_height, tree.sign * (asked - origin)
    log_ticks: Ticks = []
    if tree.sign > 0 and scale.log and rising[-1] > 0:
        unit = _log_unit(np.append(rising[clusters], asked[:-1]))
        log_ticks, name = _log_ticks(unit, rising[-1]), f"{name}, log scale"
        rising, asked = (np.arcsinh(values / unit) for values in (rising, asked))
    *cuts, clip = asked.tolist()
    if clip <= 0:
        raise InputError(f"clip = {scale.clip:g} leaves nothing of the tree in view.")

    is_infinite = tree.sign * tree.height == np.inf
    finite_high = float(rising[~is_infinite].max())
    top_text = str(tree.sign * np.inf) if is_infinite.any() else ""
    if scale.clip is not None and clip < finite_high:
        rising = np.where(rising > clip, (1 + _CLIP_MARGIN) * clip, rising)
        finite_high, top_text = clip, "more" if tree.sign > 0 else "less"
    lines = [
        (at, typeset(format_number(height, _TICK_DIGITS, ",")))
        for at, height in zip(cuts, heights, strict=True)
        if 0 <= at <= (finite_high if top_text else np.finfo(float).max)
    ]
    high = max([float(rising[-1]), *(at for at, _ in lines)])
    finite_high = finite_high if top_text else high
    low = -1.0 if high == 0 else 0.0  # a star of duplicates still gets branches
    if tree.sign < 0 and (lowest := min([*rising[clusters], *cuts], default=high)) < high:
        low = max(0.0, float(lowest - TIP_MARGIN * (high - lowest)))
    log_ticks = [tick for tick in log_ticks if tick[0] <= finite_high]
    whole = np.array_equal(tree.height, tree.height.round())
    return HeightAxis(
        rising, origin, tree.sign, low, high, finite_high, top_text, name, log_ticks, lines, whole
    )


def _log_unit(heights: Floats) -> float:
    """Return the power of ten below which a logarithmic axis turns linear, so that it reaches 0."""
    least = max(heights[heights > 0].min(), heights.max() / 10**_MAX_DECADES)
    return float(10 ** np.floor(np.log10(least)))


def _log_ticks(unit: float, high: float) -> Ticks:
    """Return 0, the powers of ten, and then their multiples by 5 and by 2."""
    powers = unit * 10.0 ** np.arange(np.floor(np.log10(high / unit)) + 1)[::-1]
    heights = [0.0, *np.outer([1, 5, 2], powers).ravel().tolist()]
    return [(float(np.arcsinh(height / unit)), f"{height:,.12g}") for height in heights]


def _spaced(ticks: Ticks, least_gap: float) -> Ticks:
    """Return, in rising order, the ticks that keep clear of those before them."""
    kept: Ticks = []
    for tick in ticks:
        if all(abs(tick[0] - at) >= least_gap for at, _ in kept):
            kept.append(tick)
    return sorted(kept)


def needs_logarithm(similarities: Floats) -> bool:
    """Return whether most are too small beside the largest to be told apart on a linear scale."""
    if len(similarities) < 3:
        return False
    return bool(0 < np.median(similarities) < _LOG_RATIO * similarities.max())


def _axis_name(tree: Tree) -> str:
    if tree.sign < 0:
        return "Similarity"
    info = tree.info
    while info.get("verb") == "audit":  # which keeps the heights that it is given
        info = info.get("source", {})
    if info.get("data") not in ("points", "distances"):
        return "Height"
    name = distance_name(info.get("metric"), tree.data_settings)
    return name.replace("Distance", "Mean distance") if info.get("verb") == "cluster" else name


def _round_ticks(
    max_intervals: int, is_whole: bool, low: float, high: float
) -> tuple[Floats, list[str]]:
    """Return round numbers from `low` to `high`, and their texts, with every digit they have."""
    from matplotlib.ticker import MaxNLocator

    if low == high:
        return np.array([low + 0.0]), [format_number(low + 0.0, _TICK_DIGITS, ",")]
    locator = MaxNLocator(max_intervals, steps=[1, 2, 5, 10], integer=is_whole)
    ticks = np.asarray(locator.tick_values(low, high))
    step, slack = ticks[1] - ticks[0], 1e-9 * (high - low)
    ticks = np.unique(ticks[(ticks >= low - slack) & (ticks <= high + slack)])
    ticks[abs(ticks) <= slack] = 0
    # The step is 1, 2 or 5 units of the last digit, up to rounding.
    first_digit, last_digit = np.floor(np.log10([max(abs(low), abs(high)), 1.5 * step]))
    digits = max(_TICK_DIGITS, int(first_digit - last_digit) + 1)
    return ticks, [f"{tick:,.{digits}g}" for tick in ticks]
