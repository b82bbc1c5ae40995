"""`Atoms`: the neighbour graph contracted to its finest candidates."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from validtree.groups.graph.neighbor_graph import NeighborGraph
from validtree.objectives.solvers.multilevel.coarsening import contract
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Ints

Bridge = tuple[float, int, int]


def atoms_by_group(level: Ints) -> list[Ints]:
    """Return the atoms of each group of a level."""
    return np.split(np.argsort(level, kind="stable"), np.bincount(level).cumsum()[:-1])


def row_entries(indptr: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Return the row and the place of each entry in some rows of a CSR matrix."""
    count = indptr[rows + 1] - indptr[rows]
    offset = indptr[rows] - count.cumsum() + count
    return rows.repeat(count), np.arange(count.sum()) + offset.repeat(count)


class Atoms:
    """K atoms of m vertices, and the links between them.

    Attributes:
        atom: (m,) Each vertex's atom.
        rank: (m,) Its place among that atom's vertices.
        size: (K,) The number of vertices in each atom.
        volume: (K,) The total weight of their links.
        links: (K, K) CSR: the weight between each two atoms.
    """

    def __init__(self, graph: NeighborGraph, atom: Ints) -> None:
        self.graph, self.atom = graph, atom
        self.size, self.volume = np.bincount(atom), np.bincount(atom, graph.degree)
        self.links: Any = contract(Problem.of_items(graph.links), atom).affinity.to_matrix()
        narrow = atom.astype(np.min_scalar_type(len(self.size)))  # which NumPy sorts by radix
        order, draws = (
            np.argsort(each, kind="stable") for each in (narrow, narrow[graph.shuffled])
        )
        starts = self.size.cumsum() - self.size
        self._draws, self.rank = np.split(draws, starts[1:]), np.empty_like(order)
        self.rank[order] = np.arange(len(order)) - starts.repeat(self.size)

    def members(self, group: Sequence[int] | Ints, share: float = 1.0) -> Ints:
        """Return the vertices of some atoms, or a random share of each's, in random order."""
        counts = np.diff((share * self.size[group].cumsum()).round().astype(np.intp), prepend=0)
        pairs = zip(group, counts, strict=True)
        return self._drawn([self._draws[atom][:count] for atom, count in pairs])

    def sample(self, group: Sequence[int] | Ints, count: int) -> Ints:
        """Return a random sample of `count` vertices of some atoms, or all if they are fewer."""
        return self._drawn([self._draws[atom][:count] for atom in group])[:count]

    def linked(self, group: Ints, others: Ints) -> Ints:
        """Return the atoms of a group that have a link to one of some others."""
        is_other = np.zeros(len(self.size), bool)
        is_other[others] = True
        rows, entries = row_entries(self.links.indptr, group)
        return np.unique(rows[is_other[self.links.indices[entries]]])

    def _drawn(self, places: list[Ints]) -> Ints:
        return self.graph.shuffled[np.sort(np.concatenate(places))]

    def modularity(self, level: Ints) -> float:
        """Return the share of the weight that lies inside groups, less what chance would give."""
        total, links = self.volume.sum() or 1.0, self.links.tocoo()
        cut = links.data[level[links.row] != level[links.col]].sum()
        return float(1 - cut / total - np.square(np.bincount(level, self.volume) / total).sum())

    @cached_property
    def bridges(self) -> list[Bridge]:
        """The (length, atom, atom) that join the graph's components in a spanning tree.

        Prim's algorithm finds them among one vertex of each atom. A network's components have no
        distance, so they are joined in a row, the smallest first.
        """
        count, component = connected_components(self.links, directed=False)
        if (lengths := self.graph.lengths) is None:
            first = np.unique(component, return_index=True)[1]
            row = first[np.argsort(np.bincount(component, self.size), kind="stable")].tolist()
            return [(float(rank), *pair) for rank, pair in enumerate(pairwise(row))]
        vertex = self.graph.shuffled[[each[0] for each in self._draws]]
        outside, added, bridges = np.arange(len(vertex)), 0, []
        least, nearest = np.full(len(vertex), np.inf), np.zeros(len(vertex), np.intp)
        for _ in range(count - 1):
            joins = component[outside] == component[added]
            inside, outside = outside[joins], outside[~joins]
            squares = lengths.squares(vertex[inside], vertex[outside])
            nearer = squares.min(axis=0) < least[outside]
            least[outside[nearer]] = squares.min(axis=0)[nearer]
            nearest[outside[nearer]] = inside[squares.argmin(axis=0)[nearer]]
            added = int(outside[least[outside].argmin()])
            bridges.append((float(least[added]), added, int(nearest[added])))
        return sorted(bridges)
