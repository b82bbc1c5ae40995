"""`Objective`: what a split of a tree costs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import combinations
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from validtree.objectives.admissibility.conditions import (
    CHECKED_ITEMS,
    Number,
    check_function,
    decide_polynomial,
)
from validtree.objectives.admissibility.polynomial import Terms, parse_potential, parse_scaling
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.validity.verdict import Verdict

ScalingFunction: TypeAlias = Callable[[int, int], Any]
_KINDS = ("sum", "max")
_MAX_CANCELLATION = 1000


class Objective:
    """A cost for binary trees: each split pays g(a, b) times the similarity across it.

    Args:
        g: A symmetric function of the two sides' sizes: a polynomial in `a` and `b` as text, such
            as `"a + b"`, or a Python function of two integers. Text is parsed, never run. It may
            hold numbers, brackets, `+ - * /` and `**` or `^`; divisions must cancel, and 0.1 is
            exactly a tenth. The limits are 2,000 characters, degree 32 and 100 digits.
        kind: Whether the similarity across a split is the `"sum"` over its pairs or their `"max"`.

    Attributes:
        terms: For a polynomial, the exact coefficient of (a + b)^i (ab)^j under the key (i, j).
            `None` for a Python function.

    Raises:
        InputError: If g is not symmetric, or the text is no polynomial.
    """

    def __init__(self, g: str | ScalingFunction, kind: str = "sum") -> None:
        check_choice("kind", kind, _KINDS)
        if not isinstance(g, str) and not callable(g):
            raise InputError(f"g must be a polynomial as text, or a function; got {g!r}.")
        self._define(parse_scaling(g) if isinstance(g, str) else g, kind, f"g = {_name(g)}")

    def _define(self, g: Terms | ScalingFunction, kind: str, formula: str) -> Objective:
        self.kind, self._formula = kind, formula
        self.terms = None if callable(g) else {key: value for key, value in g.items() if value}
        self._function = g if callable(g) else None
        for a, b in combinations(range(1, 5), 2):  # a faulty function is refused at once
            self(a, b)
        return self

    @classmethod
    def dasgupta(cls) -> Objective:
        """Return Dasgupta's objective, g = a + b: a pair pays its lowest common cluster's size."""
        return cls.__new__(cls)._define({(1, 0): Fraction(1)}, "sum", "g = a + b")

    @classmethod
    def family(cls, lam: float = 0, mu: float = 0, nu: float = 0) -> Objective:
        """Return the sum-type g = λ((a + b)³ − (a + b)ab) + μ(2(a + b)² − ab) + ν(a + b)."""
        if not all(isinstance(x, Real) and math.isfinite(x) for x in (lam, mu, nu)):
            raise InputError(f"λ, μ and ν must be finite numbers; got {lam!r}, {mu!r}, {nu!r}.")
        x, y, z = (Fraction(str(x)) for x in (lam, mu, nu))  # as typed, so that 0.1 is a tenth
        terms = {(3, 0): x, (1, 1): -x, (2, 0): 2 * y, (0, 1): -y, (1, 0): z}
        return cls.__new__(cls)._define(terms, "sum", f"(λ, μ, ν) = ({x}, {y}, {z})")

    @classmethod
    def max_product(cls) -> Objective:
        """Return the max-type g = ab: each pair pays the largest similarity across its split."""
        return cls.__new__(cls)._define({(0, 1): Fraction(1)}, "max", "g = a*b")

    @classmethod
    def from_potential(cls, F: str | Callable[[int], Any], kind: str = "sum") -> Objective:
        """Return the objective under which any tree of n items at similarity 1 costs F(n) − nF(1).

        F(a + b) − F(a) − F(b) is then ab·g for the sum type, and g for the max type.

        Args:
            F: A polynomial in `n` as text, or a Python function of an integer.
            kind: `"sum"` or `"max"`.
        """
        check_choice("kind", kind, _KINDS)
        if not isinstance(F, str) and not callable(F):
            raise InputError(f"F must be a polynomial as text, or a function; got {F!r}.")
        g = parse_potential(F, kind) if isinstance(F, str) else partial(_from_potential, F, kind)
        return cls.__new__(cls)._define(g, kind, f"F = {_name(F)}")

    def __call__(self, a: int, b: int) -> Number:
        """Return g(a, b), exactly unless a Python function returns a float."""
        a, b = int(a), int(b)
        if self._function is None:
            return sum(c * (a + b) ** i * (a * b) ** j for (i, j), c in (self.terms or {}).items())
        value, mirrored = (_number(self._function(*ab), "g", ab) for ab in ((a, b), (b, a)))
        if value != mirrored and not math.isclose(value, mirrored, rel_tol=1e-9, abs_tol=1e-12):
            raise InputError(
                f"g is not symmetric: g({a}, {b}) is {value} and g({b}, {a}) is {mirrored}."
            )
        return value

    def factors(self, a: Ints, b: Ints) -> Floats:
        """Return g for each pair of sizes, in float64. Where terms cancel, it is found exactly."""
        factors, inexact = np.zeros(len(a)), np.ones(len(a), bool)
        if self.terms is not None:
            total, product = (a + b).astype(np.float64), a * b.astype(np.float64)
            magnitude = np.zeros(len(a))
            for (i, j), coefficient in self.terms.items():
                term = float(coefficient) * total**i * product**j
                factors += term
                magnitude += abs(term)
            inexact = magnitude > _MAX_CANCELLATION * abs(factors)
        if inexact.any():
            base = int(b.max()) + 1
            keys, key_of_pair = np.unique((a * base + b)[inexact], return_inverse=True)
            exact = np.array([self(*divmod(key, base)) for key in keys.tolist()], np.float64)
            factors[inexact] = exact[key_of_pair]
        return factors

    @property
    def line(self) -> tuple[float, float] | None:
        """(α, β) if this is Dasgupta's objective in other units, g = α(a + b) + β with α > 0."""
        terms = self.terms or {}
        if self.kind == "sum" and terms.keys() <= {(1, 0), (0, 0)} and terms.get((1, 0), 0) > 0:
            return float(terms[1, 0]), float(terms.get((0, 0), 0))
        return None

    def admissibility(self, max_items: int = CHECKED_ITEMS) -> Verdict:
        """Test whether, on any ultrametric, the cheapest trees are exactly the generating trees.

        A polynomial is decided exactly, for any number of items. A Python function is checked on
        up to `max_items` items, and passing leaves the verdict's `proved` false.

        A failure has a similarity matrix as its `counterexample`, and two `trees`. The first
        generates the matrix. The second costs less, or costs the same and does not generate it.
        A polynomial's counterexample is a smallest one; past 2,000 items only its sizes are given.

        Raises:
            TooLargeError: If a polynomial stays so near the edge of admissibility, over so wide a
                range of sizes, that 100,000 steps do not decide it.
        """
        if self.terms is None:
            return check_function(self, self.kind, max_items)
        return decide_polynomial(self, self.kind, self.terms)

    def __str__(self) -> str:
        return f"{self.kind}-type, {self._formula}"

    def __repr__(self) -> str:
        return f"Objective({self})"


NAMED = {"dasgupta": Objective.dasgupta(), "max-product": Objective.max_product()}
ObjectiveLike: TypeAlias = Objective | str | ScalingFunction


def as_objective(objective: ObjectiveLike, kind: str = "sum") -> Objective:
    """Return an objective as it is, a named one, or else the one of that kind with this g."""
    if isinstance(objective, Objective):
        return objective
    if isinstance(objective, str) and re.fullmatch(r"[A-Za-z]{3}[\w-]*", objective):
        check_choice("A named objective", objective.lower(), NAMED)
        return NAMED[objective.lower()]
    return Objective(objective, kind)


def _name(given: object) -> str:
    return " ".join(given.split()) if isinstance(given, str) else getattr(given, "__name__", "g")


def _from_potential(F: Callable[[int], Any], kind: str, a: int, b: int) -> Number:
    """Return g(a, b) for the potential F."""
    whole, first, second = (_number(F(n), "F", (n,)) for n in (a + b, a, b))
    gain = whole - (first + second)
    return gain if kind == "max" else gain / Fraction(a * b)


def _number(value: Any, name: str, arguments: tuple[int, ...]) -> Number:
    """Return a function's result as a Python number, on which arithmetic cannot overflow."""
    if type(value) is int or isinstance(value, Fraction):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    call = f"{name}({', '.join(map(str, arguments))})"
    raise InputError(f"{call} must be a finite number; got {value!r}.")
