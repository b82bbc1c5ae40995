"""How sure each cluster is: in the words of every table and legend, or by a bootstrap or audit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validtree.runtime.arrays import Bools
from validtree.tree.dendrogram import Dendrogram

DISTINCT, STABLE, CONVENIENT = "distinct", "stable", "convenient"
MEANINGS = {
    DISTINCT: "noise cannot explain it",
    STABLE: "no clear gap, but it comes back in random halves of the data",
    CONVENIENT: "only a convenient division",
}
"""What each word claims, surest first."""

LEAST_STABLE = 0.85  # Hennig's threshold for a cluster's mean Jaccard index under resampling
FIRM_BP = 0.95
_FIRM_STABILITY = 0.9


def sureness(values: Mapping[str, NDArray[Any]]) -> NDArray[np.str_] | None:
    """Return a word for each node from a tree's `values`, or `None` if they lack `distinct`.

    The word of an item or of the root means something only where that node is a group.
    """
    if "distinct" not in values or values["distinct"].dtype != bool:
        return None
    stability = values.get("stability", np.zeros(1))
    is_stable = stability.dtype.kind == "f" and stability >= LEAST_STABLE
    return np.where(values["distinct"], DISTINCT, np.where(is_stable, STABLE, CONVENIENT))


def is_bootstrapped(tree: Dendrogram) -> bool:
    """Return whether a tree's clusters have bootstrap probabilities."""
    return "bp" in tree.values and tree.values["bp"].dtype.kind == "f"


def supported_nodes(tree: Dendrogram, min_bp: float | None = None) -> tuple[Bools, str]:
    """Return which nodes the tree's values support, and words for that."""
    values = tree.values
    if is_bootstrapped(tree):
        least = FIRM_BP if min_bp is None else min_bp
        firm, which = values["bp"] >= least, f"with bp ≥ {least:g}"
        if min_bp is not None or "stability" not in values:
            return firm, which
        # A cluster of most of the items overlaps well with any other such.
        is_stable = (values["stability"] >= _FIRM_STABILITY) & (2 * tree.size <= tree.n_items)
        return firm | is_stable, f"{which} or stability ≥ {_FIRM_STABILITY:g}"
    if "valid" in values and values["valid"].dtype == bool:
        return values["valid"].copy(), "that are valid"
    return np.ones(tree.n_nodes, dtype=bool), ""
