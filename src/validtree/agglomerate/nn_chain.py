"""The stack of the nearest-neighbour chain algorithm (Benzécri, 1982; Murtagh, 1983).

The chain steps from each cluster to its nearest neighbour until two are mutual. Under a reducible
method that pair may merge at once, and the rest of the chain stays a chain, so a whole linkage
takes at most 3n searches. The caller searches and merges.
"""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Ints
from validtree.runtime.jit import helper


class Chain(NamedTuple):
    """A stack of clusters, each the nearest neighbour of the one below it.

    Attributes:
        stack: (n,) The clusters, from the bottom.
        position: (n,) Where each cluster last stood in `stack`.
        length: (1,) The height of the stack.
    """

    stack: Ints
    position: Ints
    length: Ints


def new_chain(n: int) -> Chain:
    """Return an empty chain for n clusters."""
    return Chain(np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(1, np.int64))


@helper
def tip_of(chain: Chain, start: int) -> int:
    """Return the last cluster of the chain, after starting an empty chain at `start`."""
    if chain.length[0] == 0:
        extend(chain, start)
    return int(chain.stack[chain.length[0] - 1])


@helper
def extend(chain: Chain, nearest: int) -> bool:
    """Push the tip's nearest neighbour and return true; or, if the two are mutual, pop both.

    Only rounding can lead further back than one step, and all the steps between are then tied.
    """
    at, length = chain.position[nearest], chain.length[0]
    if at < length and chain.stack[at] == nearest:
        chain.length[0] = at
        return False
    chain.stack[length], chain.position[nearest], chain.length[0] = nearest, length, length + 1
    return True
