"""A figure as the bytes of a PNG, SVG or PDF file."""

from collections.abc import Callable, Iterable
from io import BytesIO
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from validtree.drawing.figure.global_state import exclusive_matplotlib

_DOTS_PER_INCH = 200
# Text stays text, in fonts that journals accept, and the same tree gives the same bytes.
_FILE_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "validtree",
    "pdf.fonttype": 42,
    "savefig.bbox": None,
    "text.hinting": "none",  # it is slow, and does nothing for print
}
_SAVEFIG_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def figure_files(formats: Iterable[str], draw: Callable[[Figure], object]) -> list[bytes]:
    """Return a `"png"`, `"svg"` or `"pdf"` file for each format, of the figure that is drawn."""
    with exclusive_matplotlib(_FILE_SETTINGS):
        # Not pyplot's figure: that would start a window system, and stay in memory until closed.
        figure = FigureCanvasAgg(Figure(dpi=_DOTS_PER_INCH)).figure
        draw(figure)
        return [_saved(figure, format) for format in formats]


def _saved(figure: Figure, format: str) -> bytes:
    figure.savefig(file := BytesIO(), format=format, dpi=_DOTS_PER_INCH, **_SAVEFIG_OPTIONS[format])
    return file.getvalue()
