"""Reading Newick and its NHX comments, in linear time and without recursion.

Biopython's parser changes labels without a word: it reads `(a b,c)` as b and c, takes the x of
`a:x` for a label, and drops leading apostrophes and line breaks from quoted ones.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.errors import InputError
from validtree.tree.io.newick_writer import NHX, ROOT_FIELDS, ROOT_TAG, SEQUENCE_INFO, SUPPORT
from validtree.tree.item_values import NO_ITEM, undeclared_roles
from validtree.tree.marks import parse_level
from validtree.tree.traversal import inverse, max_up, nearest_marked, sum_down

_FILLER = r"(?:\s|\[[^\]]*+\])*+"  # spaces and comments
_NODE = re.compile(
    rf"""(?P<opening>(?:{_FILLER}\()*+) (?P<early_notes>{_FILLER})
    (?: (?P<quoted> '(?:[^']|'')*+' | "(?:[^"\r\n]|"{{2}})*+"(?=\s*+(?:[\[:,);]|\Z)) )
      | (?P<bare>[^()\[\]':;,\r\n]*+) )
    (?P<notes> {_FILLER}
        (?: : {_FILLER} (?P<length>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?) {_FILLER} )? )
    (?P<end>[,);]?)""",
    re.VERBOSE,
)


class _Node(NamedTuple):
    label: str
    length: float
    notes: str
    children: list[int]


def parse_newick(newick: str) -> dict[str, Any]:
    """Return the arguments of the `Tree` in a Newick string, numbered from left to right."""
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

    columns = _cluster_fields([nodes[node] for node in inner.tolist()])
    kind = columns.pop("kind", [""])[-1]
    fields = _root_fields(columns.pop(ROOT_TAG, [""])[-1])
    values = {name: _typed(texts, len(items)) for name, texts in columns.items()}
    if kind in ("distances", "similarities") and "roles" not in fields:
        fields["roles"] = undeclared_roles(values)
    for name, column in values.items():
        if fields.get("roles", {}).get(name) == "item":
            column[: len(items)] = NO_ITEM
    height = values.pop("height", None)
    if height is None or height.dtype.kind != "f" or np.isnan(height[len(items) :]).any():
        height, kind = _heights(nodes, above, degree == 0), "distances"
        height = None if height is None else height[kept]
    return fields | {
        "parent": parent,
        "height": height,
        "labels": [nodes[item].label for item in items.tolist()],
        "kind": "similarities" if kind == "similarities" else "distances",
        "values": values,
    }


def _nodes(text: str) -> Iterator[_Node]:
    """Yield each node as it ends, so after its children."""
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
        label = bare.strip() if quoted is None else quoted[1:-1].replace(2 * quoted[0], quoted[0])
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
    """Return the longest path between two items of each node; `None` without branch lengths."""
    length = np.array([node.length for node in nodes])
    length[-1] = np.nan
    if np.isnan(length).all():
        return None
    with np.errstate(all="ignore"):
        depth = sum_down(above, np.where(np.isnan(length), 0.0, length))
        deepest = max_up(above, np.where(is_item, depth, -np.inf))
        # The longest path through a node runs down its two children that reach deepest.
        children = np.lexsort((-deepest[:-1], above[:-1]))
        first, second = children[:-1], children[1:]
        are_siblings = above[first] == above[second]
        first, second = first[are_siblings], second[are_siblings]
        fork, through = above[first], np.zeros(len(nodes))
        np.maximum.at(through, fork, (deepest[[first, second]] - depth[fork]).sum(axis=0))
        return max_up(above, through)


def _cluster_fields(clusters: list[_Node]) -> dict[str, list[str]]:
    """Return the clusters' NHX fields by name, with their labels as `confidence`."""
    columns: dict[str, list[str]] = {}
    for index, node in enumerate(clusters):
        comment = node.notes.partition(NHX)[2].partition("]")[0]
        fields = dict(field.partition("=")[::2] for field in comment.split(":")) if comment else {}
        if node.label and fields.keys().isdisjoint(SUPPORT):  # or else the label repeats a field
            fields["confidence"] = node.label
        for name, text in fields.items():
            if name not in columns:
                columns[name] = [""] * len(clusters)
            columns[name][index] = text
    return {unquote(name): texts for name, texts in columns.items()}


def _root_fields(text: str) -> dict[str, Any]:
    """Return the arguments of `Tree` that the root's own tag holds."""
    try:
        saved = json.loads(unquote(text) or "{}")
        fields = {name: form(saved[name]) for name, form in ROOT_FIELDS.items() if name in saved}
        fields["info"] = {"verb": "from_newick"}
        fields["info"] |= {name: saved[name] for name in SEQUENCE_INFO if name in saved}
        if "levels" in saved:
            fields["marks"] = list(map(parse_level, saved["levels"]))
            fields["default_level"] = saved["default_level"]
        return fields
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"Bad Newick: the root's NHX tag {ROOT_TAG!r} is damaged.") from None


def _typed(texts: list[str], n_items: int) -> Array:
    """Return a value for each node from one for each cluster: booleans, numbers or else text."""
    if set(texts) <= {"True", "False"}:
        return np.pad(np.array(texts) == "True", (n_items, 0))
    with suppress(ValueError, OverflowError):
        return np.pad(np.array([int(text) for text in texts], dtype=np.int64), (n_items, 0))
    with suppress(ValueError):
        return np.array([np.nan] * n_items + [float(text or "nan") for text in texts])
    return np.array([""] * n_items + [unquote(text) for text in texts], dtype=object)
