"""Sparse cuts of a connected graph, from the second eigenvector of its Laplacian.

With L the Laplacian and M the parts' masses, let λ₂ be the second eigenvalue of Lx = λMx. No cut
has a density below λ₂ over the total mass.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity, shared_columns
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.strided import reduce_add
from validtree.runtime.simd.vector import WIDTH, broadcast, load

_ENTRIES_PER_CALL = 10**8
_MOST_PASSES = 20


class Eigenpair(NamedTuple):
    value: float
    vector: Floats


class _Descent(NamedTuple):
    """Conjugate gradients on the Rayleigh quotient: vectors, and their images under L."""

    x: Floats
    image: Floats
    direction: Floats
    direction_image: Floats
    step: Floats


def degrees(affinity: Affinity) -> Floats:
    """Each part's similarity to all the others."""
    if affinity.dense:
        sums: Floats = affinity.square().sum(axis=1)
        return sums
    return np.bincount(affinity.rows(), affinity.values, affinity.n_items).astype(np.float64)


def solve_densely(problem: Problem, degree: Floats) -> Eigenpair:
    """The eigenvector, and λ₂ less the solver's rounding error: a certain lower bound."""
    from scipy.linalg import eigh

    root = np.sqrt(problem.mass)
    laplacian = (np.diag(degree) - problem.affinity.square()) / np.outer(root, root)
    values, vectors = eigh(laplacian, subset_by_index=(1, 1), check_finite=False)
    error = 2 * len(root) * np.finfo(np.float64).eps * laplacian.diagonal().max()
    return Eigenpair(max(0.0, values[0] - error), vectors[:, 0] / root)


def solve_iteratively(
    affinity: Affinity, degree: Floats, mass: Floats, guess: Floats, tolerance: float, steps: int
) -> Eigenpair:
    """An estimate, after `steps` or once the relative residual is within `tolerance`.

    The value is the Rayleigh quotient less the residual. Some eigenvalue lies between the two, but
    nothing proves that it is λ₂.
    """
    descent = _Descent(guess, *np.zeros((4, len(guess))))
    chunk, value, slope = 1 + _ENTRIES_PER_CALL // len(affinity.values), 0.0, np.inf
    for done in range(0, steps, chunk):
        settings = tolerance, min(chunk, steps - done), slope
        value, slope = _descend(affinity, degree, mass, descent, *settings)
        if slope == 0:
            break
    return Eigenpair(value if value > 0 else 0.0, descent.x)


def cut_along(problem: Problem, degree: Floats, vector: Floats, balance: float) -> Bools:
    """The sparsest cut at a threshold, refined by moving single parts.

    Each side is to hold the share `balance` of the parts, at least.
    """
    side, inward = np.zeros(len(vector), bool), np.zeros(len(vector))
    order, fewest = np.argsort(vector, kind="stable"), max(1, int(balance * len(vector)))
    _sweep_and_refine(problem.affinity, problem.mass, degree, order, fewest, inward, side)
    return side


@helper
def _apply_laplacian(affinity: Affinity, degree: Floats, x: Floats, image: Floats) -> None:
    for row in range(len(x)):
        at, stop, total = affinity.bounds[row], affinity.bounds[row + 1], 0.0
        shift = shared_columns(affinity, row)
        if affinity.dense:
            lanes = broadcast(0.0)
            while at + WIDTH <= stop:
                lanes = lanes + load(affinity.values, at) * load(x, at - shift)
                at += WIDTH
            total = reduce_add(lanes)
        for k in range(at, stop):
            column = np.uint64(affinity.columns[np.uint64(k - shift)])
            total += affinity.values[np.uint64(k)] * x[column]
        image[row] = degree[row] * x[row] - total


@helper
def _centre(x: Floats, mass: Floats) -> None:
    """Take out the constant vector, which has the eigenvalue 0."""
    moment = total = 0.0
    for k in range(len(x)):
        moment, total = moment + mass[k] * x[k], total + mass[k]
    for k in range(len(x)):
        x[k] -= moment / total


@kernel
def _descend(
    affinity: Affinity,
    degree: Floats,
    mass: Floats,
    descent: _Descent,
    tolerance: float,
    steps: int,
    last_slope: float,
) -> tuple[float, float]:
    """Returns the estimate, and the squared gradient, which is 0 once there is no more to do."""
    x, image, direction, direction_image, step = descent
    _centre(x, mass)
    _apply_laplacian(affinity, degree, x, image)
    estimate = 0.0
    for _ in range(steps):
        energy = norm = 0.0
        for k in range(len(x)):
            energy, norm = energy + x[k] * image[k], norm + mass[k] * x[k] ** 2
        value, slope, overlap, error = energy / norm, 0.0, 0.0, 0.0
        for k in range(len(x)):
            residual = image[k] - value * mass[k] * x[k]
            overlap += residual * step[k]
            step[k] = residual / max(degree[k], value * mass[k])
            slope, error = slope + residual * step[k], error + residual**2 / mass[k]
        estimate = value - np.sqrt(error / norm)
        if not estimate < (1 - tolerance) * value:
            return estimate, 0.0
        keep, last_slope = max(0.0, (slope - overlap) / last_slope), slope
        for k in range(len(x)):
            direction[k] = keep * direction[k] - step[k]
        _centre(direction, mass)
        _apply_laplacian(affinity, degree, direction, direction_image)
        length = _best_length(descent, mass, energy, norm)
        if not np.isfinite(length):
            return estimate, 0.0
        for k in range(len(x)):
            x[k] += length * direction[k]
            image[k] += length * direction_image[k]
    return estimate, last_slope


@helper
def _best_length(descent: _Descent, mass: Floats, energy: float, norm: float) -> float:
    """The step along the direction that minimises the quotient: a root of a quadratic."""
    x, image, direction, direction_image, _ = descent
    mixed = own = mixed_norm = own_norm = 0.0
    for k in range(len(x)):
        mixed, own = mixed + direction[k] * image[k], own + direction[k] * direction_image[k]
        weighted = mass[k] * direction[k]
        mixed_norm, own_norm = mixed_norm + weighted * x[k], own_norm + weighted * direction[k]
    square = own * mixed_norm - mixed * own_norm
    linear, constant = own * norm - energy * own_norm, mixed * norm - energy * mixed_norm
    length: float = -2 * constant / (linear + np.sqrt(linear**2 - 4 * square * constant))
    return length


@helper
def _flip(affinity: Affinity, part: int, inward: Floats, side: Bools) -> None:
    """Move a part across, and keep `inward`, each part's similarity to the marked side."""
    side[part] = not side[part]
    sign, shift = 1.0 if side[part] else -1.0, shared_columns(affinity, part)
    for at in range(affinity.bounds[part], affinity.bounds[part + 1]):
        column = np.uint64(affinity.columns[np.uint64(at - shift)])
        inward[column] += sign * affinity.values[np.uint64(at)]


@kernel
def _sweep_and_refine(
    affinity: Affinity,
    mass: Ints,
    degree: Floats,
    order: Ints,
    fewest: int,
    inward: Floats,
    side: Bools,
) -> None:
    n, total = len(order), 0.0
    for part in range(n):
        total += mass[part]
    crossing = held = 0.0
    best = np.inf, fewest, crossing, held
    for rank, part in enumerate(order[: n - fewest]):
        crossing, held = crossing + degree[part] - 2 * inward[part], held + mass[part]
        _flip(affinity, part, inward, side)
        if rank + 1 >= fewest and crossing / (held * (total - held)) < best[0]:
            best = crossing / (held * (total - held)), rank + 1, crossing, held
    density, count, crossing, held = best
    for part in order[count : n - fewest]:
        _flip(affinity, part, inward, side)

    for _ in range(_MOST_PASSES):
        before = density
        for part in order:
            sign = -1 if side[part] else 1
            moved, size = (
                crossing + sign * (degree[part] - 2 * inward[part]),
                held + sign * mass[part],
            )
            if fewest <= count + sign <= n - fewest and moved < density * size * (total - size):
                _flip(affinity, part, inward, side)
                crossing, held, count = moved, size, count + sign
                density = crossing / (held * (total - held))
        if density == before:
            break
