"""The groups that a table shows when none were asked for."""

from typing import Any

from numpy.typing import ArrayLike

from validtree.analysis.cutting.choose import choose
from validtree.analysis.cutting.marking import mark_outermost
from validtree.data.base import Data
from validtree.tree.cuts import successive_splits
from validtree.tree.matching import as_tree, matched
from validtree.tree.sureness import is_bootstrapped
from validtree.tree.tree import Tree


def with_default_groups(tree: Tree, data: Data | None, min_bp: float | None = None) -> Tree:
    """Mark a bootstrapped tree's outermost firm clusters, or else a binary tree's best cut.

    Their innermost clusters are only the first pairs. Any other tree is returned as it is.
    """
    if tree.marked_levels:
        return tree
    if is_bootstrapped(tree):
        return mark_outermost(tree, min_bp)
    # If all merges tie with the last, the only cut is into single items.
    has_cut = tree.is_binary and len(next(successive_splits(tree), [])) < tree.n_items - 1
    return choose(tree, data) if has_cut else tree


def matched_with_groups(tree: Tree | ArrayLike, data: Any) -> tuple[Tree, Data | None]:
    """Match a tree to any data, and give it the default groups, numbered as `describe` does."""
    given = as_tree(tree)
    if data is None:
        return with_default_groups(given, None), None
    tree, data = matched(given, data)
    is_reordered = given.has_labels and given.labels != tree.labels
    if is_reordered and given.match_by != "label" and not given.marked_levels:
        cut = with_default_groups(given, data)
        tree = as_tree(cut if cut.marked_levels else cut.replace(marks=[cut.level()]), data)
    return with_default_groups(tree, data), data
