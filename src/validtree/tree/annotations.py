"""What an annotation holds, judged from its texts, and which one tells the groups apart best."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.tree.dendrogram import Dendrogram

MISSING_TEXTS = frozenset({"", "nan", "NaN", "None", "NA", "<NA>", "NaT"})
"""What a missing value has become in an annotation, which holds only text."""

_FEW_FRACTIONS, _FEW_CLASSES = 10, 20
_LEAST_AGREEMENT = 0.05  # beyond chance, for an annotation to say anything of the groups


class Classes(NamedTuple):
    """An annotation's distinct texts, and each item's place among them. Gaps come last."""

    name: str
    texts: list[str]
    of_item: Ints


def annotation_kind(column: Sequence[str]) -> str:
    """Return whether an annotation holds `"classes"`, `"measurements"` or `"identifiers"`."""
    counts = Counter(text for text in column if text not in MISSING_TEXTS)
    try:
        if _are_measurements(np.array([float(text) for text in counts]), counts.total()):
            return "measurements"
    except ValueError:  # some text is no number
        pass
    return "identifiers" if len(counts) > max(_FEW_CLASSES, len(column) / 2) else "classes"


def _are_measurements(distinct: Floats, n_values: int) -> bool:
    """Numbered classes are few, or else repeat and count up from 0 or 1, with −1 for none."""
    distinct = distinct[np.isfinite(distinct)]
    if (distinct % 1).any():
        return len(distinct) > _FEW_FRACTIONS
    if len(distinct) <= _FEW_CLASSES:
        return False
    counts_up = -1 <= distinct.min() <= 1 and np.ptp(distinct) < len(distinct)
    return not (counts_up and 2 * len(distinct) <= n_values)


def best_annotation(tree: Dendrogram) -> Classes | None:
    """Return the annotation that agrees best with the groups, unless none does."""
    if not tree.annotations:
        return None
    groups = tree.groups()
    best, best_agreement = None, _LEAST_AGREEMENT
    for name, notes in tree.annotations.items():
        texts = sorted(set(notes) - MISSING_TEXTS)
        place = {text: index for index, text in enumerate(texts)}
        classes = Classes(name, texts, np.array([place.get(note, len(texts)) for note in notes]))
        known = (groups >= 0) & (classes.of_item < len(texts))
        if (agreement := _agreement(groups[known], classes.of_item[known])) > best_agreement:
            best, best_agreement = classes, agreement
    return best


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
