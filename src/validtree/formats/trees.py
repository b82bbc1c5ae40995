"""`read_tree`: a tree from a file."""

from pathlib import Path

import numpy as np

from validtree.data.base import Data
from validtree.tree.pairing import as_tree
from validtree.tree.tree import Tree


def read_tree(path: str | Path, data: Data | None = None) -> Tree:
    """The tree in a file."""
    return as_tree(np.load(path), data)
