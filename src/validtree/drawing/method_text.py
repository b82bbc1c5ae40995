"""How a tree was made, in words for a paper."""

from collections.abc import Mapping
from typing import Any

from validtree.drawing.number_format import format_number
from validtree.drawing.quantities import metric_name
from validtree.tree.tree import Tree

_VALID = "each member is closer to all the other members than to any other item"
# How each verb goes on from "the items were clustered".
_FIRST_STEPS = {
    "cluster": "into nested groups by minimising Dasgupta's cost on their neighbour graph, and "
    "each group was tested against noise",
    "consensus": "into the consensus of several trees",
    "finest": f"into the finest valid hierarchy, which holds all the groups in which {_VALID}",
    "linkage": "by agglomerative linkage",
    "optimize": "into a binary tree by minimising an objective function",
    "robust": "into the hierarchy of the groups that noise cannot explain",
    "bootstrap": "by linkage, and each cluster was assessed by multiscale resampling of features",
    "generating_tree": "into a binary tree that generates their ultrametric",
}
_LATER_STEPS = {
    "prune": f"only the valid clusters were kept, in which {_VALID}",
    "audit": f"each cluster was tested for validity, which means that {_VALID}",
}
_OF_MEASURING = (
    *("p", "transform", "standardize", "most_variable", "components", "missing"),
    *("min_present", "weights", "categorical", "ordered"),
)
_OF_CUTTING = ("method", "n_clusters", "height", "min_size", "deep_split")
_TOLD_ELSEWHERE = ("verb", "version", "data", "metric", "source", "summary")


def method_text(tree: Tree) -> str:
    """Return the version, the data, and each step with its settings, in a sentence or two."""
    last = first = tree.info
    later: list[str] = []
    while first.get("verb") in _LATER_STEPS:
        later.insert(0, f", and then {_LATER_STEPS[first['verb']]}{_settings(first)}")
        first = first.get("source", {})
    if first.get("verb") in _FIRST_STEPS:
        items = f"the {tree.n_items:,} items{_compared(first, tree.data_settings)}"
        start = f"{items} were clustered {_FIRST_STEPS[first['verb']]}{_settings(first)}"
    else:
        start = f"a tree of {tree.n_items:,} items{_compared(last, tree.data_settings)} was read"
    return f"With validtree {last['version']}, {start}{''.join(later)}.{_cut(tree)}"


def _cut(tree: Tree) -> str:
    record = tree.info.get("cut")
    if not (tree.marked_levels and isinstance(record, dict)):
        return ""
    chosen = {name: record.get(name) for name in _OF_CUTTING}
    told = {name: value for name, value in chosen.items() if value not in ([], "given")}
    return f" The tree was cut into groups{_settings(told)}."


def _compared(info: dict[str, Any], settings: Mapping[str, Any]) -> str:
    if "metric" in info:
        metric = metric_name(info["metric"])
        measured = {name: settings.get(name) or None for name in _OF_MEASURING}
        return f", compared by {metric} distance{_settings(measured)},"
    if info.get("data") in ("distances", "similarities"):
        return f", given as pairwise {info['data']},"
    return ""


def _settings(info: dict[str, Any]) -> str:
    settings = [
        f"{name} = {_setting(value)}"
        for name, value in info.items()
        if name not in _TOLD_ELSEWHERE and value is not None and not isinstance(value, dict)
    ]
    return f" ({'; '.join(settings)})" if settings else ""


def _setting(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_setting, value))}]"
    return format_number(value, 6) if isinstance(value, float) else str(value)
