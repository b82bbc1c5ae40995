"""`consensus`: the majority-rule tree of many (Margush and McMorris, 1981).

As in Amenta, Clarke and St. John (2003), a cluster is known by the sum of its items' random keys,
here of 128 bits. Some tree has both a majority cluster and its parent in the result, so that parent
is the smallest of its nearest majority ancestors in all trees. It takes a sort of all the clusters.
"""

import warnings
from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from validtree.analysis.comparison.common_items import on_common_items
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted
from validtree.tree.matching import as_tree
from validtree.tree.traversal import max_up, nearest_marked
from validtree.tree.tree import Tree


def consensus(trees: Iterable[Tree | ArrayLike], threshold: float = 0.5) -> Tree:
    """Return the tree of the clusters that most of these trees have, each with its `share` of them.

    Items are matched by label. Those that some tree lacks are left out, with a warning. A cluster's
    height is its mean `rising_height` in the trees that have it, or else its highest child's.

    Args:
        trees: Trees or linkage matrices.
        threshold: Keep the clusters in more than this share of the trees, or for 1 in all. It is at
            least 0.5, because rarer clusters can contradict each other.
    """
    if not (isinstance(threshold, Real) and 0.5 <= threshold <= 1):
        raise InputError(
            f"threshold must be from 0.5 to 1, or the clusters could overlap; got {threshold!r}."
        )
    if not isinstance(trees, Iterable) or isinstance(trees, str) or getattr(trees, "ndim", 3) < 3:
        raise InputError(f"Give a list of trees; got one {type(trees).__name__}.")
    if not (given := [as_tree(tree) for tree in trees]):
        raise InputError("There are no trees.")
    common = on_common_items(given)
    n = common[0].n_items
    if (most := max(tree.n_items for tree in given)) > n:
        warnings.warn(
            f"The trees have up to {most:,} items, and their consensus is of the "
            f"{counted(n, 'item')} that all have.",
            stacklevel=2,
        )

    numbers = _numbered_nodes(common)
    count = np.bincount(np.concatenate(numbers))
    share = count / len(common)
    is_kept = (share > threshold) | (count == len(common))
    place, height = np.cumsum(is_kept) - 1, np.zeros(len(count))
    parent = np.full(place[-1] + 1, place[-1])
    for tree, number in zip(common, numbers, strict=True):
        kept = is_kept[number]
        own, above = number[kept], number[nearest_marked(tree.parent, kept)[tree.parent[kept]]]
        parent[place[own]] = np.minimum(parent[place[own]], place[above])
        height[own] += tree.rising_height[kept] / count[own]
    share[:n] = np.nan

    named = next((tree for tree in common if tree.has_labels), common[0])
    settings = given[0].data_settings
    return Tree(
        parent,
        max_up(parent, height[is_kept]),
        named.labels if named.has_labels else None,
        values={"share": share[is_kept]},
        annotations=_annotations(given, named),
        info={"verb": "consensus", "n_trees": len(common), "threshold": float(threshold)},
        data_settings=settings if all(tree.data_settings == settings for tree in given) else None,
        match_by=next((tree for tree in given if tree.has_labels), given[0]).match_by,
    )


def _numbered_nodes(trees: list[Tree]) -> list[Ints]:
    """Return a number for each node of each tree: the same for the same items, rising with size."""
    n = trees[0].n_items
    keys = np.random.default_rng(0).integers(2**64, size=(2, n), dtype=np.uint64)
    parts = []
    for tree in trees:
        running = np.zeros((2, n + 1), np.uint64)
        keys[:, tree.order].cumsum(axis=1, out=running[:, 1:])
        start, size = tree.start[n:], tree.size[n:]
        parts.append([*(running[:, start + size] - running[:, start]), size])
    low, high, size = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort([low, high, size])
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(low[order]) != 0) | (np.diff(high[order]) != 0)
    number = np.empty(len(order), np.int64)
    number[order] = n - 1 + is_new.cumsum()
    ends = np.cumsum([tree.n_nodes - n for tree in trees])
    return [np.concatenate([np.arange(n), own]) for own in np.split(number, ends[:-1])]


def _annotations(trees: list[Tree], result: Tree) -> dict[str, list[str]]:
    """Return the first annotations that a tree has, for the items of the result."""
    source = next((tree for tree in trees if tree.annotations), None)
    if source is None:
        return {}
    is_aligned = not source.has_labels and source.n_items == result.n_items
    items = range(result.n_items) if is_aligned else source.index_of(result.labels)
    return {name: [column[item] for item in items] for name, column in source.annotations.items()}
