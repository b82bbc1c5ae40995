"""Verifying candidates by O(n) single distances, or *probes*, from each one's endpoint.

A cluster's endpoint is at the separation from an outsider, so the cluster is invalid if any member
is about as far from the endpoint.
"""

import numpy as np

from validtree.neighbors.index import NeighborIndex
from validtree.validity.criterion import Criterion, failing
from validtree.validity.hierarchy.candidates import INVALID, OPEN, VALID, Candidates

_PROBED_POSITIONS = (0.0, 1.0, 0.5, 0.25)  # along a cluster's interval
_PROBES_PER_ITEM = 4
_ROUNDING = 1 + 1e-6  # far more than a computed distance can break the triangle inequality by


def refute_by_probes(candidates: Candidates, index: NeighborIndex, criterion: Criterion) -> None:
    """Refute most of the open clusters, with four probes for each."""
    tree, nodes = candidates.tree, candidates.open_nodes()
    for position in _PROBED_POSITIONS:
        ranks = tree.start[nodes] + (position * (tree.size[nodes] - 1)).astype(np.intp)
        members, endpoints = candidates.order[ranks], candidates.endpoint[nodes].astype(np.intp)
        probes = index.pairs(endpoints, members)
        far = failing(criterion, endpoints, probes, candidates.separation(nodes))
        far &= members != endpoints
        candidates.status[nodes[far]] = INVALID
        nodes = nodes[~far]


def verify_by_radius(
    candidates: Candidates, index: NeighborIndex, criterion: Criterion, stretch: float
) -> None:
    """Probe every member of as many open clusters as O(n) probes allow.

    A cluster's diameter is at most the data's `stretch` times its radius about the endpoint. Under
    a metric, this therefore also accepts the clusters that lie far apart.
    """
    (tree, order, _, _, status), nodes = candidates, candidates.open_nodes()
    nodes = nodes[:: 1 + tree.size[nodes].sum() // (_PROBES_PER_ITEM * len(order))]
    if not len(nodes):
        return
    size, endpoints = tree.size[nodes], candidates.endpoint[nodes].astype(np.intp)
    owner, ends = np.repeat(np.arange(len(nodes)), size), np.cumsum(size)
    members = order[np.arange(ends[-1]) + (tree.start[nodes] + size - ends)[owner]]
    probes = np.where(members == endpoints[owner], -np.inf, index.pairs(endpoints[owner], members))
    radius, separation = np.maximum.reduceat(probes, ends - size), candidates.separation(nodes)
    if np.isfinite(stretch):
        diameter = stretch * _ROUNDING * radius
        status[nodes] = VALID
        status[nodes[owner[failing(criterion, members, diameter[owner], separation[owner])]]] = OPEN
    status[nodes[failing(criterion, endpoints, radius, separation)]] = INVALID
