"""A rule typed as text. The text is parsed and never run: only arithmetic can come of it."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from validtree.agglomerate.formulas import METHODS
from validtree.agglomerate.rules import Rule, compilable, lance_williams
from validtree.runtime.errors import InputError, TooLargeError, check_choice

_Term = Callable[..., float]
"""A function of one tuple, which holds the variables' values."""

_VARIABLES = ("d12", "d13", "d23", "n1", "n2", "n3")
_SIZES = _VARIABLES[3:]
_LONGEST = 300
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_OF_ONE: dict[str, _Term] = {"abs": abs, "sqrt": math.sqrt, "exp": math.exp, "log": math.log}
_OF_SEVERAL: dict[str, _Term] = {"min": min, "max": max}


def parse_rule(text: str) -> str | Rule:
    """A method's name, a formula, or two to four Lance-Williams coefficients between commas."""
    text = text.strip()
    if text.isalpha():
        check_choice("method", text, METHODS)
        return text
    if len(text) > _LONGEST:
        raise TooLargeError(f"A formula may have {_LONGEST} characters; this has {len(text):,}.")
    try:
        root = ast.parse(text.replace("^", "**"), mode="eval").body
    except (SyntaxError, ValueError):
        raise InputError(f"{text!r} is no method, formula or list of coefficients.") from None
    if not isinstance(root, ast.Tuple):
        rule = _rule_of(_term(root, _VARIABLES))
    elif 2 <= len(root.elts) <= 4:
        rule = lance_williams(*(_coefficient_of(_term(part, _SIZES)) for part in root.elts))
    else:
        raise InputError("Give the coefficients as alpha1, alpha2 and, if not 0, beta and gamma.")
    rule.__name__ = text
    return rule


def _rule_of(term: _Term) -> Rule:
    return lambda d12, d13, d23, n1, n2, n3: term((d12, d13, d23, n1, n2, n3))


def _coefficient_of(term: _Term) -> Callable[[int, int, int], float]:
    return lambda n1, n2, n3: term((n1, n2, n3))


def _term(node: ast.expr, variables: tuple[str, ...]) -> _Term:
    match node:
        case ast.Constant(value=int() | float() as given):
            number = float(given)
            return compilable(lambda values: number)
        case ast.Name(id=name) if name in variables:
            position = variables.index(name)
            return compilable(lambda values: values[position])
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _apply(_OPERATORS[type(sign)], _term(operand, variables))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _combine(_OPERATORS[type(sign)], _term(left, variables), _term(right, variables))
        case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in _OF_ONE:
            return _apply(_OF_ONE[name], _term(operand, variables))
        case ast.Call(func=ast.Name(id=name), args=[first, *rest], keywords=[]) if (
            name in _OF_SEVERAL
        ):
            term = _term(first, variables)
            for other in rest:
                term = _combine(_OF_SEVERAL[name], term, _term(other, variables))
            return term
    raise InputError(
        f"Cannot read {ast.unparse(node)!r}. Use {', '.join(variables)}, numbers, + - * / ^ "
        f"and {', '.join([*_OF_ONE, *_OF_SEVERAL])}."
    )


def _apply(function: _Term, operand: _Term) -> _Term:
    return compilable(lambda values: function(operand(values)))


def _combine(function: _Term, left: _Term, right: _Term) -> _Term:
    return compilable(lambda values: function(left(values), right(values)))
