"""The clusters of nested levels, each once however many levels it stands in."""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Ints


class Clusters(NamedTuple):
    """C clusters, numbered from the root, which is 0, downwards.

    Attributes:
        of_group: For each level, each group's cluster.
        parent: (C,) Each cluster's parent.
    """

    of_group: list[Ints]
    parent: Ints


def unique_clusters(levels: Ints) -> Clusters:
    """Return the clusters of nested (r, K) levels, coarse to fine, whose labels leave none out."""
    above, parents, of_group, count = np.zeros(levels.shape[1], np.intp), [np.zeros(1, int)], [], 1
    for level in levels:
        cluster = np.empty(level.max() + 1, np.intp)
        cluster[level] = above
        is_new = np.bincount(cluster)[cluster] > 1
        parents.append(cluster[is_new])
        cluster[is_new] = count + np.arange(is_new.sum())
        above, count = cluster[level], count + is_new.sum()
        of_group.append(cluster)
    return Clusters(of_group, np.concatenate(parents))
