"""The update formulas of the seven built-in methods (Lance and Williams, 1967).

Each gives the distance from the union of clusters 1 and 2 to a cluster 3, in O(1), from the three
distances and the three sizes. Kernels know a method by its code.
"""

from validtree.runtime.jit import helper
from validtree.runtime.simd.vector import Vector, maximum, minimum

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(len(METHODS))
CODES = {name: code for code, name in enumerate(METHODS)}
CODES |= {"mcquitty": WEIGHTED, "ward.D2": WARD}  # as R's hclust calls them
CODES |= {"upgma": AVERAGE, "UPGMA": AVERAGE, "wpgma": WEIGHTED, "WPGMA": WEIGHTED}


@helper
def is_geometric(method: int) -> bool:
    """Return whether a method is about centroids, and so works on squared distances."""
    return method >= WARD


def is_reducible(method: int) -> bool:
    """Return whether a union is never nearer to a third cluster than both of its parts are."""
    return method <= WARD


@helper
def weight_in_union(method: int, size: float, other_size: float) -> float:
    """Return a cluster's weight, from 0 to 1, in its union with another."""
    return 0.5 if (method == WEIGHTED) | (method == MEDIAN) else size / (size + other_size)


@helper
def ward_distance(d12: float, d13: Vector, d23: Vector, n1: float, n2: float, n3: Vector) -> Vector:
    """Return Ward's squared distance from the union to cluster 3, whichever pair is closest."""
    return ((n1 + n3) * d13 + (n2 + n3) * d23 - n3 * d12) / (n1 + n2 + n3)


@helper
def updated_distance(
    method: int, d12: float, d13: Vector, d23: Vector, n1: float, n2: float, n3: Vector
) -> Vector:
    """Return the distance from the union to cluster 3, given that d12 is the least of the three.

    Results are clamped to the range that they have in exact arithmetic. Rounding could otherwise
    break a tie among equal distances, or put a merge below the one before it.
    """
    nearer, farther = minimum(d13, d23), maximum(d13, d23)
    if method == SINGLE:
        return nearer
    if method == COMPLETE:
        return farther
    if method == WARD:
        return maximum(ward_distance(d12, d13, d23, n1, n2, n3), nearer)
    w1, w2 = weight_in_union(method, n1, n2), weight_in_union(method, n2, n1)
    mean = minimum(maximum(w1 * d13 + w2 * d23, nearer), farther)
    # Clamping also turns inf − inf into a number: in the working matrix, NaN means inactive.
    return maximum(mean - w1 * w2 * d12, 0.0) if is_geometric(method) else mean
