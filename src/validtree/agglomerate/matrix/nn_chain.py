"""The nearest-neighbour chain: step from each cluster to its nearest, until two are mutual.

Under a reducible rule such a pair may merge at once, and the rest of the chain stays true, so a
whole linkage takes at most three searches for each item.
"""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Ints
from validtree.runtime.jit import helper


class Chain(NamedTuple):
    """Cluster c is on the chain if it stands at `links[position[c]]`, within `length[0]`."""

    links: Ints
    position: Ints
    length: Ints


def new_chain(n: int) -> Chain:
    return Chain(np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(1, np.int64))


@helper
def tip_of(chain: Chain, start: int) -> int:
    """The last cluster of the chain, which begins at `start` if it is empty."""
    if chain.length[0] == 0:
        closes(chain, start)
    return int(chain.links[chain.length[0] - 1])


@helper
def closes(chain: Chain, nearest: int) -> bool:
    """Add the tip's nearest cluster, or else take both off the chain, because they are to merge.

    Only rounding can lead further back than one link, and all the links between are then tied.
    """
    at, length = chain.position[nearest], chain.length[0]
    if at < length and chain.links[at] == nearest:
        chain.length[0] = at
        return True
    chain.links[length], chain.position[nearest], chain.length[0] = nearest, length, length + 1
    return False
