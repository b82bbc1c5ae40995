"""Choosing a few features to show, such as the marker genes of groups of cells."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import TypeAlias

import numpy as np

from validtree.analysis.description.effects import effects
from validtree.analysis.description.features import numeric_features
from validtree.analysis.grouping import Grouping
from validtree.data.features.columns import Columns
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.drawing.heatmap.table import (
    Table,
    require_cells,
    scaled_table,
    standardized_like,
    untransformed,
)
from validtree.drawing.options import LABELLED_ITEMS
from validtree.drawing.quantities import PLAIN_VALUE, value_name
from validtree.drawing.scene.scene import Scene
from validtree.runtime.errors import InputError

Markers: TypeAlias = int | str | Iterable[str] | None

_USUAL_GENES, _MOST_PER_GROUP = 60, 5


def has_other_genes(points: Points) -> bool:
    """Return whether these are cells, of which the metric reads something else than the genes."""
    return points.use_rep is not None and points.given.names != points.original.names


def marker_table(points: Points, scene: Scene | None, markers: Markers, scale: str) -> Table:
    """Return the features that are named, or so many markers of each group in the scene's order.

    By default, they are all of a few features; else the markers or, without groups, the most
    variable. A named one need not be among those that `most_variable` kept.
    """
    if points.values.ndim == 1 or points.metric in ("gower", "mismatches"):
        raise InputError("Markers are chosen from a table of measurements.")
    if has_other_genes(points):
        (table, names), unscaled = points.original, points.original.table
    elif isinstance(markers, Iterable) and points.kept_features is not None:
        (table, names), unscaled = points.unselected(), points.given.table
    else:
        (table, names), unscaled = points.unprojected, untransformed(points)
    names = names or list(map(str, range(table.shape[1])))
    if isinstance(markers, Iterable):
        chosen = _named([markers] if isinstance(markers, str) else markers, names)
    elif markers is None and len(names) <= LABELLED_ITEMS:
        chosen = list(range(len(names)))
    elif markers is None and _n_groups(scene) < 2:
        squares = table.multiply(table) if is_sparse(table) else np.square(table, dtype=float)
        variance = np.ravel(squares.mean(axis=0)) - np.ravel(table.mean(axis=0)) ** 2
        chosen = np.argsort(-variance, kind="stable")[:_USUAL_GENES].tolist()
    else:
        chosen = _strongest(Columns(table, names), scene, markers)
    require_cells(points.n_items, len(chosen))
    shown = Columns(table[:, chosen], [names[at] for at in chosen])
    unscaled = (unscaled.tocsr() if is_sparse(unscaled) else unscaled)[:, chosen]
    if has_other_genes(points):
        return scaled_table(points, shown, unscaled, PLAIN_VALUE, scale)
    name = value_name(points.read_settings or {})
    return scaled_table(points, standardized_like(points, shown), unscaled, name, scale)


def _named(markers: Iterable[object], names: list[str]) -> list[int]:
    """Return the columns of these names. Several may share one, as a gene's probes do."""
    places: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        places.setdefault(name, []).append(at)
    wanted = list(dict.fromkeys(map(str, markers))) or [""]
    for name in wanted:
        if name not in places:  # there may be too many to list
            close = get_close_matches(name, places, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InputError(f"The marker {name!r} is none of the {len(names):,} features.{hint}")
    return [at for name in wanted for at in places[name]]


def _n_groups(scene: Scene | None) -> int:
    return 0 if scene is None or scene.numbered is None else len(scene.numbered.nodes)


def _strongest(columns: Columns, scene: Scene | None, count: int | None) -> list[int]:
    """Return the columns of greatest effect size for each group, group by group."""
    if scene is None or scene.numbered is None or _n_groups(scene) < 2:
        raise InputError("Markers need groups. Give their number, or a tree that marks them.")
    if count is None:
        count = int(np.clip(_USUAL_GENES // _n_groups(scene), 1, _MOST_PER_GROUP))
    elif not isinstance(count, Integral) or count < 1:
        raise InputError(f"markers must be names, or a whole number from 1; got {count!r}.")
    blocks = effects(numeric_features(columns), Grouping.of(scene.numbered.groups(scene.tree)))
    best = np.vstack([np.argsort(-x.effect_size, kind="stable")[:, :count] for x in blocks])
    along = np.argsort(scene.intervals.start[scene.numbered.nodes], kind="stable")
    return list(dict.fromkeys(best[along].ravel().tolist()))
