"""How well two trees' heights agree, and how well two partitions do."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.base import Data, pairs_per_task
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import run_spans
from validtree.tree.intervals.lca import lowest_common_ancestors
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.tree import Tree

MOST_PAIRS = 2_000_000


class Correlation(NamedTuple):
    """Pearson's r, or NaN if a tree has one height only; and whether it is that of a sample."""

    value: float
    is_sampled: bool


def cophenetic_correlation(tree: Tree, other: Tree | Data) -> Correlation:
    """Correlate the heights at which pairs meet with another tree's, or with the data's values.

    This is Sokal and Rohlf's (1962) coefficient. Past `MOST_PAIRS` pairs, that many are drawn at
    random, the same ones every time.
    """
    n = tree.n_items
    if is_sampled := n * (n - 1) // 2 > MOST_PAIRS:
        first = np.arange(MOST_PAIRS) * n // MOST_PAIRS  # every item has its share of the pairs
        second = (first + np.random.default_rng(0).integers(1, n, MOST_PAIRS)) % n
    else:
        first, second = np.triu_indices(n, 1)
    x, y = _pair_values(tree, first, second), _pair_values(other, first, second)
    if n < 3 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return Correlation(np.nan, is_sampled)
    x -= x.mean()
    y -= y.mean()
    r = (x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum())  # BLAS would round by thread count
    return Correlation(float(np.clip(r, -1, 1)), is_sampled)


def _pair_values(side: Tree | Data, first: Ints, second: Ints) -> Floats:
    """Return finite values that grow with dissimilarity, at most 1 in size. Inversions stay."""
    if isinstance(side, Tree):
        height = side.sign * side.height if np.isfinite(side.height).all() else side.rising_height
        values = height[lowest_common_ancestors(LeafIntervals.of(side), first, second)]
    else:
        parts = run_spans(
            lambda start, stop: side.source.pairs(first[start:stop], second[start:stop]),
            len(first),
            pairs_per_task(side.source),
        )
        values = np.concatenate([np.empty(0), *parts])
        if not np.isfinite(values).all():
            raise InputError("Some pairs have no finite distance, so there is no correlation.")
    return values / (float(abs(values).max(initial=0)) or 1.0)


def adjusted_rand_index(contingency: Any) -> float:
    """Return Hubert and Arabie's (1985) index from a sparse table of counts."""
    both, first, second, total = (
        int((counts * (counts - 1)).sum())
        for counts in (contingency.data, contingency.sum(1), contingency.sum(0), contingency.sum())
    )
    if first == second == both:
        return 1.0
    return 2 * (both * total - first * second) / ((first + second) * total - 2 * first * second)


def adjusted_mutual_information(contingency: Any) -> float:
    """Return what scikit-learn's `adjusted_mutual_info_score` does, from a sparse table of counts.

    That function sums the expected information over every pair of groups, which takes minutes for
    thousands. It depends only on their sizes, of which n items allow at most √(2n) distinct ones.
    """
    from scipy.stats import entropy

    rows, columns = contingency.sum(axis=1), contingency.sum(axis=0)
    if contingency.nnz == len(rows) == len(columns):
        return 1.0
    if min(contingency.shape) == 1:
        return 0.0
    mean_entropy = (entropy(rows) + entropy(columns)) / 2
    mutual = 2 * mean_entropy - entropy(contingency.data)
    expected = _expected_information(rows, columns)
    return float((mutual - expected) / (mean_entropy - expected))


def _expected_information(rows: Ints, columns: Ints) -> float:
    """Return the mean mutual information of all partitions with these sizes (Vinh et al., 2010)."""
    from scipy.special import gammaln

    n, expected = int(rows.sum()), 0.0
    log_factorial = gammaln(np.arange(n + 1) + 1.0)

    def log_choose(total: Any, chosen: Any) -> Any:
        return log_factorial[total] - log_factorial[chosen] - log_factorial[total - chosen]

    sizes, repeats = np.unique(columns, return_counts=True)
    for a, times in zip(*np.unique(rows, return_counts=True), strict=True):
        # Each size b, with every overlap k that it can have with a group of size a.
        least = np.maximum(a + sizes - n, 1)
        count = np.minimum(a, sizes) + 1 - least
        b = sizes.repeat(count)
        k = np.arange(len(b)) + (least + count - count.cumsum()).repeat(count)
        chance = np.exp(log_choose(a, k) + log_choose(n - a, b - k) - log_choose(n, b))
        expected += times * (repeats.repeat(count) * chance * k / n * np.log(n * k / (a * b))).sum()
    return expected
