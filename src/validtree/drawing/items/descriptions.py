"""What `describe` says of the groups, as a picture writes it."""

import warnings
from typing import TypeAlias

import numpy as np

from validtree.data.base import Data
from validtree.data.points import Points
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import TooLargeError
from validtree.tree.marks import NO_GROUP, Level
from validtree.tree.tree import Tree

Description: TypeAlias = dict[str, list[str]]
"""The texts in a group's row of `describe`, by column. Empty cells are left out."""


def descriptions(tree: Tree, data: Data, level: Level, wanted: Ints) -> dict[int, Description]:
    """Return the description of each of the `wanted` groups of a level, if memory allows."""
    from validtree.analysis.describe import describe

    if not len(wanted):
        return {}
    groups = level.groups(tree)
    try:
        frame = describe(tree, data, groups=np.where(np.isin(groups, wanted), groups, NO_GROUP))
    except TooLargeError as error:  # the picture is worth having without them
        warnings.warn(f"The picture does not describe the groups. {error}", stacklevel=2)
        return {}
    frame = frame.drop(columns="sureness", errors="ignore")  # which pictures show anyway
    if not has_named_features(data):
        frame = frame.rename(columns={"high": "high in columns", "low": "low in columns"})
    return {
        group: {
            str(name): [cell] if isinstance(cell, str) else cell
            for name, cell in row.items()
            if isinstance(cell, str | list) and cell
        }
        for group, row in zip(frame.index.tolist(), frame.to_dict("records"), strict=True)
    }


def has_named_features(data: Data) -> bool:
    """Return whether the data has features whose names are more than bare numbers."""
    return isinstance(data, Points) and not all(map(str.isdecimal, data.original.names or ()))


def names_members(title: str) -> bool:
    """Return whether one of `node_titles` only names members, which says less than a gist."""
    return title.startswith(("around ", "such as "))


def gist(description: Description, max_length: int) -> str:
    """Return a group's telling words, or else its high or its low features: as many as fit."""
    for column, prefix in ("words", ""), ("high", "high "), ("low", "low "):
        if names := description.get(column):
            texts = [prefix + ", ".join(names[: count + 1]) for count in range(len(names))]
            return max((text for text in texts if len(text) <= max_length), default=texts[0])
    return ""
