"""Fixtures that put a question to the public verb, and then to each back end that suits the data.

The verbs choose a back end by size, so small inputs reach the others only in this way.
"""

import numpy as np
import pytest
from scipy import sparse

import validtree as vt
from validtree.data.matrix.dense import DenseMatrix
from validtree.data.matrix.graph import Graph
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.cell_bounds import Pruning
from validtree.neighbors.brute.tiles import GemmTiles, Tiles
from validtree.neighbors.kdtree.index import KDTreeIndex
from validtree.neighbors.matrix.index import MatrixIndex
from validtree.neighbors.matrix.square import SquareIndex
from validtree.neighbors.sparse import SparseIndex
from validtree.validity.criterion import criterion_for
from validtree.validity.hierarchy.finest import valid_hierarchy
from validtree.validity.ultrametric import fits_single_linkage


def indexes_of(data):
    if isinstance(data.source, Graph):
        yield SparseIndex(data.source)
    elif isinstance(data.source, DenseMatrix):
        yield from (MatrixIndex(data.source), SquareIndex(data))
    else:
        yield BlockIndex(Tiles(data.source))
        if data.n_items > 1 and not callable(data.metric):
            yield KDTreeIndex(data.source)
            yield BlockIndex(
                GemmTiles(vt.Points(sparse.csr_array(data.values), data.metric).source)
            )
            tiles = Tiles if data.metric == "cityblock" else GemmTiles
            yield BlockIndex(tiles(data.source), Pruning(min_items=0))


@pytest.fixture(scope="session")
def finest_every_way():
    def trees(data, **settings):
        """Yield trees whose heights are dissimilarities."""
        tree, criterion = vt.finest(data, **settings), criterion_for(data, **settings)
        yield vt.Tree(tree.parent, data.sign * tree.height)
        for number, index in enumerate(indexes_of(data)):
            stretch = data.stretch if number else np.inf  # the first must read every row
            yield vt.Tree(*valid_hierarchy(index, criterion, stretch))

    return trees


@pytest.fixture(scope="session")
def is_ultrametric_every_way():
    def answers(data):
        by_index = (fits_single_linkage(index, criterion_for(data)) for index in indexes_of(data))
        return {vt.is_ultrametric(data), *by_index}

    return answers
