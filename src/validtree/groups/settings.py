"""Checks of the settings that `cluster` and `robust` share."""

from numbers import Integral, Real

from validtree.groups.constants import MIN_GROUP
from validtree.runtime.errors import InputError

MIN_ITEMS = 2 * MIN_GROUP


def check_alpha(alpha: object) -> None:
    if not (isinstance(alpha, Real) and 0 < float(alpha) < 1):
        raise InputError(f"alpha must be a number above 0 and below 1; got {alpha!r}.")


def check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}; got {value!r}.")
