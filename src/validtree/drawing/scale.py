"""The height axis: its range, its ticks and its name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.runtime.arrays import Floats
from validtree.tree.tree import Tree

_LONGEST_TIPS = 0.5


class Scale(NamedTuple):
    """Turns the tree's `rising_height` into a share of the axis, and that into the data's units."""

    origin: float
    """The height of the items, where `rising_height` is 0."""
    sign: float
    low: float
    high: float
    finite: float
    """The highest rising height that does not stand for infinity."""
    endless: bool
    """Whether the top of the axis does."""
    name: str

    def share(self, rising: ArrayLike) -> Floats:
        return np.maximum(np.asarray(rising, dtype=float) - self.low, 0) / (self.high - self.low)

    def height_at(self, share: ArrayLike) -> Floats:
        rising = self.low + np.asarray(share, dtype=float) * (self.high - self.low)
        return self.origin + self.sign * rising

    def ticks(self, most: int) -> tuple[Floats, list[str]]:
        """Round heights, as rising heights and as text."""
        from matplotlib.ticker import MaxNLocator

        ends = sorted(self.origin + self.sign * end for end in (self.low, self.finite))
        heights = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(*ends))
        slack = 1e-9 * (ends[1] - ends[0])
        heights = np.unique(heights[(heights >= ends[0] - slack) & (heights <= ends[1] + slack)])
        heights[abs(heights) <= slack] = 0
        rising, texts = self.sign * (heights - self.origin), [f"{h:,.7g}" for h in heights]
        if self.endless:
            rising, texts = np.append(rising, self.high), [*texts, "∞" if self.sign > 0 else "-∞"]
        return rising, [text.replace("-", "−") for text in texts]


def scale_of(tree: Tree) -> Scale:
    """Distances start at 0. Similarities have no such end, and start near the tightest cluster."""
    rising = tree.rising_height
    high, low = float(rising[-1]) or 1.0, 0.0
    if tree.sign < 0 and (lowest := rising[tree.n_items :].min(initial=high)) < high:
        low = max(0.0, high - (high - lowest) / (1 - _LONGEST_TIPS))
    is_endless = tree.sign * tree.height == np.inf
    finite, endless = float(rising[~is_endless].max()), bool(is_endless.any())
    return Scale(float(tree.height[0]), tree.sign, low, high, finite, endless, _name(tree))


def _name(tree: Tree) -> str:
    info = tree.info
    if tree.sign < 0:
        return "Similarity"
    if info.get("data") not in ("points", "distances"):
        return "Height"
    return measure_name(info.get("metric"))


def measure_name(metric: str | None) -> str:
    """What an axis or a colour bar calls a distance."""
    return f"Distance ({metric})" if metric else "Distance"
