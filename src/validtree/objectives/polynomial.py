"""Polynomials from text, which is parsed and never evaluated."""

import ast
import operator
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from validtree.runtime.errors import InputError, TooLargeError

Terms: TypeAlias = Mapping[tuple[int, int], Fraction]
"""A symmetric polynomial: `terms[i, j]`, never 0, is the coefficient of (a + b)^i (ab)^j."""

MAX_LENGTH = 2000
MAX_DEGREE = 32
MAX_DIGITS = 100

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SIGNS: dict[type, Callable[[Any], Any]] = {ast.UAdd: operator.pos, ast.USub: operator.neg}
_TYPOGRAPHY = str.maketrans({"^": "**", "−": "-", "·": "*", "×": "*", "²": "**2", "³": "**3"})


def parse_scaling(text: str) -> Terms:
    """The terms of a symmetric polynomial in `a` and `b`."""
    a, b = _variables()
    return _terms(_Formula(text).at(a=a, b=b), text)


def parse_potential(text: str, kind: str) -> Terms:
    """The terms of the scaling function whose potential is this polynomial in `n`."""
    a, b = _variables()
    potential = _Formula(text).at
    if not potential(n=a).denom.is_ground:
        raise InputError(f"The potential {text!r} is no polynomial: a division does not cancel.")
    if kind == "sum" and potential(n=a).numer.coeff(1):
        raise InputError(f"A sum-type potential must be 0 at n = 0, and {text!r} is not.")
    gain = potential(n=a + b) - potential(n=a) - potential(n=b)
    return _terms(gain / (a * b) if kind == "sum" else gain, text)


def degree(terms: Terms) -> int:
    """The total degree in a and b."""
    return max((i + 2 * j for i, j in terms), default=0)


def _variables() -> Any:
    from sympy import ZZ, field

    return field("a, b", ZZ)[1:]


def _terms(ratio: Any, text: str) -> Terms:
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


class _Formula:
    """Arithmetic on named variables, carried out on ratios of polynomials."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise TooLargeError(f"A formula may have {MAX_LENGTH:,} characters, not {len(text):,}.")
        self._text = " ".join(text.translate(_TYPOGRAPHY).split())
        try:
            self._root = ast.parse(self._text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"Cannot read the formula {text!r}. Write out each product, as in 2*a*b + a**2."
            ) from None

    def at(self, **variables: Any) -> Any:
        field = next(iter(variables.values())).field
        nodes = [node for node in ast.walk(self._root) if isinstance(node, ast.expr)]
        for node in nodes:
            self._check(node, variables)
        value: dict[ast.expr, Any] = {}
        for node in reversed(nodes):  # operands before their operation, without recursion
            try:
                match node:
                    case ast.Name():
                        value[node] = variables[node.id]
                    case ast.Constant():
                        top, bottom = self._number(node).as_integer_ratio()
                        value[node] = field(top) / bottom
                    case ast.UnaryOp():
                        value[node] = _SIGNS[type(node.op)](value[node.operand])
                    case ast.BinOp(op=ast.Pow()):
                        value[node] = self._power(node, value[node.left], value[node.right])
                    case ast.BinOp():
                        operands = value[node.left], value[node.right]
                        value[node] = _ARITHMETIC[type(node.op)](*operands)
            except ZeroDivisionError:
                raise InputError(f"{self._quote(node)} divides by zero.") from None
            self._limit(node, value[node])
        return value[self._root]

    def _check(self, node: ast.expr, variables: Mapping[str, Any]) -> None:
        match node:
            case ast.Name() if node.id in variables:
                return
            case ast.Constant() if type(node.value) in (int, float):
                return
            case ast.UnaryOp() | ast.BinOp() if type(node.op) in (*_SIGNS, *_ARITHMETIC, ast.Pow):
                return
        raise InputError(
            f"{self._quote(node)} has no place in a polynomial, which may hold "
            f"{', '.join(variables)}, numbers, brackets and + - * / **."
        )

    def _number(self, node: ast.Constant) -> Decimal:
        """As typed, so that 0.1 is a tenth."""
        if isinstance(node.value, int):
            return Decimal(node.value)
        typed = ast.get_source_segment(self._text, node) or ""
        if abs(int(typed.lower().partition("e")[2] or 0)) > MAX_DIGITS:
            raise self._too_large(node)
        return Decimal(typed)

    def _power(self, node: ast.expr, base: Any, exponent: Any) -> Any:
        if not exponent.numer.is_ground or exponent.denom != 1:
            raise InputError(f"The exponent in {self._quote(node)} must be a whole number.")
        times = int(exponent.numer.LC)
        self._limit(node, base, abs(times))
        return (base if times > 0 else 1 / base) ** abs(times) if times else base.field.one

    def _limit(self, node: ast.expr, ratio: Any, times: int = 1) -> None:
        """Refuse a value whose power `times` would be past the limits."""
        for powers, coefficient in *ratio.numer.items(), *ratio.denom.items():
            bits = int(coefficient).bit_length() - 1
            if times * sum(powers) > MAX_DEGREE or times * bits > MAX_DIGITS * 10 // 3:
                raise self._too_large(node)

    def _too_large(self, node: ast.expr) -> TooLargeError:
        return TooLargeError(
            f"{self._quote(node)} is too large: a formula may reach degree {MAX_DEGREE}, "
            f"with numbers of {MAX_DIGITS} digits."
        )

    def _quote(self, node: ast.expr) -> str:
        return repr(ast.get_source_segment(self._text, node))
