"""Nested levels as a marked tree, with what is known of each cluster and item."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from validtree.data.base import Data
from validtree.data.matrix.graph import Graph
from validtree.groups.atoms import Atoms, atoms_by_group
from validtree.groups.dividing_features import dividing_features_note
from validtree.groups.levels.choice import Chosen
from validtree.groups.levels.clusters import unique_clusters
from validtree.groups.nesting import group_samples, mean_within
from validtree.objectives.affinity import Affinity
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_all, run_spans
from validtree.tree.matching import tree_for
from validtree.tree.sureness import DISTINCT, MEANINGS, STABLE, sureness
from validtree.tree.traversal import contract, max_up
from validtree.tree.tree import Tree

_VERTICES_PER_TASK = 2**17


class Evidence(NamedTuple):
    """For each level, a value for each of its groups."""

    p_value: Sequence[Floats]
    stability: Sequence[Floats]


def marked_tree(
    data: Data, atoms: Atoms, chosen: Chosen, evidence: Evidence, info: Mapping[str, Any]
) -> Tree:
    """Build the tree. Every atom must hold an item. A group of one item is that item's node."""
    n, levels, item_atom = data.n_items, chosen.levels, atoms.atom[atoms.graph.vertex]
    of_group, above = unique_clusters(levels)
    node = n + np.arange(len(above))[::-1]
    nodes = [node[cluster] for cluster in of_group]
    parent = np.concatenate([nodes[-1][levels[-1]][item_atom], node[above][::-1]])

    inner = _inner_weights(atoms, levels)
    height, p_value, stability, strength = np.full((4, len(parent)), np.nan)
    representative, marks = np.full(len(parent), -1), np.zeros((len(levels), len(parent)), bool)
    height[-1] = _mean_within_groups(data, atoms, np.zeros_like(levels[0]))[0]
    for index, (level, at) in enumerate(zip(levels, nodes, strict=True)):
        marks[index, at], stability[at] = True, evidence.stability[index]
        tries = 1 if index == chosen.default else len(levels)  # Bonferroni, for the other levels
        p_value[at] = np.fmin(p_value[at], np.minimum(1.0, tries * evidence.p_value[index]))
        height[at] = _mean_within_groups(data, atoms, level)
        representative[at] = _most_central(level[item_atom], inner[index][atoms.graph.vertex])
    degree = atoms.graph.degree
    strength[:n] = (inner[chosen.default] / np.where(degree > 0, degree, 1))[atoms.graph.vertex]
    height[:n] = -np.inf
    values = {
        "distinct": p_value <= info["alpha"],
        "p_value": p_value,
        "stability": stability,
        "strength": np.minimum(strength, 1.0),
        "representative": representative,
    }
    kept, parent = _without_lone_clusters(parent, marks, n)
    values, marks = {name: column[kept] for name, column in values.items()}, marks[:, kept]
    note = dividing_features_note(data, levels[chosen.default][item_atom])
    return tree_for(
        data,
        parent,
        data.sign * max_up(parent, height[kept]),
        {**info, "summary": _summary(values, marks[chosen.default]) + note},
        values,
        roles={"representative": "item"},
        marks=marks,
        default_level=chosen.default,
    )


def _summary(values: Mapping[str, NDArray[Any]], is_group: Bools) -> str:
    """Return the sentence that a printed tree starts with."""
    words = sureness(values)
    assert words is not None
    count, tally = int(is_group.sum()), Counter(words[is_group])
    if count == 1:
        return "No group is distinct: all items are in one."
    if not tally[DISTINCT]:
        elsewhere = " Another level has a distinct cluster." if DISTINCT in words else ""
        stable = {0: "none is", 1: "1 is"}.get(tally[STABLE], f"{tally[STABLE]:,} are")
        return f"No group is distinct. Of these {count:,}, {stable} stable.{elsewhere}"
    if tally[DISTINCT] == count:
        return f"{count:,} groups, all distinct."
    listed = ", ".join(f"{tally[word]:,} {word}" for word in MEANINGS if tally[word])
    return f"{count:,} groups: {listed}."


def _without_lone_clusters(parent: Ints, marks: Bools, n_items: int) -> tuple[Ints, Ints]:
    """Return the nodes that are not a cluster of one item, and their parents. Moves the marks."""
    is_kept = np.bincount(parent[:-1]) != 1
    lone = np.flatnonzero(~is_kept[parent[:n_items]])
    marks[:, lone] = marks[:, parent[lone]]
    parent, kept = contract(parent, n_items, is_kept)
    return kept, parent


def _inner_weights(atoms: Atoms, levels: Ints) -> Floats:
    """Return the weight of each vertex's links inside its own group, as (levels, vertices)."""
    inner, groups = np.zeros((len(atoms.atom), len(levels))), np.ascontiguousarray(levels.T)
    arguments = atoms.graph.links, atoms.atom, groups, inner
    run_spans(_add_inner_weights, len(inner), _VERTICES_PER_TASK, *arguments)
    return inner.T


@kernel
def _add_inner_weights(
    links: Affinity, atom: Ints, groups: Ints, inner: Floats, start: int, stop: int
) -> None:
    for vertex in range(start, stop):
        for at in range(links.indptr[vertex], links.indptr[vertex + 1]):
            own, theirs = groups[atom[vertex]], groups[atom[links.indices[at]]]
            for level in range(len(own)):
                inner[vertex, level] += links.data[at] * (own[level] == theirs[level])


def _most_central(group: Ints, inner_weight: Floats) -> Ints:
    """Return the first item of each group that has its greatest inner weight."""
    most = np.zeros(group.max() + 1)
    np.maximum.at(most, group, inner_weight)
    items = np.flatnonzero(inner_weight == most[group])
    return items[np.unique(group[items], return_index=True)[1]]


def _mean_within_groups(data: Data, atoms: Atoms, level: Ints) -> Floats:
    """Return each group's mean dissimilarity: of a sample, or of a sparse matrix's entries."""
    if not isinstance(data.source, Graph):
        samples = group_samples(atoms, atoms_by_group(level))
        return np.array(run_all(lambda sample: mean_within(data.source, sample), samples))
    matrix, group = data.source.matrix, level[atoms.atom[atoms.graph.vertex]].astype(np.int32)
    own, size = group.repeat(np.diff(matrix.indptr)), np.bincount(group)
    inside = own == group[matrix.indices]
    count = np.bincount(own, inside, len(size)) if data.sign > 0 else size * (size - 1)
    total = np.bincount(own[inside], matrix.data[inside], len(size))
    return np.asarray(data.sign * total / np.maximum(count, 1))
