"""`NeighborGraph`: all that `cluster` and `robust` know about the data."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import log
from typing import Any

import numpy as np
from scipy import sparse

from validtree.data.base import Data, Source, rows_per_tile
from validtree.data.matrix.graph import Graph
from validtree.data.points import Points
from validtree.groups.constants import FEW_DIMENSIONS, PRUNED
from validtree.groups.graph.distinct import Distinct, distinct_items, neighbor_count
from validtree.groups.graph.jaccard import jaccard_graph
from validtree.groups.graph.lengths import Lengths, Selection
from validtree.neighbors.select import search_neighbors
from validtree.objectives.affinity import Affinity, from_csr
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.parallel import run_spans
from validtree.structures.sorting import stable_argsort
from validtree.tree.traversal import inverse

_LEAST_RADIUS = 1e-3  # of a typical one, so that a spike's density is finite
_CACHED_VERTICES = (
    2**16
)  # more keep the order of the search, in which neighbours are near in memory
_LEAST_WEIGHT = 1e-100  # so that no product of two volumes is 0
_SAMPLED_ROWS = 256


@dataclass(frozen=True)
class NeighborGraph:
    """m vertices, which stand for n items, and the weighted links between them.

    Attributes:
        vertex: (n,) The vertex whose group each item takes. Copies share one.
        item: (m,) The item that each vertex was made from.
        shuffled: (m,) The vertices in a random order that does not depend on that of the data.
        links: Symmetric. A network keeps its own weights; other data has Jaccard weights.
        shared: The links with Jaccard weights, whatever the data, for measuring bottlenecks.
        radius: (m,) The mean length to a vertex's neighbours: small where the data is dense.
        spacing: (m,) The length to its third neighbour.
        dimension: The intrinsic dimension, from 1.
        lengths: Between any two vertices, or `None` for a network, which has only its links.
        report: How the neighbours were searched for.
        lists: (m, m) CSR, with a 1 for each nearest neighbour, or `None` for a network.
        has_columns: Whether the data is points, whose rounded columns have been dithered.
    """

    vertex: Ints
    item: Ints
    shuffled: Ints
    links: Affinity
    shared: Affinity
    radius: Floats
    spacing: Floats
    dimension: float
    lengths: Lengths | None
    report: dict[str, Any]
    lists: Any = None
    has_columns: bool = False

    @property
    def n_vertices(self) -> int:
        return len(self.item)

    @property
    def is_network(self) -> bool:
        """Whether the data came as weighted links, and not as dissimilarities."""
        return self.links is not self.shared

    @property
    def has_few_dimensions(self) -> bool:
        return self.lengths is not None and self.dimension < FEW_DIMENSIONS

    @cached_property
    def degree(self) -> Floats:
        """(m,) The total weight of each vertex's links."""
        return self.links.degrees()

    @cached_property
    def mean_shared_degree(self) -> float:
        return float(self.shared.data.sum()) / self.n_vertices or 1.0


def neighbor_graph(data: Data, neighbors: str, seed: int) -> NeighborGraph:
    """Return the graph of each item's nearest neighbours or, for a network, of its own links."""
    search = partial(search_neighbors, neighbors=neighbors, seed=seed)
    if (network := _as_network(data)) is not None:
        return _from_network(network)
    if not isinstance(data.source, Graph) or data.n_items == 1:
        graph = _from_lists(distinct_items(data, search))
        return replace(graph, has_columns=isinstance(data, Points))
    everyone, (found, report) = np.arange(data.n_items), search(data, neighbor_count(data.n_items))
    lengths = Lengths.of(data, data.source, found.distance)
    graph = _from_lists(Distinct(everyone, everyone, found, lengths, report))
    return replace(
        graph, dimension=_network_dimension(graph.links, len(graph.links.data)), lengths=None
    )


def _from_lists(found: Distinct) -> NeighborGraph:
    """Link each vertex to its neighbours, but for those that are infinitely far."""
    is_listed = found.neighbors.distance < np.inf
    length = found.lengths.from_values(found.neighbors.distance)
    count = is_listed.sum(axis=1)
    radius = np.where(count > 0, length.sum(axis=1, where=is_listed) / np.maximum(count, 1), 1.0)
    shuffled = stable_argsort(radius)[np.random.default_rng(0).permutation(len(radius))]
    old = shuffled if len(radius) <= _CACHED_VERTICES else np.arange(len(radius))
    new = inverse(old).astype(np.int32)
    index = new[found.neighbors.index[old][is_listed[old]]]
    indptr = np.append(0, count[old].cumsum()).astype(sparse.get_index_dtype(maxval=len(index)))
    links = jaccard_graph(from_csr(indptr, index, np.ones(len(index))), PRUNED)
    return NeighborGraph(
        vertex=new[found.vertex].astype(np.intp),
        item=found.item[old],
        shuffled=new[shuffled].astype(np.intp),
        links=links,
        shared=links,
        radius=np.maximum(radius[old], _LEAST_RADIUS),
        spacing=length[old, min(2, length.shape[1] - 1)],
        dimension=_intrinsic_dimension(length, is_listed[:, -1]),
        lengths=replace(found.lengths, source=Selection(found.lengths.source, old)),
        report=found.report,
        lists=sparse.csr_array((np.ones(len(index), np.int8), index, indptr), 2 * old.shape),
    )


def _intrinsic_dimension(length: Floats, is_full: Bools) -> float:
    """Return the d for which a ball's count of neighbours grows as its radius to the power d."""
    k = length.shape[1]
    inner, outer = length[:, k // 3], length[:, -1]
    usable = is_full & (inner > 0)
    growth = log(np.median(outer[usable] / inner[usable])) if usable.any() else 0.0
    return max(1.0, log(k / (k // 3 + 1)) / growth) if growth else np.inf


def _network_dimension(links: Affinity, plain_weight: float) -> float:
    """Return the d at which a random geometric graph's neighbourhoods overlap as these do.

    Its clustering coefficient is 3/4 on a line, and about 0.78 times that for each further
    dimension (Dall and Christensen, 2002).
    """
    jaccard = links.data.sum() / plain_weight if plain_weight else 1.0
    overlap = 2 * jaccard / (1 + jaccard)
    return max(1.0, 1 + log(overlap / 0.75) / log(0.78))


def _as_network(data: Data) -> Any:
    """Return the CSR matrix of sparse similarities, or of dense ones that are mostly 0 or links."""
    if data.sign > 0:
        return None
    everyone, source = np.arange(data.n_items), data.source
    if isinstance(source, Graph):
        return source.matrix
    sampled = everyone[:: 1 + data.n_items // _SAMPLED_ROWS]
    are_links = _has_tied_links(source, sampled)
    if not are_links and np.mean(source.tile(sampled, everyone) == 0) <= 0.5:
        return None

    def rows(start: int, stop: int) -> Any:
        tile = -source.tile(everyone[start:stop], everyone)
        np.fill_diagonal(tile[:, start:], 0.0)
        return sparse.csr_array(tile)

    matrix = sparse.vstack(run_spans(rows, data.n_items, rows_per_tile(source, data.n_items)))
    return matrix if are_links or (matrix.data > 0).all() else None


def _has_tied_links(source: Source, sampled: Ints) -> bool:
    """Return whether most items have the top similarity to one that is no copy, as in 0/1 links."""
    everyone, places = np.arange(source.n_items), np.arange(len(sampled))
    rows = source.tile(sampled, everyone)
    rows[places, sampled] = np.inf
    top, partner = rows.min(), rows.argmin(axis=1)
    differs = (rows == top) != (source.tile(partner, everyone) == top)
    differs[places, sampled] = differs[places, partner] = False
    return bool(top < 0 and np.mean((rows[places, partner] == top) & differs.any(axis=1)) > 0.5)


def _from_network(matrix: Any) -> NeighborGraph:
    """Keep a network's own links and numbering, with the heaviest link as the unit of weight."""
    weight = np.minimum(matrix.data, np.finfo(float).max, dtype=np.float64)
    weight /= weight.max(initial=0.0) or 1.0
    links = from_csr(matrix.indptr, matrix.indices, np.maximum(weight, _LEAST_WEIGHT))
    shared, everyone, ones = jaccard_graph(links), np.arange(links.n_rows), np.ones(links.n_rows)
    shuffled = np.random.default_rng(0).permutation(everyone)
    dimension, report = _network_dimension(shared, float(weight.sum())), {"method": "network"}
    return NeighborGraph(
        everyone, everyone, shuffled, links, shared, ones, ones, dimension, None, report
    )
