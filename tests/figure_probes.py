"""Reading back what a figure shows."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

import validtree as vt


def new_figure(**settings):
    return FigureCanvasAgg(Figure(**settings)).figure


def plotted(tree, data=None, **options):
    ax = vt.plot(tree, data, new_figure(), **options)
    ax.figure.draw_without_rendering()
    return ax


def texts(ax, role):
    return [text for text in ax.texts if text.get_label() == f"_{role}" and text.get_visible()]


def labels(ax):
    return [text.get_text() for text in texts(ax, "label")]


def lines(ax, role):
    """Each line that is drawn, with its patch."""
    return [
        (line, patch)
        for patch in ax.patches
        if patch.get_label() == f"_{role}"
        for line in np.split(
            patch.get_path().vertices, np.flatnonzero(patch.get_path().codes == Path.MOVETO)[1:]
        )
    ]


def legend_texts(ax):
    legends = [child for child in ax.get_children() if isinstance(child, Legend)]
    return [text.get_text() for legend in legends for text in legend.get_texts()]


def outline(text):
    """A text's own rectangle, turned as it is."""
    angle, middle = text.get_rotation(), text.get_window_extent().get_points().mean(axis=0)
    text.set_rotation(0)
    size = text.get_window_extent().size
    text.set_rotation(angle)
    move = Affine2D().translate(-0.5, -0.5).scale(*size).rotate_deg(angle).translate(*middle)
    return Path.unit_rectangle().transformed(move)


def assert_apart(found):
    for one, other in combinations(map(outline, found), 2):
        assert not one.intersects_path(other)
