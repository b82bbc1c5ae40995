"""How a tree was made, in words for a paper."""

from typing import Any

from validtree.tree.tree import Tree

_VALID = "each member is closer to all the other members than to any other item"
_DEEDS = {
    "finest": f"were clustered into the finest valid hierarchy: all the groups in which {_VALID}",
    "linkage": "were clustered by agglomerative linkage",
    "optimize": "were clustered into a binary tree by minimising an objective function",
    "robust": "were clustered into the hierarchy of the groups that noise cannot explain",
    "bootstrap": "were clustered, and each cluster was assessed by resampling the features",
    "generating_tree": "were clustered into a binary tree that generates their ultrametric",
    "prune": f"were clustered, keeping only the valid clusters, in which {_VALID}",
    "audit": f"were clustered, and each cluster was tested for validity: whether {_VALID}",
}
_ORIGINS = {
    "from_linkage": "a linkage matrix",
    "from_newick": "a Newick file",
    "from_clusters": "a list of clusters",
}
_PROPER_NAMES = {"euclidean": "Euclidean", "abscorrelation": "absolute correlation"}
_TOLD_ELSEWHERE = ("verb", "version", "data", "metric", "source")


def method_text(tree: Tree) -> str:
    """A sentence that names the data, the method, each setting and the version."""
    info = tree.info
    items = f"The {tree.n_items:,} items{_compared(info)}"
    software = f"validtree {info['version']}"
    if (verb := info.get("verb")) not in _DEEDS:
        origin = f" read from {_ORIGINS[verb]} and" if verb in _ORIGINS else ""
        return f"The tree of {tree.n_items:,} items was{origin} drawn with {software}."
    text = f"{items} {_DEEDS[verb]}, with the {verb} function of {software}{_settings(info)}."
    while "verb" in (info := info.get("source", {})):
        origin = _ORIGINS.get(info["verb"], f"the {info['verb']} function")
        text += f" The tree before that step came from {origin}{_settings(info)}."
    return text


def _compared(info: dict[str, Any]) -> str:
    if "metric" in info:
        return f", compared by {_PROPER_NAMES.get(info['metric'], info['metric'])} distance,"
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
    return f"{value:g}" if isinstance(value, float) else str(value)
