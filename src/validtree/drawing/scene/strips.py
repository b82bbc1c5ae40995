"""Annotations of the items as *strips*: coloured classes, with no colour in two strips."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple, TypeAlias

import numpy as np

from validtree.data.labels import Annotations, Labels, as_labels
from validtree.drawing.number_format import format_number
from validtree.drawing.palette import CATEGORIES, MISSING, OTHER, RAMPS
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice

StripChoice: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[object]] | None

_MAX_DEFAULT_STRIPS = 4
_MAX_CLASSES = 40
_FEW_NUMBERS = 10  # are classes, whatever they are
_MIN_DIGITS, _EXACT_DIGITS = 4, 17
MISSING_TEXTS = frozenset({"", "nan", "NA", "<NA>", "NaT", "None"})


class Strip(NamedTuple):
    """An annotation's classes, their colours, and each item's index among them."""

    name: str
    classes: list[str]
    colors: list[str]
    class_of: Ints


class _Classes(NamedTuple):
    """A strip without colours. `class_of` counts on from `names` to the rare and the missing."""

    names: list[str]
    class_of: Ints
    are_ranges: bool
    n_rare: int = 0


def strips_for(
    wanted: StripChoice, known: Annotations, n_items: int, beside: Sequence[Strip] = ()
) -> list[Strip]:
    """Return the strips that are named or given; by default, the first informative ones.

    They take no colour of the strips that they stand `beside`, while there are others left.
    """
    chosen = {name: _classify(values) for name, values in _columns(wanted, known, n_items).items()}
    if wanted is None:
        informative = (entry for entry in chosen.items() if _is_informative(entry[1]))
        chosen = dict(islice(informative, _MAX_DEFAULT_STRIPS))
    taken = {color for strip in beside for color in strip.colors}
    categories = cycle(sorted(CATEGORIES, key=taken.__contains__))
    ramps = cycle(sorted(RAMPS, key=lambda ramp: ramp[0] in taken))
    return [
        _colored(name, classes, next(ramps) if classes.are_ranges else categories)
        for name, classes in chosen.items()
    ]


def annotation_kind(values: Labels) -> str:
    """Return whether an annotation holds `"classes"`, `"measurements"` or `"identifiers"`."""
    counts = Counter(value for value in values if value not in MISSING_TEXTS)
    if (numbers := _as_numbers(counts)) is not None and _are_measured(numbers, counts.total()):
        return "measurements"
    return "identifiers" if len(counts) > max(_MAX_CLASSES, len(values) / 2) else "classes"


def _columns(wanted: StripChoice, known: Annotations, n_items: int) -> Annotations:
    if wanted is None:
        return known
    if hasattr(wanted, "columns") or isinstance(wanted, Mapping):
        return {
            str(name): as_labels(values, n_items, f"values of {name!r}")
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


def _is_informative(classes: _Classes) -> bool:
    """Return whether a strip is neither one class for all nor a column of identifiers."""
    counts, n_named = np.bincount(classes.class_of), len(classes.names)
    is_mostly_rare = classes.n_rare and counts[n_named] >= counts[:n_named].sum()
    return bool(np.count_nonzero(counts) > 1 and counts[:n_named].max() > 1 and not is_mostly_rare)


def _colored(name: str, classes: _Classes, palette: Iterable[str]) -> Strip:
    texts = [*classes.names, f"{classes.n_rare:,} more", "missing"]
    colors = [*islice(palette, len(classes.names)), OTHER, MISSING]
    used, class_of = np.unique(classes.class_of, return_inverse=True)
    return Strip(name, [texts[k] for k in used], [colors[k] for k in used], class_of)


def _classify(values: Labels) -> _Classes:
    """Return the commonest values as classes or, if they are measurements, their ranges."""
    counts = Counter(value for value in values if value not in MISSING_TEXTS)
    numbers = _as_numbers(counts)
    sort_key = dict(zip(counts, counts if numbers is None else numbers.tolist(), strict=True))
    if numbers is not None and _are_measured(numbers, counts.total()):
        return _ranges(np.array([sort_key.get(value, np.nan) for value in values]))
    names = sorted(dict(counts.most_common(_MAX_CLASSES)), key=sort_key.__getitem__)
    index_of = dict.fromkeys(MISSING_TEXTS, len(names) + 1)
    index_of |= {value: index for index, value in enumerate(names)}
    class_of = np.array([index_of.get(value, len(names)) for value in values])
    return _Classes(names, class_of, False, len(counts) - len(names))


def _as_numbers(values: Iterable[str]) -> Floats | None:
    try:
        return np.array([float(value) for value in values])
    except ValueError:
        return None


def _are_measured(distinct: Floats, n_values: int) -> bool:
    """Return whether numbers are measurements. Numbered classes repeat, and count up from 0 or 1.

    Some programs give −1 to the items in no class.
    """
    if np.isfinite(distinct).sum() <= _FEW_NUMBERS:
        return False
    counts_up = -1 <= distinct.min() <= 1 and distinct.max() <= 1.25 * len(distinct)
    are_few = len(distinct) <= min(_MAX_CLASSES, n_values / 2)
    return not (counts_up and are_few and (distinct % 1 == 0).all())


def _ranges(numbers: Floats) -> _Classes:
    """Return classes that are ranges of about equal size."""
    known, n_steps = np.isfinite(numbers), len(RAMPS[0])
    distinct = np.unique(numbers[known])
    lows = np.unique(np.quantile(numbers[known], np.arange(n_steps) / n_steps, method="lower"))
    highs = np.append(distinct[np.searchsorted(distinct, lows[1:]) - 1], distinct[-1])
    text = _distinct_texts({*lows.tolist(), *highs.tolist()})
    names = [f"{text[low]} to {text[high]}" for low, high in zip(lows, highs, strict=True)]
    class_of = np.where(known, np.searchsorted(lows, numbers, "right") - 1, len(lows) + 1)
    return _Classes(names, class_of, True)


def _distinct_texts(numbers: set[float]) -> dict[float, str]:
    """Return each number's text, with as few digits as tell them all apart."""
    for digits in range(_MIN_DIGITS, _EXACT_DIGITS + 1):
        texts = {number: format_number(number, digits) for number in numbers}
        if len(set(texts.values())) == len(numbers):
            break
    return texts
