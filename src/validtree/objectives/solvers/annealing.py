"""One run of the local search: sweeps of regrafts over a tree, from hot to cold."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from validtree.objectives.objective import Objective
from validtree.objectives.scale import Scale
from validtree.objectives.solvers.problem import Problem, in_size_order
from validtree.objectives.solvers.spr import branches_of, regraft, scratch_for
from validtree.objectives.solvers.starts import rough_cut, rough_steps
from validtree.objectives.solvers.top_down import divide, halves
from validtree.objectives.solvers.within import refine
from validtree.objectives.splits import across, layout_of, side_sizes
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.progress import Bar
from validtree.tree.traversal import sizes
from validtree.tree.tree import Tree

_WORK_PER_CALL = 30_000_000
_WORK_PER_PYTHON_STEP = 100_000
_EXACT_CUTS = 12
_HEAVY_RATIO = 4
_RUN = 256  # subtrees that begin within one run of this many items are moved together


class Candidate(NamedTuple):
    """A tree and its cost. For each node: its items, its place in a row, and what crosses it."""

    cost: float
    parent: Ints
    mass: Ints
    start: Ints
    cross: Floats


class Stopped(Exception):
    """Time is up, or another walk has failed."""


@dataclass
class Ground:
    """What all the walks on one problem share."""

    problem: Problem
    objective: Objective
    scale: Scale
    deadline: float
    bar: Bar

    def score(self, parent: Ints) -> Candidate:
        n, mass = self.problem.n_parts, self.problem.node_masses(parent)
        layout = layout_of(parent, sizes(parent, n))
        cross = across(self.problem.affinity, layout, self.scale.maximum)
        cost = (cross[n:] * self.objective.factors(*side_sizes(parent, mass))).sum()
        return Candidate(float(cost), parent, mass, layout.start, cross)

    @contextmanager
    def stopping_together(self) -> Iterator[None]:
        """After an error or Ctrl-C here, every walk stops at its next step."""
        try:
            yield
        except BaseException:
            self.deadline = -np.inf
            raise


class Walk:
    """One walk, with its own random numbers.

    Attributes:
        best: The cheapest tree met so far.
        work: All the work done; `last_sweep` is that of the latest sweep.
    """

    def __init__(self, ground: Ground, random: np.random.Generator) -> None:
        self._ground, self._random = ground, random
        self.best: Candidate | None = None
        self.work = self.last_sweep = 0.0

    def run(self, tree: Candidate, keep: float, heats: Sequence[float], work: float) -> None:
        """Cut anew above the clusters of up to `keep` parts, and sweep once at each heat."""
        with self._ground.stopping_together():
            if keep < self._ground.problem.n_parts:
                tree = self._recut(Tree(tree.parent), keep)
            self.best, limit = tree, self.work + work
            for heat in heats:
                tree = self._sweep(tree, heat, limit)
                if tree.cost < self.best.cost:
                    self.best = tree
                self._check_time()
                if self.work >= limit:
                    break

    def _recut(self, tree: Tree, keep: float) -> Candidate:
        self._check_time()
        problem = self._ground.problem
        per_entry = 1 if problem.affinity.dense else 20
        self._spend(5 * _WORK_PER_PYTHON_STEP + per_entry * len(problem.affinity.values))
        solve = partial(divide, cut=self._cut, exact_up_to=_EXACT_CUTS)
        return self._ground.score(refine(tree.restrict(tree.size <= keep), problem, False, solve))

    def _cut(self, problem: Problem) -> list[Ints]:
        self._check_time()
        entries = len(problem.affinity.values)
        self._spend(_WORK_PER_PYTHON_STEP + entries * (20 + rough_steps(problem)) / 4)
        return halves(rough_cut(problem, self._random))

    def _sweep(self, tree: Candidate, heat: float, limit: float) -> Candidate:
        ground, before = self._ground, self.work
        branches = branches_of(tree.parent, tree.mass, tree.cross)
        nodes, scratch = self._choose(tree), scratch_for(len(tree.parent))
        daring = heat * self._random.exponential(size=len(nodes))
        self._spend(_WORK_PER_PYTHON_STEP + len(ground.problem.affinity.values))
        state = ground.problem.affinity, ground.scale, branches, scratch
        while len(nodes) and self.work < limit and time.monotonic() < ground.deadline:
            turns, work = regraft(*state, nodes, daring, _WORK_PER_CALL)
            nodes, daring = nodes[turns:], daring[turns:]
            self._spend(work)
        self.last_sweep = self.work - before
        return ground.score(in_size_order(branches.parent, branches.size))

    def _choose(self, tree: Candidate) -> Ints:
        """The subtrees to move, in an order that keeps near ones together, and so in the cache.

        One that dwarfs its sibling is seldom taken, so each item is read about log n times however
        deep the tree is.
        """
        mass, chance = tree.mass, self._random.random(len(tree.mass))
        nodes = np.flatnonzero(chance * mass < _HEAVY_RATIO * (mass[tree.parent] - mass))
        run = tree.start[nodes] // _RUN
        turn = self._random.permutation(run.max() + 1)[run] + self._random.random(len(nodes))
        return nodes[np.argsort(turn)]

    def _spend(self, work: float) -> None:
        self.work += work
        self._ground.bar.advance(work)

    def _check_time(self) -> None:
        if time.monotonic() >= self._ground.deadline:
            raise Stopped
