"""What an annotation holds, judged from its texts, and which one tells the groups apart best."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed
from validtree.tree.dendrogram import Dendrogram

MISSING_TEXTS = frozenset({"", "nan", "NaN", "NA", "<NA>", "NaT"})
"""What a missing value has become in an annotation, which holds only text."""

_DATE = re.compile(r"\d{4}-[\dX]{2}(-[\dX]{2}([ T][\d:.+Z-]+)?)?|(?P<year>\d{4})")
_NAME_OF_CODES = re.compile(r"(?:^|[\W_])(?:id|code|zip|st|cgst)(?: \(.*\))?$", re.IGNORECASE)
_FEW_CODES, _FEW_CLASSES = 12, 20
_TEXTS_JUDGED, _FEWEST_WORDS = 1000, 3
_LEAST_AGREEMENT = 0.05  # beyond chance, for an annotation to say anything of the groups


class Classes(NamedTuple):
    """An annotation's distinct texts, and each item's place among them. Gaps come last."""

    name: str
    texts: list[str]
    of_item: Ints


def named_annotation(tree: Dendrogram, name: str) -> Sequence[str]:
    """Return the annotation of this name, or refuse the name."""
    if name not in tree.annotations:
        known = listed(tree.annotations) or "none"
        raise InputError(f"The tree has no annotation {name!r}; it has {known}.")
    return tree.annotations[name]


def annotation_kind(column: Sequence[str], name: str = "") -> str:
    """Return whether an annotation holds `"classes"`, `"measurements"` or `"identifiers"`.

    Numbers under a name such as `patient_id` or `ST` measure nothing.
    """
    counts = Counter(text for text in column if text not in MISSING_TEXTS)
    with suppress(ValueError):  # if some text is no number
        numbers = np.array([float(text) for text in counts])
        if _are_measurements(numbers, counts.total()) and not _NAME_OF_CODES.search(name):
            return "measurements"
    return "identifiers" if len(counts) > max(_FEW_CLASSES, len(column) / 2) else "classes"


def are_dates(column: Sequence[str]) -> bool:
    """Return whether all entries are ISO dates, which sort as text. Some may be only years."""
    found = [_DATE.fullmatch(text) for text in set(column) - MISSING_TEXTS]
    return all(found) and any(date and not date["year"] for date in found)


def are_texts(column: Sequence[str]) -> bool:
    """Return whether most entries are distinct and of several words, unlike names and classes."""
    sample = [text for text in column[:: 1 + len(column) // _TEXTS_JUDGED] if text]
    return 2 * len({text for text in sample if len(text.split()) >= _FEWEST_WORDS}) > len(sample)


def _are_measurements(distinct: Floats, n_values: int) -> bool:
    """Numbered classes are whole. They are few, or close together, or repeat and count up."""
    distinct = distinct[np.isfinite(distinct)]
    if (distinct % 1).any():
        return True
    if len(distinct) <= _FEW_CLASSES:
        return len(distinct) > _FEW_CODES and bool(np.ptp(distinct) > 2 * len(distinct))
    counts_up = -1 <= distinct.min() <= 1 and np.ptp(distinct) < len(distinct)
    return not (counts_up and 2 * len(distinct) <= n_values)


def best_annotation(tree: Dendrogram) -> Classes | None:
    """Return the annotation that agrees best with the groups, unless none does.

    Numbered classes, such as another program's clusters, say little, and so count half.
    """
    if not tree.annotations:
        return None
    groups = tree.groups()
    best, best_score = None, 0.0
    for name, notes in tree.annotations.items():
        if annotation_kind(notes, name) == "measurements" or are_dates(notes):
            continue
        texts = sorted(set(notes) - MISSING_TEXTS)
        place = {text: index for index, text in enumerate(texts)}
        classes = Classes(name, texts, np.array([place.get(note, len(texts)) for note in notes]))
        known = (groups >= 0) & (classes.of_item < len(texts))
        agreement = _agreement(groups[known], classes.of_item[known])
        score = agreement / 2 if all(text.lstrip("-").isdigit() for text in texts) else agreement
        is_better = agreement > _LEAST_AGREEMENT and score > best_score
        if is_better and _commonest_differ(groups[known], classes.of_item[known]):
            best, best_score = classes, score
    return best


def _commonest_differ(groups: Ints, classes: Ints) -> bool:
    """Return whether the groups do not all have one commonest class, which would name none."""
    n_classes = classes.max() + 1
    cells, counts = np.unique(groups * n_classes + classes, return_counts=True)
    group, of_class = np.divmod(cells[np.argsort(-counts, kind="stable")], n_classes)
    return bool(np.ptp(of_class[np.unique(group, return_index=True)[1]]))


def _agreement(groups: Ints, classes: Ints) -> float:
    """Return how often two members of a group share a class: 0 as by chance, and 1 if always."""

    def n_pairs(labels: Ints) -> int:
        counts = np.unique(labels, return_counts=True)[1]
        return int((counts * (counts - 1)).sum())

    if not (grouped := n_pairs(groups)):
        return 0.0
    observed = n_pairs(groups * (classes.max() + 1) + classes) / grouped
    chance = n_pairs(classes) / (len(classes) * (len(classes) - 1))
    return (observed - chance) / (1 - chance) if chance < 1 else 0.0
