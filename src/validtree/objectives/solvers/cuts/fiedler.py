"""The Fiedler vector of a connected graph (Fiedler, 1973), and its eigenvalue λ₂.

With L the Laplacian and M the diagonal matrix of the parts' masses, λ₂ is the second eigenvalue of
Lx = λMx. No cut has a density below λ₂ over the total mass.

The dense solver takes O(n³) time, and bounds λ₂ from below. The iterative one minimises the
Rayleigh quotient xᵀLx / xᵀMx by Polak and Ribière's conjugate gradients, with a diagonal
preconditioner and an exact line search. Each iteration reads the matrix once. Vectors are (n,).
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity, index_shift
from validtree.runtime.arrays import Floats
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.strided import reduce_add
from validtree.runtime.simd.vector import WIDTH, broadcast, load

_ENTRIES_PER_CALL = 10**8


class Eigenproblem(NamedTuple):
    """Lx = λMx, where L = diag(`degree`) − `affinity` and M = diag(`mass`)."""

    affinity: Affinity
    degree: Floats
    mass: Floats


class Eigenpair(NamedTuple):
    value: float
    vector: Floats


class _Iterate(NamedTuple):
    """The vectors of conjugate gradients. An *image* is a vector multiplied by L."""

    x: Floats
    x_image: Floats
    direction: Floats
    direction_image: Floats
    gradient: Floats  # preconditioned


def dense_fiedler(problem: Eigenproblem) -> Eigenpair:
    """Return the Fiedler vector, and λ₂ less the solver's rounding error: a sure lower bound."""
    from scipy.linalg import eigh

    root = np.sqrt(problem.mass)
    laplacian = (np.diag(problem.degree) - problem.affinity.to_square()) / np.outer(root, root)
    values, vectors = eigh(laplacian, subset_by_index=(1, 1), check_finite=False)
    error = eigenvalue_error(laplacian.diagonal())
    return Eigenpair(max(0.0, values[0] - error), vectors[:, 0] / root)


def eigenvalue_error(diagonal: Floats) -> float:
    """Return a bound on the rounding error in the eigenvalues of a Laplacian with this diagonal."""
    return float(2 * len(diagonal) * np.finfo(np.float64).eps * diagonal.max())


def iterative_fiedler(
    problem: Eigenproblem, guess: Floats, tolerance: float, max_iterations: int
) -> Eigenpair:
    """Improve `guess` in place until the relative residual is within `tolerance`, and return it.

    The value is the Rayleigh quotient less the residual. Some eigenvalue lies between the two, but
    nothing proves that it is λ₂.
    """
    iterate = _Iterate(guess, *np.zeros((4, len(guess))))
    per_call = 1 + _ENTRIES_PER_CALL // len(problem.affinity.data)
    value, squared_gradient = 0.0, np.inf
    for done in range(0, max_iterations, per_call):
        count = min(per_call, max_iterations - done)
        value, squared_gradient = _iterate(problem, iterate, tolerance, count, squared_gradient)
        if squared_gradient == 0:
            break
    return Eigenpair(value if value > 0 else 0.0, iterate.x)


@kernel
def _iterate(
    problem: Eigenproblem, iterate: _Iterate, tolerance: float, count: int, last_squared: float
) -> tuple[float, float]:
    """Make up to `count` iterations, going on from a squared gradient of `last_squared`.

    Returns the estimate of λ₂, and the new squared gradient, or 0 if there is no more to do.
    """
    x, x_image, direction, direction_image, gradient = iterate
    degree, mass, estimate = problem.degree, problem.mass, 0.0
    _deflate(x, mass)
    _apply_laplacian(problem, x, x_image)
    for _ in range(count):
        xLx = xMx = 0.0
        for k in range(len(x)):
            xLx, xMx = xLx + x[k] * x_image[k], xMx + mass[k] * x[k] ** 2
        quotient, squared, overlap, squared_residual = xLx / xMx, 0.0, 0.0, 0.0
        for k in range(len(x)):
            residual = x_image[k] - quotient * mass[k] * x[k]
            overlap += residual * gradient[k]
            gradient[k] = residual / max(degree[k], quotient * mass[k])
            squared += residual * gradient[k]
            squared_residual += residual**2 / mass[k]
        estimate = quotient - np.sqrt(squared_residual / xMx)
        if not estimate < (1 - tolerance) * quotient:
            return estimate, 0.0
        beta, last_squared = max(0.0, (squared - overlap) / last_squared), squared
        for k in range(len(x)):
            direction[k] = beta * direction[k] - gradient[k]
        _deflate(direction, mass)
        _apply_laplacian(problem, direction, direction_image)
        step = _line_search(iterate, mass, xLx, xMx)
        if not np.isfinite(step):
            return estimate, 0.0
        for k in range(len(x)):
            x[k] += step * direction[k]
            x_image[k] += step * direction_image[k]
    return estimate, last_squared


@helper
def _apply_laplacian(problem: Eigenproblem, x: Floats, image: Floats) -> None:
    """Fill `image` with Lx."""
    affinity = problem.affinity
    for row in range(len(x)):
        start, stop, total = affinity.indptr[row], affinity.indptr[row + 1], 0.0
        shift = index_shift(affinity, row)
        if affinity.dense:
            lanes = broadcast(0.0)
            while start + WIDTH <= stop:
                lanes = lanes + load(affinity.data, start) * load(x, start - shift)
                start += WIDTH
            total = reduce_add(lanes)
        for k in range(start, stop):
            column = np.uint64(affinity.indices[np.uint64(k - shift)])
            total += affinity.data[np.uint64(k)] * x[column]
        image[row] = problem.degree[row] * x[row] - total


@helper
def _deflate(x: Floats, mass: Floats) -> None:
    """Make x M-orthogonal to the constant vector, which has the eigenvalue 0."""
    moment = total = 0.0
    for k in range(len(x)):
        moment, total = moment + mass[k] * x[k], total + mass[k]
    for k in range(len(x)):
        x[k] -= moment / total


@helper
def _line_search(iterate: _Iterate, mass: Floats, xLx: float, xMx: float) -> float:
    """Return the step along the direction d that minimises the quotient: a quadratic's root."""
    x, x_image, direction, direction_image, _ = iterate
    dLx = dLd = dMx = dMd = 0.0
    for k in range(len(x)):
        dLx, dLd = dLx + direction[k] * x_image[k], dLd + direction[k] * direction_image[k]
        weighted = mass[k] * direction[k]
        dMx, dMd = dMx + weighted * x[k], dMd + weighted * direction[k]
    a, b, c = dLd * dMx - dLx * dMd, dLd * xMx - xLx * dMd, dLx * xMx - xLx * dMx
    step: float = -2 * c / (b + np.sqrt(b**2 - 4 * a * c))
    return step
