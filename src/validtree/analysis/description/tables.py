"""The tables of `describe` that have a row for each feature: a long one, and a wide profile."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from validtree.analysis.description.classes import as_numbers
from validtree.analysis.description.effects import Effects, effects
from validtree.analysis.description.features import (
    Features,
    clustered_features,
    features_of,
    presence_of,
)
from validtree.analysis.grouping import Grouped, Grouping
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.tree.annotations import MISSING_TEXTS, annotation_kind, are_dates

_BYTES_PER_CELL = 150


def feature_table(found: Grouped, top: int | None) -> pd.DataFrame:
    """Return a row for each group and feature, or for its `top` features, the highest first."""
    data, grouping = found.data, found.grouping
    if (features := features_of(data)) is None:
        raise InputError(f'{data!r} has no features. Use the table of "groups".')
    columns = _all_effects(features, grouping)._asdict()
    if (clustered := clustered_features(data)) is not None:
        columns["effect_size"] = _all_effects(clustered, grouping).effect_size
    if (presence := presence_of(data)) is not None:
        (frequency, elsewhere, _), mean = _all_effects(presence, grouping), columns["mean"]
        total = np.nansum(mean, axis=0)
        columns |= {"frequency": frequency, "frequency_elsewhere": elsewhere}
        columns["indval"] = frequency * mean / np.where(total, total, 1)
    index = pd.MultiIndex.from_product([grouping.names, features.names], names=["group", "feature"])
    frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
    if top is None:
        return frame
    best = np.argsort(-columns["effect_size"], axis=1, kind="stable")[:, :top]
    return frame.iloc[(best + len(features.names) * np.arange(len(best))[:, None]).ravel()]


def profile_table(found: Grouped) -> pd.DataFrame:
    """Return the mean of each feature and annotation, with a column for each group and for all."""
    sides = found.grouping, Grouping.of(np.zeros(found.tree.n_items, np.int64))
    parts = [pd.DataFrame([np.concatenate([side.size for side in sides])], ["size"], dtype=float)]
    if (features := features_of(found.data)) is not None:
        means = np.vstack([_all_effects(features, side).mean for side in sides])
        parts.append(pd.DataFrame(means.T, features.names))
    for name, column in found.tree.annotations.items():
        if annotation_kind(column, name) != "identifiers" and not are_dates(column):
            by_side = [_annotation_profile(name, column, side) for side in sides]
            parts.append(pd.concat(by_side, ignore_index=True).T)
    frame = pd.concat(parts).rename_axis("feature")
    return frame.set_axis(pd.Index([*found.grouping.names.tolist(), "all"], name="group"), axis=1)


def _annotation_profile(name: str, column: Sequence[str], grouping: Grouping) -> pd.DataFrame:
    """Return a row for each group, with its mean of any numbers and its share of any classes.

    Numbered classes get both, since they may be scores, or answers on a scale.
    """
    texts = pd.Series(column).mask(lambda x: x.isin(MISSING_TEXTS))
    parts: list[Any] = []
    classes = sorted(texts.dropna().unique())
    is_measured = annotation_kind(column, name) == "measurements"
    if is_measured or (len(classes) > 2 and all(x.removeprefix("-").isdecimal() for x in classes)):
        parts.append(pd.Series(as_numbers(column), name=name).groupby(grouping.code).mean())
        classes.sort(key=float)
    if not is_measured:
        shares = pd.crosstab(grouping.code, texts, normalize="index").reindex(columns=classes)
        parts.append(shares.add_prefix(f"{name}="))
    return pd.DataFrame(pd.concat(parts, axis=1), range(len(grouping.size)))


def _all_effects(features: Features, grouping: Grouping) -> Effects:
    n_groups, n_features = len(grouping.size), len(features.names)
    what = f"A table of {n_groups:,} groups by {n_features:,} features"
    require_memory(_BYTES_PER_CELL * n_groups * n_features, what, "Describe fewer groups.")
    blocks = [np.empty((3, 0, n_features)), *map(np.array, effects(features, grouping))]
    return Effects(*np.concatenate(blocks, axis=1))
