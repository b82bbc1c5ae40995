"""The height axis: its range, its ticks and its name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.runtime.arrays import Floats, Ints
from validtree.tree.tree import Tree

TIPS = 0.3
"""The room below the tightest of some similarities, as a part of their range."""
_CROWDED = 0.1


class Scale(NamedTuple):
    """Turns a rising height into a share of the axis, and that into the axis's units."""

    rising: Floats
    """For each node, as `Tree.rising_height` but in the axis's units."""
    origin: float
    """The height of the items, whose rising height is 0."""
    sign: float
    low: float
    high: float
    finite: float
    """The highest rising height that does not stand for infinity."""
    endless: bool
    """Whether the top of the axis does."""
    name: str

    def share(self, rising: ArrayLike) -> Floats:
        above: Floats = np.maximum(np.asarray(rising) - self.low, 0)
        return above / (self.high - self.low)

    def height_at(self, share: ArrayLike) -> Floats:
        rising: Floats = self.low + np.asarray(share) * (self.high - self.low)
        return self.origin + self.sign * rising

    def ticks(self, most: int) -> tuple[Floats, list[str]]:
        """Round heights, as rising heights and as text."""
        from matplotlib.ticker import MaxNLocator

        ends = sorted(self.origin + self.sign * end for end in (max(self.low, 0), self.finite))
        heights = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(*ends))
        heights = heights if ends[0] < ends[1] else np.array(ends)
        slack = 1e-9 * (ends[1] - ends[0])
        heights = np.unique(heights[(heights >= ends[0] - slack) & (heights <= ends[1] + slack)])
        heights[abs(heights) <= slack] = 0
        rising, texts = self.sign * (heights - self.origin), [f"{h:,.7g}" for h in heights]
        if self.endless:
            rising, texts = np.append(rising, self.high), [*texts, "∞" if self.sign > 0 else "-∞"]
        return rising, [text.replace("-", "−") for text in texts]


def scale_of(tree: Tree, shown: Ints) -> Scale:
    """An axis that suits the nodes which are shown.

    Distances start at 0. Similarities have no such end, and start near the tightest cluster shown.
    If most of them are tiny beside that one, as in a large graph, the axis is their logarithm.
    """
    clusters, origin, name = shown[shown >= tree.n_items], float(tree.height[0]), _name(tree)
    if tree.sign < 0 and tree.height.min() >= 0 and is_crowded(tree.height[clusters]):
        with np.errstate(divide="ignore"):
            tree = tree.replace(height=1 + np.log10(tree.height / origin))
        origin, name = float(np.log10(origin)), "log₁₀ similarity"
    rising = tree.rising_height
    high, low = float(rising[-1]), 0.0
    if high == 0:
        low = -1.0  # a star of duplicates still gets branches
    elif tree.sign < 0 and (lowest := rising[clusters].min()) < high:
        low = max(0.0, float(lowest - TIPS * (high - lowest)))
    is_endless = tree.sign * tree.height == np.inf
    finite, endless = float(rising[~is_endless].max()), bool(is_endless.any())
    return Scale(rising, origin, tree.sign, low, high, finite, endless, name)


def is_crowded(similarities: Floats) -> bool:
    """Whether most are so small beside the largest that only a logarithm tells them apart."""
    if len(similarities) < 3:
        return False
    return bool(0 < np.median(similarities) < _CROWDED * similarities.max())


def _name(tree: Tree) -> str:
    if tree.sign < 0:
        return "Similarity"
    info = tree.info
    while info.get("verb") == "audit":  # which keeps the heights that it is given
        info = info.get("source", {})
    if info.get("data") not in ("points", "distances"):
        return "Height"
    return measure_name(info.get("metric"))


def measure_name(metric: str | None) -> str:
    """What an axis or a colour bar calls a distance."""
    return f"Distance ({metric})" if metric else "Distance"
