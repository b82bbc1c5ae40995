"""Writing Newick, with heights and per-node values in NHX comments."""

import re
from itertools import repeat
from urllib.parse import quote

import numpy as np

from validtree.runtime.arrays import Array
from validtree.runtime.parallel import spans
from validtree.tree.float_format import ROWS_AT_ONCE, format_floats
from validtree.tree.item_values import renamed_items
from validtree.tree.tree import Tree

NHX = "[&&NHX:"
_SUPPORT = ("bp", "confidence")  # viewers show a cluster's label as its support
_NEEDS_QUOTES = re.compile(r"""[\s\0-\x1f\ufeff_()\[\]{}':;,"=#\\]""")


def format_newick(tree: Tree) -> str:
    """See `Tree.to_newick`."""
    n = tree.n_items
    if n == 1:
        return f"{_quoted(tree.labels[0])};"
    # A reader numbers the items from the left.
    values = {
        "height": tree.height,
        **tree.values,
        **renamed_items(tree.values, tree.start[:n], -1),
    }
    pieces = _item_pieces(tree)
    for start, stop in spans(tree.n_nodes - n, ROWS_AT_ONCE):
        pieces += _cluster_pieces(tree, values, slice(n + start, n + stop))
    label, _, notes = pieces[-1].partition(":")  # the root has no branch
    pieces[-1] = f"{label}{notes[notes.index(NHX) : -1]}:kind={tree.kind}];"
    in_text_order = np.argsort(tree.start + tree.size, kind="stable")
    return "".join(np.array(pieces, dtype=object)[in_text_order].tolist())[1:]


def _item_pieces(tree: Tree) -> list[str]:
    """Each item's text, with the comma and the brackets that open before it."""
    n, labels = tree.n_items, tree.labels
    opening = np.bincount(tree.start[n:], minlength=n)[tree.start[:n]].tolist()
    if not all(labels) or _NEEDS_QUOTES.search("".join(labels)):
        labels = tuple(map(_quoted, labels))
    branches = format_floats(tree.rising_height[tree.parent[:n]])
    return [
        f",{'(' * count}{label}:{branch}"
        for count, label, branch in zip(opening, labels, branches, strict=True)
    ]


def _cluster_pieces(tree: Tree, values: dict[str, Array], nodes: slice) -> list[str]:
    """These clusters' texts, from their closing brackets on. A missing value is left out."""
    rising = tree.rising_height
    texts = {name: _unpunctuated(column[nodes]) for name, column in values.items()}
    support = next((texts[name] for name in _SUPPORT if name in texts), repeat(""))
    branches = format_floats(rising[tree.parent[nodes]] - rising[nodes])
    parts = [repeat(")"), support, repeat(":"), branches, repeat(NHX[:-1])]
    for name, column in texts.items():
        key = f":{quote(name, safe='')}="
        parts += [[text and key for text in column], column]
    return list(map("".join, zip(*parts, repeat("]"), strict=False)))


def _quoted(label: str) -> str:
    if label and not _NEEDS_QUOTES.search(label):
        return label
    return "'" + label.replace("'", "''") + "'"


def _unpunctuated(column: Array) -> list[str]:
    """Values as text that holds none of Newick's or NHX's punctuation."""
    if column.dtype.kind in "biuf":
        return format_floats(column)
    return [quote(str(value), safe="") for value in column.tolist()]
