"""Recursive sparsest cut, with an account of how sparse its cuts were."""

import reprlib
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from validtree.objectives.objective import Objective
from validtree.objectives.solvers.problem import Problem
from validtree.objectives.solvers.spectral import (
    Eigenpair,
    cut_along,
    degrees,
    solve_densely,
    solve_iteratively,
)
from validtree.objectives.solvers.top_down import divide, explore, halves, least_density
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.errors import InputError

CutFunction: TypeAlias = Callable[[Any], Any]

EXACT_PARTS = 16
CERTIFIED_PARTS = 400
_TOLERANCE, _MOST_STEPS = 0.01, 5000
_FEW_PARTS = 64  # for which the dense solver is the quicker one too
_NEARLY_SPARSEST = 1.1


class SparsestCuts:
    """Builds trees, and keeps φ: the worst ratio of a cut's density to the least possible one.

    Attributes:
        phi: An upper bound of that ratio if `certified`, and otherwise an estimate of such a bound.
    """

    def __init__(self, own_cut: CutFunction | None, seed: int) -> None:
        self.phi, self.certified = 1.0, True
        self._own_cut, self._random = own_cut, np.random.default_rng(seed)

    def __call__(self, problem: Problem) -> Ints:
        return divide(problem, self._cut, EXACT_PARTS if self._own_cut is None else 2)

    def _cut(self, problem: Problem) -> list[Ints]:
        free, guess = explore(problem, self._random)
        if self._own_cut is not None:
            side = _as_side(self._own_cut(problem.affinity.matrix()), problem.n_parts)
        elif free is not None:
            return halves(free)

        if free is not None:
            floor = 0.0
        elif problem.n_parts <= EXACT_PARTS:
            floor = least_density(problem)
        else:
            degree = degrees(problem.affinity)
            value, vector = self._eigenpair(problem, degree, guess)
            floor = value / problem.mass.sum()
            if self._own_cut is None:
                side = cut_along(problem, degree, vector, balance=0.0)
                if side.sum() in (1, len(side) - 1) and (
                    sides := self._shed(problem, degree, value)
                ):
                    return sides
        if (density := _density(problem, side)) > floor:
            self.phi = max(self.phi, float(density) / float(floor) if floor else np.inf)
        return halves(side)

    def _shed(self, problem: Problem, degree: Floats, value: float) -> list[Ints]:
        """Cut off the loosest parts one by one, while one eigenvalue shows each cut to be sparse.

        To eliminate a part with links w lowers no λ₂, and leaves a clique with the Laplacian
        diag(w) − wwᵀ/Σw. That is at most diag(w), and at most twice its own diagonal, so taking the
        cliques out too costs λ₂ no more than the largest `loss` for its mass.
        """
        mass, total = problem.mass, int(problem.mass.sum())
        left, loss, worst, sides = np.ones(len(mass), bool), np.zeros(len(mass)), 0.0, []
        for part in np.argsort(degree / mass, kind="stable")[:-EXACT_PARTS]:
            others, links = problem.affinity.links(part)
            links = links * left[others]
            crossing, floor = links.sum(), (value - worst) / total
            density = crossing / mass[part] / (total - mass[part])
            if not 0 < density <= _NEARLY_SPARSEST * floor:
                break
            self.phi = max(self.phi, float(density / floor))
            loss[others] += (
                2 * links * (1 - links / crossing) if 2 * links.max() > crossing else links
            )
            worst = max(worst, (loss[others] / mass[others]).max())
            left[part], total = False, total - mass[part]
            sides.append(np.array([part]))
        return sides and [*sides, np.flatnonzero(left)]

    def _eigenpair(self, problem: Problem, degree: Floats, guess: Floats) -> Eigenpair:
        if problem.n_parts <= (CERTIFIED_PARTS if self.certified else _FEW_PARTS):
            return solve_densely(problem, degree)
        self.certified = False
        mass = problem.mass.astype(np.float64)
        return solve_iteratively(problem.affinity, degree, mass, guess, _TOLERANCE, _MOST_STEPS)


def is_guaranteed(objective: Objective) -> bool:
    """Whether g is of the (λ, μ, ν) family with λ ≥ 0, μ ≥ 0 and λ + 2μ + ν > 0.

    Only then does Theorem 2.10 of Ando and Tsukuba make the recursion an O(φ) approximation.
    """
    if objective.kind != "sum" or objective.terms is None:
        return False
    terms = dict(objective.terms)
    lam, mu, nu = terms.pop((3, 0), 0), -terms.pop((0, 1), 0), terms.pop((1, 0), 0)
    in_family = (terms.pop((1, 1), 0), terms.pop((2, 0), 0)) == (-lam, 2 * mu) and not terms
    return in_family and lam >= 0 and mu >= 0 and lam + 2 * mu + nu > 0


def _density(problem: Problem, side: Bools) -> float:
    crossing = (problem.affinity.matrix() @ side.astype(np.float64))[~side].sum()
    return float(crossing / problem.mass[side].sum() / problem.mass[~side].sum())


def _as_side(answer: Any, n: int) -> Bools:
    """A cut function's answer, a mask or row numbers, as a mask."""
    given = np.asarray(sorted(answer) if isinstance(answer, set | frozenset) else answer)
    side = np.zeros(n, bool)
    if given.dtype == bool and given.shape == (n,):
        side = given
    elif given.dtype.kind in "iu" and given.ndim == 1:
        rows = np.unique(given)
        if len(rows) == len(given) and np.isin(rows, np.arange(n)).all():  # not a mask of 0 and 1
            side[rows] = True
    if side.all() or not side.any():
        raise InputError(
            f"The cut function must return some but not all of the {n:,} rows that it is given, "
            f"as a boolean mask or distinct row numbers; got {reprlib.repr(given.tolist())}."
        )
    return side
