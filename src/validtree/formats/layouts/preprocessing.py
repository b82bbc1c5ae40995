"""From a table of features to `Points`: transposing, missing values and standardising."""

from dataclasses import replace

import numpy as np

from validtree.data.metrics.registry import ALIASES
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.formats.layouts.features import FeatureTable
from validtree.formats.settings import Settings
from validtree.runtime.arrays import Array, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

_UNDEFINED_WHEN_CENTRED = {
    **dict.fromkeys(["braycurtis", "jensenshannon"], "needs values that are not negative"),
    **dict.fromkeys(
        ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"],
        "takes 0 for absent",
    ),
    "haversine": "needs latitudes and longitudes",
}
# The metrics that add up differences in the features' own units, and the power of each.
_POWERS = {"euclidean": 2, "sqeuclidean": 2, "minkowski": 2, "chebyshev": 2, "cityblock": 1}
_DOMINANT_SHARE = 0.9
_VALUES_SAMPLED, _FEWEST_ROWS_SAMPLED = 2**15, 8


def as_points(table: FeatureTable, settings: Settings, notes: list[str]) -> Points:
    """Return the table as points: transposed, completed and standardised as the settings say."""
    settings.refuse(["symmetrize", "layout"], "points")
    if settings.transpose:
        if table.annotations:
            notes.append(f"Left out: {listed(table.annotations)}.")
        table = FeatureTable(table.values.T, table.features, table.labels)
    if is_sparse(table.values):
        settings.refuse(["standardize", "missing"], "sparse points")
    elif settings.missing == "drop":
        table = _without_incomplete_items(table, notes)
    elif settings.missing == "mean":
        table = _with_means(table, notes)
    if settings.standardize:
        _refuse_centring(settings)
        table = replace(table, values=_standardized(table.values))
    points = Points(
        table.values,
        settings.metric or "euclidean",
        table.labels,
        "pairwise" if settings.missing == "pairwise" else "error",
        p=settings.p,
        annotations=table.annotations,
    )
    points.features = table.features
    if not settings.standardize and (feature := _dominant_feature(points)) is not None:
        name = listed([table.features[feature]]) if table.features else f"number {feature + 1}"
        notes.append(
            f"One feature, {name}, makes nearly all of every distance. If the features are in "
            f"different units, use {settings.spell('standardize', True)}."
        )
    return points


def _with_means(table: FeatureTable, notes: list[str]) -> FeatureTable:
    absent = np.isnan(table.values)
    if not absent.any():
        return table
    if absent.all(axis=0).any():
        raise InputError("A feature has no values, and so no mean to fill in.")
    notes.append(f"Filled {counted(int(absent.sum()), 'missing value')} with features' means.")
    return replace(table, values=np.where(absent, np.nanmean(table.values, axis=0), table.values))


def _without_incomplete_items(table: FeatureTable, notes: list[str]) -> FeatureTable:
    """Drop the items with missing values. Unlabelled items keep their numbers as labels."""
    incomplete = np.isnan(table.values).any(axis=1)
    if not incomplete.any():
        return table
    if incomplete.all():
        raise InputError("Every item has a missing value, so dropping those would leave none.")

    def pick(texts: list[str], rows: Ints) -> list[str]:
        return [texts[row] for row in rows]

    labels = table.labels or list(map(str, range(len(incomplete))))
    dropped, kept = pick(labels, np.flatnonzero(incomplete)), np.flatnonzero(~incomplete)
    notes.append(f"Dropped {counted(len(dropped), 'item')} with missing values: {listed(dropped)}.")
    annotations = {name: pick(texts, kept) for name, texts in table.annotations.items()}
    return FeatureTable(table.values[kept], pick(labels, kept), table.features, annotations)


def _refuse_centring(settings: Settings) -> None:
    metric = str(settings.metric).lower()
    if reason := _UNDEFINED_WHEN_CENTRED.get(ALIASES.get(metric, metric)):
        raise InputError(
            f"The {metric} metric {reason}, and {settings.spell('standardize', True)} centres each "
            "feature on 0. Use one or the other."
        )


def _standardized(values: Array) -> Array:
    """Return z-scores as R's `scale` does, but with 0 for a constant feature."""
    present = np.isfinite(values)
    count = present.sum(axis=0)
    # Measured from one of its own values, a constant feature is 0 to the bit.
    values = values.astype(np.float64) - values[present.argmax(axis=0), np.arange(len(count))]
    values -= values.sum(axis=0, where=present) / np.maximum(count, 1)
    values /= np.max(abs(values), axis=0, where=present, initial=np.finfo(float).tiny)
    spread = np.sqrt(np.sum(values**2, axis=0, where=present) / np.maximum(count - 1, 1))
    scaled: Array = values / np.where(spread > 0, spread, 1.0)
    return scaled


def _dominant_feature(points: Points) -> int | None:
    """Return the feature whose spread drowns that of all others, judged on evenly spaced items."""
    power = _POWERS.get(str(points.metric))
    if power is None or is_sparse(points.values) or points.n_items < 3:
        return None
    n_rows = max(_FEWEST_ROWS_SAMPLED, _VALUES_SAMPLED // points.n_features)
    sample = points.values[:: max(1, points.n_items // n_rows)].astype(np.float64)
    present = ~np.isnan(sample)
    count = np.maximum(present.sum(axis=0), 1)
    deviations = abs(sample - (sample / count).sum(axis=0, where=present))
    deviations /= deviations.max(where=present, initial=np.finfo(float).tiny)
    spread = (deviations**power).sum(axis=0, where=present) / count
    n_varying = np.count_nonzero(np.fmax.reduce(sample) > np.fmin.reduce(sample))
    is_dominant = n_varying > 1 and spread.max() >= _DOMINANT_SHARE * spread.sum()
    return int(spread.argmax()) if is_dominant else None
