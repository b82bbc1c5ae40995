"""Recursive sparsest cut (Dasgupta, 2016), with the approximation ratio φ that its cuts reached.

Sets of up to 16 parts are cut exactly, and larger ones by a sweep cut along the Fiedler vector.
Its eigenvalue bounds the least density from below, and so bounds φ from above. The time is that of
one eigenvector for each cut; a run of cuts that each peel off one part shares one.
"""

import reprlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from validtree.objectives.objective import Objective
from validtree.objectives.solvers.cuts.breadth_first import search_graph
from validtree.objectives.solvers.cuts.enumeration import least_density
from validtree.objectives.solvers.cuts.fiedler import (
    Eigenpair,
    Eigenproblem,
    dense_fiedler,
    iterative_fiedler,
)
from validtree.objectives.solvers.cuts.sweep_cut import sweep_cut
from validtree.objectives.solvers.cuts.top_down import both_sides, build_top_down
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.errors import InputError

CutFunction: TypeAlias = Callable[[Any], Any]

EXACT_PARTS = 16
_CERTIFIED_PARTS = 400
_DENSE_IS_QUICKER = 64  # up to so many parts
_TOLERANCE, _MAX_ITERATIONS = 0.01, 5000
_PEELING_RATIO = 1.1


class RecursiveSparsestCut:
    """Builds trees, and keeps φ: the worst ratio of a cut's density to the least possible one.

    Attributes:
        phi: An upper bound of that ratio if `certified`, and otherwise an estimate of such a bound.
        n_eigenproblems: How many were solved.
    """

    def __init__(self, user_cut: CutFunction | None, seed: int) -> None:
        self.phi, self.certified, self.n_eigenproblems = 1.0, True, 0
        self._user_cut, self._random = user_cut, np.random.default_rng(seed)

    def __call__(self, problem: Problem) -> Ints:
        """Return the parent array of the tree."""
        if self._user_cut is None:
            return build_top_down(problem, self._cut_spectrally, EXACT_PARTS)
        return build_top_down(problem, partial(self._cut_by_user, self._user_cut), 2)

    def _cut_spectrally(self, problem: Problem) -> list[Ints]:
        zero_cut, guess = search_graph(problem.affinity, self._random)
        if zero_cut is not None:
            return both_sides(zero_cut)
        degree = problem.affinity.degrees()
        eigenvalue, vector = self._fiedler(problem, degree, guess)
        side = sweep_cut(problem, degree, vector, balance=0.0)
        if side.sum() in (1, len(side) - 1) and (sides := self._peel(problem, degree, eigenvalue)):
            return sides
        self._update_phi(_density(problem, side), eigenvalue / problem.mass.sum())
        return both_sides(side)

    def _cut_by_user(self, cut: CutFunction, problem: Problem) -> list[Ints]:
        zero_cut, guess = search_graph(problem.affinity, self._random)
        side = _as_mask(cut(problem.affinity.to_matrix()), problem.n_parts)
        if zero_cut is not None:
            bound = 0.0
        elif problem.n_parts <= EXACT_PARTS:
            bound = least_density(problem)
        else:
            eigenvalue = self._fiedler(problem, problem.affinity.degrees(), guess).value
            bound = eigenvalue / problem.mass.sum()
        self._update_phi(_density(problem, side), bound)
        return both_sides(side)

    def _update_phi(self, density: float, bound: float) -> None:
        """Record a cut of this density, where no cut has one below `bound`."""
        if density > bound:
            self.phi = max(self.phi, float(density) / float(bound) if bound else np.inf)

    def _peel(self, problem: Problem, degree: Floats, eigenvalue: float) -> list[Ints]:
        """Cut off the least attached parts one by one, while one λ₂ shows each cut to be sparse.

        To eliminate a part with edge weights w (a Schur complement) lowers no λ₂, and leaves a
        clique with the Laplacian diag(w) − wwᵀ/Σw. That is at most diag(w), and at most twice its
        own diagonal, so taking the cliques out too costs λ₂ no more than the largest `loss` over
        mass. Returns the parts and the rest, or nothing if no part can be cut off.
        """
        mass, total = problem.mass, int(problem.mass.sum())
        remains, loss, largest_loss, sides = np.ones(len(mass), bool), np.zeros(len(mass)), 0.0, []
        for part in np.argsort(degree / mass, kind="stable")[:-EXACT_PARTS]:
            others, weights = problem.affinity.row_entries(part)
            weights = weights * remains[others]
            cut_weight, bound = weights.sum(), (eigenvalue - largest_loss) / total
            density = cut_weight / mass[part] / (total - mass[part])
            if not 0 < density <= _PEELING_RATIO * bound:
                break
            self._update_phi(density, bound)
            if 2 * weights.max() > cut_weight:
                loss[others] += 2 * weights * (1 - weights / cut_weight)
            else:
                loss[others] += weights
            largest_loss = max(largest_loss, (loss[others] / mass[others]).max())
            remains[part], total = False, total - mass[part]
            sides.append(np.array([part]))
        return [*sides, np.flatnonzero(remains)] if sides else []

    def _fiedler(self, problem: Problem, degree: Floats, guess: Floats) -> Eigenpair:
        """Return the Fiedler pair, by the dense solver for as long as that can certify φ."""
        self.n_eigenproblems += 1
        eigenproblem = Eigenproblem(problem.affinity, degree, problem.mass.astype(np.float64))
        if problem.n_parts <= (_CERTIFIED_PARTS if self.certified else _DENSE_IS_QUICKER):
            return dense_fiedler(eigenproblem)
        self.certified = False
        return iterative_fiedler(eigenproblem, guess, _TOLERANCE, _MAX_ITERATIONS)


def is_guaranteed(objective: Objective) -> bool:
    """Return whether g is of the (λ, μ, ν) family with λ ≥ 0, μ ≥ 0 and λ + 2μ + ν > 0.

    Only then does Theorem 2.10 of Ando and Tsukuba make the recursion an O(φ) approximation.
    """
    if objective.kind != "sum" or objective.terms is None:
        return False
    terms = dict(objective.terms)
    lam, mu, nu = terms.pop((3, 0), 0), -terms.pop((0, 1), 0), terms.pop((1, 0), 0)
    in_family = (terms.pop((1, 1), 0), terms.pop((2, 0), 0)) == (-lam, 2 * mu) and not terms
    return in_family and lam >= 0 and mu >= 0 and lam + 2 * mu + nu > 0


def _density(problem: Problem, side: Bools) -> float:
    cut_weight = (problem.affinity.to_matrix() @ side.astype(np.float64))[~side].sum()
    return float(cut_weight / problem.mass[side].sum() / problem.mass[~side].sum())


def _as_mask(answer: Any, n: int) -> Bools:
    """Return a cut function's answer, a mask or row numbers, as a mask."""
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
