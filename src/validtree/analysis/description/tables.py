"""The tables of `describe` that have a row for each feature: a long one, and a wide profile."""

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
        if (kind := annotation_kind(column, name)) == "identifiers" or are_dates(column):
            continue
        if kind == "measurements":
            numbers = pd.Series(as_numbers(column), name=name)
            rows = [numbers.groupby(side.code).mean().to_frame() for side in sides]
        else:
            notes = f"{name}=" + pd.Series(column).mask(lambda x: x.isin(MISSING_TEXTS))
            rows = [pd.crosstab(side.code, notes, normalize="index") for side in sides]
        rows = [row.reindex(range(len(x.size))) for row, x in zip(rows, sides, strict=True)]
        parts.append(pd.concat(rows, ignore_index=True).T)
    frame = pd.concat(parts).rename_axis("feature")
    return frame.set_axis(pd.Index([*found.grouping.names.tolist(), "all"], name="group"), axis=1)


def _all_effects(features: Features, grouping: Grouping) -> Effects:
    n_groups, n_features = len(grouping.size), len(features.names)
    what = f"A table of {n_groups:,} groups by {n_features:,} features"
    require_memory(_BYTES_PER_CELL * n_groups * n_features, what, "Describe fewer groups.")
    blocks = [np.empty((3, 0, n_features)), *map(np.array, effects(features, grouping))]
    return Effects(*np.concatenate(blocks, axis=1))
