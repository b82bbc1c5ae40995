"""Coarsening: contracting a graph's parts to fewer, heavier ones, as multilevel partitioners do.

Label propagation finds communities, and those that are too heavy are divided by region growing. If
too many parts remain, rounds of heavy-edge contraction (Karypis and Kumar, 1998) join them, densest
links first, so that weakly linked communities are the last to be joined.

The m entries of the matrix are read up to about twenty times. Besides the coarse matrices, the
memory is O(n) for each thread.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from validtree.objectives.affinity import Affinity, from_csr, index_shift, prefetch_row
from validtree.objectives.solvers.multilevel.label_propagation import grow_regions, propagate_labels
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

_MASS_SLACK = 2.0  # a community is divided if it is so many times the mean coarse part
_JOINED_SLACK = 3.0  # and heavy edges make a part so many times the mean only as a last resort
_FILLED = 0.97  # of `max_parts`, which leaves room for communities that draw no seed
_CONTRACTED_SHARE = 0.4  # of the parts, whose heavy edges one round may contract
_ENTRIES_PER_TASK = 2**21


def coarsen(problem: Problem, max_parts: int, seed: int) -> tuple[Ints, Problem]:
    """Return each part's coarse part, and the sparse problem on those.

    At most `max_parts` coarse parts have a link; whole components come on top of that. The result
    is the same on any number of threads.
    """
    part, mean_mass = np.arange(problem.n_parts), float(problem.mass.sum()) / max_parts
    if problem.n_linked > max_parts:
        random = np.random.default_rng(seed)
        part = _divided(problem, propagate_labels(problem, random), max_parts, random)
    coarse = contract(problem, part)
    while (n_linked := coarse.n_linked) > max_parts:
        n_edges = min(n_linked - max_parts, 1 + int(_CONTRACTED_SHARE * n_linked))
        joined = _join_heavy_edges(coarse, n_edges, _JOINED_SLACK * mean_mass)
        part, coarse = joined[part], contract(coarse, joined)
    return part, coarse


def contract(problem: Problem, part: Ints) -> Problem:
    """Return the sparse problem in which the parts with one number in `part` are one part.

    Masses and cut weights are summed. The numbers run from 0 and leave none out.
    """
    affinity, part = problem.affinity, part.astype(np.int32)
    n = int(part.max()) + 1
    members = sparse.csr_array((np.ones(len(part), bool), (part, np.arange(len(part)))))
    row_lengths = np.diff(affinity.indptr)

    def earlier_columns(start: int, stop: int) -> sparse.csr_array:
        parts = members.indices[members.indptr[start] : members.indptr[stop]].astype(np.int64)
        capacity = min(int(row_lengths[parts].sum()), (stop - start) * n) + 1
        indptr = np.zeros(stop - start + 1, np.int64)
        rows = Affinity(indptr, np.empty(capacity, np.int32), np.empty(capacity), False)
        _sum_rows(affinity, part, parts, np.zeros(n), rows)
        entries = rows.data[: indptr[-1]].copy(), rows.indices[: indptr[-1]].copy()
        return sparse.csr_array((*entries, indptr.astype(np.int32)), (stop - start, n))

    # One triangle is summed and then mirrored, so that the result is symmetric to the last bit.
    step = 1 + n // (1 + len(affinity.data) // _ENTRIES_PER_TASK)
    upper = sparse.vstack(run_spans(earlier_columns, n, step), "csr").T.tocsr()
    matrix = upper + upper.T
    mass = np.bincount(part, problem.mass).astype(np.int64)
    return Problem(from_csr(matrix.indptr, matrix.indices, matrix.data), frozen(mass))


def _divided(
    problem: Problem, community: Ints, max_parts: int, random: np.random.Generator
) -> Ints:
    """Return coarse parts, numbered from 0: light communities, and regions of the heavy ones."""
    n, mean_mass = problem.n_parts, float(problem.mass.sum()) / max_parts
    community_mass = np.bincount(community, problem.mass)
    is_heavy = community_mass > _MASS_SLACK * mean_mass
    heavy_share = community_mass[is_heavy].sum() / mean_mass
    room = _FILLED * max_parts - np.count_nonzero(community_mass[~is_heavy])
    n_seeds = int(np.clip(room, heavy_share / _MASS_SLACK, heavy_share))
    is_free = is_heavy[community]
    parts = np.flatnonzero(is_free)
    keys = random.exponential(size=len(parts)) / problem.mass[parts]  # a draw in proportion to mass
    seeds = parts[np.argsort(keys, kind="stable")[:n_seeds]]
    is_free[seeds] = False
    region = grow_regions(problem, community, is_free, random)
    labels = np.where(np.isin(region, seeds), region, n + community.astype(np.int64))
    numbers: Ints = np.cumsum(np.bincount(labels) > 0) - 1
    return numbers[labels]


def _join_heavy_edges(problem: Problem, n_edges: int, max_mass: float) -> Ints:
    """Return the components of the densest `n_edges` among the parts' own densest links."""
    n = problem.n_parts
    partner, density = np.arange(n), np.full(n, -np.inf)
    _find_partners(problem, max_mass, partner, density)
    parts = np.arange(n)
    density[(partner[partner] == parts) & (partner <= parts)] = -np.inf  # count a mutual pair once
    chosen = np.argsort(-density, kind="stable")[:n_edges]
    chosen = chosen[density[chosen] > -np.inf]
    edges = sparse.csr_array((np.ones(len(chosen)), (chosen, partner[chosen])), (n, n))
    return connected_components(edges, directed=False)[1].astype(np.int64)


@kernel
def _find_partners(problem: Problem, max_mass: float, partner: Ints, density: Floats) -> None:
    """Set each part's densest link in a sparse problem, where it is above `density`.

    A link that would join more than `max_mass` counts as negative, and the more so the heavier.
    """
    affinity, mass = problem
    for part in range(len(mass)):
        for k in range(affinity.indptr[part], affinity.indptr[part + 1]):
            other = affinity.indices[k]
            value = affinity.data[k] / (float(mass[part]) * mass[other])
            if mass[part] + mass[other] > max_mass:
                value = -float(mass[part] + mass[other])
            if value > density[part]:
                partner[part], density[part] = other, value


@kernel
def _sum_rows(affinity: Affinity, part: Ints, members: Ints, sums: Floats, rows: Affinity) -> None:
    """Fill `rows` with consecutive coarse parts' weights to earlier ones. `sums` is zeros."""
    count = row = 0
    for rank, member in enumerate(members):
        prefetch_row(affinity, members, rank)
        own, shift = part[member], index_shift(affinity, member)
        for k in range(affinity.indptr[member], affinity.indptr[member + 1]):
            other = part[np.uint64(affinity.indices[np.uint64(k - shift)])]
            weight = affinity.data[np.uint64(k)] * (other < own)
            rows.indices[np.uint64(count)] = other
            count += (sums[np.uint64(other)] == 0) & (weight > 0)
            sums[np.uint64(other)] += weight
        if rank + 1 == len(members) or part[members[rank + 1]] != own:
            for k in range(rows.indptr[row], count):
                rows.data[k], sums[rows.indices[k]] = sums[rows.indices[k]], 0.0
            row += 1
            rows.indptr[row] = count
