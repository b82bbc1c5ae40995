"""The plan of the approximate search: probe until a sample shows enough recall.

1. Cut the points into k-means cells, and find a random sample's true neighbours by brute force.
2. See how many of its nearest cells an item would have to probe. If that is no cheaper than the
   exact search, as in one cloud of many dimensions, do the exact search.
3. Probe the few nearest cells, then those that hold the neighbours' neighbours, for as long as the
   recall is short and rises.
4. If it is still short, probe as many nearest cells as step 2 asked for.

Where a few probes are enough, n points in d dimensions take about O(nd log n) time and O(nk)
memory. Every choice depends on the data and the seed alone.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.metrics.rows import DenseRows
from validtree.neighbors.approximate.inverted_file import FIRST_PROBES, InvertedFile, sample_of
from validtree.neighbors.approximate.quantizer import MAX_UNGROUPED, k_means
from validtree.neighbors.approximate.recall import Recall, RecallSample, exact_neighbors
from validtree.neighbors.approximate.store import PointStore
from validtree.neighbors.brute.index import BruteForceIndex
from validtree.neighbors.index import NeighborSearch
from validtree.neighbors.lists import Neighbors

_TRAINING_ROWS_PER_CELL = 16
_CELL_SIZE_PER_NEIGHBOR = 2
_MAX_COMPARED_SHARE = 0.4  # of the items; the exact search compares a half, as pairs are unordered
_MIN_GAIN = 0.1  # of the missing recall, for another round of votes to follow


class Effort(NamedTuple):
    """How the search spends its time.

    Attributes:
        recall: The least share of the true neighbours to find.
        n_checked: The size of the sample on which that is measured.
        cell_size: The mean number of items in a cell.
        vote_rounds: The most cells to probe in each round of votes.
        max_ungrouped: The most centres that are searched without cells of their own.
    """

    recall: float = 0.95
    n_checked: int = 256
    cell_size: int = 256
    vote_rounds: tuple[int, ...] = (4, 8, 16, 16, 16)
    max_ungrouped: int = MAX_UNGROUPED


DEFAULT_EFFORT = Effort()


class ApproximateSearch(NeighborSearch):
    """Finds most neighbours, with their distances in float64. `exact` is over the same points.

    Attributes:
        recall: What the last search measured, or `None` if it was exact.
    """

    def __init__(
        self, store: PointStore, exact: BruteForceIndex, seed: int, effort: Effort = DEFAULT_EFFORT
    ) -> None:
        self.source, self._store, self._exact = exact.source, store, exact
        self._seed, self._effort = seed, effort
        self.recall: float | None = None

    def neighbors(self, k: int) -> Neighbors:
        found, self.recall = self._search(k) or (self._exact.neighbors(k), None)
        return found

    def _search(self, k: int) -> tuple[Neighbors, float] | None:
        """Return the lists and their recall, or `None` where the exact search is the better one."""
        n, effort, rng = self.source.n_items, self._effort, np.random.default_rng(self._seed)
        cell_size = max(effort.cell_size, _CELL_SIZE_PER_NEIGHBOR * k)
        n_cells = n // cell_size
        if not k or _MAX_COMPARED_SHARE * n_cells < FIRST_PROBES:
            return None
        trained, checked = (
            np.sort(rng.choice(n, min(n, count), replace=False))
            for count in (_TRAINING_ROWS_PER_CELL * n_cells, effort.n_checked)
        )
        training = sample_of(self._store, trained)
        assert isinstance(training.rows, DenseRows)
        quantizer = k_means(training.rows, n_cells, effort.max_ungrouped)
        file = InvertedFile(self._store, self._exact, quantizer, k, cell_size)
        sample = RecallSample(self._exact, checked, k)
        if (needed := self._probes_needed(file, sample)) is None:
            return None
        recall = self._probe(file, sample, needed)
        if recall.mean < effort.recall:
            return None
        found, unfilled = file.finish()
        training.finished(found.distance)
        if len(unfilled):
            found.index[unfilled], found.distance[unfilled] = exact_neighbors(
                self._exact, unfilled, k
            )
        return found, recall.mean

    def _probes_needed(self, file: InvertedFile, sample: RecallSample) -> int | None:
        """Return how many nearest cells hold enough true neighbours, unless they cost too much."""
        count, wanted = FIRST_PROBES, file.cell[sample.truth.index]
        budget = _MAX_COMPARED_SHARE * self.source.n_items * len(sample.items)
        rows = np.arange(len(sample.items))[:, None]
        while True:
            is_probed = np.zeros((len(rows), len(file.sizes) + 1), bool)  # the last is for −1
            is_probed[rows, file.nearest_cells(sample.items, count)] = True
            if is_probed[:, :-1].sum(axis=0) @ file.sizes > budget:
                return None
            if count >= len(file.sizes):
                return count
            if Recall.of(is_probed[rows, wanted]).reaches(self._effort.recall):
                return count
            count += count // 3

    def _probe(self, file: InvertedFile, sample: RecallSample, needed: int) -> Recall:
        """Fill the lists, and return their recall."""
        file.probe_first()
        recall = sample.recall(file.listed(sample.items))
        for count in self._effort.vote_rounds:  # the first costs little where little is missing
            file.probe_by_votes(count)
            before, recall = recall, sample.recall(file.listed(sample.items))
            gain = recall.mean - before.mean
            if recall.reaches(self._effort.recall) or gain < _MIN_GAIN * (1 - before.mean):
                break
        if recall.reaches(self._effort.recall):
            return recall
        file.probe_last(needed)
        return sample.recall(file.listed(sample.items))
