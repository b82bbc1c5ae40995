"""What the lengths to each item's neighbours tell of how chance acts on the data."""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats

_TIE = 1e-6
_MOST_DIMENSIONS = 8
_SHARP = 0.25
_MOST_THINNING = 0.8
_NETWORK_FLOOR = 0.5


class Texture(NamedTuple):
    """A few numbers for the whole data set.

    Attributes:
        dimension: That of the data at the scale of its neighbours.
        blur: How alike the nearest and the last neighbour are: near 0 on a line, and near 1 in
            many dimensions, where a path's length only counts its hops.
        grain: The share of neighbours that tie with the one before: near 1 on a lattice.
        dispersion: How much counts vary: 1 as in independent draws, less if evenly spaced.
        network: Whether the lengths were derived from a graph's links.
    """

    dimension: float
    blur: float
    grain: float
    dispersion: float
    network: bool

    @property
    def has_many_dimensions(self) -> bool:
        """Whether there are more than about four."""
        return self.blur > _SHARP

    def floor(self, caution: float) -> float:
        """The density that a valley along paths must fall below, as a share of that beside it.

        Among points in many dimensions, paths thin out at every border; a `caution` from 0 to 1
        allows for that. In a network of few dimensions, any weak cut makes a shallow valley.
        """
        if self.network and caution:
            return min(1.0, max(_NETWORK_FLOOR, self.blur / (2 * _SHARP)))
        return 1 - caution * min(_MOST_THINNING, max(0.0, 2 * (self.blur - _SHARP)))


def texture_of(lengths: Floats, network: bool) -> Texture:
    """From a row of lengths for each of some items, nearest first."""
    k = lengths.shape[1]
    growth = -np.log2(np.mean(lengths[:, k // 2 - 1] / lengths[:, -1]))  # twice as many: 2^(1/d)
    return Texture(
        dimension=float(1 / max(growth, 1 / _MOST_DIMENSIONS)),
        blur=float(np.mean(lengths[:, 0] / lengths[:, -1]) ** 2),
        grain=float(np.mean(np.diff(lengths) <= _TIE * lengths[:, 1:])),
        dispersion=1.0 if network else _dispersion(lengths[lengths[:, 0] > 0]),
        network=network,
    )


def _dispersion(lengths: Floats) -> float:
    """Twice the variance of log(last length / first length) over that of independent draws.

    For those, in any dimension, the logarithm is a sum of exponentials whose means are as 1, 1/2,
    1/3, …. Doubled and kept between 1/2 and 1, it only acts where the spacing is plainly even.
    """
    spread, means = np.log(lengths[:, -1] / lengths[:, 0]), 1 / np.arange(1, lengths.shape[1])
    if not spread.any():
        return 1.0
    share = spread.var() / spread.mean() ** 2 / (means @ means / means.sum() ** 2)
    return float(np.clip(2 * share, 0.5, 1.0))
