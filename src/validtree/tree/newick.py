"""Newick text, with heights and per-node values in NHX comments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.errors import InputError
from validtree.tree.traversal import inverse, max_up, nearest_marked, sum_down
from validtree.tree.tree import ITEM_VALUES, Tree

_NHX = "&&NHX"
_SUPPORT = ("bp", "confidence")  # viewers show a cluster's label as its support
_NEEDS_QUOTES = re.compile(r"""[\s\0-\x1f\ufeff_()\[\]{}':;,"=#\\]""")

_FILLER = r"(?:\s|\[[^\]]*+\])*+"  # spaces and comments
_NODE = re.compile(
    rf"""(?P<opening>(?:{_FILLER}\()*+) (?P<early_notes>{_FILLER})
    (?: '(?P<quoted>(?:[^']|'')*+)' | (?P<bare>[^()\[\]':;,\r\n]*+) )
    (?P<notes> {_FILLER}
        (?: : {_FILLER} (?P<length>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?) {_FILLER} )? )
    (?P<end>[,);]?)""",
    re.VERBOSE,
)


def format_newick(tree: Tree) -> str:
    """See `Tree.to_newick`."""
    if tree.n_items == 1:
        return f"{_quoted(tree.labels[0])};"
    # Spelling floats is most of the work, and an item's branch is its parent's height.
    levels = _spelled(tree.rising_height[tree.n_items :])
    pieces = np.array(_item_pieces(tree, levels) + _cluster_pieces(tree, levels), dtype=object)
    in_text_order = np.argsort((tree.start + tree.size) * tree.n_nodes + np.arange(tree.n_nodes))
    return "".join(pieces[in_text_order].tolist())[1:]


def _item_pieces(tree: Tree, levels: list[str]) -> list[str]:
    """Each item's text, with the comma and the brackets that open before it."""
    n = tree.n_items
    opening = np.bincount(tree.start[n:], minlength=n)[tree.start[:n]].tolist()
    labels = tree.labels
    if not all(labels) or _NEEDS_QUOTES.search("".join(labels)):
        labels = tuple(map(_quoted, labels))
    branches = np.array(levels, dtype=object)[tree.parent[:n] - n].tolist()
    return [
        f",{'(' * count}{label}:{branch}"
        for count, label, branch in zip(opening, labels, branches, strict=True)
    ]


def _cluster_pieces(tree: Tree, levels: list[str]) -> list[str]:
    """Each cluster's text from its closing bracket on, and the root's."""
    n, rising = tree.n_items, tree.rising_height
    branches = _spelled(rising[tree.parent[n:]] - rising[n:])
    heights = levels if np.array_equal(rising, tree.height) else _spelled(tree.height[n:])
    labels = notes = [""] * len(levels)
    support = next((name for name in _SUPPORT if name in tree.values), None)
    for name, column in tree.values.items():
        if name in ITEM_VALUES and column.dtype.kind == "i":  # a reader numbers from the left
            column = np.append(tree.start[:n], -1)[column]
        key, texts = quote(name, safe=""), _spelled(column[n:])
        notes = [
            f"{note}:{key}={text}" if text != "nan" else note
            for note, text in zip(notes, texts, strict=True)
        ]
        if name == support:
            labels = [text if text != "nan" else "" for text in texts]
    pieces = [
        f"){label}:{branch}[{_NHX}:height={height}{note}]"
        for label, branch, height, note in zip(labels, branches, heights, notes, strict=True)
    ]
    pieces[-1] = f"){labels[-1]}[{_NHX}:height={heights[-1]}{notes[-1]}:kind={tree.kind}];"
    return pieces


def _quoted(label: str) -> str:
    if label and not _NEEDS_QUOTES.search(label):
        return label
    return "'" + label.replace("'", "''") + "'"


def _spelled(column: Array) -> list[str]:
    """Values as text that holds none of Newick's or NHX's punctuation."""
    if column.dtype.kind in "biuf":
        return list(map(repr, column.tolist()))
    return [quote(str(value), safe="") for value in column.tolist()]


class _Node(NamedTuple):
    label: str
    length: float
    notes: str
    children: list[int]


def parse_newick(newick: str) -> Tree:
    """See `Tree.from_newick`."""
    if not isinstance(newick, str):
        raise InputError(f"Newick must be text; got {type(newick).__name__}.")
    nodes = list(_nodes(newick))
    degree = np.array([len(node.children) for node in nodes])
    above = np.full(len(nodes), len(nodes) - 1)
    above[[child for node in nodes for child in node.children]] = np.repeat(
        np.arange(len(nodes)), degree
    )
    # A node with one child is no cluster: it only lengthens a branch.
    items, inner = np.flatnonzero(degree == 0), np.flatnonzero(degree > 1)
    kept = np.concatenate([items, inner])
    number = inverse(np.concatenate([kept, np.flatnonzero(degree == 1)]))
    parent = np.minimum(number[nearest_marked(above, degree != 1)[above[kept]]], len(kept) - 1)

    columns = _noted_values([nodes[node] for node in inner.tolist()])
    kind = "similarities" if columns.pop("kind", [""])[-1] == "similarities" else "distances"
    values = {name: _typed(texts, len(items)) for name, texts in columns.items()}
    height = values.pop("height", None)
    if height is None or height.dtype.kind != "f" or np.isnan(height[len(items) :]).any():
        height, kind = _heights(nodes, above, degree == 0), "distances"
        height = None if height is None else height[kept]
    labels = [nodes[item].label for item in items.tolist()]
    tree = Tree(parent, height, labels, kind, values=values, info={"verb": "from_newick"})
    numerals = list(map(str, range(len(labels))))
    return tree.reorder(numerals) if set(labels) == set(numerals) else tree


def _nodes(text: str) -> Iterator[_Node]:
    """Each node as it ends, so after its children."""
    unfinished: list[list[int]] = []
    children: list[int] = []
    for index, match in enumerate(_NODE.finditer(text)):
        opening, early_notes, quoted, bare, notes, length, end = match.groups()
        if opening and children:
            raise _malformed(text, match.start(), "a comma is missing")
        if opening:
            unfinished.extend([] for _ in range(re.sub(_FILLER, "", opening).count("(")))
        if not end and match.end() < len(text):
            raise _malformed(text, match.end(), "this is no label, branch length or bracket")
        if bool(unfinished) != (end in (",", ")")):
            cause = "a bracket is never closed" if unfinished else "no bracket is open"
            raise _malformed(text, match.start("end"), cause)
        label = bare.strip() if quoted is None else quoted.replace("''", "'")
        if not (children or label or quoted is not None):
            raise _malformed(text, match.start("end"), "an item has no label")
        yield _Node(label, float(length or "nan"), early_notes + notes, children)
        if not unfinished:
            if not re.fullmatch(_FILLER, text[match.end() :]):
                raise _malformed(text, match.end(), "more follows the first tree")
            return
        unfinished[-1].append(index)
        children = unfinished.pop() if end == ")" else []


def _malformed(text: str, at: int, cause: str) -> InputError:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    near = f"near {text[max(0, at - 15) : at + 15]!r}" if at < len(text) else "where the text ends"
    return InputError(f"Bad Newick at line {line:,}, column {column:,}, {near}: {cause}.")


def _heights(nodes: list[_Node], above: Ints, is_item: Array) -> Floats | None:
    """Each node's distance down to its farthest item; `None` without branch lengths."""
    length = np.array([node.length for node in nodes])
    length[-1] = np.nan
    if np.isnan(length).all():
        return None
    with np.errstate(all="ignore"):
        depth = sum_down(above, np.where(np.isnan(length), 0.0, length))
        return max_up(above, np.where(is_item, depth, -np.inf)) - depth


def _noted_values(clusters: list[_Node]) -> dict[str, list[str]]:
    """The clusters' NHX fields, by name. Where there are none, their labels as `confidence`."""
    columns: dict[str, list[str]] = {}
    for index, node in enumerate(clusters):
        fields = node.notes.partition(f"[{_NHX}:")[2].partition("]")[0]
        pairs = [field.partition("=")[::2] for field in fields.split(":")] if fields else []
        for name, text in pairs or ([("confidence", node.label)] if node.label else []):
            if name not in columns:
                columns[name] = [""] * len(clusters)
            columns[name][index] = text
    return {unquote(name): texts for name, texts in columns.items()}


def _typed(texts: list[str], n_items: int) -> Array:
    """A value for each node, from one for each cluster: booleans, integers, floats or text."""
    if set(texts) <= {"True", "False"}:
        return np.pad(np.array(texts) == "True", (n_items, 0))
    with suppress(ValueError, OverflowError):
        return np.pad(np.array([int(text) for text in texts], dtype=np.int64), (n_items, 0))
    with suppress(ValueError):
        return np.array([np.nan] * n_items + [float(text or "nan") for text in texts])
    return np.array([""] * n_items + [unquote(text) for text in texts], dtype=object)
