"""Points cut into shards on a Dask cluster, and tasks on pairs of shards.

Each shard is sent once. A task names some items of two shards; its worker builds a `Source`
over just those, numbered from 0 in rising order, and calls a function with it.
"""

from collections.abc import Callable
from copy import copy
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.neighbors.dask.tasks import on_worker
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import spans
from validtree.runtime.remote import cluster_threads, run_remotely, send

ShardPair = tuple[int, int]
Call = tuple[Any, ...]
"""`(function, *args)`, for a worker to call `function(source, *args)`."""

_MAX_SHARDS = 256  # so a pass has at most 65,536 tasks
_SHARD_BYTES = 2**28
_TASKS_PER_THREAD = 16


class Part(NamedTuple):
    """One task's part of the pairs between two lists of items, or within one.

    Attributes:
        rows, columns: Positions in those lists. `columns` is `None` for the pairs within `rows`.
        items: The items at those positions, sorted.
    """

    rows: Ints
    columns: Ints | None
    items: Ints

    def local(self, items: Ints) -> Ints:
        """Return the task's own numbers for some of its items."""
        return np.searchsorted(self.items, items)


class Shards:
    """Runs of consecutive points. By default there are enough to keep every thread busy."""

    def __init__(self, points: Points, client: Any, count: int | None = None) -> None:
        self._client, (table, self._options) = client, points.portable()
        self._width, self._dtype = points.n_features, table.dtype
        if count is None:
            n_bytes = (table.data if is_sparse(table) else table).nbytes
            for_threads = sqrt(2 * _TASKS_PER_THREAD * cluster_threads(client))
            count = ceil(max(for_threads, n_bytes / _SHARD_BYTES))
        self._length = ceil(points.n_items / min(count, _MAX_SHARDS))
        self.spans = spans(points.n_items, self._length)
        if hasattr(table, "dask"):
            self._tables = self._computed(table)
        else:
            self._tables = [send(client, table[start:stop]) for start, stop in self.spans]

    def send(self, value: Any) -> Any:
        """Put a value on the cluster once, for many calls to take as an argument."""
        return send(self._client, value)

    def renumbered(self, order: Ints) -> "Shards":
        """Return shards of dense points whose item i is `order[i]`. The workers exchange rows."""
        import dask.array as da
        from distributed import wait

        parts = [
            da.from_delayed(table, (stop - start, self._width), self._dtype)
            for table, (start, stop) in zip(self._tables, self.spans, strict=True)
        ]
        shuffled = copy(self)
        shuffled._tables = self._computed(da.concatenate(parts)[order])
        # The shuffle makes the workers import modules, which other tasks must not meet half loaded.
        wait(shuffled._tables)
        return shuffled

    def _computed(self, table: Any) -> list[Any]:
        """Return a future for each shard of a Dask array."""
        return list(self._client.compute(list(table.rechunk((self._length, -1)).to_delayed().flat)))

    def split_lists(
        self, left: Ints, right: Ints | None
    ) -> dict[ShardPair, tuple[Ints, Ints | None]]:
        """Return each two shards' `rows` and `columns` of a `Part`."""
        rows = _positions_by_key(left // self._length)
        columns = rows if right is None else _positions_by_key(right // self._length)
        return {
            (a, b): (rows[a], None if right is None and a == b else columns[b])
            for a in rows
            for b in columns
            if right is not None or a <= b
        }

    def split_pairs(self, first: Ints, second: Ints) -> dict[ShardPair, Ints]:
        """Return the positions of the pairs (first[k], second[k]) that each two shards hold."""
        keys = first // self._length * _MAX_SHARDS + second // self._length
        return {divmod(key, _MAX_SHARDS): at for key, at in _positions_by_key(keys).items()}

    def run(
        self,
        pairs: list[ShardPair],
        prepare: Callable[[ShardPair], tuple[Ints, Call]],
        collect: Callable[[ShardPair, Ints, Any], None],
        title: str = "",
    ) -> None:
        """Run a task for each pair of shards.

        `prepare` gives its sorted items and its call; `collect` gets those items and its result.
        """
        running: dict[ShardPair, Ints] = {}

        def start(pair: ShardPair) -> Call:
            running[pair], call = prepare(pair)
            tables = (self._tables[shard] for shard in sorted(pair))
            return on_worker, *tables, self._length, self._options, running[pair], *call

        def finish(pair: ShardPair, result: Any) -> None:
            collect(pair, running.pop(pair), result)

        run_remotely(self._client, pairs, start, finish, title)

    def fill_pairs(
        self,
        measure: Callable[..., Floats],
        first: Ints,
        second: Ints,
        out: Floats,
        title: str = "",
    ) -> None:
        """Fill `out` with `measure(source, first, second)`, on the shards that hold each pair."""
        positions = self.split_pairs(first, second)

        def prepare(pair: ShardPair) -> tuple[Ints, Call]:
            at = positions[pair]
            items, local = np.unique([first[at], second[at]], return_inverse=True)
            return items, (measure, *local.reshape(2, -1))

        def collect(pair: ShardPair, items: Ints, found: Floats) -> None:
            out[positions[pair]] = found

        self.run(list(positions), prepare, collect, title)

    def run_on_lists(
        self,
        left: Ints,
        right: Ints | None,
        prepare: Callable[[Part], Call],
        collect: Callable[[Part, Any], None],
        title: str = "",
    ) -> None:
        """Cover the pairs between two lists of items, or within one, with tasks."""
        positions = self.split_lists(left, right)

        def start(pair: ShardPair) -> tuple[Ints, Call]:
            rows, columns = positions[pair]
            others = left[:0] if columns is None else (left if right is None else right)[columns]
            part = Part(rows, columns, np.union1d(left[rows], others))
            return part.items, prepare(part)

        def finish(pair: ShardPair, items: Ints, result: Any) -> None:
            collect(Part(*positions[pair], items), result)

        self.run(sorted(positions, key=lambda pair: pair[0] != pair[1]), start, finish, title)


def _positions_by_key(keys: Ints) -> dict[int, Ints]:
    """Return the positions of each key, in order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
