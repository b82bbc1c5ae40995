"""Label propagation (Raghavan, Albert and Kumara, 2007), and region growing from seeds.

Each part starts with a label of its own, and takes in turn the label to which it is attached most,
less what the degrees would give by chance, as in modularity. A round reads at most the m entries of
the matrix, and skips the parts around which nothing has changed. Arrays are (n,).

The parts are dealt at random into batches. All of a batch choose from the same labels, on any
number of threads, and then move together. So the result depends on the random numbers alone.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity, index_shift, prefetch_row
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import progress_bar, run_all, thread_count

_BATCHES = 16
_MAX_ROUNDS = 20
_SETTLED = 0.03  # propagation ends after a round that moves no more of the parts than this
_JITTER = 0.05  # ties must fall anew in each round, or labels stop growing on unweighted graphs
_PARTS_PER_THREAD, _MAX_THREADS = 2000, 8


class _Labels(NamedTuple):
    """The state of a propagation.

    Attributes:
        choice: The label that each part chose last.
        weight: Each part's degree; or, when regions grow, its mass.
        label_weight: The sum of `weight` over the parts that have each label.
        is_active: Whether a part is to choose in its next turn.
        community: When regions grow, each part's community; and otherwise empty.
        chance: The cut weight that chance gives to two parts of degree 1.
    """

    label: Ints
    choice: Ints
    weight: Floats
    label_weight: Floats
    is_active: Bools
    community: Ints
    chance: float


def propagate_labels(problem: Problem, random: np.random.Generator) -> Ints:
    """Return each part's community, as a label below n.

    There is no limit on size, under which labels could not grow enough to tell a large community's
    own links from stray ones.
    """
    is_active = np.ones(problem.n_parts, bool)
    return _spread(problem, is_active, np.empty(0, np.int32), _SETTLED * len(is_active), random)


def grow_regions(
    problem: Problem, community: Ints, is_free: Bools, random: np.random.Generator
) -> Ints:
    """Return, for each free part, the seed whose region it joins; and for the others, themselves.

    The seeds are the parts that are not free. A part joins the adjacent region of its own community
    to which it is linked most densely, and keeps its own number if none reaches it.
    """
    return _spread(problem, is_free.copy(), community, 0, random)


def _spread(
    problem: Problem, is_active: Bools, community: Ints, settled: float, random: np.random.Generator
) -> Ints:
    """Return the labels after the first round in which at most `settled` parts move."""
    n, is_growing = problem.n_parts, len(community) > 0
    label, choice = np.arange(n, dtype=np.int32), np.empty(n, np.int32)
    weight = (
        problem.mass.astype(np.float64) if is_growing else problem.affinity.to_matrix().sum(axis=1)
    )
    label_weight, chance = weight * ~(is_active & is_growing), 1 / float(weight.sum() or 1)
    labels = _Labels(label, choice, weight, label_weight, is_active, community, chance)
    n_threads = min(thread_count(), _MAX_THREADS, 1 + n // (_BATCHES * _PARTS_PER_THREAD))
    attachments, met = np.zeros((n_threads, n)), np.empty((n_threads, n + 1), np.uint32)

    def choose(salt: int, shares: list[Ints], thread: int) -> None:
        _choose_labels(
            problem.affinity, labels, shares[thread], salt, attachments[thread], met[thread]
        )

    batch_of = random.integers(_BATCHES, size=n, dtype=np.uint8)
    batches = [np.flatnonzero(batch_of == batch) for batch in range(_BATCHES)]
    with progress_bar("Coarsening", _MAX_ROUNDS) as bar:
        for salt in random.integers(2**24, size=_MAX_ROUNDS).tolist():
            n_moved = 0
            for batch in batches:
                parts = batch[is_active[batch]]
                is_active[parts] = is_growing
                run_all(partial(choose, salt, np.array_split(parts, n_threads)), range(n_threads))
                n_moved += _move(labels, parts)
            bar.advance()
            if n_moved <= settled:
                break
    return label


@kernel
def _choose_labels(
    affinity: Affinity, labels: _Labels, parts: Ints, salt: int, attachment: Floats, met: Ints
) -> None:
    """Set these parts' `choice`. `attachment` is zeros, and `met` has room to list labels."""
    community, is_growing = labels.community, len(labels.community) > 0
    for rank, part in enumerate(parts):
        prefetch_row(affinity, parts, rank)
        start, stop, count = affinity.indptr[part], affinity.indptr[part + 1], 0
        shift = index_shift(affinity, part)
        weights, columns = affinity.data[start:stop], affinity.indices[start - shift : stop - shift]
        for k in range(len(weights)):
            label = met[count] = np.uint64(labels.label[np.uint64(columns[k])])
            count += (attachment[label] == 0) & (weights[k] > 0)
            attachment[label] += weights[k]
        best = own = labels.label[part]
        most, weight = 0.0, labels.weight[part]
        for label in met[:count]:
            gain = attachment[label] * (1 + _JITTER * _hashed(label, part + salt))
            attachment[label], label_weight = 0.0, labels.label_weight[label]
            if is_growing:
                is_open = (label_weight > 0) & (community[label] == community[part])
                gain *= is_open / (weight + label_weight)
            else:
                gain -= labels.chance * weight * (label_weight - weight * (label == own))
            best, most = np.int32(label) if gain > most else best, max(gain, most)
        labels.choice[part] = best
        if best != own and not is_growing:
            for other in columns:
                labels.is_active[np.uint64(other)] = True


@helper
def _hashed(first: int, second: int) -> float:
    """Return a number in [0, 1) that looks random. `int` spares uncompiled code an overflow."""
    mixed = ((int(first) * 0x9E3779B1 + int(second) * 0x85EBCA6B) >> 8) & 0xFFFFFF
    return ((mixed * mixed * 0x2545) >> 16 & 0xFFFF) / 0x10000


@kernel
def _move(labels: _Labels, parts: Ints) -> int:
    """Give the parts the labels that they chose, and return how many changed."""
    n_moved = 0
    for part in parts:
        old, new = labels.label[part], labels.choice[part]
        if new != old:
            labels.label[part], n_moved = new, n_moved + 1
            labels.label_weight[new] += labels.weight[part]
            if len(labels.community):
                labels.is_active[part] = False
            else:
                labels.label_weight[old] -= labels.weight[part]
    return n_moved
