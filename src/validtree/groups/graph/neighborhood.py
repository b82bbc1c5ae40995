"""What the search for groups knows about the distinct items: who is near whom."""

from dataclasses import dataclass, replace

import numpy as np

from validtree.data.base import Data
from validtree.groups.graph.geometry import Geometry
from validtree.groups.graph.links import Links, Overlap, links_from, overlap_of
from validtree.groups.graph.local_statistics import Texture, texture_of
from validtree.groups.graph.profiles import Profiles
from validtree.groups.graph.subsets import index_among
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.lists import Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.tree.traversal import inverse

NEIGHBORS = 10

_COPY_LENGTH = 1e-3  # of the distance to the last neighbour
_HARMLESS_COPIES = 0.02  # of the items: too few to repay a second search
_HUB_SHARE, _LEAST_HUB = 0.25, 30
_HUB_SEARCHES = 2  # the first may only merge a hub's copies; more could peel off item after item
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
    """

    geometry: Geometry
    place: Ints
    item: Ints
    neighbors: Neighbors
    overlap: Overlap
    bridges: SpanningTree
    links: Links
    spacing: Floats
    sparsity: Floats
    lot: Floats
    texture: Texture


def neighborhood_of(data: Data, least_items: int, network: bool = False) -> Neighborhood | None:
    """The neighbourhood, or `None` if fewer than `least_items` items are distinct."""
    place = distinct = np.arange(data.n_items)
    geometry, searches = None, 0
    while len(distinct) >= least_items:
        search = index_among(data, distinct, network)
        found = search.neighbors(NEIGHBORS)
        if search.items is not None:
            place, distinct = inverse(search.items)[place], distinct[search.items]
        geometry = replace(geometry or _geometry(data, found), source=search.source)
        geometry = geometry.scaled_to(found.distance[:, -1])
        neighbors = Neighbors(found.index, geometry.lengths(found.distance))
        searches += 1
        original = _originals(neighbors, merge_hubs=searches <= _HUB_SEARCHES and not network)
        if original is None:
            bridges = _bridges(search, found, geometry)
            return _describe(geometry, place, distinct, neighbors, bridges, network)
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


def _originals(neighbors: Neighbors, merge_hubs: bool) -> Ints | None:
    """For each item, the one that stands for all its copies; `None` if there are too few copies.

    A hub, such as a row of means in many dimensions, is the nearest of a large share of the items.
    All paths would lead through it and so fake valleys, so it counts as a copy of its own nearest.
    """
    index, length = neighbors
    reach = _COPY_LENGTH * length[:, -1]
    is_hub = merge_hubs & (np.bincount(index[:, 0]) > max(_LEAST_HUB, _HUB_SHARE * len(index)))
    if len(hubs := is_hub.nonzero()[0]):
        reach[hubs] = length[hubs, 0]
    elif reach.all() and np.mean(length[:, 0] <= reach) <= _HARMLESS_COPIES:
        return None
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    items, places = np.nonzero(length <= reach[:, None])
    copies = csr_array(
        (np.ones(len(items), bool), (items, index[items, places])), 2 * index.shape[:1]
    )
    piece = connected_components(copies, directed=False)[1]
    order = np.argsort(np.isin(np.arange(len(index)), hubs), kind="stable")  # a hub stands for none
    return order[np.unique(piece[order], return_index=True)[1]][piece]


def _bridges(
    search: NeighborIndex | Profiles, found: Neighbors, geometry: Geometry
) -> SpanningTree:
    """The spanning tree's edges whose ends may not be mutual neighbours."""
    first, second, length = search.minimum_spanning_tree(found.as_lists())
    radius = np.ascontiguousarray(found.distance[:, -1])
    unlisted = (length >= radius[first]) | (length >= radius[second])
    first, second = (ends[unlisted].astype(np.int32) for ends in (first, second))
    return SpanningTree(first, second, geometry.lengths(length[unlisted]))


def _describe(
    geometry: Geometry,
    place: Ints,
    item: Ints,
    neighbors: Neighbors,
    bridges: SpanningTree,
    network: bool,
) -> Neighborhood:
    spacing = np.einsum("ij->i", neighbors.distance) / NEIGHBORS
    lot = _lots(spacing)
    texture = texture_of(neighbors.distance[lot * len(lot) < _SAMPLE], network)
    sparsity = texture.dimension * np.log(spacing)
    overlap = overlap_of(neighbors.index)
    links = links_from(neighbors, overlap.mutual, bridges)
    return Neighborhood(
        geometry, place, item, neighbors, overlap, bridges, links, spacing, sparsity, lot, texture
    )


def _lots(spacing: Floats) -> Floats:
    """Equal spacings, as on a lattice, are told apart by position; there nothing else can."""
    keys = spacing.astype(np.float32).view(np.uint32).astype(np.uint64)
    if len(np.unique(keys[:_SAMPLE])) < min(len(keys), _SAMPLE) / 2:
        return np.random.default_rng(0).random(len(keys))
    return (keys * np.uint64(0x9E3779B97F4A7C15)) / 2.0**64
