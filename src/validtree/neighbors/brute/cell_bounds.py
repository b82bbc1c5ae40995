"""Lower bounds between cells of items, which let the second pass skip nearly all pairs.

Items in separate groups have no neighbour outside their own, so the groups need a second pass to
be joined. The items are cut into compact *cells*, and the first pass notes the least entry between
each two, in a (cells, cells) table. By the cycle property of spanning trees, two cells hold no edge
of the tree if shorter edges already connect all their components. Kruskal's algorithm over the
pairs of cells finds the others, in O(cells² log cells).
"""

from math import inf
from threading import Lock
from typing import NamedTuple

import numpy as np

from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.brute.tiles import DistanceTile
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.structures.sorting import stable_argsort
from validtree.structures.union_find import find

PRUNING_ROUNDS = (2**30, 2, 0)
"""`max_components` for each round. The first joins the pieces of a group, and the second the
groups. The last assumes nothing, so it misses no edge, and it finds little left to read."""


class Pruning(NamedTuple):
    """From how many items on cells are used, and how they are cut. No result depends on this."""

    min_items: float = 2000
    min_cell_size: int = 64
    max_cuts: int = 1024  # of each kind in `cell_starts`; the table is quadratic


DEFAULT_PRUNING, NO_PRUNING = Pruning(), Pruning(min_items=inf)


class PairSet(NamedTuple):
    """The pairs between two lists of items, or within `rows`, which are sorted by component."""

    rows: Ints
    columns: Ints | None


def cell_starts(steps: Floats, visit: Ints, pruning: Pruning) -> Bools:
    """Return where cells begin among items that are sorted by their pivot's `visit` in Prim order.

    They are cut at even intervals, and at the longest `steps`, which lie between groups.
    """
    longest = np.sort(stable_argsort(-steps)[: min(1 + len(steps) // 2, pruning.max_cuts)])
    starts: Bools = np.diff(longest.searchsorted(visit, "right"), prepend=-1) != 0
    starts[:: max(pruning.min_cell_size, -(-len(visit) // pruning.max_cuts))] = True
    return starts


class CellBounds:
    """Each item's `cell`, and a `table` of lower bounds on the distances seen between cells."""

    def __init__(self, cell: Ints) -> None:
        self.cell = cell
        self.table = np.full((cell.max() + 1,) * 2, np.inf)
        self._lock = Lock()

    def add_tile(self, tile: DistanceTile) -> None:
        """Take in a computed tile whose rows and columns each go through consecutive cells."""
        entries = tile.values.reshape(len(tile.rows), -1)
        (rows, tops), (columns, lefts) = self._cells_of(tile.rows), self._cells_of(tile.columns)
        bands = [entries[a:b].min(axis=0) for a, b in zip(tops, [*tops[1:], None], strict=True)]
        least = tile.scale * np.minimum.reduceat(bands, lefts, axis=1).astype(np.float64)
        if isinstance(tile.vectors, MetricRows):
            least = tile.vectors.finished(np.maximum(least, 0.0))
        self.add_bounds(rows, columns, least)

    def add_bounds(self, rows: Ints, columns: Ints, least: Floats) -> None:
        """Take in lower bounds between two lists of cells."""
        with self._lock:
            places = rows[:, None], columns
            self.table[places] = np.minimum(self.table[places], least)

    def _cells_of(self, items: Ints) -> tuple[Ints, Ints]:
        """Return the cells that these items pass through, and where each begins."""
        cell = self.cell[items]
        cells = np.arange(cell[0], cell[-1] + 1)
        return cells, cell.searchsorted(cells)


class _CellPairs(NamedTuple):
    """The unread pairs of cells, (m, 2), by rising lower `bound`; each cell's components (CSR)."""

    cells: Ints
    bound: Floats
    indptr: Ints
    components: Ints


class CellPairPruner:
    """Hands out the pairs of cells that are worth reading, a round at a time."""

    def __init__(self, bounds: CellBounds, component: Ints, items: Ints) -> None:
        """Consider only `items`, which are sorted by component."""
        self._component, self._items, n_cells = component, items, len(bounds.table)
        cell, self._n_components = bounds.cell[items], component.max() + 1
        starts = np.bincount(cell, minlength=n_cells).cumsum()[:-1]
        self._members = np.split(items[np.argsort(cell, kind="stable")], starts)
        present = np.unique(cell * self._n_components + component[items])
        holder, components = np.divmod(present, self._n_components)

        filled = np.unique(holder)
        cells = filled[np.transpose(np.triu_indices(len(filled)))]
        bound = np.minimum(bounds.table, bounds.table.T)[cells[:, 0], cells[:, 1]]
        order, indptr = stable_argsort(bound), holder.searchsorted(np.arange(n_cells + 1))
        self._unread = _CellPairs(cells[order], bound[order], indptr, components)

    def next_pairs(self, known: SpanningTree, max_components: int) -> list[PairSet]:
        """Return the unread pairs that can hold a shorter way between components than `known`.

        To keep a round small, two cells with at most `max_components` between them are assumed to
        join two of those at their lower bound. With 0, nothing is assumed, and no pair is missed.
        """
        unread, parent = self._unread, np.arange(self._n_components, dtype=np.int32)
        wanted = np.empty(len(unread.bound), dtype=bool)
        ends = self._component[np.column_stack(known[:2])].astype(np.int64)
        _mark_wanted(unread, ends, known.length, max_components, parent, wanted)
        if wanted.sum() > len(wanted) // 2:
            wanted[:], pairs = True, [PairSet(self._items, None)]
        else:
            pairs = self._as_pair_sets(unread.cells[wanted])
        self._unread = unread._replace(cells=unread.cells[~wanted], bound=unread.bound[~wanted])
        return pairs

    def _as_pair_sets(self, cells: Ints) -> list[PairSet]:
        """Group each pair with the others of its busier cell, so that sets are few and large."""
        busy, members = np.bincount(cells.ravel())[cells], self._members
        rows, columns = np.where(busy[:, :1] >= busy[:, 1:], cells, cells[:, ::-1]).T
        return [
            PairSet(members[row], np.concatenate([members[c] for c in columns[rows == row]]))
            for row in np.unique(rows)
        ]


@kernel
def _mark_wanted(
    pairs: _CellPairs, ends: Ints, length: Floats, max_components: int, parent: Ints, wanted: Bools
) -> None:
    """Mark the pairs of cells whose components the known edges under their bound leave apart."""
    cells, bound, indptr, components = pairs
    edge = 0
    for pair in range(len(bound)):
        while edge < len(length) and length[edge] < bound[pair]:
            parent[find(parent, ends[edge, 0])] = find(parent, ends[edge, 1])
            edge += 1
        own = other = find(parent, components[indptr[cells[pair, 0]]])
        count = 0
        for cell in cells[pair]:
            for at in range(indptr[cell], indptr[cell + 1]):
                root = find(parent, components[at])
                other, count = other if root == own else root, count + 1
        wanted[pair] = other != own
        if count <= max_components:
            parent[other] = own
