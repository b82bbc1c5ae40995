"""The seven built-in rules: the distance from the union of clusters 1 and 2 to a cluster 3."""

from validtree.runtime.jit import helper
from validtree.runtime.simd.vector import Vector, maximum, minimum

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(len(METHODS))
CODES = {name: code for code, name in enumerate(METHODS)}


@helper
def is_geometric(method: int) -> bool:
    """Whether a method is about cluster centres, and so works on squared Euclidean distances."""
    return method >= WARD


def is_reducible(method: int) -> bool:
    """Whether a union is never nearer to a third cluster than both of its parts are."""
    return method <= WARD


@helper
def share(method: int, own: float, other: float) -> float:
    """A cluster's weight in its union with another, from their sizes."""
    return 0.5 if method == WEIGHTED or method == MEDIAN else own / (own + other)  # noqa: SIM109


@helper
def updated_distance(
    method: int, d12: float, d13: Vector, d23: Vector, n1: float, n2: float, n3: Vector
) -> Vector:
    """The new distance, given that d12 is the least of the three.

    Results are held to the range that they have in exact arithmetic. Rounding could otherwise
    break a tie among equal distances, or put a merge below the one before it.
    """
    nearer, farther = minimum(d13, d23), maximum(d13, d23)
    if method == SINGLE:
        return nearer
    if method == COMPLETE:
        return farther
    if method == WARD:
        return maximum(((n1 + n3) * d13 + (n2 + n3) * d23 - n3 * d12) / (n1 + n2 + n3), nearer)
    w1, w2 = share(method, n1, n2), share(method, n2, n1)
    mean = minimum(maximum(w1 * d13 + w2 * d23, nearer), farther)
    # The floor also turns inf − inf into a number: in the table, NaN marks a dead place.
    return maximum(mean - w1 * w2 * d12, 0.0) if is_geometric(method) else mean
