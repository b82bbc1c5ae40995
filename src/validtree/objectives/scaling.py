"""An objective's scaling function g(a, b), in the three forms that kernels can evaluate.

A kernel that takes a `Scaling` is compiled once for each form that it meets.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from validtree.objectives.admissibility.polynomial import Terms
from validtree.objectives.objective import Objective
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import by_type, variant

TABULATED_SIZES = 400
"""A Python function is tabulated at every size up to this one, and interpolated above it."""
_KNOT_RATIO = 1.04


class Linear(NamedTuple):
    """g = a + b, of the sum type."""

    is_max: bool = False


class Polynomial(NamedTuple):
    """g is the sum over j of `coefficients[a + b, j]` (ab)^j."""

    is_max: bool
    coefficients: Floats


class Interpolated(NamedTuple):
    """g by bilinear interpolation between its values at some sizes, the knots.

    Attributes:
        values: (knots + 1, knots + 1) g at each two knots; the last row and column are padding.
        knot: (n + 1,) For each size, the last knot that is not above it.
        fraction: (n + 1,) For each size, how far it lies from that knot towards the next.
    """

    is_max: bool
    values: Floats
    knot: Ints
    fraction: Floats


Scaling: TypeAlias = Linear | Polynomial | Interpolated


def scaling_of(objective: Objective, n: int) -> Scaling:
    """Return a g for up to n items under which trees rank as they do under the objective."""
    if objective.line is not None:
        return Linear()
    if objective.terms is not None:
        return Polynomial(objective.kind == "max", product_coefficients(objective.terms, n))
    return _interpolated(objective, n)


def is_exact(objective: Objective, n: int) -> bool:
    """Return whether `scaling_of` needs no interpolation on n items."""
    return objective.terms is not None or n <= TABULATED_SIZES


def product_coefficients(terms: Terms, n: int) -> Floats:
    """Return, for each a + b up to n, the coefficients of g as a polynomial in ab."""
    coefficients = np.zeros((n + 1, 1 + max((j for _, j in terms), default=0)))
    for (i, j), coefficient in terms.items():
        coefficients[:, j] += float(coefficient) * np.arange(n + 1.0) ** i
    return coefficients


def _interpolated(objective: Objective, n: int) -> Interpolated:
    """Tabulate g at every small size, and at geometrically spaced sizes from there to n."""
    n_spaced = max(0, int(np.log(n / TABULATED_SIZES) / np.log(_KNOT_RATIO)) + 2)
    spaced = np.geomspace(min(n, TABULATED_SIZES), n, n_spaced).round().astype(np.int64)
    knots = np.union1d(np.arange(1, min(n, TABULATED_SIZES) + 1), spaced)
    rows, columns = np.triu_indices(len(knots))
    values = np.zeros((len(knots) + 1,) * 2)
    values[rows, columns] = values[columns, rows] = objective.factors(knots[rows], knots[columns])
    fraction, knot = np.modf(np.interp(np.arange(n + 1), knots, np.arange(len(knots))))
    return Interpolated(objective.kind == "max", values, knot.astype(np.int64), fraction)


@by_type
def is_max_type(scaling: Any) -> bool:
    """Return `scaling.is_max`, as a compile-time constant for Dasgupta's objective."""
    return bool(scaling.is_max)


@variant(is_max_type, Linear)
def _never_max_type(scaling: Any) -> bool:
    return False


@by_type
def factor(scaling: Any, a: int, b: int) -> float:
    """Return g(a, b)."""
    return float(a + b)


@variant(factor, Polynomial)
def _polynomial_factor(scaling: Any, a: int, b: int) -> float:
    coefficients, product, value = scaling.coefficients[np.uint64(a + b)], float(a) * b, 0.0
    for j in range(len(coefficients) - 1, -1, -1):  # Horner's rule
        value = value * product + coefficients[np.uint64(j)]
    return value


@variant(factor, Interpolated)
def _interpolated_factor(scaling: Any, a: int, b: int) -> float:
    values, row, column = scaling.values, scaling.knot[a], scaling.knot[b]
    down, right = scaling.fraction[a], scaling.fraction[b]
    upper = (1 - right) * values[row, column] + right * values[row, column + 1]
    lower = (1 - right) * values[row + 1, column] + right * values[row + 1, column + 1]
    value: float = (1 - down) * upper + down * lower
    return value
