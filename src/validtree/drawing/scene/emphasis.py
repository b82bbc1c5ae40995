"""Which clusters a picture colours, and which it fades."""

from numbers import Integral
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from validtree.drawing.palette import PALETTE
from validtree.drawing.scene.columns import is_share
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.traversal import first_item, inverse
from validtree.tree.tree import Tree

Color: TypeAlias = str | int | ArrayLike

NO_GROUP = -1
_FIRM_PERCENT = 95
_SELECTING_VERBS = ("finest", "prune", "robust")


class Judgement(NamedTuple):
    """The clusters that passed a test, and a legend's words for those and for the rest."""

    passed: Bools
    pass_name: str
    fail_name: str


def judgement(tree: Tree) -> Judgement | None:
    """The verdict of an audit or else of a bootstrap, if the tree holds one."""
    if "valid" in tree.values:
        passed, names = tree.values["valid"] == 1, ("Valid", "Not valid")
    elif "bp" in tree.values and tree.values["bp"].dtype.kind in "iuf":
        passed = tree.values["bp"] >= _FIRM_PERCENT / (100 if is_share(tree, "bp") else 1)
        names = f"bp ≥ {_FIRM_PERCENT}%", f"bp < {_FIRM_PERCENT}%"
    else:
        return None
    passed[: tree.n_items] = passed[-1] = False
    tally = f"{passed.sum():,} of {len(tree.cluster_nodes):,} clusters"
    return Judgement(passed, f"{names[0]}: {tally}", names[1])


def is_selective(tree: Tree) -> bool:
    """Whether each cluster is a claim. A linkage tree splits every cluster, supported or not."""
    if judgement(tree) is not None:
        return False
    return not tree.is_binary or tree.info.get("verb") in _SELECTING_VERBS


def node_groups(tree: Tree, color: Color) -> Ints:
    """For each node, the group that all its items are in, or else `NO_GROUP`."""
    groups = _item_groups(tree, color)
    if groups.max() < 0:
        return np.full(tree.n_nodes, NO_GROUP)
    least, greatest = first_item(tree.parent, groups), -first_item(tree.parent, -groups)
    return np.where((least == greatest) & (least >= 0), least, NO_GROUP)


def _item_groups(tree: Tree, color: Color) -> Ints:
    if isinstance(color, str):
        check_choice("color", color, ("auto", "groups", "none"))
        grouped = color == "groups" or (color == "auto" and is_selective(tree))
        return tree.groups() if grouped else np.full(tree.n_items, NO_GROUP)
    if isinstance(color, Integral):
        return tree.cut(int(color))
    groups = np.asarray(color)
    if groups.shape != (tree.n_items,) or groups.dtype.kind not in "iub":
        raise InputError(
            f'color must be "auto", "groups", "none", a number of clusters, or a whole number for '
            f"each of the {tree.n_items:,} items. To show names of classes, use annotations."
        )
    return groups.astype(np.int64)


def palette_places(group: Ints, sequence: Ints) -> Ints:
    """Each node's place in `PALETTE`, or `NO_GROUP`.

    Group g has colour g if there are enough colours. If not, the colours repeat along `sequence`,
    which lists nodes of every group, so that neighbours differ.
    """
    if group.max() < len(PALETTE):
        return group
    met = group[sequence]
    names, first = np.unique(met[met != NO_GROUP], return_index=True)
    turn = inverse(np.argsort(first)) % len(PALETTE)
    return np.where(group == NO_GROUP, NO_GROUP, turn[np.searchsorted(names, group)])
