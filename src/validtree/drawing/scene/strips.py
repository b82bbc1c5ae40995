"""Annotations of the items as *strips*: a few coloured classes each."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from validtree.data.labels import Annotations, Items, Labels, as_labels
from validtree.drawing.number_format import format_number
from validtree.drawing.palette import CATEGORIES, OTHER, RAMP
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice

StripChoice: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[object]] | None

_MAX_DEFAULT_STRIPS = 4
_MIN_DIGITS, _EXACT_DIGITS = 4, 17
_MISSING = frozenset({"", "nan", "NA", "<NA>", "None"})


class Strip(NamedTuple):
    """An annotation's classes, their colours, and each item's index among them."""

    name: str
    classes: list[str]
    colors: list[str]
    class_of: Ints


def known_annotations(tree: Items, data: Items | None) -> Annotations:
    """Return the annotations of the data and of the tree."""
    return {**({} if data is None else data.annotations), **tree.annotations}


def strips_for(wanted: StripChoice, known: Annotations, n_items: int) -> list[Strip]:
    """Return the strips that are named or given; by default, the first informative ones."""
    if wanted is None:
        strips = (_strip(name, values) for name, values in known.items())
        return [strip for strip in strips if _is_informative(strip)][:_MAX_DEFAULT_STRIPS]
    if hasattr(wanted, "columns") or isinstance(wanted, Mapping):
        columns = dict(wanted)  # type: ignore[arg-type]
        return [
            _strip(str(name), as_labels(values, n_items, f"values of {name!r}"))
            for name, values in columns.items()
        ]
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not all(isinstance(name, str) for name in names):
        raise InputError('To show values for the items, name them: annotations={"name": values}.')
    if names and not known:
        raise InputError(f"There is no {names[0]!r} to show: this tree has no annotations.")
    for name in names:
        check_choice("annotations", name, known)
    return [_strip(name, known[name]) for name in names]


def _is_informative(strip: Strip) -> bool:
    """Return whether a strip is neither one class for all nor a column of identifiers."""
    in_other = np.mean(strip.class_of == len(CATEGORIES))
    return 1 < len(strip.classes) < len(strip.class_of) and in_other < 0.5


def _strip(name: str, values: Labels) -> Strip:
    """Return a strip of the commonest values or, if they are many numbers, of their ranges."""
    counts = Counter(values)
    numbers = _as_numbers(list(counts))
    if numbers is not None and np.isfinite(numbers).sum() > len(CATEGORIES):
        number_of = dict(zip(counts, numbers.tolist(), strict=True))
        return _quantile_strip(name, np.array([number_of[value] for value in values]))
    common = [value for value, _ in counts.most_common(len(CATEGORIES))]
    sort_key = dict(zip(counts, counts if numbers is None else numbers, strict=True))
    classes = sorted(common, key=sort_key.__getitem__)
    index_of = {value: index for index, value in enumerate(classes)}
    class_of = np.array([index_of.get(value, len(classes)) for value in values])
    classes, colors = [value or "(blank)" for value in classes], list(CATEGORIES[: len(classes)])
    if rare := len(counts) - len(classes):
        classes.append(f"{rare:,} more" if rare > 1 else values[class_of.argmax()])
        colors.append(OTHER)
    return Strip(name, classes, colors, class_of)


def _as_numbers(values: list[str]) -> Floats | None:
    try:
        return np.array([np.nan if value in _MISSING else float(value) for value in values])
    except ValueError:
        return None


def _quantile_strip(name: str, numbers: Floats) -> Strip:
    """Return a strip whose classes are ranges of about equal size."""
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    fractions = np.arange(len(RAMP)) / len(RAMP)
    lows = np.unique(np.quantile(numbers[known], fractions, method="lower"))
    highs = np.append(distinct[np.searchsorted(distinct, lows[1:]) - 1], distinct[-1])
    text = _distinct_texts({*lows.tolist(), *highs.tolist()})
    classes = [f"{text[low]} to {text[high]}" for low, high in zip(lows, highs, strict=True)]
    class_of = np.where(known, np.searchsorted(lows, numbers, "right") - 1, len(lows))
    colors = list(RAMP[: len(lows)])
    if not known.all():
        classes, colors = [*classes, "missing"], [*colors, OTHER]
    return Strip(name, classes, colors, class_of)


def _distinct_texts(numbers: set[float]) -> dict[float, str]:
    """Return each number's text, with as few digits as tell them all apart."""
    for digits in range(_MIN_DIGITS, _EXACT_DIGITS + 1):
        texts = {number: format_number(number, digits) for number in numbers}
        if len(set(texts.values())) == len(numbers):
            break
    return texts
