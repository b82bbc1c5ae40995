"""Drawing the height axis, beside the tree or as rings in a circle, and the cuts across it."""

from matplotlib import rcParams

from validtree.drawing.figure.canvas import OPENING, Canvas, CircularCanvas
from validtree.drawing.figure.text.fonts import (
    FONT,
    SMALL_FONT,
    display_text,
    literal_style,
    text_widths,
)

MARGIN = 5.0
"""Points between the outer leaves and what stands beside them."""
TICK_STYLE = {"labelsize": SMALL_FONT, "length": 2.5, "width": 0.6, "pad": 2}
_POINTS_PER_TICK = 30


def draw_axis(canvas: Canvas) -> None:
    """Draw the heights along the tree's part of the axes."""
    ax, heights = canvas.ax, canvas.heights
    rising, texts = heights.ticks(max(3, round(canvas.depth / _POINTS_PER_TICK)))
    if isinstance(canvas, CircularCanvas):
        ax.set_axis_off()
        for up, text in zip(canvas.up(rising).tolist(), texts, strict=True):
            _draw_ring(canvas, up, text)
        return
    tick_width = SMALL_FONT * (text_widths(texts).max(initial=0) + 1)
    if not canvas.upright and tick_width > _POINTS_PER_TICK:
        rising, texts = heights.ticks(max(1, int(canvas.depth / tick_width)))
    side, coordinate = ("left", 1) if canvas.upright else ("bottom", 0)
    axis, leaf_axis = (ax.yaxis, ax.xaxis) if canvas.upright else (ax.xaxis, ax.yaxis)
    leaf_axis.set_visible(False)
    ax.patch.set_visible(False)
    ax.spines[:].set_visible(False)
    ends = tuple(heights.height_at([0, 1]))
    ax.spines[side].set(visible=True, bounds=ends, edgecolor=rcParams["text.color"], linewidth=0.6)
    ax.spines[side].set_position(("outward", MARGIN))
    axis.set_tick_params("major", False, gridOn=False, **TICK_STYLE, **{side: True})
    axis.set_ticks(canvas.to_data(0, canvas.up(rising))[:, coordinate], texts)
    middle = ax.transLimits.transform(canvas.to_data(0, canvas.depth / 2))[coordinate]
    name = display_text(heights.name)
    axis.set_label_text(name, fontsize=FONT, **{"xy"[coordinate]: middle}, **literal_style([name]))


def draw_cuts(canvas: Canvas) -> None:
    """Draw a dotted line across the tree at each cut, with its height at the far end."""
    for rising, text in canvas.heights.cuts:
        up, color = float(canvas.up(rising)), rcParams["text.color"]
        line = canvas.polyline([0, canvas.length], up)
        canvas.draw_lines([line], "cut", edgecolor=color, fill=False, linewidth=0.7, linestyle=":")
        if canvas.upright:
            along, shift, ha, va = canvas.length, (2, 0), "left", "center"
        else:
            along, shift, ha, va = 0, (0, 2), "center", "bottom"
        style = {"fontsize": SMALL_FONT, "transform": canvas.shifted(*shift), "label": "_cut"}
        canvas.draw_text(along, up, text, ha=ha, va=va, **style)


def _draw_ring(canvas: CircularCanvas, up: float, text: str) -> None:
    """Draw a faint circle with its height in the opening, unless the text would not fit there."""
    if (canvas.radius - up) * OPENING > 0.6 * SMALL_FONT * len(text):
        ring, color = canvas.polyline([0, canvas.length], up), (rcParams["text.color"], 0.12)
        canvas.draw_lines([ring], "ring", edgecolor=color, fill=False, linewidth=0.5)
        canvas.ax.text(0, canvas.radius - up, text, fontsize=SMALL_FONT, ha="center", va="center")
