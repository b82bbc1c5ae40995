"""Where the two nouns meet: making a tree for some data, and matching a given tree to it."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.labels import repeated
from validtree.data.points import Points
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted
from validtree.tree.tree import Tree


def tree_for(
    data: Data,
    parent: ArrayLike,
    height: ArrayLike | None,
    info: Mapping[str, Any],
    values: Mapping[str, ArrayLike] | None = None,
) -> Tree:
    """A tree over the data's items, with heights in its units; `info` has the verb and settings."""
    return Tree(
        parent,
        height,
        data.labels if data.has_labels else None,
        "similarities" if height is not None and data.sign < 0 else "distances",
        values=values,
        annotations=data.annotations,
        info={**info, **data_info(data)},
    )


def data_info(data: Data) -> dict[str, str]:
    """What a tree's `info` records of its data."""
    if isinstance(data, Points):
        return {"data": data.kind, "metric": str(getattr(data.metric, "__name__", data.metric))}
    return {"data": data.kind}


def as_tree(tree: Tree | ArrayLike, data: Data | None = None) -> Tree:
    """A tree or linkage matrix as a `Tree` whose items are numbered and labelled as the data's.

    Items are matched by label where both sides have labels, and otherwise by position.
    """
    if not isinstance(tree, Tree):
        tree = Tree.from_linkage(tree)
    if data is None:
        return tree
    # The order of a Newick string's items says nothing about the order of the data's.
    from_newick = tree.has_labels and tree.info.get("verb") == "from_newick"
    if from_newick and (twice := repeated(tree.labels)) is not None:
        raise InputError(f"The label {twice!r} stands twice in the tree, so it cannot be matched.")
    if from_newick or (tree.has_labels and data.has_labels):
        return tree.reorder(data.labels, "the data")
    if tree.n_items != data.n_items:
        raise InputError(
            f"The tree has {counted(tree.n_items, 'item')} and the data has {data.n_items:,}."
        )
    return tree.replace(labels=data.labels) if data.has_labels else tree
