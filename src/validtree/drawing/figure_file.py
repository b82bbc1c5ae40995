"""A figure as the bytes of a PNG, SVG or PDF file."""

from io import BytesIO
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from validtree.data.base import Data
from validtree.drawing.figure.global_state import exclusive_matplotlib
from validtree.drawing.figure.plot import plot
from validtree.tree.tree import Tree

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


def figure_bytes(tree: Tree, format: str, data: Data | None = None, **options: Any) -> bytes:
    """Return a `"png"`, `"svg"` or `"pdf"` file. The options are those of `plot`."""
    with exclusive_matplotlib(_FILE_SETTINGS):
        # Not pyplot's figure: that would start a window system, and stay in memory until closed.
        figure, file = FigureCanvasAgg(Figure(dpi=_DOTS_PER_INCH)).figure, BytesIO()
        plot(tree, data, figure, **options)
        figure.savefig(file, format=format, dpi=_DOTS_PER_INCH, **_SAVEFIG_OPTIONS[format])
    return file.getvalue()
