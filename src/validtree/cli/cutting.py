"""The options that say which of a tree's clusters are its groups, and what to call them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING, Any

import click

from validtree.cli.inputs import InputPath
from validtree.cli.options import bundle, tell
from validtree.runtime.wording import counted

if TYPE_CHECKING:
    from validtree.analysis.cutting.names import Change
    from validtree.data.base import Data
    from validtree.formats.read.groups import EarlierRun
    from validtree.tree.tree import Tree

_CHANGES_TOLD = 20


@dataclass(frozen=True)
class Cut:
    """How the user said to cut. A command with further options for that sets the last three."""

    counts: tuple[int, ...] = ()
    heights: tuple[float, ...] = ()
    method: str | None = None
    """`"outermost"`, or one of `choose`'s."""
    earlier: EarlierRun | None = None
    min_size: int | None = None
    deep_split: int = 1
    min_bp: float | None = None

    def apply(self, tree: Tree, data: Data | None, needs_groups: bool) -> Tree:
        """Return the tree with its groups marked and named, as far as that was asked for."""
        if self.counts or self.heights or self.method or self.earlier or needs_groups:
            return self._named(self._marked(tree, data))
        return tree

    def _marked(self, tree: Tree, data: Data | None) -> Tree:
        from validtree.analysis.cutting.choose import choose
        from validtree.analysis.cutting.default import with_default_groups
        from validtree.analysis.cutting.marking import mark_cuts, mark_outermost

        if self.counts or self.heights:
            return mark_cuts(tree, self.counts, self.heights)
        if self.method == "outermost":
            return mark_outermost(tree, self.min_bp)
        if self.method is not None:
            return choose(tree, data, self.method, self.min_size, deep_split=self.deep_split)
        return with_default_groups(tree, data, self.min_bp)

    def _named(self, tree: Tree) -> Tree:
        if self.earlier is None:
            return tree
        from validtree.formats.read.groups import with_earlier_names

        tree, changes = with_earlier_names(tree, self.earlier)
        for column, found in changes.items():
            tell(f"Names in {column}: {_told(found)}")
        return tree


def _told(changes: list[Change] | None) -> str:
    if changes is None:
        return "all new, since the earlier table has no such column."
    kinds = Counter(change.kind for change in changes)
    counts = f"{counted(kinds['merge'], 'merge')}, {counted(kinds['split'], 'split')}"
    lines = [f"kept, with {counts}, {kinds['new']:,} new and {kinds['gone']:,} gone."]
    events = [f"  {change}" for change in changes if change.kind in ("merge", "split")]
    more = [f"  and {len(events) - _CHANGES_TOLD:,} more"] if len(events) > _CHANGES_TOLD else []
    return "\n".join(lines + events[:_CHANGES_TOLD] + more)


class _Numbers(click.ParamType):  # type: ignore[type-arg]
    """Numbers with commas between them."""

    name = "numbers"

    def __init__(self, each: Any) -> None:
        self._each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        numbers = [self._each.convert(text, param, ctx) for text in str(value).split(",")]
        if any(map(isnan, numbers)):
            self.fail("nan is no height.", param, ctx)
        return numbers


def _checked_cut(
    cut_counts: tuple[list[int], ...],
    cut_heights: tuple[list[float], ...],
    names_from: str | None,
    **methods: bool,
) -> Cut:
    chosen = [method for method, is_given in methods.items() if is_given]
    if len(chosen) + bool(cut_counts or cut_heights) > 1:
        raise click.UsageError("Give only one of --k or --height, --outermost, --best, --dynamic.")
    earlier = None
    if names_from is not None:  # a bad table is refused before the work is done
        from validtree.formats.read.groups import read_earlier_run

        earlier = read_earlier_run(names_from)
    counts = tuple(count for given in cut_counts for count in given)
    heights = tuple(height for given in cut_heights for height in given)
    return Cut(counts, heights, chosen[0] if chosen else None, earlier)


cut_options = bundle(
    "cut",
    _checked_cut,
    cut_counts=click.option(
        "--k",
        "cut_counts",
        type=_Numbers(click.IntRange(min=1)),
        multiple=True,
        metavar="N,...",
        help="Cut into this many groups. A table gets a column for each count.",
    ),
    cut_heights=click.option(
        "--height",
        "cut_heights",
        type=_Numbers(click.FLOAT),
        multiple=True,
        metavar="X,...",
        help="Cut at these heights, such as 5,10,25. A table gets a column for each. "
        "For the items that are linked within a threshold, cut a single linkage.",
    ),
    outermost=click.option(
        "--outermost",
        is_flag=True,
        help="Take the largest clusters; after a bootstrap or an audit, the largest that passed.",
    ),
    silhouette=click.option(
        "--best", "silhouette", is_flag=True, help="Take the cut with the best silhouette."
    ),
    dynamic=click.option(
        "--dynamic", is_flag=True, help="Cut each branch by its shape, as R's dynamicTreeCut does."
    ),
    names_from=click.option(
        "--names-from",
        type=InputPath(),
        metavar="TABLE",
        help="Keep the groups' names from an earlier run's table of items.",
    ),
)
"""`--k`, `--height`, `--outermost`, `--best`, `--dynamic` and `--names-from`, as `cut: Cut`."""
