"""The items' places on a map: coordinates that the user gives, or two principal components.

The components come from subspace iteration (Halko, Martinsson and Tropp, 2011) on a sample of the
rows. It needs only products with the table, which may thus stay sparse. Categories, objects and the
dissimilarities of ecology get principal coordinates, by landmark MDS (de Silva and Tenenbaum,
2004). In a small table every item is a landmark, which makes that exact.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from validtree.analysis.cutting.silhouette import evenly_spaced
from validtree.data.arrow import from_arrow
from validtree.data.base import Data
from validtree.data.numbers import as_numbers, is_lazy
from validtree.data.points import Points
from validtree.drawing.scene.subject import dense
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.annotations import MISSING_TEXTS
from validtree.tree.tree import Tree

Coordinates: TypeAlias = str | Sequence[str] | ArrayLike | None

_UMAP_KEYS = ("X_umap", "umap")
_BY_COORDINATES = ("gower", "mismatches", "braycurtis", "jaccard", "dice", "canberra")
_FEWEST_LANDMARKS, _LANDMARK_PAIRS = 50, 100_000
_SAMPLE, _SUBSPACE, _ITERATIONS = 5_000, 10, 8


class Places(NamedTuple):
    """(n, 2) coordinates with NaN for gaps, their names, and whether they are in one unit."""

    values: Floats
    names: list[str]
    share_unit: bool


def places_of(tree: Tree, data: Data | None, wanted: Coordinates) -> Places | None:
    """Return the places that are given or named, or `None` if there is nothing to draw.

    `None` and `"auto"` stand for a UMAP that came with the points, or else for their components.
    """
    maps = data.maps if isinstance(data, Points) else {}
    if wanted is None or (isinstance(wanted, str) and wanted == "auto"):
        wanted = next((key for key in _UMAP_KEYS if key in maps), None)
    if wanted is None:
        return _own_places(data) if _has_own_places(data) else None
    if isinstance(wanted, str):
        check_choice("A map", wanted, ["auto", *maps])
        name = wanted.removeprefix("X_").upper()
        return Places(dense(maps[wanted]), [f"{name} 1", f"{name} 2"], True)
    if np.ndim(wanted) == 2:
        return _given(tree, from_arrow(wanted))
    if len(names := list(map(str, np.ravel(wanted)))) not in (0, 2):
        raise InputError(f"A map needs the names of two columns; got {len(names)}.")
    columns = [_named(tree, data, name) for name in names]
    return Places(np.column_stack(columns), names, False) if names else None


def _has_own_places(data: Data | None) -> TypeGuard[Points]:
    if not isinstance(data, Points) or is_lazy(data.values):
        return False
    return data.n_items >= 3 and data.values.shape[1:] != (1,)


def _given(tree: Tree, table: Any) -> Places:
    """Return an array's rows as they stand, and a frame's by its index."""
    values = as_numbers(tree.aligned(table))
    if values.shape != (tree.n_items, 2):
        raise InputError(
            f"A map needs two coordinates for each of the {tree.n_items:,} items; "
            f"got the shape {values.shape}."
        )
    return Places(dense(values), list(map(str, getattr(table, "columns", ["", ""]))), True)


def _named(tree: Tree, data: Data | None, name: str) -> Floats:
    """Return an annotation, a feature or a component as numbers."""
    tables: list[tuple[Any, list[str] | None]] = []
    if isinstance(data, Points):
        tables = [data.unprojected, (data.values, data.features)]
    features = {own: (table, at) for table, names in tables for at, own in enumerate(names or ())}
    if not (features or tree.annotations):
        raise InputError(f"There is no column {name!r} to draw a map by. Give the data too.")
    check_choice("A map's column", name, [*tree.annotations, *features])
    if name not in tree.annotations:
        table, at = features[name]
        return dense(table[:, [at]])[:, 0]
    try:
        return np.array(
            [np.nan if x in MISSING_TEXTS else float(x) for x in tree.annotations[name]]
        )
    except ValueError:
        raise InputError(f"The column {name!r} holds text, and a map needs numbers.") from None


def _own_places(points: Points) -> Places:
    table = points.values
    if table.ndim == 1 or points.metric in _BY_COORDINATES:
        return _principal_coordinates(points)
    if points.metric == "haversine":
        return Places(dense(table)[:, ::-1], ["longitude", "latitude"], True)
    if points.n_features == 2:
        return Places(dense(table), points.features or ["feature 0", "feature 1"], True)
    if points.incomplete:
        means = np.nansum(table, axis=0) / np.maximum(1, (~np.isnan(table)).sum(axis=0))
        table = np.where(np.isnan(table), means, table)
    return _principal_components(table)


def _principal_components(table: Any) -> Places:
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
    return Places(np.asarray(table @ axes) / scale, names, True)


def _principal_coordinates(points: Points) -> Places:
    items = np.arange(points.n_items)
    landmarks = evenly_spaced(len(items), max(_FEWEST_LANDMARKS, _LANDMARK_PAIRS // len(items)))
    squares = points.source.tile(landmarks, items) ** 2
    squares[np.arange(len(landmarks)), landmarks] = 0
    squares[np.isinf(squares)] = squares[np.isfinite(squares)].max()
    products = (squares[:, landmarks].mean(axis=1, keepdims=True) - squares) / 2
    products -= products.mean(axis=0)
    eigenvalues, vectors = (part[..., :-3:-1] for part in np.linalg.eigh(products[:, landmarks]))
    lengths = np.sqrt(np.where(eigenvalues > 1e-9 * eigenvalues[0], eigenvalues, np.inf))
    return Places(products.T @ _upright(vectors) / lengths, ["PCo1", "PCo2"], True)


def _upright(axes: Floats) -> Floats:
    """Return two axes with their largest entries positive, whichever way LAPACK turned them."""
    return np.asarray(axes * np.sign(axes[abs(axes).argmax(axis=0), [0, 1]]))
