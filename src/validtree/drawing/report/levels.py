"""Each level's groups, under the tables' numbers, with what `describe` says of them."""

from typing import Any

import numpy as np

from validtree.data.base import Data
from validtree.data.points import Points
from validtree.drawing.scene.colors import is_selective, node_groups, palette_indices
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Ints
from validtree.tree.marks import NO_GROUP, Level
from validtree.tree.text import node_titles
from validtree.tree.tree import Tree

_MAX_DESCRIBED = 300  # of a level's groups, the largest


def levels_of(scene: Scene, data: Data | None) -> dict[str, Any]:
    """Return the levels, and which one the page opens on.

    A linkage tree that is neither marked nor cut has none: its innermost clusters are mere pairs.
    """
    tree, shown = scene.tree, scene.numbered
    levels = [shown] if shown is not None else []
    if shown is None and (tree.marked_levels or is_selective(tree)):
        levels = list(tree.marked_levels or [tree.level()])
    elif any(level is shown for level in tree.marked_levels):
        levels = list(tree.marked_levels)
    if not any(len(level.nodes) for level in levels):
        levels = []
    return {
        "levels": [_level(scene, level, data) for level in levels],
        "firstLevel": tree.default_level if len(levels) > 1 else 0,
        "showsGroups": shown is not None and bool(levels),
    }


def _level(scene: Scene, level: Level, data: Data | None) -> dict[str, Any]:
    tree = scene.tree
    largest = np.sort(np.argsort(-tree.size[level.nodes], kind="stable")[:_MAX_DESCRIBED])
    nodes = level.nodes[largest]
    has_words = tree.has_labels or tree.annotations
    titles = node_titles(tree, nodes) if has_words else [""] * len(nodes)
    groups = level.groups(tree)
    described = np.where(np.isin(groups, largest), groups, NO_GROUP)
    facts = [{} for _ in nodes] if data is None or not len(nodes) else _facts(tree, data, described)
    content = {
        "name": level.name,
        "nodes": level.nodes,
        "names": level.group_names,
        "titles": dict(zip(largest.tolist(), titles, strict=True)),
        "facts": dict(zip(largest.tolist(), facts, strict=True)),
    }
    if scene.numbered is not None and level is not scene.numbered:
        group = node_groups(tree, groups)
        content["color"] = palette_indices(group, scene.intervals.order())
    return content


def _facts(tree: Tree, data: Data, groups: Ints) -> list[dict[str, str]]:
    """Return the texts in each group's row of `describe`. The page counts the classes itself."""
    from validtree.analysis.describe import describe

    frame = describe(tree, data, groups=groups)
    if isinstance(data, Points) and data.original.names is None:  # or they are bare numbers
        frame = frame.rename(columns={"high": "high in columns", "low": "low in columns"})
    return [
        {
            str(name): value if isinstance(value, str) else ", ".join(value)
            for name, value in row.items()
            if isinstance(value, str | list) and value
        }
        for row in frame.to_dict("records")
    ]
