"""The lines in which a command says what points it has read."""

from validtree.data.features.coding import BOOLEAN, CATEGORY, NUMBER, ORDERED, role_of
from validtree.data.points import Points
from validtree.formats.layouts.matrices.matrix import Matrix
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.settings import Settings
from validtree.runtime.wording import counted, listed

_ROLES = {
    NUMBER: "Numbers",
    ORDERED: "Ordered categories",
    CATEGORY: "Categories",
    BOOLEAN: "Booleans, of which two that are false do not count",
}
_MOST_FEATURES_LISTED, _MOST_ROLES_NAMED = 20, 40


def describe_points(
    name: str, points: Points, found: FeatureTable, settings: Settings
) -> list[str]:
    """Return what was taken from the file `name`, and how it is measured."""
    table, names = points.unprojected
    n_features = table.shape[1]
    features = counted(n_features, "standardized " * settings.standardize + "feature")
    if points.use_rep:
        features += f" of {points.use_rep}"
    if names and points.metric != "gower":
        is_long = len(names) > _MOST_FEATURES_LISTED
        features += f" ({listed(names[:2])}, …)" if is_long else f" ({listed(names)})"
    metric = getattr(points.metric, "__name__", points.metric)
    items = counted(points.n_items, "item")
    lines = [f"Read {name}: {items} with {features}, under the {metric} metric."]
    if settings.transform:
        lines.append(f"Transformed by: {settings.transform}.")
    if (width := points.given.table.shape[1]) > n_features:
        lines.append(f"These features are the most variable of {width:,}.")
    if points.components:
        lines.append(f"Measured on {counted(points.components, 'principal component')}.")
    if found.label_column and not settings.labels:
        lines.append(f"Labels: {found.label_column}.")
    if points.metric == "gower":
        lines += _roles(points)
    if points.use_rep and points.annotations:
        lines.append(f"Annotations: {listed(points.annotations)}.")
    return lines


def describe_annotations(found: Matrix | FeatureTable, settings: Settings) -> str:
    """Return which columns are no features and, if some hold words, how to use those."""
    line = f"Kept as annotations, and not clustered on: {listed(found.annotations)}."
    has_words = isinstance(found, FeatureTable) and found.has_words and found.metric is None
    if has_words and settings.metric != "gower" and not settings.features:
        line += f" To cluster on words too, use {settings.spell('metric', 'gower')}."
    return line


def _roles(points: Points) -> list[str]:
    columns = [(str(name), role_of(column)) for name, column in points.given.table.items()]
    lines = []
    for role, title in _ROLES.items():
        if names := [name for name, own in columns if own == role]:
            is_short = len(names) <= _MOST_ROLES_NAMED
            lines.append(f"{title}: {', '.join(map(repr, names)) if is_short else listed(names)}.")
    return lines
