"""Picking the fastest route for the data. All of them give the same answers."""

import numpy as np

from validtree.data.base import Data
from validtree.data.dense import DenseMatrix
from validtree.data.folds import Norm, Squares
from validtree.data.graph import Graph
from validtree.data.vectors import DenseRows, Vectors
from validtree.neighbors.kdsearch import KDRoute
from validtree.neighbors.lists import Neighbors
from validtree.neighbors.panels import Panels, ScreenedPanels
from validtree.neighbors.route import Route
from validtree.neighbors.scan import BlockRoute, MatrixRoute
from validtree.neighbors.sparse import SparseRoute

_FEW_ITEMS = 256  # below this, nothing repays setting up a tree or a screen


def route_for(data: Data) -> Route:
    source = data.source
    if isinstance(source, Graph):
        return SparseRoute(source)
    if isinstance(source, DenseMatrix):
        return MatrixRoute(source)
    if isinstance(source, Vectors) and data.n_items > _FEW_ITEMS:
        if _suits_kd_tree(source):
            return KDRoute(source)
        if isinstance(source.fold, Squares):
            return BlockRoute(ScreenedPanels(source))
    return BlockRoute(Panels(source))


def nearest_neighbors(data: Data, k: int) -> Neighbors:
    """Each item's k nearest others, for k < n, in the data's own numbering."""
    route = route_for(data)
    found = route.neighbors(k)
    if route.items is None:
        return found
    own = Neighbors(np.empty_like(found.index), np.empty_like(found.distance))
    own.index[route.items] = route.items.astype(np.int32)[found.index]
    own.distance[route.items] = found.distance
    return own


def _suits_kd_tree(vectors: Vectors) -> bool:
    """A search visits about 2ᵈ points at worst, which must be few of the n."""
    if not isinstance(vectors.fold, Norm) or not isinstance(vectors.rows, DenseRows):
        return False
    n, d = vectors.rows.values.shape
    return bool(d <= np.log2(n) - 3)
