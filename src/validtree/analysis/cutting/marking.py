"""Marking a tree's groups by a given rule, with a sentence that says which they are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.wording import counted
from validtree.tree.cuts import cut_marks
from validtree.tree.marks import Level, level_of
from validtree.tree.sureness import supported_nodes
from validtree.tree.traversal import sum_down
from validtree.tree.tree import Tree


def marked(
    tree: Tree, level: Level, how: str, record: Mapping[str, Any], levels: Sequence[Level] = ()
) -> Tree:
    """Return the tree with `level` as its groups, among any `levels`. Its summary says `how`."""
    levels = sorted(levels or [level], key=lambda level: _fineness(tree, level))
    groups = level.groups(tree)
    summary = counted(len(level.nodes), "group")
    if n_lone := int((np.bincount(groups + 1)[1:] == 1).sum()):
        summary += f" ({n_lone:,} of one item)"
    summary += f": {how}."
    if n_left := int((groups < 0).sum()):
        summary += f" In no group: {n_left:,} of {counted(tree.n_items, 'item')}."
    return tree.replace(
        marks=levels,
        default_level=[other is level for other in levels].index(True),
        info=tree.info | {"summary": summary, "cut": dict(record)},
    )


def _fineness(tree: Tree, level: Level) -> int:
    """Return the number of a level's groups, with each item that is in none as one more."""
    return len(level.nodes) + tree.n_items - int(tree.size[level.nodes].sum())


def _cut_name(rule: str, value: float) -> str:
    """Return the name of a cut's level, and so of its column: `k_3` or `height_2.5`."""
    return f"{'k' if rule == 'n_clusters' else rule}_{value:.15g}"


def mark_cuts(
    tree: Tree,
    counts: Sequence[int],
    heights: Sequence[float],
    min_size: int | None = None,
    rank: Ints | None = None,
) -> Tree:
    """Mark a level for each count of groups and each height. The first one is the default.

    A cut that the tree already marks keeps its groups and their names, as far as `_kept` allows.
    `rank` is that of `level_of`.
    """
    known = {level.name: level for level in tree.marked_levels}
    levels = {}
    for rule, values in ("n_clusters", counts), ("height", heights):
        for value in values:
            whole, name = cut_marks(tree, rule, value), _cut_name(rule, value)
            level = _kept(tree, known[name], whole, min_size) if name in known else None
            level = level or level_of(tree, whole & (tree.size >= (min_size or 1)), name, rank)
            levels[name] = level._replace(height=value) if rule == "height" else level
    # Two heights may give the same groups, and the looser one should still come first.
    ordered = sorted(levels.values(), key=lambda level: -tree.sign * (level.height or 0))
    how = "as asked" if counts else f"the cut at height {heights[0]:.15g}"
    record: dict[str, Any] = {"method": "given", "n_clusters": list(map(int, counts))}
    record["height"] = list(map(float, heights))
    main = next(iter(levels.values()))
    if not min_size and 0 < (sizes := tree.size[main.nodes]).sum() < tree.n_items:
        min_size = int(sizes.min())  # the kept level's own
    if min_size:
        how, record["min_size"] = f"{how}, without those under {min_size:,} items", min_size
    return marked(tree, main, how, record, ordered)


def _kept(tree: Tree, level: Level, whole: Bools, min_size: int | None) -> Level | None:
    """Return a level's groups of `min_size` or more, unless the cut `whole` has further ones.

    By default that is the size of its smallest group.
    """
    wanted = whole & (tree.size >= (min_size or tree.size[level.nodes].min(initial=tree.n_items)))
    has_all = wanted[level.nodes].sum() == wanted.sum()
    return level.renumbered(np.where(wanted, np.arange(tree.n_nodes), -1)) if has_all else None


def mark_outermost(tree: Tree, min_bp: float | None = None) -> Tree:
    """Mark the largest clusters below the root that passed any bootstrap or audit."""
    passed, which = supported_nodes(tree, min_bp)
    passed[: tree.n_items] = passed[-1] = False
    outermost = passed & (sum_down(tree.parent, passed.astype(np.int64)) == 1)
    how = "the outermost clusters"
    if which:
        how += f" {which} ({passed.sum():,} of the {len(tree.cluster_nodes):,} tested)"
    return marked(tree, level_of(tree, outermost), how, {"method": "outermost"})
