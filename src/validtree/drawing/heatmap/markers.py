"""Choosing a few features to show, such as the marker genes of groups of cells."""

from collections.abc import Iterable
from numbers import Integral
from typing import TypeAlias

import numpy as np

from validtree.data.features.columns import Columns
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.drawing.options import LABELLED_ITEMS
from validtree.drawing.scene.scene import Scene
from validtree.runtime.errors import InputError, check_choice

Markers: TypeAlias = int | str | Iterable[str] | None

_USUAL_GENES, _MOST_PER_GROUP = 60, 5


def has_other_genes(points: Points) -> bool:
    """Return whether these are cells, of which the metric reads something else than the genes."""
    return points.use_rep is not None and points.given.names != points.original.names


def marker_columns(points: Points, scene: Scene | None, markers: Markers) -> Columns:
    """Return the features that are named, or so many markers of each group in the scene's order.

    By default, they are all of a few features; else the markers or, without groups, the most
    variable.
    """
    if points.values.ndim == 1 or points.metric in ("gower", "mismatches"):
        raise InputError("Markers are chosen from a table of measurements.")
    table, names = points.original if has_other_genes(points) else (points.values, points.features)
    names = names or list(map(str, range(table.shape[1])))
    place = {name: at for at, name in enumerate(names)}
    if isinstance(markers, Iterable):
        chosen = [markers] if isinstance(markers, str) else list(dict.fromkeys(map(str, markers)))
        for name in chosen or [""]:
            if name not in place:
                check_choice("A marker", name, names)
    elif markers is None and len(names) <= LABELLED_ITEMS:
        return Columns(table, names)
    elif markers is None and _n_groups(scene) < 2:
        squares = table.multiply(table) if is_sparse(table) else np.square(table, dtype=float)
        variance = np.ravel(squares.mean(axis=0)) - np.ravel(table.mean(axis=0)) ** 2
        chosen = [names[at] for at in np.argsort(-variance, kind="stable")[:_USUAL_GENES]]
    else:
        chosen = _strongest(points, scene, markers, names)
    return Columns(table[:, [place[name] for name in chosen]], chosen)


def _n_groups(scene: Scene | None) -> int:
    return 0 if scene is None or scene.numbered is None else len(scene.numbered.nodes)


def _strongest(
    points: Points, scene: Scene | None, count: int | None, among: list[str]
) -> list[str]:
    """Return the features of greatest effect size for each group, group by group."""
    from validtree.analysis.describe import describe

    if scene is None or scene.numbered is None or _n_groups(scene) < 2:
        raise InputError("Markers need groups. Give their number, or a tree that marks them.")
    if count is None:
        count = int(np.clip(_USUAL_GENES // _n_groups(scene), 1, _MOST_PER_GROUP))
    elif not isinstance(count, Integral) or count < 1:
        raise InputError(f"markers must be names, or a whole number from 1; got {count!r}.")
    groups = scene.numbered.groups(scene.tree)
    effects = describe(scene.tree, points, "features", groups=groups)["effect_size"]
    effects = effects[effects.index.get_level_values("feature").isin(among)]
    along = np.argsort(scene.intervals.start[scene.numbered.nodes], kind="stable")
    best = (effects.loc[group].nlargest(int(count)).index for group in along)
    return list(dict.fromkeys(name for names in best for name in names))
