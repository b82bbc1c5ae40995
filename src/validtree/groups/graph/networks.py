"""Stand-ins for sparse data, in which most pairs have no value to look for a valley in."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.base import Data, rows_per_tile
from validtree.data.dense import condensed_offsets
from validtree.data.graph import Graph
from validtree.data.matrices import Distances
from validtree.data.points import Points
from validtree.groups.boundary.boundary_test import LEAST_GROUP
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import TooLargeError
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans

MOST_COMPLETED = 20_000

_SAMPLE = 256
_PATHS_PER_TASK = 32
_TWO_STEP_ENTRIES = 2**23
_TWO_STEP_ROW = 256
_INSTEAD = "Pass the points that the distances came from, or a graph of Similarities."


class StandIn(NamedTuple):
    """Data with a distance for every pair of `items`, or `None` if there are none."""

    data: Data | None
    items: Ints


def stand_in(data: Data) -> StandIn:
    """The data itself, unless it is a graph. Pieces too small to be groups are then left out."""
    matrix = data.source.matrix if isinstance(data.source, Graph) else _if_mostly_zero(data)
    if matrix is None:
        return StandIn(data, np.arange(data.n_items))
    from scipy.sparse.csgraph import connected_components

    piece = connected_components(matrix, directed=False)[1]
    items = np.flatnonzero(np.bincount(piece)[piece] >= LEAST_GROUP)
    if not len(items):
        return StandIn(None, items)
    complete = _shortest_paths if data.sign > 0 else _profiles
    return StandIn(complete(matrix[items][:, items]), items)


def _if_mostly_zero(data: Data) -> Any:
    """The sparse form of dense similarities that are a graph's adjacency matrix; else `None`."""
    if data.sign > 0:
        return None
    from scipy import sparse

    everyone, source = np.arange(data.n_items), data.source
    if np.mean(source.tile(everyone[:: 1 + data.n_items // _SAMPLE], everyone) == 0) <= 0.5:
        return None

    def rows(start: int, stop: int) -> Any:
        tile = -source.tile(everyone[start:stop], everyone)
        np.fill_diagonal(tile[:, start:], 0.0)
        return sparse.csr_array(tile)

    matrix = sparse.vstack(run_spans(rows, data.n_items, rows_per_tile(source, data.n_items)))
    return matrix if (matrix.data > 0).all() else None


def _shortest_paths(matrix: Any) -> Distances:
    """Items that no path joins are twice as far apart as any others."""
    from scipy.sparse.csgraph import dijkstra

    n = matrix.shape[0]
    if n > MOST_COMPLETED:
        raise TooLargeError(
            f"For sparse distances, robust takes up to {MOST_COMPLETED:,} items, "
            f"and there are {n:,}. {_INSTEAD}"
        )
    require_memory(2 * n * n, f"The paths between {n:,} items", _INSTEAD)
    matrix.data = matrix.data / (matrix.data.max() or 1.0)
    paths, offsets = np.empty(n * (n - 1) // 2, np.float32), condensed_offsets(n)

    def fill(start: int, stop: int) -> float:
        rows = dijkstra(matrix, indices=np.arange(start, stop))
        for item, row in enumerate(rows, start):
            paths[offsets[item] + item + 1 : offsets[item] + n] = row[item + 1 :]
        return float(rows[np.isfinite(rows)].max())

    longest = max(run_spans(fill, n, _PATHS_PER_TASK, title="Shortest paths"))
    return Distances(np.minimum(paths, 2 * longest or 1.0, out=paths))


def _profiles(matrix: Any) -> Points:
    """Two items are near if short random walks from them end in the same places.

    Each item's link to itself is twice its strongest, so that a clique's members are not copies.
    """
    from scipy import sparse

    n = matrix.shape[0]
    matrix.data = np.minimum(matrix.data, np.finfo(np.float64).max)
    matrix.data /= matrix.data.max()
    step = matrix + sparse.diags_array(2 * matrix.max(axis=1).toarray().ravel())
    balance = sparse.diags_array(step.sum(axis=1) ** -0.5)
    walks = sparse.csr_array(balance @ step @ balance)
    if np.square(np.diff(walks.indptr), dtype=float).sum() <= _TWO_STEP_ENTRIES + _TWO_STEP_ROW * n:
        walks = walks @ walks
    return Points(walks.toarray() if 8 * walks.nnz > n * n else walks, "cosine")
