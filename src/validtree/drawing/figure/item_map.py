"""The items as dots on a map beside a figure, in the colours of their groups."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.transforms import Bbox

from validtree.drawing.figure.strips import MAX_GROUP_NAME_LENGTH, ink_on
from validtree.drawing.figure.text.fonts import FONT, SMALL_FONT, display_text, literal_style
from validtree.drawing.items.places import Places
from validtree.drawing.palette import OTHER, PALETTE
from validtree.drawing.scene.scene import Scene, fill_opacities

_GAP, _LEAST_SIDE, _MOST_SIDE = 24.0, 220.0, 340.0  # in points
_MOST_VECTOR_DOTS = 5_000
_MOST_NUMBERS = 60


def draw_map(ax: Axes, scene: Scene, places: Places, drawn: Bbox) -> Bbox:
    """Draw the map to the right of what is `drawn`. Return the box of it all, in pixels."""
    point = ax.figure.dpi / 72
    side = np.clip(ax.bbox.height / point, _LEAST_SIDE, _MOST_SIDE) * point
    frame = Bbox.from_bounds(drawn.x1 + _GAP * point, ax.bbox.y1 - side, side, side)
    inset = ax.inset_axes(frame.transformed(ax.transAxes.inverted()).bounds, xticks=[], yticks=[])
    inset.spines[:].set(linewidth=0.6, color=OTHER)
    names = list(map(display_text, places.names))
    inset.set_xlabel(names[0], fontsize=FONT, **literal_style(names))
    inset.set_ylabel(names[1], fontsize=FONT, **literal_style(names))
    if places.share_unit:
        inset.set_aspect("equal", adjustable="datalim")

    n = scene.tree.n_items
    items = np.random.default_rng(0).permutation(n)  # so that no group covers another
    colors = to_rgba_array([*PALETTE, OTHER])[scene.color[items]]
    area, is_image = np.clip(8_000 / n, 0.3, 16), n > _MOST_VECTOR_DOTS
    x, y = places.values[items].T
    inset.scatter(x, y, s=area, c=colors, linewidths=0, rasterized=is_image)
    _draw_numbers(inset, scene, places)
    return Bbox.union([drawn, inset.get_tightbbox() or frame])


def _draw_numbers(ax: Axes, scene: Scene, places: Places) -> None:
    """Draw the box of each of the largest groups at the median of its members."""
    if (level := scene.numbered) is None:
        return
    names, opacities, is_group = level.names(), fill_opacities(scene, level), scene.is_group
    is_known = np.asarray(np.isfinite(places.values).all(axis=1))
    for group in np.argsort(-scene.tree.size[level.nodes], kind="stable")[:_MOST_NUMBERS]:
        members = scene.tree.members(node := level.nodes[group])
        if is_group[node] and is_known[members].any():
            color, paper = to_rgba_array([PALETTE[scene.color[node]], ax.get_facecolor()])
            fill = opacities[group] * color + (1 - opacities[group]) * paper
            box = {"facecolor": fill, "edgecolor": rcParams["text.color"], "lw": 0.4, "pad": 1.5}
            name = display_text(names[group], MAX_GROUP_NAME_LENGTH)
            style: dict[str, Any] = literal_style([name]) | {
                "ha": "center",
                "va": "center",
                "size": SMALL_FONT,
            }
            x, y = np.median(places.values[members[is_known[members]]], axis=0)
            ax.text(x, y, name, color=ink_on(fill), bbox=box, label="_group", **style)
