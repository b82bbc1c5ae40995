"""The validity predicate: the test that every member of a valid cluster must pass.

For a member x, in(x) is the distance to the farthest other member, and out(x) to the nearest
outsider. It passes when out(x) − in(x) exceeds the margin and what rounding can explain. Callers
rely on `passes` being monotone: a smaller in(x), a larger out(x) or less slack never fails it.
"""

from math import inf, isinf, sqrt
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from validtree.data.base import Data
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.jit import helper, kernel


class Criterion(NamedTuple):
    """The user's settings, with the data's `Rounding`."""

    margin: float
    rtol: float
    is_global: bool
    unit: float
    slack: Floats
    squared: bool

    def renumbered(self, items: Ints | None) -> Self:
        """Return the criterion for a numbering in which item k was `items[k]`."""
        if items is None or not self.slack.size:
            return self
        return self._replace(slack=self.slack[items])

    def settings(self) -> dict[str, Any]:
        """Return what a tree's `info` records."""
        separation = "global" if self.is_global else "local"
        return {"margin": self.margin, "rtol": self.rtol, "separation": separation}


def criterion_for(
    data: Data, margin: float = 0.0, rtol: float | None = None, separation: str = "local"
) -> Criterion:
    """Check the user's settings, and complete them from the data. `rtol=0` drops the slack too."""
    check_choice("separation", separation, ("local", "global"))
    if not (isinstance(margin, float | Real) and 0 <= margin < inf):
        raise InputError(f"margin must be a finite number, 0 or more; got {margin!r}.")
    if rtol is not None and not (isinstance(rtol, Real) and 0 <= rtol < 1):
        raise InputError(f"rtol must be at least 0 and less than 1; got {rtol!r}.")
    default, unit, slack, squared = data.rounding
    rtol = default if rtol is None else float(rtol)
    slack = slack if rtol else np.empty(0)
    return Criterion(float(margin), rtol, separation == "global", unit, slack, squared)


@helper
def gap_between(inner: float, outer: float) -> float:
    """Return out(x) − in(x), where two infinities tie."""
    return 0.0 if inner == outer else outer - inner


@helper
def passes(criterion: Criterion, item: int, inner: float, outer: float) -> bool:
    """Return whether an item passes, given in(x) as `inner` and out(x) as `outer`."""
    if isinf(inner) or isinf(outer):
        return inner < outer
    needed = criterion.margin + criterion.rtol * max(abs(inner), abs(outer), criterion.unit)
    if len(criterion.slack):
        needed += criterion.slack[item] * (2 * sqrt(max(outer, 0.0)) if criterion.squared else 1.0)
    return outer - inner > needed


def failing(criterion: Criterion, items: Ints, inner: Floats, outer: Floats) -> Bools:
    """Return a mask of the items that do not pass."""
    fails = np.empty(len(items), dtype=bool)
    _mark_failing(criterion, items, inner, outer, fails)
    return fails


@kernel
def _mark_failing(
    criterion: Criterion, items: Ints, inner: Floats, outer: Floats, fails: Bools
) -> None:
    for k in range(len(items)):
        fails[k] = not passes(criterion, items[k], inner[k], outer[k])
