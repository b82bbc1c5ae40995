"""The matplotlib figure as a sheet of paper: starting one, its title, and cutting it to size."""

from typing import cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox

from validtree.drawing.figure.text.fonts import display_text, literal_style

_BORDER = 6.0
_MAX_TITLE_LENGTH = 120


def new_axes(figure: Figure | None) -> Axes:
    """Return the one axes of an empty figure, or of a new one of pyplot's."""
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_layout_engine("none")
    return figure.add_subplot()


def fill_figure(ax: Axes, width: float, height: float) -> None:
    """Give both the axes and its figure this size in points."""
    box = Bbox([(0, 0), (width, height)])
    _resize(ax, box, box)


def draw_title(ax: Axes, title: str | None) -> Bbox:
    """Draw any title above all else, and return the box of it all, in pixels."""
    drawn = ax.get_tightbbox() or ax.bbox
    if title is None:
        return drawn
    text, pad = display_text(title, _MAX_TITLE_LENGTH), (drawn.y1 - ax.bbox.y1) * 72 / ax.figure.dpi
    artist = ax.set_title(text, loc="left", y=1, pad=pad + 6, fontsize=10, **literal_style([text]))
    return Bbox.union([drawn, artist.get_window_extent()])


def fit_figure(ax: Axes, drawn: Bbox) -> None:
    """Make the figure just large enough for what is drawn, a box in pixels."""
    to_points = Affine2D().scale(72 / ax.figure.dpi)
    _resize(ax, drawn.transformed(to_points).padded(_BORDER), ax.bbox.transformed(to_points))


def _resize(ax: Axes, page: Bbox, inner: Bbox) -> None:
    """Give the figure the size of `page`, and the axes the place of `inner` in it, in points."""
    figure = cast(Figure, ax.figure)
    figure.set_size_inches(page.width / 72, page.height / 72)
    (left, bottom), (right, top) = (inner.get_points() - page.p0) / page.size
    figure.subplots_adjust(left, bottom, right, top)
