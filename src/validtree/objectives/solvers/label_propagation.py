"""Size-constrained label propagation (Meyerhenke, Sanders and Schulz, 2014).

Each part starts with a label of its own, and takes in turn the label to which it is attached most,
less what its mass would give by chance, as in modularity. A round reads at most the m entries of
the matrix, and skips the parts around which nothing has changed. Arrays are (n,).

The parts are dealt at random into batches. All of a batch choose from the same labels, on any
number of threads, and then move in order. So the result depends on the random numbers alone.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import index_shift
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import progress_bar, run_all, thread_count
from validtree.runtime.simd.vector import prefetch

_BATCHES = 16
_MAX_ROUNDS = 20
_SETTLED = 0.02  # propagation ends after a round that moves no more of the parts than this
_PARTS_PER_THREAD, _MAX_THREADS = 2000, 8
_PREFETCH_PARTS = 4


class _Labels(NamedTuple):
    """The state of a propagation.

    Attributes:
        label_mass: The mass of the parts that have each label.
        is_active: Whether a neighbour has chosen another label since the part last chose.
        block: A part takes labels from its own block alone. Empty if there is one block.
        chance: The cut weight that chance gives to two parts of mass 1.
    """

    label: Ints
    label_mass: Ints
    is_active: Bools
    block: Ints
    max_mass: float
    chance: float


def propagate_labels(problem: Problem, max_mass: float, random: np.random.Generator) -> Ints:
    """Return each part's label. Parts that share one have at most `max_mass` together.

    Labels first spread freely, and the communities that turn out too heavy are then divided. Under
    the limit from the start, labels could not grow enough to tell a large community's links from
    stray ones.
    """
    n, total = problem.n_parts, float(problem.mass.sum())
    chance = float(problem.affinity.data.sum()) / total**2
    own, one_block = np.arange(n, dtype=np.int32), np.empty(0, np.int32)
    free = _Labels(own.copy(), problem.mass.copy(), np.ones(n, bool), one_block, np.inf, chance)
    _propagate(problem, free, random)
    is_heavy = free.label_mass[free.label] > max_mass
    limited = _Labels(own, problem.mass.copy(), is_heavy.copy(), free.label, max_mass, chance)
    _propagate(problem, limited, random)
    return np.where(is_heavy, limited.label, n + free.label.astype(np.int64))


def _propagate(problem: Problem, labels: _Labels, random: np.random.Generator) -> None:
    """Move the active parts, round after round, until few move."""
    n = problem.n_parts
    n_threads = min(thread_count(), _MAX_THREADS, 1 + n // (_BATCHES * _PARTS_PER_THREAD))
    attachments, met = np.zeros((n_threads, n)), np.empty((n_threads, n + 1), np.uint32)
    choice = np.empty(n, np.int32)

    def choose(task: tuple[int, Ints]) -> None:
        thread, parts = task
        _choose_labels(problem, labels, parts, attachments[thread], met[thread], choice)

    batch_of = random.integers(_BATCHES, size=n, dtype=np.uint8)
    batches = [np.flatnonzero(batch_of == batch) for batch in range(_BATCHES)]
    with progress_bar("Coarsening", _MAX_ROUNDS) as bar:
        for _ in range(_MAX_ROUNDS):
            n_moved = 0
            for batch in batches:
                parts = batch[labels.is_active[batch]]
                labels.is_active[parts] = False
                run_all(choose, list(enumerate(np.array_split(parts, n_threads))))
                n_moved += _move(problem.mass, labels, parts, choice)
            bar.advance()
            if n_moved <= _SETTLED * n:
                break


@kernel
def _choose_labels(
    problem: Problem, labels: _Labels, parts: Ints, attachment: Floats, met: Ints, choice: Ints
) -> None:
    """Set these parts' `choice`. `attachment` is zeros, and `met` has room to list labels."""
    affinity, block = problem.affinity, labels.block
    for rank, part in enumerate(parts):
        ahead = affinity.indptr[parts[min(rank + _PREFETCH_PARTS, len(parts) - 1)]]
        for line in range(3):
            prefetch(affinity.data, ahead + 8 * line)
            prefetch(affinity.indices, ahead + 8 * line)
        start, stop, count = affinity.indptr[part], affinity.indptr[part + 1], 0
        shift = index_shift(affinity, part)
        weights, columns = affinity.data[start:stop], affinity.indices[start - shift : stop - shift]
        for k in range(len(weights)):
            other, weight = np.uint64(columns[k]), weights[k]
            if len(block):
                weight *= block[other] == block[part]
            label = met[count] = np.uint64(labels.label[other])
            count += (attachment[label] == 0) & (weight > 0)
            attachment[label] += weight
        best, mass = labels.label[part], problem.mass[part]
        most = attachment[best] - labels.chance * mass * (labels.label_mass[best] - mass)
        for label in met[:count]:
            if attachment[label] > most:
                gain = attachment[label] - labels.chance * mass * labels.label_mass[label]
                if gain > most and labels.label_mass[label] + mass <= labels.max_mass:
                    best, most = np.int32(label), gain
            attachment[label] = 0.0
        choice[part] = best
        if best != labels.label[part]:
            for other in columns:
                if not len(block) or block[other] == block[part]:
                    labels.is_active[other] = True


@kernel
def _move(mass: Ints, labels: _Labels, parts: Ints, choice: Ints) -> int:
    """Give the parts the labels that they chose, while those have room. Return how many chose."""
    n_moved = 0
    for part in parts:
        old, new = labels.label[part], choice[part]
        if new != old:
            n_moved += 1
            if labels.label_mass[new] + mass[part] > labels.max_mass:
                labels.is_active[part] = True
            else:
                labels.label[part] = new
                labels.label_mass[old] -= mass[part]
                labels.label_mass[new] += mass[part]
    return n_moved
