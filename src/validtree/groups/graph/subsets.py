"""Searching among some of the data's items."""

from typing import NamedTuple

from validtree.data.base import Data, Source
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.groups.graph.profiles import Profiles
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.tiles import Tiles
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.select import index_for
from validtree.runtime.arrays import Floats, Ints


class _Selection(NamedTuple):
    source: Source
    items: Ints

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def cost(self) -> float:
        return self.source.cost

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self.source.pairs(self.items[first], self.items[second])

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        return self.source.tile(self.items[rows], self.items[columns])


def index_among(data: Data, items: Ints, network: bool) -> NeighborIndex | Profiles:
    """Return an index of the given items, which are sorted, and which it numbers from 0."""
    if network and isinstance(data, Points) and is_sparse(data.values):
        return Profiles(data.values[items])
    if len(items) == data.n_items:
        return index_for(data)
    if isinstance(data, Points):
        table, options = data.portable()
        return index_for(Points(table[items], **options))
    return BlockIndex(Tiles(_Selection(data.source, items)))
