"""Annotations of the items as *strips*: coloured classes, each colour with one meaning."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from validtree.data.labels import Annotations, Labels, as_annotation, as_text
from validtree.drawing.items.ranges import ranges
from validtree.drawing.palette import CATEGORIES, MISSING, OTHER, RAMPS
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.annotations import MISSING_TEXTS, annotation_kind, are_dates

StripChoice: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[object]] | None
ClassColors: TypeAlias = Mapping[str, Any] | None

_MAX_DEFAULT_STRIPS, _MAX_DEFAULT_MEASUREMENTS = 4, 2
_MAX_CLASSES = 40
_SERIAL_SPREAD = 3  # whole numbers so close together would repeat, if they were measured


class Strip(NamedTuple):
    """An annotation's classes, their colours, and each item's index among them."""

    name: str
    classes: list[str]
    colors: list[str]
    class_of: Ints


class _Classes(NamedTuple):
    """A strip without colours. `class_of` counts on from `names` to the rare and the missing.

    Attributes:
        is_serial: Whether the values are running numbers.
        is_main: Whether they are dates, or classes that all have a colour.
    """

    names: list[str]
    class_of: Ints
    are_ranges: bool
    n_rare: int = 0
    is_serial: bool = False
    is_main: bool = False


def strips_for(
    wanted: StripChoice,
    known: Annotations,
    n_items: int,
    class_colors: ClassColors = None,
    beside: Sequence[Strip] = (),
    groups: Ints | None = None,
) -> list[Strip]:
    """Return the strips that are named or given; by default, some that are informative.

    A word has one colour in all of them, and in the strips that they stand `beside`. No other
    colour is used twice while there are any left.
    """
    columns, scales = _columns(wanted, known, n_items), _scales(wanted)
    chosen = {name: _classify(name, x, scales.get(name)) for name, x in columns.items()}
    if wanted is None:
        chosen = {name: chosen[name] for name in _default_names(chosen, groups)}
    asked = _checked_colors(class_colors)
    taken = {color for strip in beside for color in strip.colors}
    categories = cycle(sorted(CATEGORIES, key=taken.__contains__))
    ramps = cycle(sorted(RAMPS, key=lambda ramp: ramp[0] in taken))
    of_word, strips = _word_colors(beside), {}
    # In the annotations' own order, so that reordering the strips changes no colour.
    for name in dict.fromkeys([*(name for name in known if name in chosen), *chosen]):
        palette = iter(next(ramps)) if chosen[name].are_ranges else categories
        colors = [asked.get(x) or of_word.get(x) or next(palette) for x in chosen[name].names]
        strips[name] = _colored(name, chosen[name], colors)
        of_word = _word_colors([strips[name]]) | of_word
    return [strips[name] for name in chosen]


def _checked_colors(class_colors: ClassColors) -> dict[str, str]:
    if not class_colors:
        return {}
    from matplotlib.colors import is_color_like, to_hex

    for name, color in class_colors.items():
        if not is_color_like(color):
            raise InputError(
                f"The colour of {name!r} is {color!r}, which matplotlib does not know."
            )
    return {str(name): to_hex(color) for name, color in class_colors.items()}


def _word_colors(strips: Iterable[Strip]) -> dict[str, str]:
    """Return the colours of the classes that are words. Batch 1 has nothing to do with site 1."""
    return {
        text: color
        for strip in strips
        for text, color in zip(strip.classes, strip.colors, strict=True)
        if text[:1].isalpha() and color in CATEGORIES
    }


def _columns(wanted: StripChoice, known: Annotations, n_items: int) -> Annotations:
    if wanted is None:
        return known
    if hasattr(wanted, "columns") or isinstance(wanted, Mapping):
        return {
            str(name): as_annotation(values, n_items, str(name))
            for name, values in dict(wanted).items()  # type: ignore[arg-type]
        }
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not all(isinstance(name, str) for name in names):
        raise InputError('To show values for the items, name them: annotations={"name": values}.')
    if names and not known:
        raise InputError(f"There is no {names[0]!r} to show: this tree has no annotations.")
    for name in names:
        check_choice("annotations", name, known)
    return {name: known[name] for name in names}


def _scales(wanted: Any) -> dict[str, list[str]]:
    """Return the categories of each given column that is an ordered categorical of pandas."""
    return {
        str(name): list(map(as_text, column.dtype.categories))
        for name, column in (wanted.items() if hasattr(wanted, "items") else ())
        if getattr(getattr(column, "dtype", None), "ordered", False)
    }


def _default_names(annotations: Mapping[str, _Classes], groups: Ints | None) -> list[str]:
    """Return the first classes and dates, and then the measurements that follow the groups best."""
    informative = [name for name, classes in annotations.items() if _is_informative(classes)]
    main = [name for name in informative if annotations[name].is_main][:_MAX_DEFAULT_STRIPS]
    others = [name for name in informative if not annotations[name].is_main]
    if groups is not None:
        others.sort(key=lambda name: -_explained(annotations[name], groups))
    return (main + others[:_MAX_DEFAULT_MEASUREMENTS])[:_MAX_DEFAULT_STRIPS]


def _explained(classes: _Classes, groups: Ints) -> float:
    """Return the share of the variance of the items' ranges that lies between the groups."""
    is_known = classes.class_of < len(classes.names)
    ranks, group = classes.class_of[is_known], groups[is_known] + 1
    if not classes.are_ranges or not ranks.var():
        return 0.0
    means = np.bincount(group, ranks) / np.maximum(1, np.bincount(group))
    return float(means[group].var() / ranks.var())


def _is_informative(classes: _Classes) -> bool:
    """Return whether a strip is neither one class for all nor a column of identifiers."""
    counts, n_named = np.bincount(classes.class_of), len(classes.names)
    is_mostly_rare = classes.n_rare and counts[n_named] >= counts[:n_named].sum()
    is_varied = np.count_nonzero(counts) > 1 and counts[:n_named].max() > 1
    return bool(is_varied and not is_mostly_rare and not classes.is_serial)


def _colored(name: str, classes: _Classes, palette: list[str]) -> Strip:
    texts = [*classes.names, f"{classes.n_rare:,} more", "missing"]
    colors = [*palette, OTHER, MISSING]
    used, class_of = np.unique(classes.class_of, return_inverse=True)
    return Strip(name, [texts[k] for k in used], [colors[k] for k in used], class_of)


def _classify(name: str, values: Labels, scale: list[str] | None) -> _Classes:
    """Return the commonest values as classes, or the ranges of measurements, dates or a scale."""
    counts = Counter(value for value in values if value not in MISSING_TEXTS)
    if scale and counts.keys() & scale:
        return _ranges_along(scale, values)
    if len(counts) > len(RAMPS[0]) and are_dates(list(counts)):
        return _ranges_along(sorted(counts), values, len("YYYY-MM-DD"))
    numbers = _as_numbers(counts)
    sort_key = dict(zip(counts, counts if numbers is None else numbers.tolist(), strict=True))
    if annotation_kind(values, name) == "measurements":
        return _ranges(np.array([sort_key.get(value, np.nan) for value in values]))
    names = sorted(dict(counts.most_common(_MAX_CLASSES)), key=sort_key.__getitem__)
    index_of = dict.fromkeys(MISSING_TEXTS, len(names) + 1)
    index_of |= {value: index for index, value in enumerate(names)}
    class_of = np.array([index_of.get(value, len(names)) for value in values])
    return _Classes(
        names, class_of, False, len(counts) - len(names), is_main=len(counts) == len(names)
    )


def _as_numbers(values: Iterable[str]) -> Floats | None:
    try:
        return np.array([float(value) for value in values])
    except ValueError:
        return None


def _ranges_along(scale: list[str], values: Labels, n_letters: int | None = None) -> _Classes:
    """Return the ranges of texts that have this order, named by the first letters of their ends."""
    rank = {text: float(at) for at, text in enumerate(scale)}
    ranks = np.array([rank.get(value, np.nan) for value in values])
    return _ranges(ranks, lambda at: scale[int(at)][:n_letters])


def _ranges(numbers: Floats, text: Callable[[float], str] | None = None) -> _Classes:
    is_known = np.isfinite(numbers)
    known = numbers[is_known]
    names, range_of = ranges(known, len(RAMPS[0]), text)
    class_of = np.full(len(numbers), len(names) + 1)
    class_of[is_known] = range_of
    is_dense = not (known % 1).any() and np.ptp(known) < _SERIAL_SPREAD * len(known)
    is_serial = is_dense and text is None and len(np.unique(known)) == len(known)
    return _Classes(names, class_of, True, is_serial=bool(is_serial), is_main=text is not None)
