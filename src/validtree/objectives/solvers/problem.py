"""`Problem`: what every solver is given."""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity
from validtree.runtime.arrays import Ints, frozen
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import inverse, sizes, sum_up

_LARGEST_EXPONENT = 100


class Problem(NamedTuple):
    """n parts to join into a binary tree.

    A solution is a parent array of 2n − 1 nodes: the parts come first, parents follow their
    children, and the root is its own parent.

    Attributes:
        affinity: The cut weight between each two parts.
        mass: (n,) The number of items in each part.
    """

    affinity: Affinity
    mass: Ints

    @classmethod
    def of_items(cls, affinity: Affinity) -> "Problem":
        """Return the problem in which each item is a part."""
        return cls(affinity, frozen(np.ones(affinity.n_rows, np.int64)))

    @property
    def n_parts(self) -> int:
        return len(self.mass)

    @property
    def n_linked(self) -> int:
        """The number of parts whose rows hold an entry."""
        return int(np.count_nonzero(np.diff(self.affinity.indptr)))

    def subproblem(self, parts: Ints) -> "Problem":
        """Return the problem on these parts alone, numbered in this order."""
        return Problem(self.affinity.submatrix(parts), frozen(self.mass[parts]))

    def rescaled(self) -> "Problem":
        """Return the problem with weights whose squares stay in float64's range.

        They are multiplied by a power of two, so no tree changes rank.
        """
        exponent = np.frexp(self.affinity.data.max(initial=0.0))[1]
        if abs(exponent) <= _LARGEST_EXPONENT:
            return self
        weights = frozen(np.ldexp(self.affinity.data, -exponent))
        return self._replace(affinity=self.affinity._replace(data=weights))

    def node_masses(self, parent: Ints) -> Ints:
        """Return the number of items under each node of a tree over the parts."""
        own = np.zeros(len(parent), np.int64)
        own[: self.n_parts] = self.mass
        return sum_up(parent, own)


def leaf_intervals(parent: Ints) -> LeafIntervals:
    """Return the intervals of parts that the nodes of a solution cover."""
    return LeafIntervals.from_parents(parent, sizes(parent, (len(parent) + 1) // 2))


def sorted_by_mass(parent: Ints, mass: Ints) -> Ints:
    """Renumber a binary tree's inner nodes by mass, so that parents follow their children."""
    n = (len(parent) + 1) // 2
    old = np.concatenate([np.arange(n), n + np.argsort(mass[n:], kind="stable")])
    return np.append(inverse(old)[parent[old[:-1]]], len(parent) - 1)
