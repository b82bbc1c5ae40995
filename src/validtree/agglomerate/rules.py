"""Users' own linkage rules: building one from coefficients, and running one over many clusters."""

from collections.abc import Callable
from functools import partial
from inspect import isfunction, signature
from math import isfinite
from numbers import Real
from types import CellType, FunctionType
from typing import Any, TypeAlias

import numba
import numpy as np

from validtree.agglomerate.lance_williams import CODES, METHODS
from validtree.agglomerate.matrix.by_rule import Update
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.numba_compat import CALLEE_OPTIONS

Rule: TypeAlias = Callable[[float, float, float, int, int, int], float]
Coefficient: TypeAlias = float | Callable[[int, int, int], float]

ARGUMENTS = ("d12", "d13", "d23", "n1", "n2", "n3")
SIZES = ARGUMENTS[3:]

_CALLS_WORTH_COMPILING = 500_000  # Python makes that many in the time that compiling takes
_UPDATE_TYPES = "(f8, f8[::1], f8[::1], f8, f8, f8[::1])"


class PicklableRule(partial[float]):
    """A rule that is a closure, which Numba can compile, and is pickled as the call that built it.

    As a `partial`, it adds no Python frame to the closure's many calls.
    """

    __name__: str
    _recipe: tuple[Callable[..., Any], tuple[Any, ...]]

    @classmethod
    def of(cls, rule: Rule, name: str, build: Callable[..., Any], *arguments: Any) -> Rule:
        """Wrap the rule that `build(*arguments)` returns."""
        wrapped = cls(_plain_function(rule))
        wrapped.__name__, wrapped._recipe = name, (build, arguments)
        return wrapped

    def __reduce__(self) -> Any:
        return self._recipe

    def __repr__(self) -> str:
        return f"<rule {self.__name__}>"


def _plain_function(value: Any) -> Any:
    return value.func if isinstance(value, PicklableRule) else value


def lance_williams(
    alpha1: Coefficient, alpha2: Coefficient, beta: Coefficient = 0.0, gamma: Coefficient = 0.0
) -> Rule:
    """Return the rule `alpha1·d13 + alpha2·d23 + beta·d12 + gamma·|d13 − d23|`, for `linkage`.

    Each coefficient is a number, or a function of the three clusters' sizes `(n1, n2, n3)`.
    Flexible linkage is `lance_williams((1 - beta) / 2, (1 - beta) / 2, beta)`. The rule can be
    pickled if its coefficients can.
    """
    given = {"alpha1": alpha1, "alpha2": alpha2, "beta": beta, "gamma": gamma}
    first, second, third, fourth = (_of_sizes(name, value) for name, value in given.items())

    def times(coefficient: float, value: float) -> float:
        """Return a term, which is 0 if its coefficient is, even for an infinite value."""
        return coefficient * value if coefficient else 0.0

    def rule(d12: float, d13: float, d23: float, n1: int, n2: int, n3: int) -> float:
        # With |d13 − d23| multiplied out, single and complete linkage come out exact.
        shift = fourth(n1, n2, n3) if d13 > d23 else -fourth(n1, n2, n3) if d13 < d23 else 0.0
        one, two = first(n1, n2, n3) + shift, second(n1, n2, n3) - shift
        return times(one, d13) + times(two, d23) + times(third(n1, n2, n3), d12)

    names = (str(getattr(value, "__name__", value)) for value in given.values())
    name = f"lance_williams({', '.join(names)})"
    return PicklableRule.of(rule, name, lance_williams, *given.values())


def _of_sizes(name: str, coefficient: Coefficient) -> Callable[..., float]:
    """Check a coefficient, and return it as a function of the three sizes."""
    if callable(coefficient):
        _check_arguments(coefficient, name, SIZES)
        return coefficient
    if not isinstance(coefficient, Real) or not isfinite(coefficient):
        raise InputError(
            f"{name} must be a finite number or a function of (n1, n2, n3); got {coefficient!r}."
        )
    number = float(coefficient)
    return lambda n1, n2, n3: number


def check_method(method: str | Rule) -> None:
    """Refuse what is neither a method's name nor a rule."""
    if callable(method):
        _check_arguments(method, "A rule", ARGUMENTS)
    elif str(method).lower() == "ward.d":
        raise InputError(
            "ward.D is not Ward's method: R runs the formula there on distances that it has not "
            "squared. Use ward, which is R's ward.D2. To repeat a ward.D tree, give the "
            "Lance-Williams coefficients (n1+n3)/(n1+n2+n3), (n2+n3)/(n1+n2+n3), -n3/(n1+n2+n3)."
        )
    elif not (isinstance(method, str) and method in CODES):
        check_choice("method", method, METHODS)


def name_of(method: str | Rule) -> str:
    """Return the name that a tree's `info` records: for a method, SciPy's."""
    return (
        METHODS[CODES[method]] if isinstance(method, str) else getattr(method, "__name__", "rule")
    )


def _check_arguments(function: Callable[..., Any], what: str, names: tuple[str, ...]) -> None:
    try:
        signature(function).bind(*names)
    except TypeError:
        raise InputError(f"{what} must take the arguments ({', '.join(names)}).") from None
    except ValueError:  # a built-in, such as max, that does not publish its arguments
        pass


def as_update(rule: Rule, sign: float, n_calls: int) -> Update:
    """Return a rule on the data's own values as one on arrays of dissimilarities.

    It is compiled if it can be, and if that pays over `n_calls` evaluations.
    """
    rule = _plain_function(rule)
    each = (n_calls >= _CALLS_WORTH_COMPILING and _compiled(rule)) or _interpreted(rule)

    def update(d12: float, d13: Floats, d23: Floats, n1: float, n2: float, n3: Floats) -> Floats:
        d12, d13, d23 = float(sign * d12), sign * d13, sign * d23
        try:
            values = each(d12, d13, d23, n1, n2, n3)
        except (ArithmeticError, ValueError) as error:
            raise InputError(f"The rule failed on a merge at d12 = {d12:g}: {error}.") from error
        if (missing := np.isnan(values)).any():
            at = missing.argmax()
            raise InputError(
                f"The rule gave no number for d12 = {d12:g}, d13 = {d13[at]:g}, "
                f"d23 = {d23[at]:g}, n1 = {n1:g}, n2 = {n2:g}, n3 = {n3[at]:g}."
            )
        return sign * values

    return update


def _interpreted(rule: Rule) -> Update:
    def each(d12: float, d13: Floats, d23: Floats, n1: float, n2: float, n3: Floats) -> Floats:
        n1, n2 = int(n1), int(n2)
        thirds = zip(d13.tolist(), d23.tolist(), n3.astype(np.int64).tolist(), strict=True)
        values = [rule(d12, one, two, n1, n2, size) for one, two, size in thirds]
        try:
            return np.fromiter(values, np.float64, len(values))
        except TypeError as error:  # a complex number, for one
            raise ValueError(error) from None

    return each


def _compiled(rule: Rule) -> Update | None:
    """Return the rule compiled over arrays, or `None` if Numba cannot compile it.

    Sizes are floats, whose powers can neither overflow nor round to whole numbers.
    """

    def each(d12: float, d13: Floats, d23: Floats, n1: float, n2: float, n3: Floats) -> Floats:
        values = np.empty(len(d13))
        for at in range(len(values)):
            values[at] = compiled(d12, d13[at], d23[at], n1, n2, n3[at])
        return values

    try:
        compiled = _jitted(getattr(rule, "py_func", rule))
        update: Update = numba.njit(_UPDATE_TYPES, nogil=True)(each)
    except Exception:  # Numba has no one class for all the ways in which it declines
        return None
    return update


def _jitted(function: Any) -> Any:
    """Return a compiled copy of a function, and of the functions that it closes over.

    Nothing is kept for a later call, because compiling freezes the variables that they read.
    """
    held = (_plain_function(cell.cell_contents) for cell in function.__closure__ or ())
    cells = tuple(CellType(_jitted(value) if isfunction(value) else value) for value in held)
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    return numba.njit(copy, boundscheck=True, **CALLEE_OPTIONS)
