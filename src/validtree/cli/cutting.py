"""The options that say which of a tree's clusters are its groups, and what to call them."""

from __future__ import annotations

from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING, Any

import click

from validtree.cli.inputs import InputPath
from validtree.cli.options import bundle, count_option, tell

if TYPE_CHECKING:
    from validtree.analysis.cutting.names import EarlierRun
    from validtree.data.base import Data
    from validtree.tree.tree import Tree


@dataclass(frozen=True)
class Cut:
    """How the user said to cut. A command with further options for that sets the last three."""

    counts: tuple[int, ...] = ()
    heights: tuple[float, ...] = ()
    method: str | None = None
    """`"outermost"`, `"best"` or `"dynamic"`."""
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
            return mark_cuts(tree, self.counts, self.heights, self.min_size)
        if self.method == "outermost":
            return mark_outermost(tree, self.min_bp)
        if self.method is not None:
            method = None if self.method == "best" else self.method
            return choose(tree, data, method, self.min_size, deep_split=self.deep_split)
        return with_default_groups(tree, data, self.min_bp)

    def _named(self, tree: Tree) -> Tree:
        if self.earlier is None:
            return tree
        from validtree.analysis.cutting.names import with_earlier_names, with_listed_names
        from validtree.formats.grids.cells import as_seen

        run = self.earlier
        if next(iter(run.columns)) == "group" and "name" in run.columns:  # a row for each group
            return with_listed_names(tree, run)
        labels = tuple(as_seen(label).strip() for label in tree.labels)
        tree, told = with_earlier_names(tree, labels, run)
        tell("\n".join(told))
        return tree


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
    min_size: int | None = None,
    **methods: bool,
) -> Cut:
    chosen = [method for method, is_given in methods.items() if is_given]
    if len(chosen) + bool(cut_counts or cut_heights) > 1:
        raise click.UsageError("Give only one of --k or --height, --outermost, --best, --dynamic.")
    if min_size and not (cut_counts or cut_heights or methods["best"] or methods["dynamic"]):
        raise click.UsageError(
            "--min-size has an effect only with --k, --height, --best, --dynamic."
        )
    earlier = None
    if names_from is not None:  # a bad table is refused before the work is done
        from validtree.formats.read.groups import read_earlier_run

        earlier = read_earlier_run(names_from)
    counts = tuple(count for given in cut_counts for count in given)
    heights = tuple(height for given in cut_heights for height in given)
    return Cut(counts, heights, chosen[0] if chosen else None, earlier, min_size)


_CUTTING = {
    "cut_counts": click.option(
        "--k",
        "cut_counts",
        type=_Numbers(click.IntRange(min=1)),
        multiple=True,
        metavar="N,...",
        help="Cut into this many groups. A table gets a column for each count.",
    ),
    "cut_heights": click.option(
        "--height",
        "cut_heights",
        type=_Numbers(click.FLOAT),
        multiple=True,
        metavar="X,...",
        help="Cut at these heights, such as 5,10,25. A table gets a column for each. "
        "For the items that are linked within a threshold, cut a single linkage.",
    ),
    "outermost": click.option(
        "--outermost",
        is_flag=True,
        help="Take the largest clusters; after a bootstrap or an audit, the largest that passed.",
    ),
    "best": click.option(
        "--best",
        is_flag=True,
        help="Take the cut with the best silhouette; for Ward's zones of a sequence, the "
        "broken-stick rule.",
    ),
    "dynamic": click.option(
        "--dynamic", is_flag=True, help="Cut each branch by its shape, as R's dynamicTreeCut does."
    ),
    "names_from": click.option(
        "--names-from",
        type=InputPath(),
        metavar="TABLE",
        help="Keep the groups' names from an earlier run's table of items. Or name them from a "
        "table with a row for each group, and the columns group (first) and name.",
    ),
}

cut_options = bundle("cut", _checked_cut, **_CUTTING)
"""`--k`, `--height`, `--outermost`, `--best`, `--dynamic` and `--names-from`, as `cut: Cut`."""

sized_cut_options = bundle(
    "cut",
    _checked_cut,
    **_CUTTING,
    min_size=count_option(
        "--min-size",
        help="The fewest items in a group; the rest get -1.  [default: 20 for --dynamic]",
    ),
)
"""Those and `--min-size`, for a command that has no other use for that name."""
