"""Numbers for reading: short, but never rounded into something that they are not.

`formatNumber` in assets/text.js follows the same rule.
"""

from math import isfinite

import numpy as np

_MAX_DIGITS = 12  # later digits are taken for rounding error


def format_number(value: float, digits: int, thousands: str = "") -> str:
    """Return a number with at least so many significant digits, less any trailing zeros.

    No digit before the decimal point is dropped below 10¹². Digits are added while the last one
    would be 0, so no number passes for a rounder one: to four digits, 99.9953 is 99.995, not 100.
    `thousands` is the separator of thousands: "," or none.
    """
    if not isfinite(value):
        return str(value)
    if abs(value) < 10**_MAX_DIGITS:
        digits = max(digits, len(str(int(abs(value)))))
    while digits < _MAX_DIGITS and _is_too_round(value, digits):
        digits += 1
    return f"{value:{thousands}.{digits}g}"


def typeset(number: str) -> str:
    """Return a formatted number with the real signs for minus, infinity and no value."""
    return number.replace("-", "−").replace("inf", "∞").replace("nan", "–")


def _is_too_round(value: float, digits: int) -> bool:
    """Return whether the last digit would be 0, unless the value is just that number in float32."""
    rounded = f"{value:.{digits - 1}e}"
    with np.errstate(over="ignore", under="ignore"):
        return "0e" in rounded and float(np.float32(rounded)) != value
