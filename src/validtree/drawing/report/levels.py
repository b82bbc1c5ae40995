"""Each level's groups, under the tables' numbers, with what `describe` says of them."""

from typing import Any

import numpy as np

from validtree.analysis.cutting.default import with_default_groups
from validtree.data.base import Data
from validtree.drawing.items.descriptions import descriptions, gist, names_members
from validtree.drawing.scene.colors import (
    boxed_groups,
    is_selective,
    node_groups,
    node_sureness,
    palette_indices,
)
from validtree.drawing.scene.scene import Scene, fill_opacities
from validtree.runtime.arrays import Ints
from validtree.tree.io.text import node_titles
from validtree.tree.marks import Level

_MAX_DESCRIBED = 300  # of a level's groups, the largest
_MAX_GIST_LENGTH = 100


def levels_of(scene: Scene, data: Data | None, rank: Ints | None) -> dict[str, Any]:
    """Return the levels, and which one the page opens on.

    A linkage tree that is neither marked nor cut has none: its innermost clusters are mere pairs.
    """
    tree, shown = scene.tree, scene.numbered
    levels = [shown] if shown is not None else []
    if shown is None and (tree.marked_levels or is_selective(tree)):
        levels = list(tree.marked_levels or [with_default_groups(tree, data, rank=rank).level()])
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
    told = {} if data is None else descriptions(tree, data, level, largest)
    gists = {group: gist(facts, _MAX_GIST_LENGTH) for group, facts in told.items()}
    title_of = dict(zip(largest.tolist(), titles, strict=True))
    for group, facts in told.items():
        if "words" in facts and names_members(title_of[group]):
            title_of[group] = gists.pop(group)
    attached: dict[int, list[int]] = {}
    for item, group in [] if level.attached is None else level.attached.tolist():
        attached.setdefault(group, []).append(item)
    content = {
        "name": level.name,
        "nodes": level.nodes,
        "attached": attached,
        "names": level.group_names,
        "titles": title_of,
        "facts": told,
        "gists": gists,
        "sureness": node_sureness(tree, level.nodes),
        "fill": fill_opacities(scene, level),
    }
    if scene.numbered is not None and level is not scene.numbered:
        content["color"] = palette_indices(
            tree, node_groups(tree, boxed_groups(tree, level)), level
        )
    return content
