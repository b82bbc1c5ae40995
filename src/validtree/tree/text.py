"""Words for a tree and its clusters, which printed trees, figures and pages share."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from validtree.data.labels import printable
from validtree.runtime.arrays import Ints
from validtree.runtime.wording import counted
from validtree.tree.annotations import Classes, best_annotation
from validtree.tree.dendrogram import Dendrogram

_LONGEST_LABEL = 60
_MEMBERS_NAMED = 3
_NUMBER = re.compile(r"-?[\d.]+")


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


def shares_text(shares: Mapping[str, float]) -> str:
    """Return classes with their shares: `oak 88%, fir 9%`, or `3 (88%), 5 (9%)` if numbered.

    A share is rounded down, so that 100% means all.
    """
    form = "{} ({})" if any(name[-1:].isdigit() for name in shares) else "{} {}"
    percents = (int(round(100 * share, 9)) for share in shares.values())
    return ", ".join(map(form.format, shares, (f"{x}%" if x else "<1%" for x in percents)))


def node_titles(tree: Dendrogram, nodes: Iterable[int]) -> list[str]:
    """Return a few words on what each node holds. Each takes time in proportion to its size.

    A title is the first of these that the tree allows:

    - `Adelie 97%`: its commonest class, in the annotation that agrees best with `groups()`;
      `digit=8 (97%)` if the class is a number;
    - `around x`: its `representative`;
    - `such as x, y, z`: its strongest members or, without `strength`, one from each third of it.

    An item's title is its label.
    """
    classes = best_annotation(tree)
    return [_title(tree, int(node), classes) for node in nodes]


def _title(tree: Dendrogram, node: int, classes: Classes | None) -> str:
    if node < tree.n_items:
        return short_label(tree, node)
    members = tree.order[tree.start[node] :][: tree.size[node]]
    if classes is not None:
        present, counts = np.unique(classes.of_item[members], return_counts=True)
        if (commonest := present[counts.argmax()]) < len(classes.texts):
            text = _shortened(classes.texts[commonest])
            text = f"{_shortened(classes.name)}={text}" if _NUMBER.fullmatch(text) else text
            return shares_text({text: counts.max() / len(members)})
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
