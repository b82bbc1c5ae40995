"""A square of numbers with blanks: which triangle it holds, and the full matrix."""

from collections.abc import Callable

import numpy as np

from validtree.formats.settings import Settings
from validtree.runtime.arrays import Array, Bools
from validtree.runtime.errors import InputError

SQUARE = "a square matrix"

_ROUNDING = 1.01


def shapes(n: int) -> dict[str, list[Bools]]:
    """Return where each kind of triangle has its values, with its diagonal and without."""
    lower = [np.tri(n, k=k, dtype=bool) for k in (0, -1)]
    return {
        "a lower triangle": lower,
        "an upper triangle": [shape.T for shape in lower],
        "an upper triangle at the left margin": [shape[::-1] for shape in lower],
    }


def arranged(values: Array, describe: Callable[[int, int], str]) -> tuple[Array, str]:
    """Return the values in their rows and columns, and their form. Refuse any stray blank."""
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
    return _right_aligned(values, shape) if form.endswith("margin") else values, form


def _right_aligned(values: Array, shape: Bools) -> Array:
    moved = np.full(values.shape, np.nan)
    moved[shape[:, ::-1]] = values[shape]
    return moved


def mirrored(triangle: Array) -> Array:
    """Return a square with each blank filled from the other side."""
    return np.where(np.isnan(triangle), triangle.T, triangle)


def bordered(values: Array, top: int, left: int) -> Array:
    """Add the blank row and column that a triangle left out; 1 puts one first, and 0 last."""
    return np.pad(values, ((top, 1 - top), (left, 1 - left)), constant_values=np.nan)


def with_diagonal(values: Array, settings: Settings) -> Array:
    """Return a triangle without labels, bordered if its longest edge is no diagonal."""
    present = ~np.isnan(values)
    corners = (1, 0), (0, 1), (0, 0)
    for (shape, _), corner in zip(shapes(len(values)).values(), corners, strict=True):
        if len(values) > 1 and np.array_equal(present, shape):
            square = _right_aligned(values, shape) if corner == (0, 0) else values
            return values if _edge_is_diagonal(square, settings) else bordered(values, *corner)
    return values


def _edge_is_diagonal(triangle: Array, settings: Settings) -> bool:
    """Return whether a triangle's longest edge compares each item with itself."""
    edge = triangle.diagonal()
    if settings.layout in ("diagonal", "no-diagonal"):
        return settings.layout == "diagonal"
    if settings.kind == "distances":
        return not edge.any()
    if (edge == edge[0]).all():
        return True
    # Covariances, kinships and counts of what is shared all obey the Cauchy-Schwarz inequality.
    if edge.min() < 0 or (triangle > _ROUNDING * np.outer(np.sqrt(edge), np.sqrt(edge))).any():
        return False
    raise InputError(
        "The triangle's longest edge could be its diagonal, or could hold pairs. "
        f"Say which with {settings.spell('layout', 'diagonal', 'no-diagonal')}."
    )
