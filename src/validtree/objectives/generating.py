"""Generating trees: those from whose heights the data can be read back."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.coerce import as_data
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import job
from validtree.tree.matching import matched, tree_for
from validtree.tree.parent_arrays import from_linkage_matrix
from validtree.tree.tree import Tree
from validtree.validity.hierarchy.finest import finest
from validtree.validity.ultrametric import is_ultrametric


def generating_tree(
    data: Any, *, rtol: float | None = None, n_jobs: int | None = None, progress: bool | None = None
) -> Tree:
    """Return a binary tree in which each pair meets at its own distance or similarity.

    Where several sides tie, this is one of many such trees, and `finest` is what they all share.
    The arguments are those of `finest`.

    Raises:
        InputError: If the data is not ultrametric, and so has no such tree.
    """
    with job(n_jobs, progress):
        data = as_data(data)
        if not is_ultrametric(data, rtol=rtol):
            raise InputError(
                "The data has no generating tree, as it is not ultrametric: in some triple, "
                "the two pairs that are farthest apart do not tie. finest(data) finds its clusters."
            )
        shared = finest(data, rtol=rtol)
    # With node numbers for heights, each merge of the linkage matrix names the split it is from.
    merges = shared.replace(height=np.arange(shared.n_nodes), kind="distances").to_linkage()
    parent, origin = from_linkage_matrix(merges)
    height, rtol = shared.height[origin.astype(int)], shared.info["rtol"]
    return tree_for(data, parent, height, {"verb": "generating_tree", "rtol": rtol}, rtol=rtol)


def generates(
    tree: Tree | ArrayLike,
    data: Any,
    *,
    rtol: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> bool:
    """Return whether the tree can be given monotone heights at which each pair has its own value.

    The tree's present heights play no part, and it need not be binary. The other arguments are
    those of `finest`.
    """
    with job(n_jobs, progress):
        tree, data = matched(tree, data)
        return is_ultrametric(data, rtol=rtol) and finest(data, rtol=rtol) <= tree
