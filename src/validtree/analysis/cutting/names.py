"""`keep_names`: give this run's groups the names that they had in the last.

Each earlier name goes to the group that holds the most of its items, the largest overlaps first,
so a group that has only grown or shrunk always keeps its name. It takes O(n log n) time.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from validtree.data.labels import Labels, printable, repeated
from validtree.runtime.errors import InputError
from validtree.tree.marks import NO_GROUP

if TYPE_CHECKING:
    import pandas as pd

_UNGROUPED = (NO_GROUP, str(NO_GROUP), "", None)
_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})", re.DOTALL)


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


def keep_names(
    groups: pd.Series[Any], earlier: pd.Series[Any], *, retired: Iterable[object] = ()
) -> pd.Series[Any]:
    """Return the groups under their earlier names, so that adding items renumbers nothing.

    When groups merge, the one with the most items in the result lends its name. When one splits,
    its largest part keeps the name. Any other group gets a number above all earlier ones, after the
    names' prefix if they share one, as in `C12`.

    Args:
        groups: Each item's group, indexed by item. −1 or a missing value is none, and becomes −1.
        earlier: The same from the last run, with numbers or text. Items may have come and gone.
        retired: Names from still earlier runs, which must not be given out again.

    Returns:
        A Series like `groups`. Its `attrs["changes"]` lists each merge, split, new group and lost
        one as `(kind, earlier, now)`.
    """
    import pandas as pd

    now, before = _by_item(groups, "groups"), _by_item(earlier, "earlier")
    naming = match_names(now, before, retired)
    is_text = any(isinstance(name, str) for name in naming.name.values())
    none = str(NO_GROUP) if is_text else NO_GROUP
    names = [naming.name.get(group, none) for group in now.values()]
    named = pd.Series(names, groups.index, name=groups.name)
    named.attrs["changes"] = naming.changes
    return named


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
