"""The constants of `cluster`'s and `robust`'s rule, each with its reason.

Those marked *calibrated* are set by `benchmarks/quality.py noise` and `large_noise`; run them
after any change here.
Sample sizes that only bound the time stand beside their code.
"""

import numpy as np

# The neighbour graph

NEIGHBORS = 15
"""As in scanpy and UMAP: enough that chance seldom breaks even a curve into pieces."""
NEIGHBORS_PER_ROOT = 0.8
"""n items get at most this times √n neighbours, so that small data can still hold small groups."""
PRUNED = 0.2
"""A link under this share of the mean weight leaps across a gap, and is dropped, as in Seurat."""
COARSE_STEP = 0.5
"""A rounded column is dithered if its step is this share of a nearest neighbour's distance."""
SHEET_TOLERANCE = 0.02
"""In a matrix, gaps that agree to this share, and double, are the steps of a rounded column."""
FEW_DIMENSIONS = 3
"""Below this intrinsic dimension, a sample shows the shape of a group and the density in it."""

# The candidates

RESOLUTIONS = np.geomspace(0.02, 16, 24)
"""Modularity's resolutions: from where only components stand apart, to neighbourhoods."""
MIN_GROUP = 6
"""Fewer items cannot form the shoulder of a valley."""
RIVALS = 3
"""A group must stand apart from its best linked neighbours; the others are farther away."""
START_RESOLUTIONS = 6.0, 2.0
"""`robust` merges from two levels: small groups need the first, and weak valleys the second."""

# The valley

SAMPLE = 1024
"""The items of the smaller group that are lined up. An eighth as many are its landmarks."""
LARGER_SIDE = 1.5
"""Of the larger group, only so many times as many take part: those nearest to the smaller."""
NEAR_SHARE = 0.25
"""The curved projection measures to this share of the landmarks, so that a valley may bend."""
MAX_BEND = 0.6
"""In few dimensions, the cosine of the turn at the boundary that the straight projection allows."""
GAP_ALLOWANCE = 2.0
"""Chance makes gaps most easily in few dimensions: p is times exp(this / d). *Calibrated.*"""

# The bottleneck

CHANCE_RATIO, NETWORK_RATIO = 0.4, 0.55
"""The best cut that chance offers weighs about this share of a typical one. A network's is chosen
on other weights than it is measured on, and so flatters less. *Calibrated.*"""
ROUND_CUT = 0.7
"""A round group of s items has inner cuts of this times s^(1 − 1/d). Heavier ones follow a fold."""
CUT_NOISE = 0.125, 0.12
"""The deviation of a cut's square root is a + b / d², in d dimensions. *Calibrated.*"""
MAX_SPACING = 0.8
"""If neighbours are this share of the centres' distance apart, a pair has no shape to bend."""

# The saddle, in few dimensions

STRAIGHT, FLAT = 0.9, 0.9
"""From this cosine of the turn, a valley is no effect of a bend, and need only not be this flat."""
LONG_BOUNDARY = 32
"""With so many items on a boundary, its density can be measured."""
CHANCE_SADDLE = 0.8, 1.3
"""Chance leaves a boundary of m items at least a − b / √m of its groups' density. *Calibrated.*"""

# Strays, in `robust`

FENCE = 6.0, 1.5
"""A stray's log radius is so many lower quartile ranges over the median, and so many times it."""
SHELL = 2.0
"""A tail thins out from one such multiple of the radius to the next; a background does not."""

# The levels, in `cluster`

REFINING_RESOLUTION = 0.5
"""For the last moves of single items. Above about 1, small groups eat into large ones."""
SUGGESTIVE = 0.1
"""A boundary with this p-value proves nothing, but is worth drawing. Above it, p only means no."""
HALVES = 6
"""The random halves of the items from which stability is estimated."""
DISSOLVED = 0.6
"""Below this stability, Hennig advises not to trust a cluster."""
MAX_LEVELS, LEVEL_RATIO = 5, 1.2
"""The levels that are kept, and the least ratio between their numbers of groups."""
