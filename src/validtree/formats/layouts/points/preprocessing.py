"""From a table of features to `Points`: transposing and transforms."""

import numpy as np

from validtree.data.features.anndata import is_anndata
from validtree.data.features.columns import Columns, parse_weights
from validtree.data.features.counts import look_like_reads
from validtree.data.features.transforms import refuse_centring, resolve_transform
from validtree.data.metrics.registry import CODED, resolve_metric
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.layouts.points.gaps import completed
from validtree.formats.settings import Settings
from validtree.runtime.wording import counted, listed

# The metrics that add up differences in the features' own units, and the power of each.
_POWERS = {"euclidean": 2, "sqeuclidean": 2, "minkowski": 2, "chebyshev": 2, "cityblock": 1}
_DOMINANT_SHARE = 0.9
_VALUES_SAMPLED, _FEWEST_ROWS_SAMPLED = 2**15, 8


def transposed(table: FeatureTable, settings: Settings, notes: list[str]) -> FeatureTable:
    """Return the table with its columns for items."""
    if table.annotations:
        notes.append(
            f"These columns are no items, and are left out: {listed(table.annotations)}. "
            f"{settings.spell('features')} chooses the items, and {settings.spell('label')} the "
            "column that names the features."
        )
    return FeatureTable(table.values.T, table.features, table.labels, metric=table.metric)


def as_points(table: FeatureTable, settings: Settings, notes: list[str]) -> Points:
    """Return the table as points, completed and transformed as the settings say."""
    settings.refuse(
        ["symmetrize"] if settings.layout == "long" else ["symmetrize", "layout"], "points"
    )
    metric = resolve_metric(settings.metric or table.metric or "euclidean", settings.p)[0]
    if metric in CODED:
        settings.refuse(
            ["standardize", "transform", "most_variable", "components"], f"the {metric} metric"
        )
    transform = resolve_transform(settings.transform)
    if settings.standardize:
        refuse_centring(metric, settings.spell("standardize", True))
        transform = tuple(dict.fromkeys([*transform, "standardize"]))
    table = completed(table, settings, notes)
    missing = settings.missing or ("pairwise" if metric == "mismatches" else "error")
    are_cells = is_anndata(table.values)
    points = Points(
        table.values if are_cells else Columns(table.values, table.features),
        settings.metric or metric,
        table.labels,
        "error" if missing in ("drop", "zero") else missing,
        p=settings.p,
        annotations=table.annotations,
        transform=transform,
        most_variable=settings.most_variable,
        components=settings.components,
        weights=parse_weights(settings.weights),
        use_rep=settings.sheet if are_cells else None,
    )
    if not are_cells:
        notes += _advice_on_scale(points, settings)
    n_kept, width = settings.most_variable, points.given.table.shape[1]
    if n_kept and width <= n_kept < points.n_items:
        advice = settings.spell("transpose", not settings.transpose)
        notes.append(
            f"All {counted(width, 'feature')} are kept. To choose {n_kept:,} of the "
            f"items instead, and cluster the features, use {advice}."
        )
    return points


def _advice_on_scale(points: Points, settings: Settings) -> list[str]:
    """Return a note if untransformed values would let a few features decide every distance."""
    is_by_amount = points.metric in (*_POWERS, "correlation", "cosine")
    if settings.transform is None and is_by_amount and look_like_reads(points.given.table):
        spell = settings.spell
        return [
            "A few values dwarf the others, and may decide the groups. If they are raw counts of "
            f"reads, use {spell('transform', 'lognormalize')}; for other amounts, "
            f"{spell('transform', 'log1p')}; to keep them, {spell('transform', 'none')}."
        ]
    is_scaled = settings.standardize or resolve_transform(settings.transform)
    if is_scaled or (feature := _dominant_feature(points)) is None:
        return []
    names = points.unprojected.names
    name = listed([names[feature]]) if names else f"number {feature + 1}"
    return [
        f"One feature, {name}, makes nearly all of every distance. If the features are in "
        f"different units, use {settings.spell('standardize', True)}."
    ]


def _dominant_feature(points: Points) -> int | None:
    """Return the feature whose spread drowns that of all others, judged on evenly spaced items."""
    power, table = _POWERS.get(str(points.metric)), points.unprojected.table
    if power is None or is_sparse(table) or points.n_items < 3:
        return None
    n_rows = max(_FEWEST_ROWS_SAMPLED, _VALUES_SAMPLED // table.shape[1])
    sample = table[:: max(1, points.n_items // n_rows)].astype(np.float64)
    present = ~np.isnan(sample)
    count = np.maximum(present.sum(axis=0), 1)
    deviations = abs(sample - (sample / count).sum(axis=0, where=present))
    deviations /= deviations.max(where=present, initial=np.finfo(float).tiny)
    spread = (deviations**power).sum(axis=0, where=present) / count
    n_varying = np.count_nonzero(np.fmax.reduce(sample) > np.fmin.reduce(sample))
    is_dominant = n_varying > 1 and spread.max() >= _DOMINANT_SHARE * spread.sum()
    return int(spread.argmax()) if is_dominant else None
