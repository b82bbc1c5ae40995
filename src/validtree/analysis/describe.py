"""`describe`: what each group is."""

from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from validtree.analysis.description.classes import make_up
from validtree.analysis.description.effects import Effects, effects
from validtree.analysis.description.features import Features, features_of
from validtree.analysis.description.words import telling_words
from validtree.analysis.grouping import Grouped, Grouping, grouped
from validtree.analysis.medoids import representatives
from validtree.data.base import Data
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import job
from validtree.tree.annotations import are_texts
from validtree.tree.sureness import sureness
from validtree.tree.tree import Tree

_LEAST_EFFECT = 0.5  # Cohen's "medium"
_RESERVED = ("group", "size", "sureness", "representative", "high", "low", "words")
_BYTES_PER_ROW = 100


def describe(
    tree: Tree | ArrayLike,
    data: Data | ArrayLike,
    table: str = "groups",
    *,
    groups: ArrayLike | None = None,
    top: int = 5,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Say what each group is: its most central item, and what sets it apart from the other items.

    There are effect sizes and no p-values, because the groups were chosen from the same data.

    Args:
        tree: A tree or linkage matrix. A binary one that marks no groups is cut by `choose`.
        data: The data behind the tree. Features are told as they were before any transform, an
            `AnnData`'s as genes, and a category's as `column=value`. A matrix has none.
        table: `"groups"`, or `"features"` for a row for each group and feature, with the `mean`,
            the `mean_elsewhere`, and Cohen's d between the two as `effect_size`.
        groups: Other groups than the tree's own, such as `tree.cut(5)`, `tree.levels()[0]` or the
            name of an annotation.
        top: The most features, classes or words to list for a group.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.

    Returns:
        A frame indexed by `group`, whose `attrs["notes"]` lists what was chosen or sampled. Its
        columns are

        - `size`;
        - `sureness`, for a tree from `cluster`: `"distinct"`, `"stable"` or `"convenient"`, and
          blank for a group that is none of the tree's clusters;
        - `representative`: the label of the tree's own if it has one, and else of the medoid;
        - `high` and `low`: the features with an effect size of 0.5 or more, strongest first;
        - for each annotation, the commonest classes with their shares, the median of a
          measurement, or the representative's text;
        - `words`, if the labels or an annotation are texts.
    """
    check_choice("table", table, ("groups", "features"))
    if not isinstance(top, Integral) or top < 1:
        raise InputError(f"top must be a whole number from 1; got {top!r}.")
    with job(n_jobs, progress):
        found = grouped(tree, data, groups)
        frame = _by_group(found, top) if table == "groups" else _by_feature(found)
    frame.attrs["notes"] = found.notes
    return frame


def _by_group(found: Grouped, top: int) -> pd.DataFrame:
    tree, data, grouping, _ = found
    central = _representatives(found)
    columns: dict[str, Any] = {"size": grouping.size}
    if (words := sureness(tree.values)) is not None:
        nodes = grouping.nodes_in(tree)
        columns["sureness"] = np.where(nodes >= 0, words[nodes], "").tolist()
    columns["representative"] = [tree.labels[item] for item in central]
    if (features := features_of(data)) is not None:
        columns["high"], columns["low"] = _telling_features(features, grouping, top)
    texts = [tree.labels] if tree.has_labels and are_texts(tree.labels) else []
    for name, column in tree.annotations.items():
        while name in columns or name in _RESERVED:
            name += "_"
        if are_texts(column):
            texts.append(column)
            columns[name] = [column[item] for item in central]
        elif (shares := make_up(column, grouping, top)) is not None:
            columns[name] = shares
    if texts:
        joined = list(map(" ".join, zip(*texts, strict=True)))
        columns["words"] = telling_words(joined, grouping, top)
    return pd.DataFrame(columns, index=pd.Index(grouping.names, name="group"))


def _representatives(found: Grouped) -> Ints:
    items, sample_size = representatives(found.tree, found.data.source, found.grouping)
    if sample_size is not None:
        found.notes.append(
            f"In groups of over {sample_size:,} items, a sample of that many picked the candidates "
            "for the representative."
        )
    return items


def _telling_features(
    features: Features, grouping: Grouping, top: int
) -> tuple[list[list[str]], list[list[str]]]:
    high, low = [], []
    for block in effects(features, grouping):
        high += _strongest(block.effect_size, features.names, top)
        low += _strongest(-block.effect_size, features.names, top)
    return high, low


def _strongest(effect: Floats, names: list[str], top: int) -> list[list[str]]:
    """Return the names of each row's largest effects. Ties keep the order of the names."""
    rows, features = np.nonzero(effect >= _LEAST_EFFECT)
    order = np.lexsort([-effect[rows, features], rows])
    bounds, ranked = rows.searchsorted(np.arange(len(effect) + 1)).tolist(), features[order]
    return [
        [names[feature] for feature in ranked[start : min(stop, start + top)]]
        for start, stop in pairwise(bounds)
    ]


def _by_feature(found: Grouped) -> pd.DataFrame:
    if (features := features_of(found.data)) is None:
        raise InputError(f'{found.data!r} has no features. Use the table of "groups".')
    names, groups = features.names, found.grouping.names
    require_memory(
        _BYTES_PER_ROW * len(groups) * len(names),
        f"A table of {len(groups):,} groups by {len(names):,} features",
        "Describe fewer groups.",
    )
    blocks = [np.empty((3, 0, len(names))), *map(np.array, effects(features, found.grouping))]
    rows = np.concatenate(blocks, axis=1).reshape(3, -1).T
    index = pd.MultiIndex.from_product([groups, names], names=["group", "feature"])
    return pd.DataFrame(rows, index, list(Effects._fields))
