"""What the search for groups knows about the distinct items: who is near whom."""

from dataclasses import dataclass, replace

import numpy as np

from validtree.data.base import Data
from validtree.neighbors.lists import Neighbors, SpanningTree
from validtree.neighbors.route import Route
from validtree.noise.basins import components
from validtree.noise.geometry import Geometry
from validtree.noise.links import Links, links_from
from validtree.noise.subsets import route_among
from validtree.runtime.arrays import Floats, Ints
from validtree.tree.traversal import inverse

NEIGHBORS = 10

_COPY_LENGTH = 1e-3  # of the distance to the last neighbour
_HARMLESS_COPIES = 0.02  # of the items: too few to repay a second search
_TIE = 1e-6
_MOST_DIMENSIONS = 8
_SAMPLE = 2**14


@dataclass(frozen=True)
class Neighborhood:
    """The distinct items, in a numbering of their own.

    Attributes:
        place: Each of the data's items in that numbering. Copies share a place, and an item that
            was left out has −1.
        item: The data's item that stands at each place.
        neighbors: Each item's nearest, with lengths for distances.
        links: The neighbour graph, joined into one piece by `bridges`.
        spacing: The mean length to an item's neighbours: small where the data is dense.
        sparsity: Minus the logarithm of the density, up to a constant.
        lot: A number in [0, 1) for drawing samples. It depends on no item's position in the data.
        grain: The share of neighbours that tie with the one before: near 1 on a lattice.
        blur: How alike the nearest and the last neighbour are: near 0 on a line, and near 1 in
            many dimensions, where a path's length only counts its hops.
    """

    geometry: Geometry
    place: Ints
    item: Ints
    neighbors: Neighbors
    bridges: SpanningTree
    links: Links
    spacing: Floats
    sparsity: Floats
    lot: Floats
    grain: float
    blur: float


def neighborhood_of(data: Data, least_items: int) -> Neighborhood | None:
    """The neighbourhood, or `None` if fewer than `least_items` items are distinct."""
    place = distinct = np.arange(data.n_items)
    geometry = None
    while len(distinct) >= least_items:
        route = route_among(data, distinct)
        found = route.neighbors(NEIGHBORS)
        if route.items is not None:
            place, distinct = inverse(route.items)[place], distinct[route.items]
        geometry = replace(geometry or _geometry(data, found), source=route.source)
        geometry = geometry.scaled_to(found.distance[:, -1])
        neighbors = Neighbors(found.index, geometry.lengths(found.distance))
        original = _originals(neighbors)
        if original is None:
            return _describe(geometry, place, distinct, neighbors, _bridges(route, found, geometry))
        distinct, number = np.unique(distinct[original], return_inverse=True)
        place = number[place]
    return None


def _geometry(data: Data, found: Neighbors) -> Geometry:
    """Similarities are read as inner products, whose top is 1 if they could be correlations."""
    if data.sign > 0:
        return Geometry(data.source, data.rounding.squared)
    finite = found.distance[np.isfinite(found.distance)]
    top = -float(finite.min()) if len(finite) else 0.0
    return Geometry(data.source, squared=True, zero=-1.0 if 0 < top < 1 else -top)


def _originals(neighbors: Neighbors) -> Ints | None:
    """For each item, the one that stands for all its copies; `None` if there are too few copies."""
    index, length = neighbors
    reach = _COPY_LENGTH * length[:, -1]
    if reach.all() and np.mean(length[:, 0] <= reach) <= _HARMLESS_COPIES:
        return None
    items, places = np.nonzero(length <= reach[:, None])
    return components(len(index), items, index[items, places])


def _bridges(route: Route, found: Neighbors, geometry: Geometry) -> SpanningTree:
    """The spanning tree's edges that the neighbour lists may lack."""
    first, second, length = route.span(found.as_lists())
    radius = np.ascontiguousarray(found.distance[:, -1])
    unlisted = (length >= radius[first]) & (length >= radius[second])
    return SpanningTree(first[unlisted], second[unlisted], geometry.lengths(length[unlisted]))


def _describe(
    geometry: Geometry, place: Ints, item: Ints, neighbors: Neighbors, bridges: SpanningTree
) -> Neighborhood:
    spacing = np.einsum("ij->i", neighbors.distance) / NEIGHBORS
    lot = _lots(spacing)
    sample = neighbors.distance[lot * len(lot) < _SAMPLE]
    grain = float(np.mean(np.diff(sample) <= _TIE * sample[:, 1:]))
    blur = float(np.mean(sample[:, 0] / sample[:, -1]) ** 2)
    sparsity = _dimension(sample) * np.log(spacing)
    links = links_from(neighbors, bridges)
    return Neighborhood(
        geometry, place, item, neighbors, bridges, links, spacing, sparsity, lot, grain, blur
    )


def _dimension(lengths: Floats) -> float:
    """In d dimensions, twice the neighbours lie within 2^(1/d) times the length."""
    growth = -np.log2(np.mean(lengths[:, NEIGHBORS // 2 - 1] / lengths[:, -1]))
    return float(1 / max(growth, 1 / _MOST_DIMENSIONS))


def _lots(spacing: Floats) -> Floats:
    """Equal spacings, as on a lattice, are told apart by position; there nothing else can."""
    keys = spacing.astype(np.float32).view(np.uint32).astype(np.uint64)
    if len(np.unique(keys[:_SAMPLE])) < min(len(keys), _SAMPLE) / 2:
        keys = np.arange(len(keys), dtype=np.uint64)
    return (keys * np.uint64(0x9E3779B97F4A7C15)) / 2.0**64
