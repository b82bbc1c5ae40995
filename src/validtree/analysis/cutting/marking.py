"""Marking a tree's groups by a given rule, with a sentence that says which they are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from validtree.runtime.arrays import Bools
from validtree.runtime.wording import counted
from validtree.tree.cuts import cut_marks
from validtree.tree.marks import Level, level_of
from validtree.tree.traversal import sum_down
from validtree.tree.tree import Tree

FIRM_BP = 0.95
_FIRM_STABILITY = 0.9


def marked(
    tree: Tree, level: Level, how: str, record: Mapping[str, Any], levels: Sequence[Level] = ()
) -> Tree:
    """Return the tree with `level` as its groups, among any `levels`. Its summary says `how`."""
    levels = sorted(levels or [level], key=lambda level: len(level.nodes))
    summary = f"{counted(len(level.nodes), 'group')}: {how}."
    if n_left := int((level.groups(tree) < 0).sum()):
        summary += f" In no group: {n_left:,} of {counted(tree.n_items, 'item')}."
    return tree.replace(
        marks=levels,
        default_level=[other is level for other in levels].index(True),
        info=tree.info | {"summary": summary, "cut": dict(record)},
    )


def mark_cuts(tree: Tree, counts: Sequence[int], heights: Sequence[float]) -> Tree:
    """Mark a level for each count of groups and each height. The first one is the default."""
    levels = [level_of(tree, cut_marks(tree, "n_clusters", k), f"k_{k}") for k in counts]
    levels += [level_of(tree, cut_marks(tree, "height", h), f"height_{h:.15g}") for h in heights]
    by_name = {level.name: level for level in levels}
    # Two heights may give the same groups, and the looser one should still come first.
    looseness = {f"height_{h:.15g}": tree.sign * h for h in heights}
    ordered = sorted(by_name.values(), key=lambda level: -looseness.get(level.name, 0))
    first = by_name[levels[0].name]
    how = "the cut into that many" if counts else f"the cut at height {heights[0]:.15g}"
    record = {"method": "given", "n_clusters": list(counts), "height": list(heights)}
    return marked(tree, first, how, record, ordered)


def is_bootstrapped(tree: Tree) -> bool:
    """Return whether a tree's clusters have bootstrap probabilities."""
    return "bp" in tree.values and tree.values["bp"].dtype.kind == "f"


def mark_outermost(tree: Tree, min_bp: float | None = None) -> Tree:
    """Mark the largest clusters below the root that passed any bootstrap or audit."""
    passed, which = _supported(tree, min_bp)
    passed[: tree.n_items] = passed[-1] = False
    outermost = passed & (sum_down(tree.parent, passed.astype(np.int64)) == 1)
    how = "the outermost clusters"
    if which:
        how += f" {which} ({passed.sum():,} of the {len(tree.cluster_nodes):,} tested)"
    return marked(tree, level_of(tree, outermost), how, {"method": "outermost"})


def _supported(tree: Tree, min_bp: float | None) -> tuple[Bools, str]:
    """Return which nodes the tree's values support, and words for that."""
    values = tree.values
    if is_bootstrapped(tree):
        least = FIRM_BP if min_bp is None else min_bp
        firm, which = values["bp"] >= least, f"with bp ≥ {least:g}"
        if min_bp is not None or "stability" not in values:
            return firm, which
        # A cluster of most of the items overlaps well with any other such.
        is_stable = (values["stability"] >= _FIRM_STABILITY) & (2 * tree.size <= tree.n_items)
        return firm | is_stable, f"{which} or stability ≥ {_FIRM_STABILITY:g}"
    if "valid" in values and values["valid"].dtype == bool:
        return values["valid"].copy(), "that are valid"
    return np.ones(tree.n_nodes, dtype=bool), ""
