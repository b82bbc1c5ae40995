"""Columns of notes about the items, as a few coloured classes each."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from validtree.data.labels import Annotations, Items, Labels, as_labels
from validtree.drawing.palette import CATEGORIES, OTHER, RAMP
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice

Wanted: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[object]] | None

_SHOWN_UNASKED = 4
_MISSING = frozenset({"", "nan", "NA", "<NA>", "None"})


class Strip(NamedTuple):
    name: str
    classes: list[str]
    colors: list[str]
    class_of: Ints
    """Each item's place in `classes`."""


def known_notes(tree: Items, data: Items | None) -> Annotations:
    """The annotations of the data and of the tree."""
    return {**({} if data is None else data.annotations), **tree.annotations}


def strips_for(wanted: Wanted, known: Annotations, n_items: int) -> list[Strip]:
    """The strips that are named or given; by default, the first known ones that say something."""
    if wanted is None:
        strips = (_strip(name, notes) for name, notes in known.items())
        return [strip for strip in strips if _is_telling(strip)][:_SHOWN_UNASKED]
    if hasattr(wanted, "columns") or isinstance(wanted, Mapping):
        columns = dict(wanted)  # type: ignore[arg-type]
        return [
            _strip(str(name), as_labels(notes, n_items, f"values of {name!r}"))
            for name, notes in columns.items()
        ]
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not all(isinstance(name, str) for name in names):
        raise InputError('To show values for the items, name them: annotations={"name": values}.')
    if names and not known:
        raise InputError(f"There is no {names[0]!r} to show: this tree has no annotations.")
    for name in names:
        check_choice("annotations", name, known)
    return [_strip(name, known[name]) for name in names]


def _is_telling(strip: Strip) -> bool:
    """One class for all says nothing, and nor does a column of identifiers."""
    in_other = np.mean(strip.class_of == len(CATEGORIES))
    return 1 < len(strip.classes) < len(strip.class_of) and in_other < 0.5


def _strip(name: str, notes: Labels) -> Strip:
    counts = Counter(notes)
    numbers = _as_numbers(list(counts))
    if numbers is not None and np.isfinite(numbers).sum() > len(CATEGORIES):
        number_of = dict(zip(counts, numbers.tolist(), strict=True))
        return _ranges(name, np.array([number_of[note] for note in notes]))
    common = [note for note, _ in counts.most_common(len(CATEGORIES))]
    rank = dict(zip(counts, counts if numbers is None else numbers, strict=True))
    classes = sorted(common, key=rank.__getitem__)
    place = {note: index for index, note in enumerate(classes)}
    class_of = np.array([place.get(note, len(classes)) for note in notes])
    classes, colors = [note or "(blank)" for note in classes], list(CATEGORIES[: len(classes)])
    if rare := len(counts) - len(classes):
        classes.append(f"{rare:,} more" if rare > 1 else notes[class_of.argmax()])
        colors.append(OTHER)
    return Strip(name, classes, colors, class_of)


def _as_numbers(notes: list[str]) -> Floats | None:
    try:
        return np.array([np.nan if note in _MISSING else float(note) for note in notes])
    except ValueError:
        return None


def _ranges(name: str, numbers: Floats) -> Strip:
    """Classes of about equal size."""
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    shares = np.arange(len(RAMP)) / len(RAMP)
    lows = np.unique(np.quantile(numbers[known], shares, method="lower"))
    bounds = [*np.searchsorted(distinct, lows), len(distinct)]
    classes = [f"{distinct[a]:.4g} to {distinct[b - 1]:.4g}" for a, b in pairwise(bounds)]
    class_of = np.where(known, np.searchsorted(lows, numbers, "right") - 1, len(lows))
    colors = list(RAMP[: len(lows)])
    if not known.all():
        classes, colors = [*classes, "missing"], [*colors, OTHER]
    return Strip(name, classes, colors, class_of)
