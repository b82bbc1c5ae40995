"""What an axis or a colour bar calls a distance or a value."""

from collections.abc import Mapping
from typing import Any

PLAIN_VALUE = "Value"
_METRICS = {
    **{name: name.title() for name in ("euclidean", "gower", "jaccard", "dice", "hamming", "yule")},
    **{name: name.title() for name in ("canberra", "chebyshev", "minkowski", "mahalanobis")},
    "abscorrelation": "absolute correlation",
    "braycurtis": "Bray–Curtis",
    "jensenshannon": "Jensen–Shannon",
    "seuclidean": "standardised Euclidean",
    "spearman": "Spearman",
    "sqeuclidean": "squared Euclidean",
}
# What the Euclidean distance is called after a transform.
_DISTANCES = {"hellinger": "Hellinger", "clr": "Aitchison", "clr1p": "Aitchison"}
_VALUES = {
    "sqrt": "√ value",
    "lognormalize": "Log-normalised count",
    "log1p": "log(1 + value)",
    "hellinger": "√ relative abundance",
    "clr": "Centred log-ratio",
    "clr1p": "Centred log-ratio",
    "standardize": "z-score",
}


def transforms(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the transforms in some data's settings, in the order in which they were applied."""
    names = tuple(filter(None, str(settings.get("transform") or "").split(",")))
    names += ("standardize",) if settings.get("standardize") else ()
    return tuple(dict.fromkeys(name for name in names if name != "none"))


def metric_name(metric: str) -> str:
    """Return what a paper calls a metric."""
    return _METRICS.get(metric, metric)


def distance_name(metric: str | None, settings: Mapping[str, Any]) -> str:
    """Return the name of the distance between points with these settings."""
    if metric == "euclidean" and (steps := transforms(settings)):
        metric = _DISTANCES.get(steps[-1], metric)
    return f"Distance ({metric_name(metric)})" if metric else "Distance"


def value_name(settings: Mapping[str, Any]) -> str:
    """Return the name of the values of points with these settings."""
    steps = transforms(settings)
    return _VALUES.get(steps[-1], PLAIN_VALUE) if steps else PLAIN_VALUE
