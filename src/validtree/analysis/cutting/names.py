"""`keep_names`: give this run's groups the names that they had in the last.

Each earlier name goes to the group that holds the most of its items, the largest overlaps first,
so a group that has only grown or shrunk always keeps its name. It takes O(n log n) time.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from validtree.analysis.cutting.default import with_default_groups
from validtree.data.arrow import from_arrow
from validtree.data.labels import Labels, printable, repeated
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed
from validtree.tree.marks import FORMERLY, HEIGHT_COLUMN, NO_GROUP, Level
from validtree.tree.tree import Tree

if TYPE_CHECKING:
    import pandas as pd

_UNGROUPED = (NO_GROUP, str(NO_GROUP), "", None)
_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})", re.DOTALL)
_CUT_COLUMN = re.compile(rf"k_\d+|{HEIGHT_COLUMN.pattern}")
LEVEL_COLUMN = re.compile(rf"group|level_\d+|{_CUT_COLUMN.pattern}")
_MISSING = ("NA", "NaN", "nan")
_SEPARATOR, _RETIRED = " | ", "retired: "
_CHANGES_TOLD = 20


class Change(NamedTuple):
    """A `"merge"`, a `"split"`, a `"new"` group or one that is `"gone"`, with the names in it."""

    kind: str
    earlier: tuple[Any, ...]
    now: tuple[Any, ...]

    def __str__(self) -> str:
        earlier, now = (", ".join(printable(str(x)) for x in names) for names in self[1:])
        return {
            "merge": f"{earlier} merged into {now}",
            "split": f"{earlier} split into {now}",
            "new": f"{now} is new",
            "gone": f"{earlier} is gone",
        }[self.kind]


class Naming(NamedTuple):
    """Each group's name, the earlier names of its items with the commonest first, and changes."""

    name: dict[Any, Any]
    sources: dict[Any, list[Any]]
    changes: list[Change]


class EarlierRun(NamedTuple):
    """A table of items: its labels, all its columns as text, and the texts that may be gaps."""

    items: Labels
    columns: dict[str, list[str]]
    gaps: tuple[str, ...] = _MISSING

    def groups(self, column: str) -> dict[str, str]:
        """Return each item's group. A spreadsheet or pandas may have spelled 3 as 3.0."""
        cells = self.columns[column]
        name = {cell: re.sub(r"^(-?\d+)\.0$", r"\1", cell) for cell in set(cells)}
        if "position" not in self.columns:  # our own tables have −1 for none, so NA is a name
            name |= dict.fromkeys(self.gaps, "")
        return by_item(self.items, [name[cell] for cell in cells], "the earlier table")

    def former_names(self, column: str) -> dict[str, list[str]]:
        """Return the names that each group's members had in still earlier runs."""
        texts = self.columns.get(column + FORMERLY, ())
        pairs = zip(self.groups(column).values(), texts, strict=False)
        return {name: text.split(_SEPARATOR) for name, text in pairs if text not in ("", *_MISSING)}


@overload
def keep_names(groups: Tree, earlier: Any, *, retired: Iterable[object] = ()) -> Tree: ...
@overload
def keep_names(
    groups: pd.Series[Any], earlier: pd.Series[Any], *, retired: Iterable[object] = ()
) -> pd.Series[Any]: ...
def keep_names(groups: Any, earlier: Any, *, retired: Iterable[object] = ()) -> Any:
    """Return the groups under their earlier names, so that adding items renumbers nothing.

    When groups merge, the one with the most items in the result lends its name. When one splits,
    its largest part keeps the name. Any other group gets a number above all earlier ones, after the
    names' prefix if they share one, as in `C12`.

    Args:
        groups: A tree. Or a Series of each item's group, in which −1 or a missing value is none.
        earlier: The last run's Series, with numbers or text. For a tree, it may also be that run's
            tree, or its table of items as a data frame. Items may have come and gone.
        retired: Names from still earlier runs, which must not be given out again.

    Returns:
        The tree with all its levels named, and their changes in `info["name_changes"]`. Or a Series
        like `groups`, whose `attrs["changes"]` lists each merge, split, new group and lost one as
        `(kind, earlier, now)`.
    """
    if isinstance(groups, Tree):
        tree = with_default_groups(groups, None)
        return with_earlier_names(tree, tree.labels, _as_run(from_arrow(earlier)), retired)[0]
    import pandas as pd

    now, before = _by_item(groups, "groups"), _by_item(earlier, "earlier")
    naming = match_names(now, before, retired)
    is_text = any(isinstance(name, str) for name in naming.name.values())
    none = str(NO_GROUP) if is_text else NO_GROUP
    names = [naming.name.get(group, none) for group in now.values()]
    named = pd.Series(names, groups.index, name=groups.name)
    named.attrs["changes"] = naming.changes
    return named


def _as_run(earlier: Any) -> EarlierRun:
    """Return a tree's levels, a data frame's columns, or a Series as the column `group`."""
    if isinstance(earlier, Tree):
        earlier, columns = with_default_groups(earlier, None), {}
        for index, level in enumerate(earlier.marked_levels or [earlier.level()]):
            name, groups = earlier.level_name(index), level.groups(earlier).tolist()
            for column, texts in (name, level.names()), (name + FORMERLY, level.former_names):
                if texts is not None:
                    columns[column] = ["" if group < 0 else texts[group] for group in groups]
        columns["group"] = columns[earlier.level_name(earlier.default_level)]
        return EarlierRun(earlier.labels, columns, gaps=())
    if not hasattr(earlier, "iloc"):
        raise InputError(
            f"earlier must be a tree, a data frame or a Series; got {type(earlier).__name__}."
        )
    frame = earlier.to_frame("group") if earlier.ndim == 1 else earlier
    frame = frame.set_index("item") if "item" in frame.columns else frame
    cells = {str(name): _by_item(column, "earlier").values() for name, column in frame.items()}
    columns = {name: ["" if x is None else str(x) for x in own] for name, own in cells.items()}
    return EarlierRun(tuple(map(str, frame.index)), columns, gaps=())


def with_listed_names(tree: Tree, table: EarlierRun) -> Tree:
    """Return the tree with the names in a table that has a row for each group.

    If that has their sizes too, as `describe`'s does, they must be those of the tree's groups.
    """
    groups, names = list(table._replace(gaps=()).groups("group").values()), tree.level().names()
    sizes = Counter(names[group] for group in tree.groups().tolist() if group != NO_GROUP)
    for group, size in zip(groups, table.columns.get("size", ()), strict=False):
        if size.isdecimal() and int(size) != sizes[group]:
            raise InputError(
                f"Group {group!r} has {counted(int(size), 'item')} in the table of names, and "
                f"{sizes[group]:,} here. Give the data and the cut that the table was made with."
            )
    return tree.rename_groups(dict(zip(groups, map(str.strip, table.columns["name"]), strict=True)))


def with_earlier_names(
    tree: Tree, labels: Labels, run: EarlierRun, retired: Iterable[object] = ()
) -> tuple[Tree, list[str]]:
    """Return the tree with its groups named, and lines that tell what changed.

    `labels` are the tree's, spelled as the run's are. A level takes its names from the column of
    its own name, such as `height_5`. The default level falls back on `group`, unless that column
    stands for another cut.
    """
    levels, reserved = list(tree.marked_levels or [tree.level()]), list(map(str, retired))
    has_named_cuts = any(map(_CUT_COLUMN.fullmatch, run.columns))
    changes: dict[str, list[str]] = {}
    told = []
    for index, level in enumerate(levels):
        column = source = tree.level_name(index)
        if column not in run.columns and index == tree.default_level and not has_named_cuts:
            source = "group"
        if source not in run.columns:
            told.append(f"Names in {column}: all new, since the earlier table has no such column.")
            continue
        now, before = by_item(labels, level.groups(tree).tolist(), "the tree"), run.groups(source)
        former = run.former_names(source)
        used = [*reserved, *(x.removeprefix(_RETIRED) for xs in former.values() for x in xs)]
        naming = match_names(now, before, used)
        levels[index] = _with_names(level, naming, former, {*used, *before.values()})
        summary, changes[column] = _news(naming, Counter(before.values()), Counter(now.values()))
        told += [f"Names in {column}: {summary}", *_first_lines(changes[column])]
    if not changes:
        wanted = listed(map(tree.level_name, range(len(levels))))
        known = listed(filter(LEVEL_COLUMN.fullmatch, run.columns)) or "others"
        raise InputError(f"The earlier table has none of the columns {wanted}, only {known}.")
    info = tree.info | {"name_changes": {name: lines for name, lines in changes.items() if lines}}
    return tree.replace(marks=levels, default_level=tree.default_level, info=info), told


def _with_names(
    level: Level, naming: Naming, former: dict[str, list[str]], used: set[str]
) -> Level:
    """Return the level with its names, and with a record of the highest name that was `used`."""
    names = tuple(str(naming.name[group]) for group in range(len(level.nodes)))
    histories = []
    for group, name in enumerate(names):
        earlier = (x for old in naming.sources[group] for x in (old, *former.get(old, ())))
        histories.append([x for x in dict.fromkeys(earlier) if x != name and _RETIRED not in x])
    # If all of a group's members have left, no history has its name, which the next run must skip.
    recorded = {*names, *chain.from_iterable(histories)}
    numbered = filter(None, map(_NUMBERED.fullmatch, sorted((used | recorded) - {str(NO_GROUP)})))
    highest = max(numbered, key=lambda match: int(match[2]), default=None)
    if histories and highest and highest[0] not in recorded:
        histories[0].append(_RETIRED + highest[0])
    return level._replace(group_names=names, former_names=tuple(map(_SEPARATOR.join, histories)))


def _news(naming: Naming, before: Counter[Any], now: Counter[Any]) -> tuple[str, list[str]]:
    """Return a summary and a line for each change, from the groups' sizes in the two runs.

    A lone item that comes or goes is no news.
    """
    size = {name: now[group] for group, name in naming.name.items()}
    changes = [
        change
        for change in naming.changes
        if sum(before[name] for name in change.earlier) + sum(map(size.__getitem__, change.now)) > 1
    ]
    lines = [f"{x}, with {size[x.now[0]]:,} items" if x.kind == "new" else str(x) for x in changes]
    grown = [name for name in size if 0 < before[name] < size[name]]
    for name in sorted(grown, key=lambda name: before[name] - size[name]):
        lines.append(f"{printable(name)} grew from {before[name]:,} to {size[name]:,} items")
    kinds = Counter(change.kind for change in changes)
    counts = f"{counted(kinds['merge'], 'merge')}, {counted(kinds['split'], 'split')}"
    return f"kept, with {counts}, {kinds['new']:,} new and {kinds['gone']:,} gone.", lines


def _first_lines(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _CHANGES_TOLD:,} more"] if len(lines) > _CHANGES_TOLD else []
    return [f"  {line}" for line in lines[:_CHANGES_TOLD] + more]


def _by_item(series: Any, what: str) -> dict[str, Any]:
    if not hasattr(series, "iloc") or series.ndim != 1:
        raise InputError(
            f"{what} must be a Series indexed by item, such as pd.Series(tree.groups(), "
            f"tree.labels); got {type(series).__name__}."
        )
    values = series.astype(object).where(series.notna(), None).tolist()
    # A gap has made pandas hold whole numbers as floats.
    values = [int(x) if isinstance(x, float) and x.is_integer() else x for x in values]
    return by_item(tuple(map(str, series.index.tolist())), values, what)


def by_item(items: Labels, groups: Sequence[Any], owner: str) -> dict[str, Any]:
    """Return each item's group by its label. `owner` is what an error calls them."""
    if not items:
        raise InputError(f"There are no items in {owner}.")
    if (twice := repeated(items)) is not None:
        raise InputError(f"The label {twice!r} stands twice in {owner}, so it cannot be matched.")
    return dict(zip(items, groups, strict=True))


def match_names(
    now: Mapping[str, Hashable], earlier: Mapping[str, Hashable], retired: Iterable[object]
) -> Naming:
    """Name the groups in `now`. Both mappings give each item's group by its label."""
    if not (shared := sorted(now.keys() & earlier.keys())):  # sorted, so row order breaks no tie
        raise InputError(
            f"No item is in both runs: this one's labels are like {next(iter(now))!r}, and the "
            f"earlier one's like {next(iter(earlier))!r}."
        )
    name: dict[Any, Any] = {}
    sources: dict[Any, list[Any]] = {group: [] for group in now.values() if group not in _UNGROUPED}
    parts: dict[Any, list[Any]] = {old: [] for old in earlier.values() if old not in _UNGROUPED}
    taken = set()
    for (group, old), _ in Counter((now[item], earlier[item]) for item in shared).most_common():
        if group in sources and old in parts:
            sources[group].append(old)
            parts[old].append(group)
            if group not in name and old not in taken:
                name[group] = old
                taken.add(old)
    fresh = _fresh_names(list(parts), retired)
    name |= {group: next(fresh) for group in sources if group not in name}
    return Naming(name, sources, _changes(name, sources, parts))


def _changes(
    name: Mapping[Any, Any], sources: Mapping[Any, list[Any]], parts: Mapping[Any, list[Any]]
) -> list[Change]:
    found: dict[str, list[Any]] = defaultdict(list)
    for group, olds in sources.items():
        if len(olds) != 1:
            found["merge" if olds else "new"].append((tuple(olds), (name[group],)))
    for old, groups in parts.items():
        if len(groups) != 1:
            found["split" if groups else "gone"].append(((old,), tuple(map(name.get, groups))))
    kinds = "merge", "split", "new", "gone"
    return [Change(kind, *names) for kind in kinds for names in found[kind]]


def _fresh_names(names: list[Any], retired: Iterable[object]) -> Iterator[Any]:
    """Yield names like these, each with a number above all that were used."""
    numbered = list(filter(None, map(_NUMBERED.fullmatch, map(str, [*names, *retired]))))
    prefixes = {match[1] for match in numbered}
    prefix = prefixes.pop() if len(prefixes) == 1 else ""
    digits = [match[2] for match in numbered if match[1] == prefix]
    width = min(map(len, digits), default=1) if any(x[0] == "0" for x in digits) else 1
    is_text = any(isinstance(name, str) for name in names)
    for number in count(max(map(int, digits), default=-1) + 1):
        yield f"{prefix}{number:0{width}}" if is_text else number
