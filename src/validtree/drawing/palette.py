"""The colours of groups and of annotations."""

from validtree.tree.sureness import CONVENIENT, DISTINCT, STABLE

PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#332288",
    "#78A50F", "#5A4B1E", "#B487FF", "#FF5A69", "#005A69", "#D2A587", "#0F5A00", "#D23CA5",
    "#A54B3C", "#A5963C", "#3CC35A", "#0087FF",
)  # fmt: skip
"""The colours of groups: in every picture, group g has `PALETTE[g % len(PALETTE)]`.

Colour-blind readers tell the first eight apart: six of Okabe and Ito's, then two of Paul Tol's.
"""

CATEGORIES = (
    "#6E62C9", "#E3D45F", "#1F5C4A", "#E8A0E8", "#965A0F", "#8FE3B0", "#780F0F", "#F0785A",
    "#008796", "#4B2D69", "#96B478", "#A5B4FF", "#5A3C2D", "#FF7896", "#4B780F", "#00F0F0",
    "#B47878", "#2D4B69", "#FFB469", "#69693C", "#FFC3F0", "#96871E", "#873C96", "#004B0F",
    "#FFC3B4", "#785A78", "#B4E178", "#9678C3", "#C35A5A", "#B49669", "#69A596", "#3CC3D2",
    "#7887A5", "#69B45A", "#78873C", "#C3E1C3", "#874B2D", "#5A4B00", "#5A2D3C", "#A5B44B",
    "#D2D2FF", "#FFA587", "#C3784B", "#D2E196", "#A51E3C", "#69E1C3", "#7887E1", "#D2C3A5",
)  # fmt: skip
"""The colours of annotations, chosen greedily as by Glasbey et al. (2007). In CIELAB, each is far
from the others, and the first ones from `PALETTE`. Colour-blind readers tell ten of them apart."""

RAMPS = (
    ("#E4DDF3", "#BDB0E0", "#9382C8", "#6A54A8", "#3F2478"),
    ("#F0E4C3", "#D9BE84", "#B8924D", "#8C6527", "#583A0C"),
    ("#D9EBC6", "#ABCF8C", "#79AC5B", "#4A8336", "#215519"),
    ("#D5DEE3", "#A6B6BF", "#788E9A", "#4E6572", "#263B47"),
)
"""Five steps of one hue each, for annotations that are measurements."""

OTHER, MISSING = "#B0B0B0", "#F4F4F4"
FILL_OPACITY = {DISTINCT: 1.0, STABLE: 0.3, CONVENIENT: 0.0}
"""Of the box that holds a group's number, by how sure the group is."""
FADED_OPACITY, FADED_COLOR_OPACITY = 0.3, 0.45
"""Of what failed a test: in the colour of text, and in a group's, which is paler to begin with."""
