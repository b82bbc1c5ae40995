"""What it costs to merge two clusters, from stored centroids or from a stored matrix.

A cluster is stored in the *slot* of one of its items. `size` is (n,), and 0 for an inactive slot.
"""

from math import inf, sqrt
from typing import Any, NamedTuple

from validtree.agglomerate.lance_williams import (
    WARD,
    updated_distance,
    ward_distance,
    weight_in_union,
)
from validtree.neighbors.kdtree.dynamic import harmonic_mean
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import by_type, helper, variant

BY_RULE = -1
"""In place of a method's code: the caller updates the matrix after each merge."""


class Centroids(NamedTuple):
    """Ward's method on Euclidean points, with an (n, d) centroid. Costs are heights, unsquared."""

    size: Floats
    centroid: Floats


class Condensed(NamedTuple):
    """Any method on all pairs of slots: `low < high` cost `values[offsets[low] + high]`."""

    size: Floats
    values: Floats
    offsets: Ints
    method: int


@by_type
def merge_cost(store: Any, one: int, other: int) -> float:
    """Return the cost of merging two slots of either store."""
    weight = harmonic_mean(store.size[one], store.size[other])
    return sqrt(weight * _squared_distance(store.centroid, one, other))


@variant(merge_cost, Condensed)
def _stored_cost(store: Condensed, one: int, other: int) -> float:
    return float(store.values[_position(store, one, other)])


@by_type
def merge_into(store: Any, kept: int, absorbed: int) -> float:
    """Store the union in `kept`, all but its size; return how far that centroid moved, if known."""
    centroid, share = store.centroid, weight_in_union(WARD, store.size[absorbed], store.size[kept])
    shift = share * sqrt(_squared_distance(centroid, kept, absorbed))
    for f in range(centroid.shape[1]):
        centroid[kept, f] += share * (centroid[absorbed, f] - centroid[kept, f])
    return shift


@variant(merge_into, Condensed)
def _update_matrix(store: Condensed, kept: int, absorbed: int) -> float:
    size, values, _, method = store
    if method == BY_RULE:
        return inf
    d12, n1, n2 = values[_position(store, kept, absorbed)], size[kept], size[absorbed]
    for third in range(len(size)):
        if size[third] and third != kept and third != absorbed:
            at = _position(store, kept, third)
            d13, d23 = values[at], values[_position(store, absorbed, third)]
            if method == WARD:  # not clamped, for d12 need not be the least of the three
                values[at] = ward_distance(d12, d13, d23, n1, n2, size[third])
            else:
                values[at] = updated_distance(method, d12, d13, d23, n1, n2, size[third])
    return inf


@helper
def _squared_distance(centroid: Floats, one: int, other: int) -> float:
    total = 0.0
    for f in range(centroid.shape[1]):
        difference = centroid[one, f] - centroid[other, f]
        total += difference * difference
    return total


@helper
def _position(store: Condensed, one: int, other: int) -> int:
    return int(store.offsets[min(one, other)] + max(one, other))
