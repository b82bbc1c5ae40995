"""Which of a tree's clusters passed a bootstrap or an audit, as its values say."""

import numpy as np

from validtree.runtime.arrays import Bools
from validtree.tree.dendrogram import Dendrogram

FIRM_BP = 0.95
_FIRM_STABILITY = 0.9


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
