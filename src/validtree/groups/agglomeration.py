"""Merging the groups of a level by average linkage on the neighbour graph, until a rule is met.

A heap holds the linked pairs, and a pair that a merge has outdated is skipped when it comes up.
Groups without a link between them merge last, along the bridges between components.
"""

import heapq
from collections.abc import Callable, Iterable
from operator import add

import numpy as np
from scipy import sparse

from validtree.groups.atoms import Atoms, atoms_by_group
from validtree.groups.candidates import renumbered
from validtree.groups.constants import RIVALS
from validtree.runtime.arrays import Ints

Adjacency = list[dict[int, float]]


class Agglomeration:
    """The groups of a level, which can merge. A merged group keeps the number of one of its sides.

    Attributes:
        groups: The atoms of each group that is left.
    """

    def __init__(self, atoms: Atoms, level: Ints, only_rivals: bool = False) -> None:
        """With `only_rivals`, other links are dropped. That is quicker, if nothing is to merge."""
        self._n_atoms, count = len(level), level.max() + 1
        self._volume: list[float] = np.bincount(level, atoms.volume).tolist()
        self._is_network = atoms.graph.lengths is None
        self.groups: dict[int, list[int]] = {
            group: members.tolist() for group, members in enumerate(atoms_by_group(level))
        }
        links = _links_between(atoms, level)
        if only_rivals:
            links = _heaviest_at_either_end(links, RIVALS)
        edges = zip(links.data.tolist(), links.row.tolist(), links.col.tolist(), strict=True)
        self._links = _adjacency(count, edges, add)
        bridges = [(length, int(level[a]), int(level[b])) for length, a, b in atoms.bridges]
        self._bridges = _adjacency(count, bridges, min)

    def level(self) -> Ints:
        """Return each atom's group, numbered from 0."""
        level = np.empty(self._n_atoms, np.intp)
        for group, atoms in self.groups.items():
            level[atoms] = group
        return renumbered(level)

    def rivals(self, group: int) -> list[int]:
        """Return the groups that one must stand apart from: its best linked, else its nearest."""
        if links := self._links[group]:
            return heapq.nlargest(RIVALS, links, key=links.__getitem__)
        return [] if self._is_network or len(self.groups) == 1 else [self._nearest(group)]

    def merge_while(self, should_merge: Callable[[int, int], bool]) -> None:
        """Merge rivals, the best linked first, until `should_merge` holds for no two of them."""
        count = 0
        while count != len(self.groups):
            count = len(self.groups)
            heap = [entry for group in self.groups for entry in self._entries(group)]
            heapq.heapify(heap)
            while heap:
                key, a, b = heapq.heappop(heap)
                is_current = a in self.groups and b in self.groups and key == self._key(a, b)
                are_rivals = is_current and (b in self.rivals(a) or a in self.rivals(b))
                if are_rivals and should_merge(a, b):
                    for entry in self._entries(self._merge(a, b)):
                        heapq.heappush(heap, entry)

    def merge_down_to(self, count: int) -> None:
        """Merge until there are `count` groups."""
        self.merge_while(lambda a, b: len(self.groups) > count and b in self._links[a])
        heap = [(x, a, b) for a in self.groups for b, x in self._bridges[a].items()]
        heapq.heapify(heap)
        while len(self.groups) > count:
            _, a, b = heapq.heappop(heap)
            if a in self.groups and b in self.groups:
                for other, length in self._bridges[kept := self._merge(a, b)].items():
                    heapq.heappush(heap, (length, kept, other))

    def absorb_small(self, size: Ints, min_size: int, levels: Ints) -> None:
        """Merge each group of under `min_size`, the smallest first, into a linked one.

        That is the best linked of those that share the most of some nested levels with it, so a
        cluster of those levels that is large enough keeps its boundary.
        """
        path = {group: levels[:, atoms[0]] for group, atoms in self.groups.items()}

        def host(group: int) -> int:
            if not (links := self._links[group]):
                return self._nearest(group)
            shared = (np.array([path[other] for other in links]) == path[group]).sum(axis=1)
            return max(zip(shared.tolist(), links.values(), links, strict=True))[2]

        total = {group: int(size[atoms].sum()) for group, atoms in self.groups.items()}
        heap = sorted((count, group) for group, count in total.items())
        while len(self.groups) > 1 and heap[0][0] < min_size:
            count, group = heapq.heappop(heap)
            if group in self.groups and count == total[group]:
                other = host(group)
                kept = self._merge(group, other)
                total[kept], path[kept] = count + total[other], path[other]
                heapq.heappush(heap, (total[kept], kept))

    def _nearest(self, group: int) -> int:
        return min(self._bridges[group], key=self._bridges[group].__getitem__)

    def _key(self, a: int, b: int) -> float:
        weight = self._links[a].get(b, 0.0)
        return weight and -weight / (self._volume[a] * self._volume[b])

    def _entries(self, group: int) -> list[tuple[float, int, int]]:
        others = self._links[group] or self.rivals(group)
        return [(self._key(group, other), min(group, other), max(group, other)) for other in others]

    def _merge(self, a: int, b: int) -> int:
        """Merge two groups, and return the number that is kept."""
        kept, gone = (a, b) if len(self.groups[a]) >= len(self.groups[b]) else (b, a)
        self.groups[kept] += self.groups.pop(gone)
        self._volume[kept] += self._volume[gone]
        for adjacency, combine in (self._links, add), (self._bridges, min):
            for other, value in adjacency[gone].items():
                del adjacency[other][gone]
                if other != kept:
                    _add_edge(adjacency, kept, other, value, combine)
        return kept


def _links_between(atoms: Atoms, level: Ints) -> sparse.coo_array:
    """Return the weight between each two groups, as an upper triangle."""
    member = sparse.csr_array((np.ones(len(level)), (np.arange(len(level)), level)))
    return sparse.coo_array(sparse.triu(member.T @ atoms.links @ member, 1))


def _heaviest_at_either_end(links: sparse.coo_array, count: int) -> sparse.coo_array:
    """Return the links that are among the `count` heaviest of one of their ends, or tie."""
    weights, least = (links + links.T).tocsr(), np.zeros(links.shape[0])
    for group, row in enumerate(np.split(weights.data, weights.indptr[1:-1])):
        least[group] = np.partition(row, -count)[-count] if len(row) > count else 0.0
    kept = links.data >= np.minimum(least[links.row], least[links.col])
    return sparse.coo_array((links.data[kept], (links.row[kept], links.col[kept])), links.shape)


Combine = Callable[[float, float], float]


def _adjacency(count: int, edges: Iterable[tuple[float, int, int]], combine: Combine) -> Adjacency:
    """Return each group's neighbours, given each edge once as (value, group, group)."""
    adjacency: Adjacency = [{} for _ in range(count)]
    for value, a, b in edges:
        if a != b:
            _add_edge(adjacency, a, b, value, combine)
    return adjacency


def _add_edge(adjacency: Adjacency, a: int, b: int, value: float, combine: Combine) -> None:
    value = combine(adjacency[a][b], value) if b in adjacency[a] else value
    adjacency[a][b] = adjacency[b][a] = value
