"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) over SPR moves.

A *sweep* offers a move to most subtrees, at one temperature. Each move goes to the best other
target, and is accepted by Metropolis's rule: if the rise in cost is under the temperature times an
exponential random number. Temperatures are relative to about what the subtree's pairs cost where
it is, so one schedule suits every objective and every unit of similarity.

A sweep reads each of the m entries of the matrix about log n times, and needs O(n) memory.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from validtree.objectives.cut_weights import cut_weights, side_sizes
from validtree.objectives.objective import Objective
from validtree.objectives.scaling import Scaling
from validtree.objectives.solvers.cuts.randomized import max_iterations, randomized_cut
from validtree.objectives.solvers.cuts.top_down import both_sides, build_top_down
from validtree.objectives.solvers.polytomies import resolve_polytomies
from validtree.objectives.solvers.problem import Problem, leaf_intervals, sorted_by_mass
from validtree.objectives.solvers.spr import (
    Moves,
    MutableTree,
    mutable_tree,
    new_workspace,
    prune_and_regraft,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.progress import Bar
from validtree.tree.tree import Tree

_WORK_PER_CALL = 30_000_000
_WORK_PER_PYTHON_STEP = 100_000
_EXACTLY_CUT_PARTS = 12
_HEAVY_RATIO = 4
_BLOCK_PARTS = 256  # subtrees that start in one block of the leaf order are moved in succession


class Solution(NamedTuple):
    """A tree and its cost. The arrays have an entry for each node.

    Attributes:
        size: The number of parts under the node.
        start: Where they begin in the tree's leaf order.
    """

    cost: float
    parent: Ints
    mass: Ints
    size: Ints
    start: Ints
    cut_weight: Floats


class Stopped(Exception):
    """The deadline has passed, or another run has failed."""


@dataclass
class SearchContext:
    """What all the runs on one problem share. The `deadline` is a `time.monotonic()`."""

    problem: Problem
    objective: Objective
    scaling: Scaling
    deadline: float
    bar: Bar

    def evaluate(self, parent: Ints) -> Solution:
        """Return a tree with its cost under the objective itself, not its `scaling`."""
        n, mass = self.problem.n_parts, self.problem.node_masses(parent)
        intervals = leaf_intervals(parent)
        weight = cut_weights(self.problem.affinity, intervals, self.scaling.is_max)
        cost = (weight[n:] * self.objective.factors(*side_sizes(parent, mass))).sum()
        return Solution(float(cost), parent, mass, intervals.size, intervals.start, weight)

    def make_moves(self, tree: MutableTree, moves: Moves, max_work: float) -> float:
        """Make the moves in short calls, until time or `max_work` is up. Return the work."""
        affinity, space, total = self.problem.affinity, new_workspace(len(tree.parent)), 0
        while len(moves.nodes) and total < max_work and not self.is_over:
            done, work = prune_and_regraft(
                affinity, self.scaling, tree, space, moves, _WORK_PER_CALL
            )
            moves, total = moves.pick(slice(done, None)), total + work
            self.bar.advance(work)
        return total

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self.deadline

    @property
    def has_time_to_fill(self) -> bool:
        return self.deadline < np.inf and not self.is_over

    @contextmanager
    def stopping_all_on_error(self) -> Iterator[None]:
        """Make every run stop at its next step, if the block meets an error or Ctrl-C."""
        try:
            yield
        except BaseException:
            self.deadline = -np.inf
            raise


def choose_moves(
    tree: Solution, temperature: float, random: np.random.Generator, max_size: float = np.inf
) -> Moves:
    """Return moves for subtrees of up to `max_size` parts, in a random order that suits the cache.

    One that is far heavier than its sibling is seldom taken, so each part is read about log n times
    however deep the tree is.
    """
    mass, uniform = tree.mass, random.random(len(tree.mass))
    is_taken = uniform * mass < _HEAVY_RATIO * (mass[tree.parent] - mass)
    nodes = np.flatnonzero(is_taken & (tree.size <= max_size))
    block = tree.start[nodes] // _BLOCK_PARTS
    key = random.permutation(block.max(initial=0) + 1)[block] + random.random(len(nodes))
    thresholds = temperature * random.exponential(size=len(nodes))
    return Moves(nodes[np.argsort(key, kind="stable")], thresholds, np.zeros(len(nodes), bool))


class Annealer:
    """One run of simulated annealing, with its own random numbers.

    Attributes:
        best: The cheapest tree met so far.
        work: All the work done.
        sweep_work: That of the latest sweep.
    """

    def __init__(self, context: SearchContext, random: np.random.Generator) -> None:
        self._context, self._random = context, random
        self.best: Solution | None = None
        self.work = self.sweep_work = 0.0

    def run(
        self, tree: Solution, kept_size: float, temperatures: Sequence[float], max_work: float
    ) -> None:
        """Rebuild a tree above its clusters of up to `kept_size` parts, and then anneal it.

        There is one sweep at each temperature, or fewer if they take `max_work`.
        """
        with self._context.stopping_all_on_error():
            if kept_size < self._context.problem.n_parts:
                tree = self._rebuild_top(Tree(tree.parent), kept_size)
            self.best, work_limit = tree, self.work + max_work
            for temperature in temperatures:
                tree = self._sweep(tree, temperature, work_limit)
                if tree.cost < self.best.cost:
                    self.best = tree
                self._check_deadline()
                if self.work >= work_limit:
                    break

    def _rebuild_top(self, tree: Tree, kept_size: float) -> Solution:
        """Keep the clusters of up to `kept_size` parts, and join them anew by randomised cuts."""
        self._check_deadline()
        problem = self._context.problem
        work_per_entry = 1 if problem.affinity.dense else 20
        self._add_work(5 * _WORK_PER_PYTHON_STEP + work_per_entry * len(problem.affinity.data))
        solve = partial(build_top_down, cut=self._cut, exact_up_to=_EXACTLY_CUT_PARTS)
        kept = tree.restrict(tree.size <= kept_size)
        return self._context.evaluate(resolve_polytomies(kept, problem, solve, is_max=False))

    def _cut(self, problem: Problem) -> list[Ints]:
        self._check_deadline()
        entries = len(problem.affinity.data)
        self._add_work(_WORK_PER_PYTHON_STEP + entries * (20 + max_iterations(problem)) / 4)
        return both_sides(randomized_cut(problem, self._random))

    def _sweep(self, solution: Solution, temperature: float, work_limit: float) -> Solution:
        """Return the tree after one sweep."""
        context, work_before = self._context, self.work
        tree = mutable_tree(solution.parent, solution.mass, solution.cut_weight)
        moves = choose_moves(solution, temperature, self._random)
        self._add_work(_WORK_PER_PYTHON_STEP + len(context.problem.affinity.data))
        self.work += context.make_moves(tree, moves, work_limit - self.work)
        self.sweep_work = self.work - work_before
        return context.evaluate(sorted_by_mass(tree.parent, tree.mass))

    def _add_work(self, work: float) -> None:
        self.work += work
        self._context.bar.advance(work)

    def _check_deadline(self) -> None:
        if self._context.is_over:
            raise Stopped
