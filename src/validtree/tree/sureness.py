"""How sure each cluster is, in the words that every summary, table and legend uses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

DISTINCT, STABLE, CONVENIENT = "distinct", "stable", "convenient"
MEANINGS = {
    DISTINCT: "noise cannot explain it",
    STABLE: "no clear gap, but it comes back in random halves of the data",
    CONVENIENT: "only a convenient division",
}
"""What each word claims, surest first."""

LEAST_STABLE = 0.85  # Hennig's threshold for a cluster's mean Jaccard index under resampling


def sureness(values: Mapping[str, NDArray[Any]]) -> NDArray[np.str_] | None:
    """Return a word for each node from a tree's `values`, or `None` if they lack `distinct`.

    The word of an item or of the root means something only where that node is a group.
    """
    if "distinct" not in values or values["distinct"].dtype != bool:
        return None
    stability = values.get("stability", np.zeros(1))
    is_stable = stability.dtype.kind == "f" and stability >= LEAST_STABLE
    return np.where(values["distinct"], DISTINCT, np.where(is_stable, STABLE, CONVENIENT))
