"""What a figure can be asked for. The command line reads this too, so it imports nothing."""

FIGURE_FORMATS = ("png", "svg", "pdf")
ORIENTATIONS = ("sideways", "upright", "circular")
SCALES = ("auto", "rows", "columns", "none")
MOST_LEAVES = 1000
PAGE_OPTIONS = ("color", "annotations", "values", "title", "level", "order", "cuts", "log", "clip")
"""The options of `plot` that the HTML page takes too."""
