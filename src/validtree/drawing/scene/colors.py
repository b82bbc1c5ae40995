"""Which clusters a picture colours, and which it fades."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from validtree.drawing.palette import PALETTE
from validtree.drawing.scene.node_values import is_share
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.marks import NO_GROUP, Level, item_groups, level_of
from validtree.tree.sureness import DISTINCT, FIRM_BP, MEANINGS, sureness
from validtree.tree.traversal import min_over_items, sum_down
from validtree.tree.tree import Tree

Color: TypeAlias = str | int | ArrayLike | Level

_PASSING_BP = round(100 * FIRM_BP)  # per cent
_MOST_CUT_LEVELS = 6
_SELECTING_VERBS = ("finest", "prune", "robust")
_TRIVIAL_RATIO = 20  # a cluster is trivial beside one that is so many times as large


class PassFail(NamedTuple):
    """The clusters that passed a test, and a legend's words for those and for the rest."""

    passed: Bools
    pass_name: str
    fail_name: str
    tells_sureness: bool = False


def pass_fail(tree: Tree) -> PassFail | None:
    """Return the outcome of the test for distinct groups, an audit or a bootstrap, if any."""
    if node_sureness(tree, [tree.root]) is not None:
        passed = tree.values["distinct"].copy()
        passed[: tree.n_items] = passed[-1] = False
        return PassFail(passed, f"{DISTINCT}: {MEANINGS[DISTINCT]}", f"not {DISTINCT}", True)
    if "valid" in tree.values:
        passed, names = tree.values["valid"] == 1, ("Valid", "Not valid")
    elif "bp" in tree.values and tree.values["bp"].dtype.kind in "iuf":
        passed = tree.values["bp"] >= _PASSING_BP / (100 if is_share(tree, "bp") else 1)
        names = f"bp ≥ {_PASSING_BP}%", f"bp < {_PASSING_BP}%"
    else:
        return None
    passed[: tree.n_items] = passed[-1] = False
    tally = f"{passed.sum():,} of {len(tree.cluster_nodes):,} clusters"
    return PassFail(passed, f"{names[0]}: {tally}", names[1])


def node_sureness(tree: Tree, nodes: Ints | list[int]) -> list[str] | None:
    """Return the word for how sure each of these nodes is, if the tree has been tested for that."""
    words = sureness({name: column[nodes] for name, column in tree.values.items()})
    return None if words is None else words.tolist()


def is_selective(tree: Tree) -> bool:
    """Return whether each cluster is a claim. A linkage tree splits all, supported or not."""
    if pass_fail(tree) is not None:
        return False
    return not tree.is_binary or tree.info.get("verb") in _SELECTING_VERBS


def numbered_groups(tree: Tree, color: Color) -> Level | None:
    """Return the groups that are coloured, if they are those that a table has numbers for.

    A count must have become its level, by `ranked_color`.
    """
    if isinstance(color, Level):
        return color
    is_own = isinstance(color, str) and color in ("auto", "groups")
    return tree.level() if tree.marked_levels and is_own else None


def are_boxed(tree: Tree, level: Level) -> Bools:
    """Mark the groups that get a box and a colour: not those of one item, if most are such."""
    is_lone = level.nodes < tree.n_items
    return np.asarray(~is_lone | (2 * is_lone.sum() <= len(is_lone)))


def cut_levels(tree: Tree, shown: Level) -> list[Level]:
    """Return the level that is shown, among any other cuts that the user has asked for."""
    levels = tree.marked_levels
    are_cuts = shown.name and any(level is shown for level in levels)
    return list(levels) if are_cuts and len(levels) <= _MOST_CUT_LEVELS else [shown]


def boxed_groups(tree: Tree, level: Level) -> Ints:
    """Return each item's group, or `NO_GROUP` if that has no box."""
    groups = level.groups(tree)
    return np.where(np.append(are_boxed(tree, level), False)[groups], groups, NO_GROUP)


def prominent_groups(tree: Tree, eligible: Bools) -> Ints:
    """Return each item's group, among the disjoint eligible clusters that tell most of the items.

    A cluster of s of the n items is worth s·log(s)·(1 − s/n): little if it is a pair, or nearly
    everything. One pass up the tree finds the set of the greatest worth.
    """
    size = tree.size
    worth = np.where(eligible, size * np.log(size) * (1 - size / tree.n_items), 0)
    own, parent, below = worth.tolist(), tree.parent.tolist(), [0.0] * tree.n_nodes
    for node in range(tree.n_items, tree.root):
        below[parent[node]] += max(own[node], below[node])
    wins = worth > below
    chosen = wins & (sum_down(tree.parent, wins.astype(np.int64)) == 1)
    chosen &= size * _TRIVIAL_RATIO > size[chosen].max(initial=0)
    return item_groups(tree, level_of(tree, chosen).nodes)


def node_groups(tree: Tree, color: Color) -> Ints:
    """Return, for each node, the group that all its items are in, or else `NO_GROUP`."""
    groups = _item_groups(tree, color)
    if groups.max() < 0:
        return np.full(tree.n_nodes, NO_GROUP)
    least, greatest = min_over_items(tree.parent, groups), -min_over_items(tree.parent, -groups)
    return np.where((least == greatest) & (least >= 0), least, NO_GROUP)


def group_roots(tree: Tree, group: Ints) -> Bools:
    """Mark the nodes that lie in one group, and whose parents do not."""
    return np.asarray((group != NO_GROUP) & (group != group[tree.parent]))


def _item_groups(tree: Tree, color: Color) -> Ints:
    if (level := numbered_groups(tree, color)) is not None:
        return boxed_groups(tree, level)
    if isinstance(color, str):
        check_choice("color", color, ("auto", "groups", "none"))
        if color == "auto" and is_selective(tree):
            return prominent_groups(tree, np.ones(tree.n_nodes, dtype=bool))
        return tree.groups() if color == "groups" else np.full(tree.n_items, NO_GROUP)
    groups = np.asarray(color)
    if groups.shape != (tree.n_items,) or groups.dtype.kind not in "iub":
        raise InputError(
            f'color must be "auto", "groups", "none", a number of clusters, or a whole number for '
            f"each of the {tree.n_items:,} items. To show names of classes, use annotations."
        )
    return groups.astype(np.int64)


def palette_indices(tree: Tree, group: Ints, level: Level | None = None) -> Ints:
    """Return the index into `PALETTE` for each of these groups, or `NO_GROUP`.

    It is the group's number, so that all pictures agree, less any groups of its `level` before it
    that have no box.
    """
    if level is not None:
        group = np.append(np.cumsum(are_boxed(tree, level)) - 1, NO_GROUP)[group]
    return np.where(group == NO_GROUP, NO_GROUP, group % len(PALETTE))
