"""Polynomials from text, worked out exactly as ratios of polynomials in `a` and `b`."""

import operator
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

from validtree.agglomerate.arithmetic import Formula, Operation
from validtree.runtime.errors import InputError, TooLargeError

Terms: TypeAlias = Mapping[tuple[int, int], Fraction]
"""A symmetric polynomial: `terms[i, j]`, never 0, is the coefficient of (a + b)^i (ab)^j."""

MAX_LENGTH = 2000
MAX_DEGREE = 32
MAX_DIGITS = 100


def parse_scaling(text: str) -> Terms:
    """Return the terms of a symmetric polynomial in `a` and `b`."""
    a, b = _variables()
    return _terms(_ratio(text, a=a, b=b), text)


def parse_potential(text: str, kind: str) -> Terms:
    """Return the terms of the scaling function whose potential is this polynomial in `n`."""
    a, b = _variables()
    of_a, of_b, of_sum = (_ratio(text, n=size) for size in (a, b, a + b))
    if not of_a.denom.is_ground:
        raise InputError(f"The potential {text!r} is no polynomial: a division does not cancel.")
    if kind == "sum" and of_a.numer.coeff(1):
        raise InputError(f"A sum-type potential must be 0 at n = 0, and {text!r} is not.")
    gain = of_sum - of_a - of_b
    return _terms(gain / (a * b) if kind == "sum" else gain, text)


def degree(terms: Terms) -> int:
    """Return the total degree in a and b."""
    return max((i + 2 * j for i, j in terms), default=0)


@cache
def _variables() -> Any:
    from sympy import ZZ, field

    return field("a, b", ZZ)[1:]


def _terms(ratio: Any, text: str) -> Terms:
    """Rewrite a symmetric polynomial in a + b and ab, leading term first (Gauss's algorithm)."""
    if not ratio.denom.is_ground:
        raise InputError(
            f"{text!r} is no polynomial: a division does not cancel. Give it as a Python function."
        )
    rest, (a, b), terms = ratio.numer, ratio.numer.ring.gens, {}
    while rest:
        (high, low), coefficient = rest.LT
        if high < low:
            raise InputError(f"{text!r} is not symmetric: it changes when a and b are swapped.")
        terms[high - low, low] = Fraction(int(coefficient), int(ratio.denom.LC))
        rest -= coefficient * (a + b) ** (high - low) * (a * b) ** low
    return terms


def _ratio(text: str, **variables: Any) -> Any:
    """Return a formula as an element of SymPy's field of rational functions."""
    return Formula(text, MAX_LENGTH).fold(variables, _number, _apply)


def _number(text: str) -> Any:
    """Return a number exactly as it is typed, so that 0.1 is a tenth."""
    if abs(int(text.lower().partition("e")[2] or 0)) > MAX_DIGITS:
        raise _too_large(text)
    top, bottom = Decimal(text).as_integer_ratio()
    return _within_limits(text, _variables()[0].field(top) / bottom)


def _apply(text: str, operation: Operation, operands: list[Any]) -> Any:
    try:
        ratio = _power(text, *operands) if operation is operator.pow else operation(*operands)
    except ZeroDivisionError:
        raise InputError(f"{text!r} divides by zero.") from None
    return _within_limits(text, ratio)


def _power(text: str, base: Any, exponent: Any) -> Any:
    if not exponent.numer.is_ground or exponent.denom != 1:
        raise InputError(f"The exponent in {text!r} must be a whole number.")
    times = int(exponent.numer.LC)
    _within_limits(text, base, abs(times))
    return (base if times > 0 else 1 / base) ** abs(times) if times else base.field.one


def _within_limits(text: str, ratio: Any, times: int = 1) -> Any:
    """Return the value, unless its power `times` would be past the limits."""
    for powers, coefficient in *ratio.numer.items(), *ratio.denom.items():
        bits = int(coefficient).bit_length() - 1
        if times * sum(powers) > MAX_DEGREE or times * bits > MAX_DIGITS * 10 // 3:
            raise _too_large(text)
    return ratio


def _too_large(text: str) -> TooLargeError:
    return TooLargeError(
        f"{text!r} is too large: a formula may reach degree {MAX_DEGREE}, "
        f"with numbers of {MAX_DIGITS} digits."
    )
