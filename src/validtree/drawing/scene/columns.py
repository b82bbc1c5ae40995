"""A tree's per-node results, as a figure writes them."""

from collections.abc import Iterable

import numpy as np

from validtree.runtime.arrays import Ints
from validtree.runtime.errors import check_choice
from validtree.tree.tree import Tree

_SHARES = ("bp", "au", "si", "valid_share", "support")


def chosen_values(tree: Tree, wanted: str | Iterable[str] | None) -> list[str]:
    """The names of the results to write at the nodes; by default `bp`, if the tree has it."""
    if wanted is None:
        return [name for name in ("bp",) if name in tree.values]
    names = (
        [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else list(wanted)
    )
    for name in names:
        check_choice("values", name, [*tree.values, "size", "height", "node"])
    return names


def value_texts(tree: Tree, names: Iterable[str], nodes: Ints) -> list[str]:
    """What is written at each of these nodes."""
    columns = {"size": tree.size, "height": tree.height, "node": np.arange(tree.n_nodes)}
    columns |= tree.values
    texts = []
    for name in names:
        as_percent = is_share(tree, name)
        texts.append([_text(value, as_percent) for value in columns[name][nodes].tolist()])
    return ["/".join(parts) for parts in zip(*texts, strict=True)]


def is_share(tree: Tree, name: str) -> bool:
    """Other programs' trees may hold the same results as percentages already."""
    return (
        name in _SHARES
        and tree.values[name].dtype.kind == "f"
        and not (tree.values[name] > 1).any()
    )


def _text(value: object, as_percent: bool) -> str:
    """Shares are percentages, rounded down so that 95 means at least 95."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if value != value:
        return "–"
    text = f"{(100 * value + 1e-6) // 1:.0f}" if as_percent else f"{value:.3g}"
    return text.replace("-", "−").replace("inf", "∞")


def values_title(tree: Tree, names: Iterable[str]) -> str:
    return "Numbers: " + "/".join(f"{name} (%)" if is_share(tree, name) else name for name in names)
