"""Choosing up to five nested levels among the candidates, and the default one among those.

A level's score is its modularity, times the mean stability of its groups, times the square root of
its silhouette. Each alone misleads: modularity cuts any large group up, the silhouette favours a
few far groups, and a single group is always stable. A network has no silhouette.

In noise, tiny groups have the best silhouette. So a level that is finer than modularity's peak
scores 0, and is not kept, unless its groups come back under resampling.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from validtree.groups.agglomeration import Agglomeration
from validtree.groups.atoms import Atoms
from validtree.groups.candidates import Candidates, intersection, renumbered
from validtree.groups.constants import DISSOLVED, LEVEL_RATIO, MAX_LEVELS, MIN_GROUP
from validtree.groups.levels.clusters import unique_clusters
from validtree.groups.levels.silhouette import silhouettes
from validtree.groups.levels.stability import Half, stability
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted


class Chosen(NamedTuple):
    """Nested levels, coarse to fine, and the place of the default one."""

    levels: Ints
    default: int


def scores(atoms: Atoms, levels: Ints, halves: list[Half]) -> Floats:
    """Return the score of each of some nested levels. A single group scores lowest."""
    modularity = np.array([max(0.0, atoms.modularity(level)) for level in levels])
    mean_stability = np.empty(len(levels))
    for index, stable in enumerate(stability(atoms.atom, levels, halves)):
        size = np.bincount(levels[index], atoms.size)
        mean_stability[index] = stable[size >= min(MIN_GROUP // 2, size.max())].mean()
    score = modularity * mean_stability
    if (lengths := atoms.graph.lengths) is not None:
        score *= np.sqrt(np.maximum(silhouettes(atoms, lengths, levels), np.finfo(float).eps))
        score[(np.arange(len(levels)) > modularity.argmax()) & (mean_stability < DISSOLVED)] = 0.0
    return np.where(levels.any(axis=1), score, -1.0)


def levels_around(default: Ints, levels: Ints, score: Floats, size: Ints) -> Chosen:
    """Return a level with the best others that differ enough, made to nest with it."""
    counts, picked = [default.max() + 1], []
    for index in np.argsort(-score, kind="stable"):
        count = levels[index].max() + 1
        differs = all(max(count / other, other / count) >= LEVEL_RATIO for other in counts)
        if score[index] > 0 and differs and len(counts) < MAX_LEVELS:
            counts.append(count)
            picked.append(index)
    others = [levels[index] for index in sorted(picked)]
    coarser, finer = [default], [default]
    for level in reversed([level for level in others if level.max() < default.max()]):
        coarser.append(_by_majority(coarser[-1], level, size))
    for level in (level for level in others if level.max() > default.max()):
        finer.append(intersection(finer[-1], level))
    nested = {level.max(): level for level in coarser[:0:-1] + finer if level.any()}
    nested[default.max()] = default
    counts = sorted(nested)
    return Chosen(np.array([nested[count] for count in counts]), counts.index(default.max()))


def without_unstable(atoms: Atoms, chosen: Chosen, halves: list[Half]) -> Chosen:
    """Drop each other level whose own clusters, those that are no default group, dissolve."""
    levels, default = chosen
    clusters, kept = unique_clusters(levels)[0], []
    for index, stable in enumerate(stability(atoms.atom, levels, halves)):
        is_own = ~np.isin(clusters[index], clusters[default])
        if not is_own.any() or stable[is_own].mean() >= DISSOLVED:
            kept.append(index)
    return Chosen(levels[kept], kept.index(default))


def without_small(atoms: Atoms, candidates: Candidates, min_size: int) -> Candidates:
    """Return the candidates with each atom of under `min_size` items merged into a neighbour."""
    size = np.bincount(atoms.atom[atoms.graph.vertex], minlength=len(atoms.size))
    merging = Agglomeration(atoms, np.arange(len(size)))
    merging.absorb_small(size, min_size, candidates.levels)
    merged = merging.level()
    largest = _commonest(merged, np.arange(len(size)), size)
    levels = [renumbered(level[largest]) for level in candidates.levels]
    return candidates._replace(atom=merged[candidates.atom], levels=np.array(levels))


def first_with(levels: Ints, n_clusters: int) -> int:
    """Return the place of the coarsest level with at least `n_clusters` groups, or of the last."""
    return min(int(levels.max(axis=1).searchsorted(n_clusters - 1)), len(levels) - 1)


def level_with(atoms: Atoms, levels: Ints, n_clusters: int) -> Ints:
    """Return the coarsest level with at least `n_clusters` groups, merged down to so many."""
    start = levels[first_with(levels, n_clusters)]
    merging = Agglomeration(
        atoms, start if start.max() + 1 >= n_clusters else np.arange(len(start))
    )
    if len(merging.groups) < n_clusters:
        raise InputError(
            f"These items make only {counted(len(merging.groups), 'group')}, not {n_clusters:,}. "
            "Copies stay together. Ask for fewer or, if min_size is set, for smaller ones."
        )
    merging.merge_down_to(n_clusters)
    return merging.level()


def _by_majority(groups: Ints, level: Ints, size: Ints) -> Ints:
    """Return a level with each of some groups moved whole to where most of it lies."""
    return renumbered(_commonest(groups, level, size)[groups])


def _commonest(groups: Ints, labels: Ints, size: Ints) -> Ints:
    """Return the label that has the greatest size in each group."""
    return np.asarray(sparse.csr_array((size + 1, (groups, labels))).argmax(axis=1))
