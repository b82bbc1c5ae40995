"""Shimodaira's multiscale bootstrap: p-values from how a cluster's frequency changes with scale.

With r times as many features drawn as there are, a cluster appears with frequency Φ(−z), where
z = v√r + c / √r. Here v is the signed distance to the boundary of the region in which the cluster
holds, and c is that boundary's curvature. The fit and its special cases are those of R's pvclust.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from validtree.runtime.arrays import Floats

_EXTREME = 0.001  # a frequency this near 0 or 1 has no usable quantile
_FEWEST_SCALES = 3


class PValues(NamedTuple):
    bp: Floats
    au: Floats
    si: Floats
    au_se: Floats


def fit(frequency: Floats, scales: Floats, n_resamples: int) -> PValues:
    """Weighted least squares on `frequency`: a row for each cluster, a column for each scale."""
    usable = (frequency > _EXTREME) & (frequency < 1 - _EXTREME)
    fitted = usable.sum(axis=1) >= _FEWEST_SCALES
    certain = (frequency.mean(axis=1) >= 0.5).astype(np.float64)
    result = PValues(certain, certain.copy(), certain.copy(), np.zeros(len(frequency)))

    share = np.where(usable, frequency, 0.5)[fitted]
    z = -ndtri(share)
    weight = usable[fitted] * n_resamples * _density(z) ** 2 / (share * (1 - share))
    design = np.column_stack([np.sqrt(scales), 1 / np.sqrt(scales)])
    covariance = np.linalg.inv(np.einsum("ks,si,sj->kij", weight, design, design))
    v, c = np.einsum("kij,sj,ks->ik", covariance, design, weight * z)

    result.bp[fitted] = ndtr(-(v + c))
    result.au[fitted] = ndtr(c - v)
    result.si[fitted] = np.clip(1 - ndtr(v - c) / np.maximum(ndtr(-c), 1e-300), 0, 1)
    result.au_se[fitted] = _density(v - c) * np.sqrt(covariance @ [1, -1] @ [1, -1])
    return result


def _density(z: Floats) -> Floats:
    density: Floats = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return density
