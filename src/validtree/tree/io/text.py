"""Words for a tree and its clusters, which printed trees, figures and pages share."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from validtree.data.labels import printable
from validtree.runtime.arrays import Ints
from validtree.runtime.wording import counted
from validtree.tree.annotations import Classes, are_texts, best_annotation
from validtree.tree.dendrogram import Dendrogram

_LONGEST_LABEL = 60
_MEMBERS_NAMED = 3
_LEAST_SHARE = 1 / 3  # for a class to name a cluster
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
    """Return classes with their shares: `oak 88%, fir 9%`, or `3 (88%), 5 (9%)` if numbered."""
    form = "{} ({})" if any(name[-1:].isdigit() for name in shares) else "{} {}"
    return ", ".join(map(form.format, shares, map(percent_text, shares.values())))


def percent_text(share: float) -> str:
    """Return a share in percent. Only all is 100%, and only none 0%."""
    percent = round(100 * share, 9)
    return "<1%" if 0 < percent < 1 else ">99%" if 99 < percent < 100 else f"{int(percent + 0.5)}%"


def node_titles(tree: Dendrogram, nodes: Iterable[int]) -> list[str]:
    """Return a few words on what each node holds. Each takes time in proportion to its size.

    A title is the first of these that the tree allows:

    - `0.1 to 4.1`: its ends, if only successive items could merge;
    - `Adelie 97%`: its commonest class, if a third have it, in the annotation that agrees best
      with `groups()`; `digit=8 (97%)` if the class is a number;
    - `around x`: its `representative`;
    - `such as x, y, z`: its strongest members or, without `strength`, one from each third of it.

    An item's title is its label. Items without labels go by their texts, if an annotation has any.
    """
    classes, is_sequence = best_annotation(tree), tree.info.get("connectivity") == "ordered"
    texts = None if tree.has_labels else next(filter(are_texts, tree.annotations.values()), None)
    has_representatives = tree.roles.get("representative") == "item"

    def name(item: int) -> str:
        return short_label(tree, item) if texts is None else _shortened(texts[item])

    def title(node: int) -> str:
        if node < tree.n_items:
            return name(node)
        members = tree.order[tree.start[node] :][: tree.size[node]]
        if is_sequence and np.ptp(members) < len(members):
            return f"{name(members.min())} to {name(members.max())}"
        if classes is not None and (text := _commonest_class(classes, members)):
            return text
        if has_representatives and (item := tree.values["representative"][node]) >= 0:
            return f"around {name(item)}"
        names = ", ".join(map(name, _telling(tree, members).tolist()))
        return names if len(members) <= _MEMBERS_NAMED else f"such as {names}"

    return [title(int(node)) for node in nodes]


def _commonest_class(classes: Classes, members: Ints) -> str | None:
    present, counts = np.unique(classes.of_item[members], return_counts=True)
    commonest, share = present[counts.argmax()], counts.max() / len(members)
    if commonest == len(classes.texts) or share < _LEAST_SHARE:
        return None
    text = _shortened(classes.texts[commonest])
    text = f"{_shortened(classes.name)}={text}" if _NUMBER.fullmatch(text) else text
    return shares_text({text: share})


def _telling(tree: Dendrogram, members: Ints) -> Ints:
    """Return a few members that stand for all, which are given from left to right."""
    count = min(_MEMBERS_NAMED, len(members))
    if (strength := tree.values.get("strength")) is not None and strength.dtype.kind == "f":
        return members[np.argsort(-strength[members], kind="stable")[:count]]
    return members[(2 * np.arange(count) + 1) * len(members) // (2 * count)]
