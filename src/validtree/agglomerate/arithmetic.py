"""Formulas typed as text. The text is parsed and never run: only arithmetic can come of it."""

import ast
import operator
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, TypeAlias, TypeVar

from validtree.runtime.errors import InputError, TooLargeError

Value = TypeVar("Value")
Operation: TypeAlias = Callable[..., Any]

_OPERATORS: dict[type, Operation] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_TYPOGRAPHY = str.maketrans({"^": "**", "−": "-", "·": "*", "×": "*", "²": "**2", "³": "**3"})


class Formula:
    """Parsed text of at most `longest` characters."""

    def __init__(self, text: str, longest: int) -> None:
        if len(text) > longest:
            raise TooLargeError(f"A formula may have {longest:,} characters, not {len(text):,}.")
        line = " ".join(text.translate(_TYPOGRAPHY).split())
        try:
            self._root = ast.parse(line, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"Cannot read the formula {text!r}. Write out each product with *, and close "
                "each bracket."
            ) from None
        self._bytes = line.encode()  # which is what a node's offsets count

    def parts(self) -> list[str]:
        """Return the pieces of text between the commas that are in no call."""
        nodes = self._root.elts if isinstance(self._root, ast.Tuple) else [self._root]
        return [self._text_of(node) for node in nodes]

    def fold(
        self,
        variables: Mapping[str, Value],
        number: Callable[[str], Value],
        apply: Callable[[str, Operation, list[Value]], Value],
        functions: Mapping[str, Operation] = MappingProxyType({}),
    ) -> Value:
        """Evaluate the formula in the caller's own kind of value.

        Args:
            variables: The value of each name that the formula may use.
            number: The value of a number, from its decimal text.
            apply: The value of a step, from its text, its operation and its operands.
            functions: The operation of each name that the formula may call.
        """
        steps: list[tuple[ast.expr, Operation | None, list[ast.expr]]] = []
        nodes = [self._root]
        for node in nodes:
            match node:
                case ast.Name() if node.id in variables:
                    steps.append((node, None, []))
                case ast.Constant() if type(node.value) in (int, float):
                    steps.append((node, None, []))
                case ast.UnaryOp() if type(node.op) in _OPERATORS:
                    steps.append((node, _OPERATORS[type(node.op)], [node.operand]))
                case ast.BinOp() if type(node.op) in _OPERATORS:
                    steps.append((node, _OPERATORS[type(node.op)], [node.left, node.right]))
                case ast.Call(func=ast.Name(id=name), args=[_, *_], keywords=[]) if (
                    name in functions
                ):
                    steps.append((node, functions[name], node.args))
                case _:
                    raise InputError(
                        f"{self._text_of(node)!r} has no place in this formula, which may hold "
                        f"{', '.join([*variables, *functions])}, numbers, brackets and + - * / ^."
                    )
            nodes += steps[-1][2]

        value: dict[ast.expr, Value] = {}
        for node, operation, operands in reversed(steps):  # operands first, without recursion
            text = self._text_of(node)
            if operation is not None:
                value[node] = apply(text, operation, [value[operand] for operand in operands])
            elif isinstance(node, ast.Constant):
                value[node] = number(str(node.value) if type(node.value) is int else text)
            else:
                value[node] = variables[ast.unparse(node)]
        return value[self._root]

    def _text_of(self, node: ast.expr) -> str:
        return self._bytes[node.col_offset : node.end_col_offset].decode()
