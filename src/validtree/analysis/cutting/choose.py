"""`choose`: find where to cut a tree, and mark those groups on it."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.analysis.cutting.broken_stick import broken_stick_cut, is_zonation
from validtree.analysis.cutting.dynamic import MAX_SCATTERS, dynamic_cut
from validtree.analysis.cutting.marking import mark_cuts, marked
from validtree.analysis.cutting.silhouette import best_cut
from validtree.data.base import Data
from validtree.data.points import Points
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.parallel import job
from validtree.runtime.wording import counted
from validtree.tree.cuts import cut_values
from validtree.tree.marks import level_at, level_of
from validtree.tree.matching import as_tree, item_ranks, matched, settings_of
from validtree.tree.tree import Tree

_DYNAMIC_MIN_SIZE = 20


def choose(
    tree: Tree | ArrayLike,
    data: Data | ArrayLike | None = None,
    method: str | None = None,
    min_size: int | None = None,
    *,
    n_clusters: int | Iterable[int] | None = None,
    height: float | Iterable[float] | None = None,
    deep_split: int = 1,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Tree:
    """Cut a tree into groups, and return it with them marked, for `groups()`, tables and pictures.

    No method is a test: each finds groups in noise too. `info["summary"]` says what was chosen and
    whether a sample was used, and `info["cut"]` has the figures.

    Args:
        tree: Any tree, linkage matrix or fitted `AgglomerativeClustering`.
        data: The data behind it, which lends its labels and annotations. Without any, silhouettes
            use the heights at which items meet.
        method: How to find the cut, unless `n_clusters` or `height` gives it.
            `"silhouette"`, the default, takes the highest mean silhouette among the cuts of up to
            2√n groups (10 to 300). Past 5,000 items it measures a sample of that many.
            A sparse network has no distances, so there it takes the highest modularity.
            `"dynamic"` is the dynamic hybrid cut, as in R's dynamicTreeCut. It cuts each branch
            at its own height, and attaches the items between branches to the nearest group.
            `"broken-stick"` is Bennett's rule for Ward's linkage of a sequence, and the default
            for a saved tree that records being one.
        min_size: The fewest items in a group; the items of smaller clusters get −1. By default, 20
            for `"dynamic"`, while any other cut gives every item a group.
        n_clusters: Cut into this many groups. A list gives a level for each count.
        height: Cut at this height, or at each of a list. `groups()` is the first count, or else the
            first height.
        deep_split: For `"dynamic"`, 0 to 4. Higher values give more and smaller groups.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.
    """
    counts = [] if n_clusters is None else cut_values("n_clusters", n_clusters)
    heights = [] if height is None else cut_values("height", height)
    if method is not None:
        check_choice("method", method, ("silhouette", "dynamic", "broken-stick"))
        if counts or heights:
            raise InputError("Give either a method, or n_clusters and height.")
    least = 2 if method == "dynamic" else 1
    if min_size is not None and not (isinstance(min_size, Integral) and min_size >= least):
        raise InputError(f"min_size must be a whole number from {least}; got {min_size!r}.")
    if not (isinstance(deep_split, Integral) and 0 <= deep_split < len(MAX_SCATTERS)):
        raise InputError(f"deep_split must be 0, 1, 2, 3 or 4; got {deep_split!r}.")
    given = as_tree(tree)
    tree, data = (given, None) if data is None else matched(given, data)
    rank = item_ranks(given, data)
    min_size = min_size and int(min_size)
    if data is not None and not tree.data_settings:
        tree = tree.replace(data_settings=settings_of(data))
    if counts or heights:
        return mark_cuts(tree, counts, heights, min_size, rank)
    if method == "broken-stick" or (method is None and is_zonation(tree)):
        zones = level_of(tree, broken_stick_cut(tree) & (tree.size >= (min_size or 1)), rank=rank)
        record = {"method": "broken-stick", "min_size": min_size}
        return marked(tree, zones, "the splits that beat a broken stick", record)
    data = data.loaded() if isinstance(data, Points) else data
    if tree.n_items < 3:
        raise InputError(f"Choosing a cut needs 3 items or more; the tree has {tree.n_items}.")
    with job(n_jobs, progress):
        if method != "dynamic":
            return _by_silhouette(tree, data, min_size, rank)
        if data is None:
            raise InputError("The dynamic cut needs the data that the tree was made from.")
        return _by_shape(tree, data, min_size or _DYNAMIC_MIN_SIZE, int(deep_split), rank)


def _by_silhouette(tree: Tree, data: Data | None, min_size: int | None, rank: Ints | None) -> Tree:
    cut = best_cut(tree, data, min_size)
    tried = f"{counted(len(cut.counts), 'cut')} tried, of {cut.counts[0]:,}"
    tried += f" to {cut.counts[-1]:,} groups" if len(cut.counts) > 1 else " groups"
    basis = " by the tree's own heights" if data is None else ""
    if cut.n_measured < tree.n_items:
        basis += f" on a sample of {cut.n_measured:,} items"
    record: dict[str, Any] = {
        "method": "silhouette",
        "min_size": min_size,
        cut.measure: float(cut.score),
        "n_groups": cut.counts,
        "scores": cut.scores,
        "n_measured": cut.n_measured,
    }
    how = f"the best cut by {cut.measure} ({cut.score:.2f}{basis}; {tried})"
    return marked(tree, level_at(tree, cut.nodes, rank), how, record)


def _by_shape(tree: Tree, data: Data, min_size: int, deep_split: int, rank: Ints | None) -> Tree:
    cut = dynamic_cut(tree, data, min_size, deep_split)
    level = level_at(tree, cut.nodes, rank)
    group = np.zeros(tree.n_nodes, np.int64)
    group[level.nodes] = np.arange(len(level.nodes))
    items, nodes = cut.attached.T
    how = f"the dynamic cut into branches of at least {min_size:,} items"
    if len(items):
        how += f", with {counted(len(items), 'more item')} attached to the nearest"
        if cut.sample_size is not None:
            how += f" by a sample of {cut.sample_size:,} from each"
    record = {"method": "dynamic", "min_size": min_size, "deep_split": deep_split}
    return marked(
        tree, level._replace(attached=np.column_stack([items, group[nodes]])), how, record
    )
