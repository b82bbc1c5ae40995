"""From a table of features to `Points`: transposing, missing values and standardising."""

import numpy as np

from validtree.data.features.columns import Columns
from validtree.data.features.transforms import refuse_centring
from validtree.data.metrics.registry import resolve_metric
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.formats.layouts.features import FeatureTable
from validtree.formats.settings import Settings
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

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
    elif settings.missing == "mean" and (n_absent := int(np.isnan(table.values).sum())):
        notes.append(f"Filled {counted(n_absent, 'missing value')} with features' means.")
    if settings.standardize:
        metric = resolve_metric(settings.metric or "euclidean", settings.p)[0]
        refuse_centring(metric, settings.spell("standardize", True))
    points = Points(
        Columns(table.values, table.features),
        settings.metric or "euclidean",
        table.labels,
        settings.missing if settings.missing in ("pairwise", "mean") else "error",
        p=settings.p,
        annotations=table.annotations,
        transform="standardize" if settings.standardize else None,
    )
    if not settings.standardize and (feature := _dominant_feature(points)) is not None:
        name = listed([table.features[feature]]) if table.features else f"number {feature + 1}"
        notes.append(
            f"One feature, {name}, makes nearly all of every distance. If the features are in "
            f"different units, use {settings.spell('standardize', True)}."
        )
    return points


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
