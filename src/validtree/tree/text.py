"""Words for a tree and its clusters, which printed trees, figures and pages share."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from validtree.data.labels import printable
from validtree.runtime.arrays import Ints
from validtree.runtime.wording import counted
from validtree.tree.dendrogram import Dendrogram

_LONGEST_LABEL = 60
_MEMBERS_NAMED = 3
_NO_CLASS = ("", "nan", "None", "<NA>")
_NUMBER = re.compile(r"-?[\d.]+")
_LEAST_AGREEMENT = 0.05  # beyond chance, for an annotation to say anything of the groups


class _Classes(NamedTuple):
    """An annotation: its distinct texts, and each item's place among them. Gaps come last."""

    name: str
    texts: list[str]
    of_item: Ints


def headline(tree: Dendrogram) -> str:
    """Return the counts of items and clusters, and of any marked groups, in one line."""
    line = f"{counted(tree.n_items, 'item')}, {counted(len(tree.cluster_nodes), 'cluster')}"
    return f"{line}, {counted(len(tree.group_nodes()), 'group')}" if tree.marked_levels else line


def short_label(tree: Dendrogram, item: int) -> str:
    """Return an item's label as it stands in a list: on one line, and quoted if need be."""
    return _shortened(tree.labels[item] if tree.has_labels else str(item))


def _shortened(text: str) -> str:
    text = printable(text)
    text = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    return f'"{text}"' if "," in text or text != text.strip() or not text else text


def node_titles(tree: Dendrogram, nodes: Iterable[int]) -> list[str]:
    """Return a few words on what each node holds. Each takes time in proportion to its size.

    A title is the first of these that the tree allows:

    - `Adelie 97%`: its commonest class, in the annotation that agrees best with `groups()`;
      `digit 8, 97%` if the class is a number;
    - `around x`: its `representative`;
    - `such as x, y, z`: its strongest members or, without `strength`, one from each third of it.

    An item's title is its label.
    """
    classes = _best_annotation(tree)
    return [_title(tree, int(node), classes) for node in nodes]


def _title(tree: Dendrogram, node: int, classes: _Classes | None) -> str:
    if node < tree.n_items:
        return short_label(tree, node)
    members = tree.order[tree.start[node] :][: tree.size[node]]
    if classes is not None:
        present, counts = np.unique(classes.of_item[members], return_counts=True)
        if (commonest := present[counts.argmax()]) < len(classes.texts):
            percent = 100 * counts.max() // len(members)  # down, so that 100% means all
            text = _shortened(classes.texts[commonest])
            if _NUMBER.fullmatch(text):
                text = f"{_shortened(classes.name)} {text},"
            return f"{text} {percent}%"
    has_representatives = tree.roles.get("representative") == "item"
    if has_representatives and (item := tree.values["representative"][node]) >= 0:
        return f"around {short_label(tree, item)}"
    names = ", ".join(short_label(tree, item) for item in _telling(tree, members).tolist())
    return names if len(members) <= _MEMBERS_NAMED else f"such as {names}"


def _telling(tree: Dendrogram, members: Ints) -> Ints:
    """Return a few members that stand for all, which are given from left to right."""
    count = min(_MEMBERS_NAMED, len(members))
    if (strength := tree.values.get("strength")) is not None and strength.dtype.kind == "f":
        return members[np.argsort(-strength[members], kind="stable")[:count]]
    return members[(2 * np.arange(count) + 1) * len(members) // (2 * count)]


def _best_annotation(tree: Dendrogram) -> _Classes | None:
    """Return the annotation that agrees best with the groups, unless none does."""
    if not tree.annotations:
        return None
    groups = tree.groups()
    best, best_agreement = None, _LEAST_AGREEMENT
    for name, notes in tree.annotations.items():
        texts = sorted(set(notes).difference(_NO_CLASS))
        place = {text: index for index, text in enumerate(texts)}
        classes = _Classes(name, texts, np.array([place.get(note, len(texts)) for note in notes]))
        known = (groups >= 0) & (classes.of_item < len(texts))
        if (agreement := _agreement(groups[known], classes.of_item[known])) > best_agreement:
            best, best_agreement = classes, agreement
    return best


def _agreement(groups: Ints, classes: Ints) -> float:
    """Return how often two members of a group share a class: 0 as by chance, and 1 if always."""

    def n_pairs(labels: Ints) -> int:
        counts = np.unique(labels, return_counts=True)[1]
        return int((counts * (counts - 1)).sum())

    if not (grouped := n_pairs(groups)):
        return 0.0
    observed = n_pairs(groups * (classes.max() + 1) + classes) / grouped
    chance = n_pairs(classes) / (len(classes) * (len(classes) - 1))
    return (observed - chance) / (1 - chance) if chance < 1 else 0.0
