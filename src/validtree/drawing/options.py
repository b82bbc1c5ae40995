"""What a figure can be asked for. The command line reads this too, so it imports nothing."""

FIGURE_FORMATS = ("png", "svg", "pdf")
ORIENTATIONS = ("sideways", "upright", "circular")
SCALES = ("auto", "rows", "columns", "none")
MOST_LEAVES = 1000
LABELLED_ITEMS = 100
"""A new figure has room for the labels of so many items."""
PAGE_OPTIONS = (
    *("color", "annotations", "class_colors", "values", "title"),
    *("level", "order", "cuts", "log", "clip", "coordinates"),
)
"""The options of `plot` that the HTML page takes too."""
