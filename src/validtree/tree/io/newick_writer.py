"""Writing Newick: plain, or with heights and values in NHX comments.

A cluster stands at half its height, so the path between two tips is as long as that height.
Each node's text is made on its own, and a sort by where the nodes end puts the texts in order.
"""

import json
import re
from collections.abc import Iterable
from functools import partial
from itertools import chain, repeat
from typing import Any
from urllib.parse import quote

import numpy as np

from validtree.runtime.arrays import Array, Ints
from validtree.tree.dendrogram import Dendrogram
from validtree.tree.io.float_format import format_numbers, in_blocks
from validtree.tree.item_values import renamed_items
from validtree.tree.traversal import inverse

NHX = "[&&NHX:"
SUPPORT = ("bp", "confidence")
"""The first of these values that a tree has is its clusters' label, which viewers show."""
ROOT_TAG = "validtree"
ROOT_FIELDS: dict[str, type] = {"roles": dict, "tolerance": list, "data_settings": dict}
"""The properties of the whole tree that the root's tag holds as JSON, and their types there."""
SEQUENCE_INFO = ("connectivity", "method")
"""What it holds too of a sequence's `info`, which its pictures and its best cut follow."""

_NEEDS_QUOTES = re.compile(r"""[\s\0-\x1f\ufeff_()\[\]{}':;,"=#\\]""")


def format_newick(tree: Dendrogram, nhx: bool) -> str:
    """Return `Tree.to_newick`."""
    n = tree.n_items
    if n == 1:
        return f"{_quoted(tree.labels[0])};"
    tagged = {}
    if nhx:  # a reader numbers the items from the left
        tagged = {"height": tree.height} | renamed_items(tree.values, tree.roles, tree.start[:n])
    n_opening = np.bincount(tree.start[n:], minlength=n)[tree.start[:n]]
    blocks = in_blocks(partial(_item_texts, tree, n_opening), 0, n)
    blocks += in_blocks(partial(_cluster_texts, tree, tagged), n, tree.root)
    texts = [*chain.from_iterable(blocks), _root_text(tree, tagged)]
    in_text_order = np.argsort(tree.start + tree.size, kind="stable")
    return "".join(np.array(texts, dtype=object)[in_text_order].tolist())[1:]


def _item_texts(tree: Dendrogram, n_opening: Ints, items: slice) -> list[str]:
    """Return these items' texts, each after a comma and the brackets that open before it."""
    labels = tree.labels[items]
    if not all(labels) or _NEEDS_QUOTES.search("".join(labels)):
        labels = tuple(map(_quoted, labels))
    branches = format_numbers(tree.rising_height[tree.parent[items]] / 2)
    return [
        f",{'(' * count}{label}:{branch}"
        for count, label, branch in zip(n_opening[items].tolist(), labels, branches, strict=True)
    ]


def _cluster_texts(tree: Dendrogram, tagged: dict[str, Array], nodes: slice) -> list[str]:
    """Return these clusters' texts, from their closing brackets on."""
    rising = tree.rising_height
    branches = format_numbers((rising[tree.parent[nodes]] - rising[nodes]) / 2)
    parts = [repeat(")"), _support(tree, nodes), repeat(":"), branches]
    if tagged:
        parts += [repeat(NHX[:-1]), *_tags(tagged, nodes), repeat("]")]
    return list(map("".join, zip(*parts, strict=False)))


def _root_text(tree: Dendrogram, tagged: dict[str, Array]) -> str:
    root = slice(tree.root, None)
    label = next(iter(_support(tree, root)))
    if not tagged:
        return f"){label};"
    tags = "".join(part[0] for part in _tags(tagged, root))
    fields = {name: form(getattr(tree, name)) for name, form in ROOT_FIELDS.items()}
    if tree.marked_levels:
        fields |= {"levels": _levels(tree), "default_level": tree.default_level}
    if (info := tree.info).get("connectivity") == "ordered":
        fields |= {name: info.get(name) for name in SEQUENCE_INFO}
    own = quote(json.dumps(fields, separators=(",", ":"), default=str), safe="")
    return f"){label}{NHX[:-1]}{tags}:kind={tree.kind}:{ROOT_TAG}={own}];"


def _levels(tree: Dendrogram) -> list[dict[str, Any]]:
    """Return the marks in a reader's numbering: items from the left, then clusters as they end."""
    n, number = tree.n_items, tree.start.copy()
    number[n:] = n + inverse(np.argsort((tree.start + tree.size)[n:], kind="stable"))
    levels = [level.renumbered(number)._asdict() for level in tree.marked_levels]
    return [
        {key: x.tolist() if isinstance(x, np.ndarray) else x for key, x in level.items()}
        for level in levels
    ]


def _support(tree: Dendrogram, nodes: slice) -> Iterable[str]:
    """Return these clusters' labels."""
    column = next((tree.values[name][nodes] for name in SUPPORT if name in tree.values), None)
    if column is None:
        return repeat("")
    if column.dtype.kind in "biuf":
        return format_numbers(column)
    return [text and _quoted(text) for text in map(str, column.tolist())]


def _tags(tagged: dict[str, Array], nodes: slice) -> list[list[str]]:
    """Return two columns of text for each value: `:name=`, and the value. NaN has neither."""
    parts = []
    for name, column in tagged.items():
        if column.dtype.kind in "biuf":
            texts = format_numbers(column[nodes])
        else:  # percent-encoding leaves none of Newick's or NHX's punctuation
            texts = [quote(str(value), safe="") for value in column[nodes].tolist()]
        key = f":{quote(name, safe='')}="
        parts += [[key] * len(texts) if all(texts) else [text and key for text in texts], texts]
    return parts


def _quoted(label: str) -> str:
    if label and not _NEEDS_QUOTES.search(label):
        return label
    return "'" + label.replace("'", "''") + "'"
