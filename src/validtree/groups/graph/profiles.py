"""Cosine distances between a network's sparse profiles, most pairs of which have nothing in common.

The other back ends look at every pair. Here an item meets only those that share a feature with it.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from validtree.neighbors.boruvka import BoruvkaForest
from validtree.neighbors.lists import NO_NEIGHBOR, NeighborLists, Neighbors, SpanningTree
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.vector import WIDTH, broadcast, load, store
from validtree.structures.top_k import insert

_PRODUCTS_PER_TASK = 2**24
_MET = 1e-300  # marks an item as met, and changes no distance


class _Rows(NamedTuple):
    bounds: Ints
    columns: Array
    values: Floats

    @classmethod
    def of(cls, matrix: Any) -> Self:
        matrix.sort_indices()
        return cls(matrix.indptr.astype(np.intp), matrix.indices.astype(np.uint32), matrix.data)


class Profiles:
    """Serves as a `NeighborIndex` and as its `source`, for a CSR matrix with no negative value."""

    items = None

    def __init__(self, matrix: Any) -> None:
        unit = matrix.multiply(matrix.power(2).sum(axis=1)[:, None] ** -0.5)
        self._rows, self._holders = _Rows.of(unit.tocsr()), _Rows.of(unit.tocsc())
        self._n_items, self._turned = matrix.shape[0], np.zeros((matrix.shape[1] + 1, WIDTH))
        products = np.square(np.diff(self._holders.bounds), dtype=float).sum()
        self._per_task = 1 + int(_PRODUCTS_PER_TASK * self._n_items / products)

    @property
    def source(self) -> Self:
        return self

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        """For one thread at a time."""
        tile = np.empty((len(rows), len(columns)))
        _fill_tile(self._rows, rows, columns, self._turned, tile)
        return tile

    def neighbors(self, k: int) -> Neighbors:
        everyone = np.arange(self._n_items, dtype=np.int32)
        return self._nearest_foreigners(everyone, everyone, k)

    def minimum_spanning_tree(self, lists: NeighborLists) -> SpanningTree:
        forest = BoruvkaForest(lists)
        component = forest.component
        while len(doubtful := forest.outside_largest(forest.grow())):
            found = self._nearest_foreigners(doubtful, component, 1)
            alone = found.index[:, 0] == NO_NEIGHBOR  # so all foreigners are equally far
            firsts = np.unique(component, return_index=True)[1]
            found.index[alone, 0], found.distance[alone] = firsts[component[doubtful[alone]] - 1], 1
            forest.use_lists(found.as_lists(), doubtful.astype(np.intp))
        return forest.spanning_tree()

    def _nearest_foreigners(self, items: Ints, component: Ints, k: int) -> Neighbors:
        n, found = self._n_items, Neighbors.empty(len(items), k)

        def fill(start: int, stop: int) -> None:
            part = Neighbors(found.index[start:stop], found.distance[start:stop])
            scratch = np.zeros(n), np.empty(n + 1, np.uint32)
            _search(self._rows, self._holders, items[start:stop], component, *scratch, part)

        run_spans(fill, len(items), self._per_task, title="Nearest neighbours")
        return found


@kernel
def _fill_tile(table: _Rows, rows: Ints, columns: Ints, turned: Floats, tile: Floats) -> None:
    """Eight rows at a time are spread over `turned`, one to a lane. Its last line is for sums."""
    bounds, features, values = table
    for top in range(0, len(rows), WIDTH):
        batch = rows[top : top + WIDTH]
        for lane in range(len(batch)):
            for at in range(bounds[batch[lane]], bounds[batch[lane] + 1]):
                turned[features[at], lane] = values[at]
        for c in range(len(columns)):
            sums = broadcast(0.0)
            for at in range(np.uint64(bounds[columns[c]]), np.uint64(bounds[columns[c] + 1])):
                sums = sums + values[at] * load(turned, features[at] * WIDTH)
            store(turned, turned.size - WIDTH, 1.0 - sums)
            for lane in range(len(batch)):
                tile[top + lane, c] = turned[-1, lane]
        for item in batch:
            for at in range(bounds[item], bounds[item + 1]):
                store(turned, features[at] * WIDTH, broadcast(0.0))


@kernel
def _search(
    rows: _Rows,
    holders: _Rows,
    items: Ints,
    component: Ints,
    sums: Floats,
    met: Array,
    found: Neighbors,
) -> None:
    """An item that meets too few takes, of the equally far, those that these meet in turn."""
    k = found.index.shape[1]
    for row in range(len(items)):
        item, index, distance = items[row], found.index[row], found.distance[row]
        met[0], sums[item], count, done, spare = item, _MET, 1, 0, item
        while count <= k:
            if done < count:
                count = _meet(rows, holders, met[done], done == 0, sums, met, count)
                done += 1
            else:
                spare = (spare + 1) % len(sums)
                met[count] = spare
                count += sums[spare] == 0
                sums[spare] += _MET
        for other in met[:count]:
            length, sums[other] = 1 - sums[other], 0.0
            if length < distance[k - 1] and component[other] != component[item]:
                insert(index, distance, other, length)


@helper
def _meet(
    rows: _Rows, holders: _Rows, item: int, weight: float, sums: Floats, met: Array, count: int
) -> int:
    for at in range(rows.bounds[item], rows.bounds[item + 1]):
        feature, value = rows.columns[at], weight * rows.values[at]
        for held in range(
            np.uint64(holders.bounds[feature]), np.uint64(holders.bounds[feature + 1])
        ):
            other = met[np.uint64(count)] = holders.columns[held]
            count += sums[other] == 0
            sums[other] += value * holders.values[held] + _MET
    return count
