"""A tree's per-node results, as a picture writes them."""

from collections.abc import Iterable

import numpy as np

from validtree.drawing.number_format import format_number, typeset
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import check_choice
from validtree.tree.tree import Tree

_SHARES = ("bp", "au", "si", "valid_share", "support", "stability", "share")
_DIGITS = 3


def chosen_values(tree: Tree, wanted: str | Iterable[str] | None) -> list[str]:
    """Return the names of the results to write at the nodes; by default `bp`, if it exists."""
    if wanted is None:
        return [name for name in ("bp",) if name in tree.values]
    names = (
        [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else list(wanted)
    )
    for name in names:
        check_choice("values", name, [*tree.values, "size", "height", "node"])
    return names


def value_texts(tree: Tree, names: Iterable[str], nodes: Ints) -> list[str]:
    """Return what is written at each of these nodes."""
    columns = {"size": tree.size, "height": tree.height, "node": np.arange(tree.n_nodes)}
    columns |= tree.values
    texts = []
    for name in names:
        as_percent = is_share(tree, name)
        texts.append([_text(value, as_percent) for value in columns[name][nodes].tolist()])
    return ["/".join(parts) for parts in zip(*texts, strict=True)]


def is_share(tree: Tree, name: str) -> bool:
    """Return whether a result is a share from 0 to 1. Other programs write percentages."""
    return (
        name in _SHARES
        and tree.values[name].dtype.kind == "f"
        and not (tree.values[name] > 1).any()
    )


def _text(value: object, as_percent: bool) -> str:
    """Return a value as text. A percentage is rounded down, so that 95 means at least 95."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if as_percent:
        return typeset(f"{(100 * value + 1e-6) // 1:.0f}")
    return typeset(format_number(value, _DIGITS, ","))


def values_title(tree: Tree, names: Iterable[str]) -> str:
    """Return the legend's line that names these results."""
    return "Numbers: " + "/".join(f"{name} (%)" if is_share(tree, name) else name for name in names)
