"""What a tree costs under an objective."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.labels import are_matched_by_label
from validtree.objectives.cut_weights import cut_weights, side_sizes
from validtree.objectives.inputs import as_similarities, similarity_error, stored_matrix
from validtree.objectives.objective import ObjectiveLike, as_objective
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import job
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.matching import as_tree
from validtree.tree.tree import Tree


def cost(
    tree: Tree | ArrayLike,
    data: Any,
    objective: ObjectiveLike = "dasgupta",
    *,
    n_jobs: int | None = None,
) -> float:
    """Return the sum, over a tree's splits, of g(a, b) times the similarity across the split.

    Each unordered pair counts once, and nothing is normalised. The matrix is read once, in place.

    Args:
        tree: A `Tree` or a linkage matrix. Only Dasgupta's cost extends to one that is not binary:
            each pair pays the size of its lowest common cluster.
        data: `Similarities`, dense or sparse, none of them negative.
        objective: An `Objective`, `"dasgupta"`, `"max-product"`, or the g of a sum-type objective.
        n_jobs: The number of threads; by default, all usable cores.
    """
    return float(node_costs(tree, data, objective, n_jobs=n_jobs).sum())


def node_costs(
    tree: Tree | ArrayLike,
    data: Any,
    objective: ObjectiveLike = "dasgupta",
    *,
    n_jobs: int | None = None,
) -> Floats:
    """Return each node's share of the cost, indexed like the tree's `parent`; 0 for items.

    The arguments are those of `cost`.
    """
    data, objective = as_similarities(data), as_objective(objective)
    given, line = as_tree(tree), objective.line
    tree = as_tree(given, data)
    if line is None and not tree.is_binary:
        raise InputError(
            f"This tree has a split with more than two sides, on which the objective ({objective}) "
            "is not defined. optimize(data, objective, within=tree) makes it binary."
        )
    intervals = LeafIntervals.from_parents(tree.parent, tree.size)
    with job(n_jobs), np.errstate(over="ignore", invalid="ignore"):
        costs = cut_weights(stored_matrix(data), intervals, objective.kind == "max")
        inner = slice(tree.n_items, None)
        if line is None:
            costs[inner] *= objective.factors(*side_sizes(tree.parent, tree.size))
        else:
            costs[inner] *= line[0] * tree.size[inner] + line[1]
        if not np.isfinite(costs.sum()):
            raise similarity_error(data)
    if are_matched_by_label(given, data) and given.labels != tree.labels:  # nodes were renumbered
        return np.array(tree.replace(values={"cost": costs}).reorder(given.labels).values["cost"])
    return costs
