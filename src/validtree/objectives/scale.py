"""An objective in the forms that kernels can evaluate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from validtree.objectives.admissibility.polynomial import Terms
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import by_type, variant

if TYPE_CHECKING:
    from validtree.objectives.objective import Objective

EXACT_SIZES = 400
"""A Python function is tabulated at every size up to this one, and interpolated above it."""
_KNOT_RATIO = 1.04


class Linear(NamedTuple):
    """g = a + b, of the sum type."""

    maximum: bool = False


class Polynomial(NamedTuple):
    """g is the sum over j of `by_total[a + b, j]` (ab)^j."""

    maximum: bool
    by_total: Floats


class Table(NamedTuple):
    """g between knots: a size lies the share `past[size]` of the way on from knot `below[size]`."""

    maximum: bool
    values: Floats
    below: Ints
    past: Floats


Scale: TypeAlias = Linear | Polynomial | Table


def scale_of(objective: Objective, n: int) -> Scale:
    """A g for up to n items under which trees rank as they do under the objective."""
    if objective.line is not None:
        return Linear()
    if objective.terms is not None:
        return Polynomial(objective.kind == "max", by_total(objective.terms, n))

    steps = max(0, int(np.log(n / EXACT_SIZES) / np.log(_KNOT_RATIO)) + 2)
    wide = np.geomspace(min(n, EXACT_SIZES), n, steps).round().astype(np.int64)
    knots = np.union1d(np.arange(1, min(n, EXACT_SIZES) + 1), wide)
    rows, columns = np.triu_indices(len(knots))
    values = np.zeros((len(knots) + 1,) * 2)
    values[rows, columns] = values[columns, rows] = objective.factors(knots[rows], knots[columns])
    past, below = np.modf(np.interp(np.arange(n + 1), knots, np.arange(len(knots))))
    return Table(objective.kind == "max", values, below.astype(np.int64), past)


def by_total(terms: Terms, n: int) -> Floats:
    """For each a + b up to n, the coefficients of g as a polynomial in ab."""
    coefficients = np.zeros((n + 1, 1 + max((j for _, j in terms), default=0)))
    for (i, j), coefficient in terms.items():
        coefficients[:, j] += float(coefficient) * np.arange(n + 1.0) ** i
    return coefficients


@by_type
def is_max(scale: Any) -> bool:
    """`scale.maximum`, but known to the compiler for Dasgupta's objective."""
    return bool(scale.maximum)


@variant(is_max, Linear)
def _never_max(scale: Any) -> bool:
    return False


@by_type
def factor(scale: Any, a: int, b: int) -> float:
    """g(a, b)."""
    return float(a + b)


@variant(factor, Polynomial)
def _polynomial_factor(scale: Any, a: int, b: int) -> float:
    coefficients, product, value = scale.by_total[np.uint64(a + b)], float(a) * b, 0.0
    for j in range(len(coefficients) - 1, -1, -1):
        value = value * product + coefficients[np.uint64(j)]
    return value


@variant(factor, Table)
def _table_factor(scale: Any, a: int, b: int) -> float:
    row, column, down, right = scale.below[a], scale.below[b], scale.past[a], scale.past[b]
    near = (1 - right) * scale.values[row, column] + right * scale.values[row, column + 1]
    far = (1 - right) * scale.values[row + 1, column] + right * scale.values[row + 1, column + 1]
    value: float = (1 - down) * near + down * far
    return value
