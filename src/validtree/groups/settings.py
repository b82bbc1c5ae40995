"""Checks of the settings that `cluster` and `robust` share."""

from numbers import Real

from validtree.groups.constants import MIN_GROUP
from validtree.runtime.errors import InputError

MIN_ITEMS = 2 * MIN_GROUP


def check_alpha(alpha: object) -> None:
    if not (isinstance(alpha, Real) and 0 < float(alpha) < 1):
        raise InputError(f"alpha must be a number above 0 and below 1; got {alpha!r}.")
