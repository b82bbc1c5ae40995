"""What a first pass over all pairs can remember, so that the second is nearly all skipped.

Items in separate groups have no neighbour outside their own, so the groups need a second pass to
be joined. If the items are cut into compact *cells*, the least entry between two cells shows
whether they can hold a bridge that matters, and few do.
"""

from threading import Lock

import numpy as np

from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.boruvka import find
from validtree.neighbors.brute.tiles import Panel
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel

Area = tuple[Ints, Ints | None]
"""The pairs between two lists of items, or within one. The first is sorted by component."""

HOPES = (2**30, 2, 0)
"""The first wave joins the pieces of a group, the second the groups; the last finds little."""
_SMALLEST_CELL = 64
MOST_CUTS = 1024  # of each kind; the cells' table is quadratic


def cell_starts(steps: Floats, visit: Ints, most_cuts: int) -> Bools:
    """Where cells begin among items that are sorted by the `visit` of a walk to their pivot.

    They are cut at even intervals, and at the walk's longest `steps`, which lie between groups.
    """
    longest = np.sort(np.argsort(-steps)[: min(1 + len(steps) // 2, most_cuts)])
    starts: Bools = np.diff(longest.searchsorted(visit, "right"), prepend=-1) != 0
    starts[:: max(_SMALLEST_CELL, -(-len(visit) // most_cuts))] = True
    return starts


class Floors:
    """For each two cells, a distance that none of the pairs between them seen so far is under."""

    def __init__(self, cell: Ints) -> None:
        self.cell = cell
        self.table = np.full((cell.max() + 1,) * 2, np.inf)
        self._lock = Lock()

    def note(self, panel: Panel) -> None:
        """Take in a computed panel whose rows and columns each go through consecutive cells."""
        tile = panel.values.reshape(len(panel.rows), -1)
        (rows, tops), (columns, lefts) = self._runs(panel.rows), self._runs(panel.columns)
        bands = [tile[a:b].min(axis=0) for a, b in zip(tops, [*tops[1:], None], strict=True)]
        lowest = panel.scale * np.minimum.reduceat(bands, lefts, axis=1).astype(np.float64)
        if isinstance(panel.vectors, MetricRows):
            lowest = panel.vectors.finished(np.maximum(lowest, 0.0))
        self.lower(rows, columns, lowest)

    def _runs(self, items: Ints) -> tuple[Ints, Ints]:
        """The cells that these items pass through, and where each begins."""
        cell = self.cell[items]
        cells = np.arange(cell[0], cell[-1] + 1)
        return cells, cell.searchsorted(cells)

    def lower(self, rows: Ints, columns: Ints, lowest: Floats) -> None:
        with self._lock:
            places = rows[:, None], columns
            self.table[places] = np.minimum(self.table[places], lowest)


class Sieve:
    """Kruskal's algorithm over pairs of cells, lowest floor first, to find those worth reading."""

    def __init__(self, floors: Floors, component: Ints, items: Ints) -> None:
        """Only `items` count, which are sorted by component."""
        self._component, self._items, count = component, items, len(floors.table)
        cell, n_components = floors.cell[items], component.max() + 1
        starts = np.bincount(cell, minlength=count).cumsum()[:-1]
        self._members = np.split(items[np.argsort(cell, kind="stable")], starts)
        holder, self._held = np.divmod(
            np.unique(cell * n_components + component[items]), n_components
        )
        self._bounds = holder.searchsorted(np.arange(count + 1))

        filled = np.unique(holder)
        cells = filled[np.transpose(np.triu_indices(len(filled)))]
        floor = np.minimum(floors.table, floors.table.T)[cells[:, 0], cells[:, 1]]
        order = np.argsort(floor)
        self._cells, self._floor = cells[order], floor[order]

    def areas(self, known: SpanningTree, hope: int) -> list[Area]:
        """The pairs not yet handed out that can hold a shorter way between components than `known`.

        A pair whose two cells count at most `hope` components is taken to join two of them at its
        floor. With a hope of 0, nothing that matters is left.
        """
        wanted, leader = np.empty(len(self._floor), dtype=bool), np.arange(self._held.max() + 1)
        ends = self._component[np.column_stack(known[:2])]
        state = self._cells, self._floor, self._bounds, self._held, ends, known.length
        _mark_wanted(*state, hope, leader, wanted)
        areas: list[Area] = [(self._items, None)]
        if wanted.sum() > len(wanted) // 2:
            wanted[:] = True
        else:
            areas = self._bundle(self._cells[wanted])
        self._cells, self._floor = self._cells[~wanted], self._floor[~wanted]
        return areas

    def _bundle(self, cells: Ints) -> list[Area]:
        """Each pair goes with the others of its busier cell, so that areas are few and large."""
        busy = np.bincount(cells.ravel())[cells]
        rows, columns = np.where(busy[:, :1] >= busy[:, 1:], cells, cells[:, ::-1]).T
        return [
            (self._members[row], np.concatenate([self._members[c] for c in columns[rows == row]]))
            for row in np.unique(rows)
        ]


@kernel
def _mark_wanted(
    cells: Ints,
    floor: Floats,
    bounds: Ints,
    held: Ints,
    ends: Ints,
    length: Floats,
    hope: int,
    leader: Ints,
    wanted: Bools,
) -> None:
    """Cell a holds the components `held[bounds[a]:bounds[a + 1]]`."""
    edge = 0
    for pair in range(len(floor)):
        while edge < len(length) and length[edge] < floor[pair]:
            leader[find(leader, ends[edge, 0])] = find(leader, ends[edge, 1])
            edge += 1
        own = other = find(leader, held[bounds[cells[pair, 0]]])
        count = 0
        for cell in cells[pair]:
            for at in range(bounds[cell], bounds[cell + 1]):
                root = find(leader, held[at])
                other, count = other if root == own else root, count + 1
        wanted[pair] = other != own
        if count <= hope:
            leader[other] = own
