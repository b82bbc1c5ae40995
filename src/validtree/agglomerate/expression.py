"""Parsing a linkage rule that is typed as text."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce

from validtree.agglomerate.arithmetic import Formula, Operation
from validtree.agglomerate.rules import (
    ARGUMENTS,
    SIZES,
    PicklableRule,
    Rule,
    check_method,
    lance_williams,
)
from validtree.runtime.errors import InputError

_Term = Callable[[tuple[float, ...]], float]
"""A function of the variables' values. It is made of closures, which `rules` can compile."""

_MAX_LENGTH = 300
_FUNCTIONS: dict[str, Operation] = {
    "abs": abs,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "min": min,
    "max": max,
}


def parse_rule(text: str) -> str | Rule:
    """Parse a method's name, a formula, or two to four Lance-Williams coefficients with commas."""
    text = text.strip()
    if text.isalpha() or text.lower().startswith("ward."):
        check_method(text)
        return text
    parts = Formula(text, _MAX_LENGTH).parts()
    if len(parts) == 1:
        rule = _rule_of(_term(text, ARGUMENTS))
    elif 2 <= len(parts) <= 4:
        rule = lance_williams(*(_coefficient_of(_term(part, SIZES)) for part in parts))
    else:
        raise InputError("Give the coefficients as alpha1, alpha2 and, if not 0, beta and gamma.")
    return PicklableRule.of(rule, text, parse_rule, text)


def _rule_of(term: _Term) -> Rule:
    return lambda d12, d13, d23, n1, n2, n3: term((d12, d13, d23, n1, n2, n3))


def _coefficient_of(term: _Term) -> Callable[[int, int, int], float]:
    return lambda n1, n2, n3: term((n1, n2, n3))


def _term(text: str, names: tuple[str, ...]) -> _Term:
    variables = {name: _variable(position) for position, name in enumerate(names)}
    return Formula(text, _MAX_LENGTH).fold(variables, _number, _apply, _FUNCTIONS)


def _variable(position: int) -> _Term:
    return lambda values: values[position]


def _number(text: str) -> _Term:
    number = float(text)
    return lambda values: number


def _apply(text: str, operation: Operation, operands: list[_Term]) -> _Term:
    if operation in (min, max):
        return reduce(partial(_combine, operation), operands)
    if len(operands) == 1:
        operand = operands[0]
        return lambda values: operation(operand(values))
    if operation in _FUNCTIONS.values():
        raise InputError(f"The function in {text!r} takes one argument.")
    # Unlike `**`, `math.pow` never gives a complex number.
    return _combine(math.pow if operation is operator.pow else operation, *operands)


def _combine(operation: Operation, left: _Term, right: _Term) -> _Term:
    return lambda values: operation(left(values), right(values))
