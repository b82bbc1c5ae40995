"""Known classes, matched to a tree's items."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from validtree.data.labels import repeated
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed
from validtree.tree.annotations import MISSING_TEXTS, named_annotation
from validtree.tree.tree import Tree


class Classes(NamedTuple):
    """The items that have a class, each one's as an index into `names`, and what was left out."""

    items: Ints
    code: Ints
    names: list[str]
    notes: list[str]


def classes_of(tree: Tree, given: Any) -> Classes:
    """Return the classes in a Series, dictionary, sequence or named annotation, in sorted order."""
    import pandas as pd

    if isinstance(given, str):
        given = named_annotation(tree, given)
    is_indexed = isinstance(given, Mapping | pd.Series)
    column = pd.Series(dict(given) if isinstance(given, Mapping) else given)
    if column.empty:
        raise InputError("There are no classes.")
    code, values = pd.factorize(column, sort=True)
    code[np.isin(code, np.flatnonzero(values.astype(str).isin(MISSING_TEXTS)))] = -1
    row = _rows_by_label(tree, column.index) if is_indexed else None
    if row is None:
        if len(code) != tree.n_items:
            raise InputError(
                f"There are {len(code):,} classes for {tree.n_items:,} items. "
                "To match them by label, give a Series or a dictionary."
            )
        row = np.arange(tree.n_items)
    items = np.flatnonzero((row >= 0) & (code[row] >= 0))
    if not len(items):
        raise InputError("The class of every item is missing.")
    notes = []
    if without := tree.n_items - len(items):
        notes.append(f"Left out: {counted(without, 'item')} of the tree without a class.")
    if unknown := len(code) - int((row >= 0).sum()):
        notes.append(f"Left out: the classes of {counted(unknown, 'item')} that the tree lacks.")
    used, code = np.unique(code[row[items]], return_inverse=True)
    return Classes(items, code, list(map(str, values[used])), notes)


def _rows_by_label(tree: Tree, index: Any) -> Ints | None:
    """Return each item's place in an index, or −1; or `None` if the two go by position."""
    import pandas as pd

    is_default = index.equals(pd.RangeIndex(len(index)))
    is_numbered = not tree.has_labels and (tree.match_by == "index" or len(index) != tree.n_items)
    if len(index) == tree.n_items and not tree.has_labels and (is_default or not is_numbered):
        return None
    labels = tuple(map(str, index))
    if labels == tree.labels:
        return None
    for own, owner in (labels, "the classes"), (tree.labels, "the tree"):
        if (twice := repeated(own)) is not None and not is_default:
            raise InputError(f"The label {twice!r} stands twice in {owner}.")
    row = pd.Index(labels, dtype=object).get_indexer(pd.Index(tree.labels, dtype=object))
    if is_default and len(index) == tree.n_items and tree.match_by != "label" and row.min() < 0:
        return None
    if row.max() < 0:
        raise InputError(
            f"The tree and the classes have no label in common. The tree has "
            f"{listed(tree.labels)}, and the classes have {listed(labels)}."
        )
    return row


def cut_near(tree: Tree, n_groups: int) -> Ints:
    """Cut a binary tree into this many groups, or into fewer where merges tie."""
    below = np.sort(tree.rising_height[tree.n_items - 1 :])[-min(n_groups, tree.n_items)]
    return tree.replace(height=tree.rising_height, kind="distances").cut(height=below)
