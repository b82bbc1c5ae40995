"""Which groups a command speaks of: a tree's own, under their numbers, or those of a cut."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import click

from validtree.cli.options import bundle, count_option

if TYPE_CHECKING:
    from validtree.cli.inputs import DataFile
    from validtree.data.base import Data
    from validtree.tree.tree import Tree


class GroupChoice(NamedTuple):
    """At most one way to pick groups."""

    k: int | None
    height: float | None
    level: int | None

    def apply(self, tree: Tree) -> Tree:
        """Return the tree with the chosen groups as its `groups()`."""
        from validtree.analysis.cutting.marking import mark_cuts

        if self.level is not None:
            return tree.replace(marks=[tree.level(self.level)])
        if self.k is not None:
            return mark_cuts(tree, [self.k], [])
        return tree if self.height is None else mark_cuts(tree, [], [self.height])


def read_as_saved(tree_path: str, data_file: DataFile) -> tuple[Tree, Data]:
    """Read a tree and its data. The tree keeps its own order, which numbers its unmarked groups."""
    from validtree.formats.read.trees import read_tree

    saved = read_tree(tree_path)
    data, (tree,), _ = data_file.read_for([(tree_path, saved)])
    has_own_order = tree.has_labels and saved.match_by != "label"
    return (saved if has_own_order and set(saved.labels) == set(tree.labels) else tree), data


def _checked_choice(**given: float | None) -> GroupChoice:
    if sum(value is not None for value in given.values()) > 1:
        raise click.UsageError("Give only one of --k, --height and --level.")
    return GroupChoice(**given)  # type: ignore[arg-type]


choice_options = bundle(
    "groups",
    _checked_choice,
    k=count_option("--k", help="Cut into N groups."),
    height=click.option("--height", type=float, metavar="X", help="Cut at this height."),
    level=click.option(
        "--level", type=int, metavar="N", help="Use this level of groups; 0 is the coarsest."
    ),
)
"""`--k`, `--height` and `--level`, as `groups: GroupChoice`."""
