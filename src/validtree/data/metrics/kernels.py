"""The arithmetic of the compiled metrics, written once for numbers and for `Vector`.

A distance is a fold over the features, first to last: `step` adds one feature to two running
sums, and `finish` turns the sums into the distance. Every caller uses these in this order, which is
why all of them agree to the bit.
"""

from math import asin, inf, pi, sin, sqrt
from typing import NamedTuple, TypeAlias

from validtree.runtime.jit import by_type, variant
from validtree.runtime.simd.vector import Vector, absolute, differs, log, maximum, minimum, power

Sums: TypeAlias = tuple[Vector, Vector]

ROOT, PLAIN, HALF, ARC = range(4)
"""The endings of `Squares`: √s, s, s / 2, and the angle whose chord is √s."""
ROUND_TRIP = 1e-12
_TINY = 1e-300


class Squares(NamedTuple):
    """Σ(a − b)², ending as Euclidean, its square, 1 − cosine, or the arc between unit vectors."""

    ending: int


class Cityblock(NamedTuple):
    """Σ|a − b|."""

    p: float = 1.0


class Chebyshev(NamedTuple):
    """max |a − b|."""

    p: float = float("inf")


class Minkowski(NamedTuple):
    """(Σ|a − b|ᵖ)^(1/p)."""

    p: float


class Hamming(NamedTuple):
    """The share of features that differ."""

    n_features: int


class Canberra(NamedTuple):
    """Σ |a − b| / (|a| + |b|), where 0 / 0 is 0."""

    tiny: float = _TINY


class BrayCurtis(NamedTuple):
    """Σ|a − b| / Σ|a + b|, where 0 / 0 is 0."""

    unused: bool = True


class JensenShannon(NamedTuple):
    """The root of the Jensen-Shannon divergence between rows that sum to 1."""

    tiny: float = _TINY


class Unsigned(NamedTuple):
    """1 − |cosine| between unit vectors: the smaller of Σ(a − b)² / 2 and Σ(a + b)² / 2."""

    factor: float = 0.5


Norm: TypeAlias = Squares | Cityblock | Chebyshev | Minkowski
"""The folds that only grow with each |a − b|, so that a bounding box bounds them."""
Fold: TypeAlias = Norm | Hamming | Canberra | BrayCurtis | JensenShannon | Unsigned


@by_type
def step(fold: Fold, sums: Sums, a: Vector, b: Vector) -> Sums:
    """Return the sums after one more feature, on which the two items have values `a` and `b`."""
    return sums[0] + (a - b) * (a - b), sums[1]


@by_type
def finish(fold: Fold, first: float, second: float) -> float:
    """Return the distance, from the sums over all features."""
    return first


@by_type
def unfinish(fold: Fold, distance: float) -> float:
    """Invert `finish` for a `Norm`, to a relative error of `ROUND_TRIP`."""
    return distance


@variant(unfinish, Squares)
def _unfinish_squares(fold: Squares, distance: float) -> float:
    if fold.ending == ROOT:
        return distance * distance
    if fold.ending == ARC:
        return inf if distance > pi else (2 * sin(distance / 2)) ** 2
    return distance if fold.ending == PLAIN else 2 * distance


@variant(unfinish, Minkowski)
def _unfinish_minkowski(fold: Minkowski, distance: float) -> float:
    return float(power(distance, fold.p))


@variant(finish, Squares)
def _finish_squares(fold: Squares, first: float, second: float) -> float:
    if fold.ending == ROOT:
        return sqrt(first)
    if fold.ending == ARC:
        return 2 * asin(minimum(sqrt(first) / 2, 1.0))
    return first if fold.ending == PLAIN else first / 2


@variant(step, Cityblock)
def _step_cityblock(fold: Cityblock, sums: Sums, a: Vector, b: Vector) -> Sums:
    return sums[0] + absolute(a - b), sums[1]


@variant(step, Chebyshev)
def _step_chebyshev(fold: Chebyshev, sums: Sums, a: Vector, b: Vector) -> Sums:
    return maximum(sums[0], absolute(a - b)), sums[1]


@variant(step, Minkowski)
def _step_minkowski(fold: Minkowski, sums: Sums, a: Vector, b: Vector) -> Sums:
    return sums[0] + power(absolute(a - b), fold.p), sums[1]


@variant(finish, Minkowski)
def _finish_minkowski(fold: Minkowski, first: float, second: float) -> float:
    return float(power(first, 1 / fold.p))


@variant(step, Hamming)
def _step_hamming(fold: Hamming, sums: Sums, a: Vector, b: Vector) -> Sums:
    return sums[0] + differs(a, b), sums[1]


@variant(finish, Hamming)
def _finish_hamming(fold: Hamming, first: float, second: float) -> float:
    return first / fold.n_features


@variant(step, Canberra)
def _step_canberra(fold: Canberra, sums: Sums, a: Vector, b: Vector) -> Sums:
    return sums[0] + absolute(a - b) / maximum(absolute(a) + absolute(b), fold.tiny), sums[1]


@variant(step, BrayCurtis)
def _step_bray_curtis(fold: BrayCurtis, sums: Sums, a: Vector, b: Vector) -> Sums:
    return sums[0] + absolute(a - b), sums[1] + absolute(a + b)


@variant(finish, BrayCurtis)
def _finish_bray_curtis(fold: BrayCurtis, first: float, second: float) -> float:
    return first / second if first else 0.0


@variant(step, JensenShannon)
def _step_jensen_shannon(fold: JensenShannon, sums: Sums, a: Vector, b: Vector) -> Sums:
    """Add a term. The ratios to the mean sum to exactly 2, so the errors of equal shares cancel."""
    mean = (a + b) * 0.5
    above = maximum(a, b) / maximum(mean, fold.tiny)
    below = 2.0 - above
    return sums[0] + mean * (above * log(above) + below * log(below)), sums[1]


@variant(finish, JensenShannon)
def _finish_jensen_shannon(fold: JensenShannon, first: float, second: float) -> float:
    return sqrt(maximum(first, 0.0) / 2)


@variant(step, Unsigned)
def _step_unsigned(fold: Unsigned, sums: Sums, a: Vector, b: Vector) -> Sums:
    return sums[0] + (a - b) * (a - b), sums[1] + (a + b) * (a + b)


@variant(finish, Unsigned)
def _finish_unsigned(fold: Unsigned, first: float, second: float) -> float:
    return fold.factor * float(minimum(first, second))
