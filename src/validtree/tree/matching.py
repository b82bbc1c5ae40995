"""Making a tree for some data, and matching a given tree to data."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.features.anndata import is_anndata
from validtree.data.features.columns import parse_weights
from validtree.data.labels import are_matched_by_label, positions_of
from validtree.data.metrics.registry import NAMES
from validtree.data.points import Points
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted
from validtree.tree.dendrogram import Tolerance
from validtree.tree.marks import Level, Marks
from validtree.tree.parent_arrays import from_linkage_matrix
from validtree.tree.traversal import min_over_items
from validtree.tree.tree import Tree


def tree_for(
    data: Data,
    parent: ArrayLike,
    height: ArrayLike | None,
    info: Mapping[str, Any],
    values: Mapping[str, ArrayLike] | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    rtol: float | None = None,
    marks: Marks | None = None,
    default_level: int = 0,
) -> Tree:
    """Build a tree over the data's items, with heights in its units.

    `info` has the verb and its settings. `rtol` is the verb's own tolerance: if that is below the
    data's rounding, the verb has told such heights apart, and so will cuts.
    """
    return Tree(
        parent,
        height,
        data.labels if data.has_labels else None,
        "similarities" if height is not None and data.sign < 0 else "distances",
        values=values,
        annotations=data.annotations,
        info={**info, **data_info(data)},
        roles=roles,
        tolerance=None if height is None else _height_tolerance(data, rtol),
        data_settings=settings_of(data),
        match_by=data.match_by,
        marks=marks,
        default_level=default_level,
    )


def _height_tolerance(data: Data, rtol: float | None) -> Tolerance:
    rounding = data.rounding
    own = max(rounding.rtol, Tolerance().rtol)  # a mean of whole numbers still rounds
    rtol = own if rtol is None else min(rtol, own)
    atol = rtol * rounding.unit
    if rtol and len(rounding.slack) and not rounding.squared:
        atol += float(np.median(rounding.slack))  # one far outlier must not blur every height
    return Tolerance(rtol, atol)


def data_info(data: Data) -> dict[str, str]:
    """Return what a tree's `info` records of its data."""
    if isinstance(data, Points):
        return {"data": data.kind, "metric": str(getattr(data.metric, "__name__", data.metric))}
    return {"data": data.kind}


def settings_of(data: Data) -> dict[str, Any]:
    """Return how the data was read and measured, as a tree's `data_settings`.

    Points get no `kind` unless they were read with one: it would let a matrix pass for points.
    """
    if not isinstance(data, Points):
        return dict(data.read_settings or {"kind": data.kind})
    name = data_info(data)["metric"]
    measured: dict[str, Any] = {"metric": f"function {name}" if callable(data.metric) else name}
    if data.p is not None:
        measured["p"] = data.p
    # Under mismatches, `read` keeps other items if `missing` is given than if it is its default.
    is_default = data.metric == "mismatches" and data.read_settings is not None
    if data.missing != "error" and not is_default:
        measured["missing"] = data.missing
    read = {key: value for key, value in (data.read_settings or {}).items() if key != "p"}
    return dict(sorted((read | measured).items()))


def as_tree(tree: Tree | ArrayLike, data: Data | None = None) -> Tree:
    """Return a tree, linkage matrix or fitted estimator as a `Tree`.

    Given data, the tree gets its items' order, labels and annotations.
    """
    if hasattr(tree, "fit"):
        tree = _tree_of_estimator(tree)
    elif not isinstance(tree, Tree):
        tree = Tree.from_linkage(tree)
    if data is None:
        return tree
    tree = _over_items(tree, data)
    annotations = {**tree.annotations, **data.annotations}
    return tree if annotations == tree.annotations else tree.replace(annotations=annotations)


def _over_items(tree: Tree, data: Data) -> Tree:
    if are_matched_by_label(tree, data):
        return tree.reorder(data.labels, "the data")
    if tree.n_items != data.n_items:
        raise InputError(
            f"The tree has {counted(tree.n_items, 'item')} and the data has {data.n_items:,}."
        )
    if data.has_labels:
        return tree.replace(labels=data.labels)
    gains_index = data.match_by == "index" and tree.match_by != "index" and not tree.has_labels
    return tree.replace(match_by="index") if gains_index else tree


def _tree_of_estimator(model: Any) -> Tree:
    """Return the tree of scikit-learn's `AgglomerativeClustering`, with its `labels_` marked.

    Unless it kept its `distances_`, each merge's height is its place in their order.
    """
    if isinstance(own := getattr(model, "tree_", None), Tree):
        return own
    name = type(model).__name__
    if not hasattr(model, "children_"):
        raise InputError(f"This {name} holds no tree. Give a fitted AgglomerativeClustering.")
    n, merges = model.n_leaves_, np.asarray(model.children_)
    if len(merges) != n - 1:
        raise InputError(f"This {name} stopped merging early. Fit it with compute_full_tree=True.")
    heights = getattr(model, "distances_", np.arange(1, n))
    parent, height = from_linkage_matrix(np.column_stack([merges, heights, np.zeros(n - 1)]))
    is_split = np.arange(2 * n - 1) >= 2 * n - model.n_clusters_
    whole = np.flatnonzero(~is_split & is_split[parent]) if is_split.any() else parent[-1:]
    level = Level(whole[np.argsort(min_over_items(parent, model.labels_)[whole])])
    return Tree(parent, height, info={"verb": "from_linkage"}, marks=[level])


def matched(tree: Tree | ArrayLike, data: Any) -> tuple[Tree, Data]:
    """Return the two arguments of a verb that takes a tree and data, checked and matched."""
    if isinstance(data, Tree):
        raise InputError("Expected data, and got a Tree: the tree comes before the data.")
    tree = as_tree(tree)
    data = data_for(tree, data)
    return as_tree(tree, data), data


def given_numbers(given: Tree, data: Data) -> Ints:
    """Return the number that each of the data's items has in a tree that matches it."""
    if are_matched_by_label(given, data) and given.labels != data.labels:
        return np.array(positions_of(data.labels, given.labels, "the data", "the tree"))
    return np.arange(given.n_items)


def item_ranks(given: Tree, data: Data | None) -> Ints | None:
    """Return the order that numbers the groups of a matched tree, or `None` if it is the data's.

    It is the tree's own, so that no order of the rows changes a group's number. Newick has none.
    """
    if data is None or given.match_by == "label":
        return None
    numbers = given_numbers(given, data)
    return numbers if (np.diff(numbers) < 0).any() else None


def data_for(tree: Tree, data: Any) -> Data:
    """Return `as_data(data)`, but with a bare table measured as the tree's points were."""
    if not isinstance(data, Data):
        return _measured_like(tree.data_settings, data)
    _warn_of_unchosen_metric(tree.data_settings, data)
    return as_data(data)


def _measured_like(settings: Mapping[str, Any], table: Any) -> Data:
    metric = settings.get("metric", "euclidean")
    if settings.get("standardize") or metric not in list(NAMES):
        how = "on standardized features" if settings.get("standardize") else f"with {metric!r}"
        raise InputError(
            f"The tree was made {how}, which cannot be repeated on a bare table. "
            "Give the data that it was made from, or say how to measure with Points(X, metric)."
        )
    if unknown := [name for name in ("categorical", "ordered", "na") if name in settings]:
        raise InputError(
            f"The tree's data was read with {unknown[0]}=, which cannot be repeated on a bare "
            "table. Give the data that it was made from."
        )
    missing = settings.get("missing", "pairwise" if metric == "mismatches" else None)
    data = as_data(
        table,
        metric=metric,
        missing=missing if missing in ("pairwise", "mean") else "error",
        weights=parse_weights(settings.get("weights", ())),
        use_rep=settings.get("sheet") if is_anndata(table) else None,
        **{name: settings.get(name) for name in ("p", "transform", "most_variable", "components")},
    )
    if (kind := settings.get("kind", "points")) != "points":
        warnings.warn(
            f"The tree was made from {kind}, and this bare table is taken as Euclidean points. "
            "Say how to measure it with Points(X, metric).",
            stacklevel=5,
        )
    return data


def _warn_of_unchosen_metric(settings: Mapping[str, Any], data: Data) -> None:
    """Warn if a file was read with the default metric, and the tree was made with another."""
    is_euclidean = isinstance(data, Points) and data.metric == "euclidean"
    if not is_euclidean or data.read_settings is None or "metric" in data.read_settings:
        return
    if (metric := settings.get("metric", "euclidean")) != "euclidean":
        warnings.warn(
            f"The tree was made with the metric {metric!r}, and the data was read with none, so "
            "it is Euclidean. Give read a metric; tree.data_settings has the tree's settings.",
            stacklevel=5,
        )
