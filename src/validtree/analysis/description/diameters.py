"""Each group's diameter: the distance between its two farthest members, from all its pairs."""

import numpy as np

from validtree.analysis.grouping import Grouping
from validtree.data.base import Data, rows_per_tile
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_all, spans

_NANOSECONDS = 2e10


def diameters(data: Data, grouping: Grouping) -> Floats:
    """Return each group's diameter or least similarity, in some seconds at most.

    It is NaN for a group of one, and for the largest groups if their pairs would take longer.
    """
    source, size, members = data.source, grouping.size, grouping.members()
    by_size = np.argsort(size, kind="stable")
    affordable = by_size[np.cumsum(size[by_size] ** 2 / 2 * source.cost) <= _NANOSECONDS]
    tasks = [
        (group, *span)
        for group in affordable[size[affordable] > 1].tolist()
        for span in spans(size[group] - 1, rows_per_tile(source, size[group]))
    ]

    def farthest(task: tuple[int, int, int]) -> float:
        group, start, stop = task
        rows: Ints = members[group][start:stop]
        columns = members[group][start + 1 :]
        return float(source.tile(rows, columns)[rows[:, None] < columns].max())

    found = np.full(len(size), np.nan)
    np.fmax.at(
        found, np.array([task[0] for task in tasks], int), run_all(farthest, tasks, "Diameters")
    )
    return found if data.sign > 0 else -found
