"""Several trees, cut down to the items that all of them have and numbered alike."""

from collections.abc import Sequence

import numpy as np

from validtree.data.labels import Labels, are_matched_by_label, repeated
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed
from validtree.tree.traversal import nearest_marked, sum_up
from validtree.tree.tree import Tree


def on_common_items(trees: Sequence[Tree]) -> list[Tree]:
    """Return the trees on the items that all have. Only their shapes and heights are sure to last.

    Trees with labels are matched by them. One without follows the first that has some, by the
    rules of `are_matched_by_label`.
    """
    named = next((tree for tree in trees if tree.has_labels), trees[0])
    names = [_names_beside(tree, named) for tree in trees]
    if all(own == names[0] for own in names):
        return list(trees)
    for number, own in enumerate(names, 1):
        if (twice := repeated(own)) is not None:
            raise InputError(f"The label {twice!r} stands twice in tree {number}.")
    everywhere = set(names[0]).intersection(*names[1:])
    if len(everywhere) < 2:
        other = next(own for own in names if set(own) != set(names[0]))
        raise InputError(
            f"The trees have {'only one label' if everywhere else 'no label'} in common. "
            f"The first has {listed(names[0])}, and another has {listed(other)}."
        )
    common = [label for label in names[0] if label in everywhere]
    return [
        _induced(tree, _positions(common, own), common)
        for tree, own in zip(trees, names, strict=True)
    ]


def _names_beside(tree: Tree, named: Tree) -> Labels:
    if are_matched_by_label(tree, named):
        return tree.labels
    if tree.n_items != named.n_items:
        raise InputError(
            f"The trees have {named.n_items:,} and {tree.n_items:,} items. "
            "Without labels on both, there is no telling which they share."
        )
    return named.labels


def _positions(labels: list[str], among: Labels) -> Ints:
    position = dict(zip(among, range(len(among)), strict=True))
    return np.fromiter(map(position.__getitem__, labels), np.int64, len(labels))


def _induced(tree: Tree, items: Ints, labels: list[str]) -> Tree:
    """Return the tree that spans some items, in that order: they, and the nodes where they meet."""
    count = np.zeros(tree.n_nodes, np.int64)
    count[items] = 1
    is_occupied = sum_up(tree.parent, count) > 0
    is_fork = np.bincount(tree.parent[:-1][is_occupied[:-1]], minlength=tree.n_nodes) > 1
    kept = np.concatenate([items, np.flatnonzero(is_fork)])
    number = np.full(tree.n_nodes, len(kept) - 1)
    number[kept] = np.arange(len(kept))
    parent = number[nearest_marked(tree.parent, is_fork)[tree.parent[kept]]]
    return Tree(parent, tree.height[kept], labels, tree.kind)
