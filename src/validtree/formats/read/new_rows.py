"""A file of further items, read as the points that they are to join were."""

from dataclasses import replace
from typing import NamedTuple

from validtree.data.features.anndata import is_anndata
from validtree.data.features.coding import CATEGORY, role_of
from validtree.data.features.columns import Columns, NewRows
from validtree.data.labels import repeated
from validtree.data.numbers import is_frame
from validtree.data.points import Points
from validtree.formats.content import naming
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.layouts.points.gaps import completed
from validtree.formats.layouts.points.long import on_features
from validtree.formats.read.dispatch import parse_path
from validtree.formats.read.side_files import with_metadata
from validtree.formats.settings import Settings
from validtree.formats.write.targets import StrPath


class NewItems(NamedTuple):
    """Rows for `Points.with_new`, and the text that came with them."""

    rows: NewRows
    annotations: dict[str, list[str]]


def load_new(path: StrPath, settings: Settings, points: Points) -> tuple[NewItems, list[str]]:
    """Return a file's items and notes. `settings` are those of the points, but for `metadata`."""
    settings = _for_new_rows(settings, points)
    notes: list[str] = []
    with naming(path):
        found = parse_path(path, settings, notes, mapped=True)
        if settings.metadata is not None:
            found = with_metadata(found, settings.metadata, settings, notes)
        assert isinstance(found, FeatureTable)
        if settings.layout == "long" and points.given.names:
            found = on_features(found, points.given.names)
        found = completed(found, settings, notes, points.given.table)
    rows = found.values if is_anndata(found.values) else Columns(found.values, found.features)
    return NewItems(NewRows(rows, found.labels), found.annotations), notes


def _for_new_rows(settings: Settings, points: Points) -> Settings:
    """Return settings that give the points' own features and categories, and infer neither."""
    table, names = points.given
    features, categorical = settings.features, settings.categorical
    if settings.layout != "long":  # where `features` names the column of values
        if settings.transpose:  # `features` then chose the old items
            features = ()
        elif names and not points.use_rep and not repeated(tuple(names)):
            features = tuple(names)
    if points.metric == "gower" and is_frame(table) and names:
        columns = zip(names, table.items(), strict=True)
        categorical = tuple(name for name, (_, column) in columns if role_of(column) == CATEGORY)
    return replace(
        settings,
        kind="points",
        metric=points.metric,
        p=points.p,
        features=features,
        categorical=categorical,
        annotate=(),
        labels=None,
        as_new_rows=True,
    )
