"""Per-node results that hold item numbers, such as an audit's violating triple."""

from collections.abc import Mapping

import numpy as np

from validtree.runtime.arrays import Array

ITEM_VALUES = ("member", "fellow", "outsider")


def holds_items(name: str, column: Array) -> bool:
    """Whether one of a tree's `values` holds item numbers, with −1 for none."""
    return name in ITEM_VALUES and column.dtype.kind == "i"


def renamed_items(values: Mapping[str, Array], names: Array, absent: int | str) -> dict[str, Array]:
    """Those of the `values` that hold items, with item i as `names[i]`, and none as `absent`."""
    return {
        name: np.append(names, np.array(absent, names.dtype))[column]
        for name, column in values.items()
        if holds_items(name, column)
    }
