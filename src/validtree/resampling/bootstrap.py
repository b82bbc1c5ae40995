"""`bootstrap`: the multiscale bootstrap of a linkage tree (Suzuki and Shimodaira, 2006).

The features are resampled at ten scales. `support` counts how often each cluster recurs, and
`multiscale` turns the ten frequencies into p-values. Each resample costs one linkage and its
distances, O(n²d) for n items and d features.
"""

import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.agglomerate.rules import Rule, check_method, name_of
from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.features.anndata import COMPONENT_KEYS
from validtree.data.labels import as_labels, in_order_of
from validtree.data.points import Points
from validtree.resampling.multiscale import fit
from validtree.resampling.support import JACCARD_UNIT, Batch, Support, SupportCounter
from validtree.runtime.arrays import Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.errors import InputError, check_whole
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import current_client, job, run_all, spans, thread_count
from validtree.runtime.remote import cluster_threads, run_remotely, send
from validtree.tree.matching import tree_for
from validtree.tree.tree import Tree

_SCALE_TENTHS = np.arange(5, 15)  # 0.5 to 1.4 times the number of features
_MIN_BLOCKS = 4
_WORK_PER_TASK = 2**28  # pairs times features


def bootstrap(
    points: Data | ArrayLike,
    n_resamples: int = 1000,
    *,
    method: str | Rule = "average",
    blocks: int | Iterable[object] | None = None,
    min_bp: float = 0.0,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Tree:
    """Build a linkage tree, and measure how often each cluster survives resampling the features.

    This suits items with many features, such as samples by genes or questions by respondents.
    Merges that tie form one node, and rival pairs that tie share their support. The `values` are:

    - `bp`: the bootstrap probability, smoothed over ten scales. Select clusters by this one.
    - `au`, `au_se`, `si`: the approximately unbiased p-value, its standard error, and the selective
      one, all as in R's pvclust. `au` is often high for chance clusters of the same tree.
    - `valid_share`: the share of the resamples at scale 1 in which the cluster is valid.
    - `stability`: the cluster's mean Jaccard index with its best match in those resamples. Unlike
      `bp`, it stays high for a large cluster that gains or loses a few members.

    Args:
        points: `Points` with any metric, or a bare table. pvclust's default is `"correlation"`.
        n_resamples: The number of resamples at each scale.
        method: Any method or rule that `linkage` takes.
        blocks: Features that depend on each other and are drawn together: a length for runs of
            adjacent features, or a block's name for each feature. A Series or a mapping is matched
            to the features by name.
        min_bp: Keep only the clusters with at least this `bp`.
        seed: The same seed gives the same result, on any number of threads.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.
        client: A `dask.distributed` client, to run the resamples on its cluster.
    """
    data = as_data(points)
    if not isinstance(data, Points):
        raise InputError(f"bootstrap resamples features, and {data.kind} have none. Try robust.")
    if data.values.ndim == 1:
        raise InputError("bootstrap resamples features, and objects have none. Try robust.")
    if data.components or data.use_rep in COMPONENT_KEYS:
        advice = "Leave components out" if data.components else 'Give use_rep="X" (or --sheet X)'
        raise InputError(
            f"bootstrap resamples features, and a few components are no sample of them. {advice}."
        )
    if data.metric == "mahalanobis":
        raise InputError(
            "A feature that is drawn twice leaves no mahalanobis distance. "
            'Use the "seuclidean" metric.'
        )
    check_method(method)
    _check_settings(n_resamples, min_bp, seed)
    if data.n_items < 3:
        raise InputError("bootstrap needs at least 3 items: fewer have no cluster to test.")
    data = data.loaded()
    block_of = _block_numbers(blocks, data)
    n, n_blocks = data.n_items, int(block_of.max()) + 1
    sizes = np.unique(n_blocks * _SCALE_TENTHS // 10).tolist()

    with job(n_jobs, progress, client):
        require_memory(
            (44 if data.incomplete else 20) * n * n * thread_count(),
            f"Resampling {n:,} items on {thread_count()} threads",
            "Lower n_jobs, or use robust, which needs no matrix.",
        )
        counter = SupportCounter(data, method, block_of, seed, len(sizes) * n_resamples)
        supports = _resample(counter, sizes, n_resamples, n * n * (data.n_features + 50))

    _report_undefined(
        [cause for support in supports for cause in support.undefined], len(sizes) * n_resamples
    )
    frequency = np.column_stack([support.recurred for support in supports]) / n_resamples
    values = fit(frequency, np.array(sizes) / n_blocks, n_resamples)._asdict()
    at_scale_one = supports[sizes.index(n_blocks)]
    values["valid_share"] = at_scale_one.valid / n_resamples
    values["stability"] = at_scale_one.jaccard / (JACCARD_UNIT * n_resamples)
    for name, column in values.items():
        column[-1], column[:n] = name != "au_se", np.nan
    info = {
        "verb": "bootstrap",
        "method": name_of(method),
        "n_resamples": int(n_resamples),
        "n_blocks": None if blocks is None else n_blocks,
        "min_bp": float(min_bp),
        "seed": int(seed),
    }
    tree = tree_for(data, counter.tree.parent, counter.tree.height, info, values)
    return tree.restrict(tree.values["bp"] >= min_bp)


def _resample(
    counter: SupportCounter, sizes: list[int], n_resamples: int, work: int
) -> list[Support]:
    """Return the support at each scale. `work` is the pairs times the features of one resample."""
    client, lock = current_client(), Lock()
    step = max(1, _WORK_PER_TASK // work)
    if client is not None:
        step = -(-n_resamples // (2 * cluster_threads(client)))
    batches = [Batch(size, *span) for size in sizes for span in spans(n_resamples, step)]
    totals = {size: Support.empty(counter.tree.n_nodes) for size in sizes}

    def collect(batch: Batch, support: Support) -> None:
        with lock:
            totals[batch.size].add(support)

    if client is None:
        with single_threaded_blas():
            run_all(lambda batch: collect(batch, counter(batch)), batches, "Resampling")
    else:
        remote = send(client, counter)
        run_remotely(client, batches, lambda batch: (remote, batch), collect, "Resampling")
    return list(totals.values())


def _check_settings(n_resamples: object, min_bp: float, seed: int) -> None:
    if isinstance(n_resamples, str):
        raise InputError(f"The second argument is n_resamples. Write method={n_resamples!r}.")
    check_whole("n_resamples", n_resamples, 1)
    if not (isinstance(min_bp, Real) and 0 <= min_bp <= 1):
        raise InputError(f"min_bp must be from 0 to 1; got {min_bp!r}.")
    check_whole("seed", seed, 0)


def _block_numbers(blocks: int | Iterable[object] | None, points: Points) -> Ints:
    """Return each feature's block. By default, each is a block of its own."""
    n_features = points.n_features
    if isinstance(blocks, Iterable):
        if points.features or isinstance(blocks, Mapping):
            features = tuple(points.features or map(str, range(n_features)))
            blocks = in_order_of(features, blocks, "the features")
        names = as_labels(blocks, n_features, "block names", "features")
        block_of = np.unique(names, return_inverse=True)[1]
    elif blocks is None or (isinstance(blocks, Integral) and blocks >= 1):
        block_of = np.arange(n_features) // (blocks or 1)
    else:
        raise InputError(f"blocks must be a length from 1, or a name per feature; got {blocks!r}.")
    if block_of.max() + 1 < _MIN_BLOCKS:
        raise InputError(
            f"bootstrap needs at least {_MIN_BLOCKS} features or blocks to resample, and there "
            f"are {block_of.max() + 1}. For points in few dimensions, use robust."
        )
    return block_of


def _report_undefined(causes: list[str], total: int) -> None:
    """Warn of resamples without distances, which support no cluster; refuse too many."""
    if not causes:
        return
    message = f"In {len(causes):,} of {total:,} resamples a distance was undefined. {min(causes)}"
    if len(causes) > total / 10:
        raise InputError(f"{message} Drop such items, or use another metric.")
    warnings.warn(f"{message} These count against every cluster.", stacklevel=3)
