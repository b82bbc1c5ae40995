"""A square of numbers with blanks: which triangle it holds, and the full matrix."""

from collections.abc import Callable

import numpy as np

from validtree.runtime.arrays import Array, Bools
from validtree.runtime.errors import InputError

SQUARE = "a square matrix"


def shapes(n: int) -> dict[str, list[Bools]]:
    """Where each kind of triangle has its values, with its diagonal and without."""
    lower = [np.tri(n, k=k, dtype=bool) for k in (0, -1)]
    return {
        "a lower triangle": lower,
        "an upper triangle": [shape.T for shape in lower],
        "an upper triangle at the left margin": [shape[::-1] for shape in lower],
    }


def arranged(values: Array, describe: Callable[[int, int], str]) -> tuple[Array, str]:
    """The values in their rows and columns, and their form; its blanks must be exactly theirs."""
    if not np.isnan(values.min()):
        return values, SQUARE
    n, present = len(values), ~np.isnan(values)
    forms = {SQUARE: [present | ~np.eye(n, dtype=bool)], **shapes(n)}
    form, shape = min(
        ((form, shape) for form, both in forms.items() for shape in both),
        key=lambda pair: np.count_nonzero(pair[1] != present),
    )
    if (wrong := shape != present).any():
        row, column = divmod(int(wrong.argmax()), n)
        need = f"{form} is blank" if present[row, column] else "a value is needed"
        raise InputError(f"{describe(row, column)}, where {need}.")
    if not form.endswith("margin"):
        return values, form
    moved = np.full((n, n), np.nan)
    moved[shape[:, ::-1]] = values[shape]
    return moved, form


def mirrored(triangle: Array) -> Array:
    """A square with each blank filled from the other side."""
    return np.where(np.isnan(triangle), triangle.T, triangle)


def bordered(values: Array, top: int, left: int) -> Array:
    """A triangle with the blank row and column that it left out; 1 puts one first, and 0 last."""
    return np.pad(values, ((top, 1 - top), (left, 1 - left)), constant_values=np.nan)


def with_diagonal(values: Array, kind: str | None) -> Array:
    """A triangle without labels, bordered if its longest edge is no diagonal but holds pairs."""
    present = ~np.isnan(values)
    corners = (1, 0), (0, 1), (0, 0)
    for (shape, _), corner in zip(shapes(len(values)).values(), corners, strict=True):
        if len(values) > 1 and np.array_equal(present, shape):
            edge = values[:, 0] if corner == (0, 0) else values.diagonal()
            if kind == "similarities" and (edge != edge[0]).any():
                raise InputError("Label the triangle's rows: it may or may not have a diagonal.")
            return bordered(values, *corner) if kind == "distances" and edge.any() else values
    return values
