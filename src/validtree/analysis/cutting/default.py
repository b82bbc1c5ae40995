"""The groups that a table shows when none were asked for."""

from typing import Any

from numpy.typing import ArrayLike

from validtree.analysis.cutting.choose import choose
from validtree.analysis.cutting.marking import mark_outermost
from validtree.data.base import Data
from validtree.runtime.arrays import Ints
from validtree.tree.cuts import successive_splits
from validtree.tree.marks import level_at
from validtree.tree.matching import as_tree, item_ranks, matched
from validtree.tree.sureness import is_bootstrapped
from validtree.tree.tree import Tree


def needs_a_cut(tree: Tree) -> bool:
    """Return whether a tree is unmarked, and its innermost clusters are only the first pairs."""
    if tree.marked_levels:
        return False
    # If all merges tie with the last, the only cut is into single items.
    has_cut = tree.is_binary and len(next(successive_splits(tree), [])) < tree.n_items - 1
    return has_cut or is_bootstrapped(tree)


def with_default_groups(
    tree: Tree, data: Data | None, min_bp: float | None = None, rank: Ints | None = None
) -> Tree:
    """Mark a bootstrapped tree's outermost firm clusters, or else a binary tree's best cut.

    Any other tree keeps its groups. `rank`, from `item_ranks`, numbers those of an unmarked tree.
    """
    if tree.marked_levels:
        return tree
    if needs_a_cut(tree):
        tree = mark_outermost(tree, min_bp) if is_bootstrapped(tree) else choose(tree, data)
    return tree if rank is None else tree.replace(marks=[level_at(tree, tree.group_nodes(), rank)])


def matched_with_groups(tree: Tree | ArrayLike, data: Any) -> tuple[Tree, Data | None]:
    """Match a tree to any data, and give it the default groups."""
    given = as_tree(tree)
    tree, data = (given, None) if data is None else matched(given, data)
    return with_default_groups(tree, data, rank=item_ranks(given, data)), data
