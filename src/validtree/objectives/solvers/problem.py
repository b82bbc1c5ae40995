"""What every optimiser is given: parts to join into a binary tree."""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity
from validtree.runtime.arrays import Ints, frozen
from validtree.runtime.errors import InputError
from validtree.tree.traversal import inverse, sum_up


class Problem(NamedTuple):
    """Parts, each an item or a cluster that has to be kept. An answer is a parent array over them.

    Attributes:
        affinity: The similarity across each two parts.
        mass: The number of items in each part.
    """

    affinity: Affinity
    mass: Ints

    @classmethod
    def of_items(cls, affinity: Affinity) -> "Problem":
        return cls(affinity, frozen(np.ones(affinity.n_items, np.int64)))

    @property
    def n_parts(self) -> int:
        return len(self.mass)

    def among(self, parts: Ints) -> "Problem":
        return Problem(self.affinity.among(parts), frozen(self.mass[parts]))

    def node_masses(self, parent: Ints) -> Ints:
        """The number of items under each node of a tree over the parts."""
        return sum_up(
            parent, np.concatenate([self.mass, np.zeros(len(parent) - self.n_parts, int)])
        )


def out_of_range() -> InputError:
    return InputError("The cost is out of float64's range. Scale the similarities or g down.")


def in_size_order(parent: Ints, size: Ints) -> Ints:
    """A binary tree's inner nodes renumbered so that parents follow their children."""
    n = (len(parent) + 1) // 2
    old = np.concatenate([np.arange(n), n + np.argsort(size[n:], kind="stable")])
    return np.append(inverse(old)[parent[old[:-1]]], len(parent) - 1)
