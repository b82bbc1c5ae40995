"""What a figure can be asked for. The command line reads this too, so it imports nothing."""

ORIENTATIONS = ("sideways", "upright", "circular")
MOST_LEAVES = 1000
PAGE_OPTIONS = ("color", "annotations", "values", "title")
"""The options of `plot` that the HTML page takes too."""
