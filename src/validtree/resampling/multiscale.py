"""The multiscale bootstrap's p-values, from how a cluster's frequency changes with the scale.

With r times as many features drawn as there are, a cluster appears with frequency Φ(−z), where
z = v√r + c / √r. Here v is the signed distance to the boundary of the region in which the cluster
holds, and c is that boundary's curvature (Shimodaira, 2002; for `si`, Terada and Shimodaira, 2017).
The fit and its special cases are those of R's pvclust. It takes O(1) for each cluster.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from validtree.runtime.arrays import Floats

_EXTREME = 0.001  # a frequency this near 0 or 1 has no usable quantile
_MIN_SCALES = 3


class PValues(NamedTuple):
    """For each cluster, the values that `bootstrap` describes."""

    bp: Floats
    au: Floats
    si: Floats
    au_se: Floats


def fit(frequency: Floats, scales: Floats, n_resamples: int) -> PValues:
    """Fit v and c to `frequency`, (clusters, scales), by weighted least squares."""
    usable = (frequency > _EXTREME) & (frequency < 1 - _EXTREME)
    fitted = usable.sum(axis=1) >= _MIN_SCALES
    certain = (frequency.mean(axis=1) >= 0.5).astype(np.float64)
    result = PValues(certain, certain.copy(), certain.copy(), np.zeros(len(frequency)))

    p = np.where(usable, frequency, 0.5)[fitted]
    z = -ndtri(p)
    weight = usable[fitted] * n_resamples * _normal_density(z) ** 2 / (p * (1 - p))
    design = np.column_stack([np.sqrt(scales), 1 / np.sqrt(scales)])
    covariance = np.linalg.inv(np.einsum("ks,si,sj->kij", weight, design, design))
    v, c = np.einsum("kij,sj,ks->ik", covariance, design, weight * z)

    result.bp[fitted] = ndtr(-(v + c))
    result.au[fitted] = ndtr(c - v)
    result.si[fitted] = np.clip(1 - ndtr(v - c) / np.maximum(ndtr(-c), 1e-300), 0, 1)
    result.au_se[fitted] = _normal_density(v - c) * np.sqrt(covariance @ [1, -1] @ [1, -1])
    return result


def _normal_density(z: Floats) -> Floats:
    density: Floats = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return density
