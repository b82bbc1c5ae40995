"""A small map of the items: coordinates that the user names, or two principal components.

The components come from subspace iteration (Halko, Martinsson and Tropp, 2011) on a sample of the
rows. It needs only products with the table, which may thus stay sparse. Categories and objects have
only distances, and get principal coordinates, by landmark MDS (de Silva and Tenenbaum, 2004).
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.data.points import Points
from validtree.drawing.scene.subject import dense
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.annotations import MISSING_TEXTS
from validtree.tree.tree import Tree

_STEPS = 1000  # along the map's longer side
_NO_PLACE = -1
_LANDMARKS = 50
_SAMPLE, _SUBSPACE, _ITERATIONS = 5_000, 10, 8


class _Places(NamedTuple):
    """(n, 2) coordinates with NaN for gaps, their names, and whether they are in one unit."""

    values: Floats
    names: list[str]
    share_unit: bool


def item_map(tree: Tree, data: Data | None, names: Sequence[str] | None) -> dict[str, Any] | None:
    """Return each item's place as whole numbers, or `None` if there is nothing to draw."""
    if names is None:
        if not isinstance(data, Points) or data.n_items < 3 or data.values.shape[1:] == (1,):
            return None
        places = _own_places(data)
    elif len(names) == 2:
        places = _Places(np.column_stack([_named(tree, data, x) for x in names]), [*names], False)
    elif len(names) == 0:
        return None
    else:
        raise InputError(f"A map needs the names of two columns; got {len(names)}.")
    is_known = np.isfinite(places.values).all(axis=1)
    if not is_known.any():
        return None
    known = places.values[is_known]
    extent = np.ptp(known, axis=0)
    unit = extent.max() if places.share_unit else extent
    steps = np.full((tree.n_items, 2), _NO_PLACE)
    steps[is_known] = _STEPS * ((known - known.min(axis=0)) / np.where(unit > 0, unit, 1))
    return {"x": steps[:, 0], "y": steps[:, 1], "names": places.names}


def _named(tree: Tree, data: Data | None, name: str) -> Floats:
    """Return an annotation or a feature as numbers."""
    features = (data.features or []) if isinstance(data, Points) else []
    if not (features or tree.annotations):
        raise InputError(f"There is no column {name!r} to draw a map by. Give the data too.")
    check_choice("A map's column", name, [*tree.annotations, *features])
    if isinstance(data, Points) and name not in tree.annotations:
        return dense(data.values[:, [features.index(name)]])[:, 0]
    try:
        return np.array(
            [np.nan if x in MISSING_TEXTS else float(x) for x in tree.annotations[name]]
        )
    except ValueError:
        raise InputError(f"The column {name!r} holds text, and a map needs numbers.") from None


def _own_places(points: Points) -> _Places:
    table = points.values
    if table.ndim == 1 or points.metric in ("gower", "mismatches"):
        return _principal_coordinates(points)
    if points.metric == "haversine":
        return _Places(dense(table)[:, ::-1], ["longitude", "latitude"], True)
    if points.n_features == 2:
        return _Places(dense(table), points.features or ["feature 0", "feature 1"], True)
    if points.incomplete:
        means = np.nansum(table, axis=0) / np.maximum(1, (~np.isnan(table)).sum(axis=0))
        table = np.where(np.isnan(table), means, table)
    return _principal_components(table)


def _principal_components(table: Any) -> _Places:
    sample = table[:: 1 + table.shape[0] // _SAMPLE].astype(np.float64)
    sample /= (scale := abs(sample).max() or 1.0)  # so that squares cannot overflow
    mean = np.ravel(sample.mean(axis=0))
    basis = np.random.default_rng(0).normal(size=(len(mean), min(_SUBSPACE, len(mean))))
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(sample.T @ (sample @ basis - mean @ basis))[0]
    _, singular, rotation = np.linalg.svd(sample @ basis - mean @ basis, full_matrices=False)
    axes = _upright(basis @ rotation[:2].T)
    total = (sample**2).sum() - sample.shape[0] * mean @ mean
    shares = np.minimum(singular[:2] ** 2 / total, 1) if total > 0 else np.zeros(2)
    names = [f"PC{k} ({share:.1%})" for k, share in enumerate(shares, 1)]
    return _Places(np.asarray(table @ axes) / scale, names, True)


def _principal_coordinates(points: Points) -> _Places:
    items = np.arange(points.n_items)
    landmarks = items[:: 1 + len(items) // _LANDMARKS].copy()
    squares = points.source.tile(landmarks, items) ** 2
    squares[np.arange(len(landmarks)), landmarks] = 0
    squares[np.isinf(squares)] = squares[np.isfinite(squares)].max()
    products = squares[:, landmarks].mean(axis=1, keepdims=True) - squares
    products -= products.mean(axis=0)
    eigenvalues, vectors = (part[..., :-3:-1] for part in np.linalg.eigh(products[:, landmarks]))
    lengths = np.sqrt(np.where(eigenvalues > 1e-9 * eigenvalues[0], eigenvalues, np.inf))
    return _Places(products.T @ _upright(vectors) / lengths, ["PCo1", "PCo2"], True)


def _upright(axes: Floats) -> Floats:
    """Return two axes with their largest entries positive, whichever way LAPACK turned them."""
    return np.asarray(axes * np.sign(axes[abs(axes).argmax(axis=0), [0, 1]]))
