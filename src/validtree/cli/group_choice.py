"""The options that pick other groups than a tree's own."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import click

from validtree.cli.options import bundle

if TYPE_CHECKING:
    from validtree.runtime.arrays import Array
    from validtree.tree.tree import Tree


class GroupChoice(NamedTuple):
    """At most one way to pick groups."""

    k: int | None
    height: float | None
    level: int | None

    def of(self, tree: Tree) -> Array | None:
        """Return each item's group, or `None` for the tree's own."""
        from validtree.analysis.grouping import level_grouping

        if self.level is not None:
            grouping = level_grouping(tree, self.level)
            return grouping.named(grouping.code)
        return None if self == (None, None, None) else tree.cut(self.k, height=self.height)


def _checked_choice(**given: float | None) -> GroupChoice:
    if sum(value is not None for value in given.values()) > 1:
        raise click.UsageError("Give only one of --k, --height and --level.")
    return GroupChoice(**given)  # type: ignore[arg-type]


choice_options = bundle(
    "groups",
    _checked_choice,
    k=click.option("--k", type=click.IntRange(min=1), metavar="N", help="Cut into N groups."),
    height=click.option("--height", type=float, metavar="X", help="Cut at this height."),
    level=click.option(
        "--level", type=int, metavar="N", help="Use this level of the tree's groups, from 0."
    ),
)
"""`--k`, `--height` and `--level`, as `groups: GroupChoice`."""
