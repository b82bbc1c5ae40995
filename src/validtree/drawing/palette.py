"""Colours that stay apart under each common kind of colour blindness."""

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#332288")
"""The colours of groups: six of Okabe and Ito's, then two of Paul Tol's."""

CATEGORIES = (
    "#332288", "#88CCEE", "#117733", "#DDCC77", "#CC6677",
    "#44AA99", "#882255", "#999933", "#AA4499", "#000000",
)  # fmt: skip
"""The colours of annotations: Paul Tol's muted scheme, and black."""

RAMP = ("#FDE725", "#5EC962", "#21918C", "#3B528B", "#440154")
"""Five steps of viridis, for annotations that are numbers."""

OTHER = "#DDDDDD"
FADED_OPACITY = 0.3
