"""From points or distances to the similarities that objectives need."""

from numbers import Real
from typing import Any

import numpy as np

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.matrices import Similarities
from validtree.data.matrix.graph import Graph
from validtree.data.metrics.registry import CODED
from validtree.data.points import Points
from validtree.neighbors.lists import Neighbors
from validtree.neighbors.select import SEARCHES, search_neighbors
from validtree.objectives.bandwidth import median_bandwidth
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice, check_whole
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import job, run_spans
from validtree.tree.matching import settings_of

KERNELS = ("gaussian", "cosine", "shift")
_PAIRS_PER_TASK = 2**16
_BYTES_PER_NEIGHBOR = 200


def similarities(
    data: Any,
    kernel: str = "gaussian",
    neighbors: int | None = None,
    *,
    bandwidth: float | None = None,
    search: str = "auto",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Similarities:
    """Return similarities that are not negative, for all pairs or between nearest neighbours.

    Args:
        data: Points or distances; for `"shift"`, similarities too.
        kernel: `"gaussian"` is exp(−d² / 2σ²), with d in the data's own metric. `"cosine"` is
            (1 + cos) / 2, for points. `"shift"` is each pair's lead over the least similar pair:
            the largest distance less d, or s less the least similarity.
        neighbors: Keep a pair only if one item is among this many nearest to the other. The result
            is then sparse, and no full matrix is formed.
        bandwidth: The Gaussian's σ. By default, the median of the kept distances above 0.
        search: How the neighbours are found: `"exact"`, `"approximate"`, or `"auto"`, which is
            approximate from 20,000 dense points in over 8 dimensions, or 10,000 in 256, unless a
            k-d tree is as quick. A tree made from the result has an approximate search's measured
            recall in `data_settings["recall"]`.
        n_jobs: The number of threads; by default, all usable cores.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.
    """
    data = as_data(data)
    _check_settings(data, kernel, neighbors, bandwidth)
    _check_search(search, neighbors)
    with job(n_jobs, progress):
        measured = _with_cosine_metric(data) if kernel == "cosine" else data
        nearest, report = _nearest(measured, neighbors, search)
        matrix = _kernel_matrix(measured, kernel, nearest, bandwidth)
        labels = data.labels if data.has_labels else None
        converted = Similarities(matrix, labels, "max", annotations=data.annotations)
    converted.match_by = data.match_by
    converted.read_settings = _recorded_settings(data, kernel, neighbors, bandwidth)
    if search != "auto":
        converted.read_settings["search"] = search
    if "recall" in report:
        converted.read_settings["recall"] = report["recall"]
    return converted


def _recorded_settings(
    data: Data, kernel: str, neighbors: int | None, bandwidth: float | None
) -> dict[str, Any]:
    """Return how the similarities are made from the data's file, for a tree's `data_settings`."""
    settings = settings_of(data) | {"kernel": kernel}
    if kernel == "cosine":
        settings.pop("p", None)
        settings["metric"] = "cosine"
    if neighbors is not None:
        settings["neighbors"] = int(neighbors)
    if bandwidth is not None:
        settings["bandwidth"] = float(bandwidth)
    return settings


def _nearest(
    data: Data, neighbors: int | None, search: str
) -> tuple[Neighbors | None, dict[str, Any]]:
    """Return the neighbour lists, if any are wanted, and the report of their search."""
    n = data.n_items
    if neighbors is None or n == 1:
        return None, {}
    k = min(int(neighbors), n - 1)
    require_memory(_BYTES_PER_NEIGHBOR * n * k, f"A graph of {k:,} neighbours", "Ask for fewer.")
    return search_neighbors(data, k, search)


def _kernel_matrix(
    data: Data, kernel: str, nearest: Neighbors | None, bandwidth: float | None
) -> Any:
    """Return the similarities: condensed if all pairs are kept, and otherwise sparse."""
    if data.n_items == 1 or (nearest is None and not isinstance(data.source, Graph)):
        condensed = data.condensed()
        if data.sign < 0:
            np.negative(condensed, out=condensed)
        _apply_kernel(condensed, kernel, bandwidth)
        return condensed

    from scipy.sparse import csr_array

    first, second, values = _kept_pairs(data, nearest)
    _apply_kernel(values, kernel, bandwidth)
    return csr_array((values, (first, second)), shape=(data.n_items,) * 2)


def _with_cosine_metric(data: Data) -> Points:
    if not isinstance(data, Points):
        raise InputError(f"The cosine kernel needs points, and these are {data.kind}.")
    if data.metric in CODED:
        raise InputError(f"The cosine kernel needs measurements, and {data.metric} has categories.")
    labels = data.labels if data.has_labels else None  # for an error to name an item by
    return Points(data.values, "cosine", labels, data.missing)


def _kept_pairs(data: Data, nearest: Neighbors | None) -> tuple[Ints, Ints, Floats]:
    """Return the two items and the distance of each pair to keep, in one direction or both."""
    if nearest is None:
        assert isinstance(data.source, Graph)
        stored = data.source.matrix.tocoo()
        return stored.row, stored.col, stored.data.copy()
    index, distance = nearest
    found = index >= 0
    return np.nonzero(found)[0], index[found], distance[found]


def _apply_kernel(values: Floats, kernel: str, bandwidth: float | None) -> None:
    """Turn dissimilarities into similarities, in place. An infinite one becomes 0."""
    if kernel == "gaussian":
        width = bandwidth or median_bandwidth(values)

        def fill(start: int, stop: int) -> None:
            block = values[start:stop]
            with np.errstate(over="ignore", under="ignore"):
                block /= width
                block *= block
                block *= -0.5
                np.exp(block, out=block)

        run_spans(fill, len(values), _PAIRS_PER_TASK)
        return
    largest = 2.0 if kernel == "cosine" else np.max(values, where=values < np.inf, initial=-np.inf)
    np.subtract(largest, values, out=values)
    np.maximum(values, 0.0, out=values)
    if kernel == "cosine":
        values /= 2


def _check_search(search: str, neighbors: int | None) -> None:
    check_choice("search", search, SEARCHES)
    if search == "approximate" and neighbors is None:
        raise InputError("The approximate search finds nearest neighbours; give neighbors too.")


def _check_settings(data: Data, kernel: str, neighbors: object, bandwidth: object) -> None:
    check_choice("kernel", kernel, KERNELS)
    if neighbors is not None:
        check_whole("neighbors", neighbors, 1)
    if bandwidth is not None:
        if not (isinstance(bandwidth, Real) and 0 < float(bandwidth) < np.inf):
            raise InputError(f"bandwidth must be a positive number; got {bandwidth!r}.")
        if kernel != "gaussian":
            raise InputError("bandwidth belongs to the Gaussian kernel only.")
    if kernel == "shift" and (neighbors is not None or isinstance(data.source, Graph)):
        raise InputError('The "shift" kernel needs all pairs: dense data, and no neighbors.')
    if kernel != "shift" and isinstance(data, Similarities):
        raise InputError(
            'These are similarities already. If some are negative, use kernel "shift".'
        )
