"""Roles: which of a tree's `values` must change when the tree does.

Most values describe a cluster's members, and hold for as long as the cluster does. The verb that
makes one of another sort declares its role:

- `"item"`: an item's number, or −1 for none. It is renumbered with the items.
- `"split"`: a fact about a node's children. It is dropped when any cluster is.
"""

from collections.abc import Mapping

import numpy as np

from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError, check_choice

ROLES = ("item", "split")
NO_ITEM = -1


def undeclared_roles(values: Mapping[str, Array]) -> dict[str, str]:
    """Return the roles in a file that declares none: versions up to 0.3 went by these names."""
    triple = [name for name in ("member", "fellow", "outsider") if name in values]
    return {name: "item" for name in triple if values[name].dtype.kind == "i"} | {"cost": "split"}


def checked_roles(
    roles: Mapping[str, str], values: Mapping[str, Array], n_items: int
) -> dict[str, str]:
    """Return the roles of those values that are present, having checked the item numbers."""
    present = {name: roles[name] for name in values if name in roles}
    for name, role in present.items():
        check_choice(f"The role of {name!r}", role, ROLES)
        column = values[name]
        if role == "item" and not (
            column.dtype.kind == "i" and NO_ITEM <= column.min() <= column.max() < n_items
        ):
            raise InputError(f"{name!r} must hold items' numbers, 0 to {n_items - 1}, or −1.")
    return present


def renamed_items(
    values: Mapping[str, Array], roles: Mapping[str, str], names: Array, absent: int | str = NO_ITEM
) -> dict[str, Array]:
    """Return the values with each item i that they hold as `names[i]`, and none as `absent`."""
    lookup = np.append(names, np.array(absent, names.dtype))
    return {
        name: lookup[column] if roles.get(name) == "item" else column
        for name, column in values.items()
    }
