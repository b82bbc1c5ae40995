"""`describe`: what each group is."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from validtree.analysis.description.classes import make_up
from validtree.analysis.description.diameters import diameters
from validtree.analysis.description.effects import effects
from validtree.analysis.description.features import (
    Features,
    are_anonymous,
    clustered_features,
    features_of,
)
from validtree.analysis.description.tables import feature_table, profile_table
from validtree.analysis.description.words import telling_words
from validtree.analysis.grouping import Grouped, Grouping, grouped
from validtree.analysis.medoids import central_members, representatives
from validtree.data.base import Data
from validtree.data.points import Points
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.parallel import job, run_all
from validtree.tree.annotations import are_texts
from validtree.tree.sureness import sureness
from validtree.tree.tree import Tree

_LEAST_EFFECT = 0.5  # Cohen's "medium"
_TOP, _EXAMPLES = 5, 3
_EVIDENCE = ("p_value", "stability", "bp")  # not `au`, which is for a cluster named in advance
_RESERVED = (
    *("group", "size", "sureness", *_EVIDENCE, "diameter"),
    *("words", "examples", "representative", "high", "low"),
)


def describe(
    tree: Tree | ArrayLike,
    data: Data | ArrayLike,
    table: str = "groups",
    *,
    groups: ArrayLike | None = None,
    top: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Say what each group is: how sure, its most central item, and what sets it apart.

    Features get effect sizes and no p-values, because the groups were chosen from the same data.

    Args:
        tree: A tree or linkage matrix. A binary one that marks no groups is cut by `choose`.
        data: The data behind the tree. Means are in its own units, and effect sizes are of the
            features as they were clustered. An `AnnData`'s features are its genes, and a
            category's are named `column=value`. A matrix has none.
        table: `"groups"` has a row for each group. `"features"` has one for each group and
            feature, with the `mean`, the `mean_elsewhere` and Cohen's d as `effect_size`; if no
            value is negative, also the `frequency` and `frequency_elsewhere` of values above 0, and
            Dufrêne and Legendre's `indval`. `"profile"` has the mean of each feature and annotation
            in a column for each group, and in one for `"all"`.
        groups: Other groups than the tree's own, such as `tree.cut(5)`, `tree.levels()[0]` or the
            name of an annotation.
        top: The most features, classes or words to list for a group; by default 5. The table of
            features has them all unless this is given, and then each group's highest, in order.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.

    Returns:
        A frame, whose `attrs["notes"]` lists what was chosen or sampled. The table of groups has
        those of these columns that apply.

        - `size`.
        - `sureness`, for a tree from `cluster`: `"distinct"`, `"stable"` or `"convenient"`; and the
          tree's `p_value`, `stability` and `bp`. A group that is none of the tree's clusters has
          none of these.
        - `diameter`, for a cut at a height: the greatest distance or least similarity within it.
        - `words` and three central `examples`, if the labels or an annotation are texts.
        - `representative`: the label of the tree's own if it has one, and else of the medoid.
        - `high` and `low`: the features with an effect size of 0.5 or more, strongest first. An
          embedding of texts has none.
        - For each annotation, the commonest classes with their shares, the median of a
          measurement, the range of dates, or the representative's text if it is no example.
    """
    check_choice("table", table, ("groups", "features", "profile"))
    if top is not None and not (isinstance(top, Integral) and top >= 1):
        raise InputError(f"top must be a whole number from 1; got {top!r}.")
    with job(n_jobs, progress):
        found = grouped(tree, data, groups)
        if table == "groups":
            frame = _group_table(found, top or _TOP, has_own_groups=groups is None)
        else:
            frame = feature_table(found, top) if table == "features" else profile_table(found)
    frame.attrs["notes"] = found.notes
    return frame


def _group_table(found: Grouped, top: int, has_own_groups: bool) -> pd.DataFrame:
    tree, data, grouping, _ = found
    central = _representatives(found)
    columns: dict[str, Any] = {"size": grouping.size, **_evidence(tree, grouping)}
    if has_own_groups and tree.marked_levels and tree.level().height is not None:
        columns["diameter"] = _diameters(found)
    texts = list(filter(are_texts, [tree.labels] * tree.has_labels + [*tree.annotations.values()]))
    if texts:
        joined = list(map(" ".join, zip(*texts, strict=True)))
        columns["words"] = telling_words(joined, grouping, top)
        columns["examples"] = _examples(found, texts[0], central)
    columns["representative"] = [tree.labels[item] for item in central]
    is_embedding = texts and isinstance(data, Points) and are_anonymous(data.original.names)
    if not is_embedding and (features := clustered_features(data) or features_of(data)):
        columns["high"], columns["low"] = _telling_features(features, grouping, top)
    for name, column in tree.annotations.items():
        if texts and column is texts[0]:  # the examples
            continue
        if are_texts(column):
            cells = [column[item] for item in central]
        elif (cells := make_up(name, column, grouping, top)) is None:
            continue
        while name in columns or name in _RESERVED:
            name += "_"
        columns[name] = cells
    return pd.DataFrame(columns, index=pd.Index(grouping.names, name="group"))


def _evidence(tree: Tree, grouping: Grouping) -> dict[str, Any]:
    """Return how sure each group is, as far as the tree's values say."""
    nodes = grouping.nodes_in(tree)
    columns: dict[str, Any] = {}
    if (words := sureness(tree.values)) is not None:
        columns["sureness"] = np.where(nodes >= 0, words[nodes], "").tolist()
    for name in _EVIDENCE:
        if name in tree.values and tree.values[name].dtype.kind == "f":
            columns[name] = np.where(nodes >= 0, tree.values[name][nodes], np.nan)
    return columns


def _diameters(found: Grouped) -> Floats:
    values = diameters(found.data, found.grouping)
    if len(skipped := found.grouping.size[np.isnan(values) & (found.grouping.size > 1)]):
        found.notes.append(
            f"Groups of {skipped.min():,} items or more have too many pairs for a diameter."
        )
    return values


def _examples(found: Grouped, texts: Sequence[str], central: Ints) -> list[list[str]]:
    """Return each group's most central distinct texts, the representative's first."""
    ranked = run_all(partial(central_members, found.data.source), found.grouping.members())
    return [
        list(dict.fromkeys(texts[item] for item in (first, *rest) if texts[item]))[:_EXAMPLES]
        for first, rest in zip(central, ranked, strict=True)
    ]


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
        # If one value of a category is high, that the others are low is no news.
        has_high = np.zeros((len(block.mean), features.column.max(initial=0) + 1), dtype=bool)
        groups, strong = np.nonzero(block.effect_size >= _LEAST_EFFECT)
        has_high[groups, features.column[strong]] = True
        effect = np.where(has_high[:, features.column], 0, -block.effect_size)
        low += _strongest(effect, features.names, top)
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
