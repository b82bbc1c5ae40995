"""The broken-stick rule for the zones of a sequence (Bennett, 1996), in O(k log k) for k zones.

Ward's merge at height h adds h²/2 to the sum of squares. The m merges break the total into m
pieces, of which the k-th longest would by chance have the share (1/k + … + 1/m) / m. From the root,
merges are undone for as long as each has a greater share than that.
"""

from itertools import chain

import numpy as np

from validtree.runtime.arrays import Bools
from validtree.runtime.errors import InputError
from validtree.tree.cuts import successive_splits, whole_nodes
from validtree.tree.tree import Tree


def is_zonation(tree: Tree) -> bool:
    """Return whether a tree is known to be Ward's linkage of a sequence, as CONISS is."""
    info = tree.info
    return tree.is_binary and (info.get("connectivity"), info.get("method")) == ("ordered", "ward")


def broken_stick_cut(tree: Tree) -> Bools:
    """Return which nodes are the zones: the root alone, if no split beats chance."""
    if not tree.is_binary or tree.kind != "distances":
        raise InputError("The broken-stick rule needs a binary tree of Ward's linkage.")
    squares = tree.height**2
    count = tree.n_items - 1
    by_chance = np.cumsum(1 / np.arange(count, 0, -1))[::-1] / count * squares.sum()
    split = np.zeros(tree.n_nodes, dtype=bool)
    for node, expected in zip(chain.from_iterable(successive_splits(tree)), by_chance, strict=True):
        if not squares[node] > expected:
            break
        split[node] = True
    return whole_nodes(tree, split)
