"""Subtree prune and regraft (SPR): cut out a subtree, and put it back where it costs least.

SPR is the usual move of tree search in phylogenetics (Felsenstein, Inferring Phylogenies, 2004).
With a subtree of mass s pruned, let attachment[x] be its cut weight to the parts under node x.
Regrafting it above x adds attachment[x] g(mass[x], s) for the new split, and at each ancestor of x
it enlarges one side by s and adds the other side's attachment to the cut weight. So one pass down
the tree prices every target. The *origin* is the subtree's former sibling: to regraft there changes
nothing.

The pass visits only the paths that join the origin and the subtree's neighbours, and a few nodes
above. A move costs as much as the subtree's rows of the matrix and those paths. Arrays have one
entry for each of the 2n − 1 nodes, and the n parts come first.

Indices are cast to `uint64` in hot loops, which spares Numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity, combine, index_shift
from validtree.objectives.scaling import Linear, Scaling, factor, is_max_type
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import by_type, helper, kernel, variant

_ROUNDING = 1e-12
_PATIENCE = 8


class MutableTree(NamedTuple):
    """A binary tree that can be changed in place. Its nodes are in no order.

    Attributes:
        parent: The root's is −1.
        child: Either child of a node; the other is that one's `sibling`.
    """

    parent: Ints
    sibling: Ints
    child: Ints
    mass: Ints
    cut_weight: Floats


class Workspace(NamedTuple):
    """What one move needs. Between moves, `attachment` is 0 and the flags are false throughout.

    Attributes:
        ancestor_cost: What regrafting above a node adds to the cost of that node's ancestors.
        is_listed: Whether a node is among `targets`.
        is_below: Whether a part is under the node whose maximum is being recomputed.
        targets: A list of the nodes above which the subtree may go.
        leaves: A list of the parts under some node.
        neighbors: A list of the parts to which the subtree is attached.
    """

    attachment: Floats
    ancestor_cost: Floats
    is_listed: Bools
    is_below: Bools
    targets: Ints
    leaves: Ints
    neighbors: Ints


class Moves(NamedTuple):
    """The subtrees to move, in turn.

    Attributes:
        nodes: Their roots.
        thresholds: The acceptance threshold of each: the rise in cost that its move must stay
            under, as a multiple of about what the subtree's pairs cost at the origin.
        is_deferred: Set for each move that is accepted, but not made because it leaves a zone.
        zone: For each node, the top of the subtree that it is confined to, or −1 if it must stay
            where it is. Empty if moves are free.
    """

    nodes: Ints
    thresholds: Floats
    is_deferred: Bools
    zone: Ints = np.empty(0, np.int64)

    def pick(self, which: slice | Ints) -> "Moves":
        """Return some of the moves."""
        return Moves(self.nodes[which], self.thresholds[which], self.is_deferred[which], self.zone)


def mutable_tree(parent: Ints, mass: Ints, cut_weight: Floats) -> MutableTree:
    """Return a copy of a binary tree whose root is last."""
    nodes = np.arange(len(parent))
    child = np.zeros(len(parent), np.int32)
    child[parent[:-1]] = nodes[:-1]
    sibling = np.bincount(parent[:-1], nodes[:-1])[parent] - nodes
    rooted = np.append(parent[:-1], -1).astype(np.int32)
    return MutableTree(rooted, sibling.astype(np.int32), child, mass.copy(), cut_weight.copy())


def new_workspace(n_nodes: int) -> Workspace:
    """Return the work space for moves on a tree of so many nodes."""
    lists = np.empty((3, 2 * n_nodes + 1), np.uint32)
    return Workspace(*np.zeros((2, n_nodes)), *np.zeros((2, n_nodes), bool), *lists)


@kernel
def prune_and_regraft(
    affinity: Affinity,
    scaling: Scaling,
    tree: MutableTree,
    space: Workspace,
    moves: Moves,
    max_work: int,
) -> tuple[int, int]:
    """Make the moves until `max_work` is passed. Return how many were made, and the work."""
    work, is_max, attachment = 0, is_max_type(scaling), space.attachment
    for move, node in enumerate(moves.nodes):
        if work > max_work:
            return move, work
        if tree.parent[node] < 0:
            continue
        origin, mass = tree.sibling[node], tree.mass[node]
        n_neighbors, reading = _attach_to_parts(affinity, is_max, tree, space, node)
        _replace(tree, tree.parent[node], origin)
        start, stop = _list_targets(is_max, tree, space, origin, mass, n_neighbors)
        targets = space.targets[start:stop]
        for below in targets[:0:-1]:
            above = np.uint64(tree.parent[below])
            attachment[above] = combine(is_max, attachment[above], attachment[below])
        stale = _update_ancestors(is_max, tree, attachment, targets, origin, mass)
        if stale != origin:
            work += _recompute_maxima(scaling, affinity, tree, space, origin, stale)
        target, rise = _best_target(scaling, tree, space, targets, origin, mass)
        unit = abs(factor(scaling, tree.mass[origin], mass) - factor(scaling, 1, 1))
        if not rise < moves.thresholds[move] * (unit * attachment[targets[0]]):
            target = origin
        elif len(moves.zone) and not moves.zone[target] == moves.zone[tree.parent[node]] >= 0:
            target, moves.is_deferred[move] = origin, True
        _regraft(is_max, tree, attachment, node, target, tree.parent[targets[0]])
        for listed in targets:
            attachment[listed], space.is_listed[listed] = 0.0, False
        work += reading + 8 * len(targets) + 50
    return len(moves.nodes), work


@helper
def _list_leaves(tree: MutableTree, node: int, leaves: Ints) -> int:
    """List the parts under a node in `leaves`, and return their number."""
    n, count, done = (len(tree.parent) + 1) // 2, 1, 0
    leaves[0] = node
    while done < count:
        if leaves[done] < n:
            done += 1
        else:
            child = tree.child[leaves[done]]
            leaves[done], leaves[count], count = child, tree.sibling[child], count + 1
    return count


@helper
def _attach_to_parts(
    affinity: Affinity, is_max: bool, tree: MutableTree, space: Workspace, node: int
) -> tuple[int, int]:
    """Set a subtree's attachment to each part outside it, and list its `neighbors`.

    Returns their number, and the work.
    """
    attachment, neighbors = space.attachment, space.neighbors
    is_inside = space.is_listed  # free until the targets are listed
    leaves, count, work = space.leaves[: _list_leaves(tree, node, space.leaves)], 0, 0
    for leaf in leaves:
        is_inside[leaf] = True
    for leaf in leaves:
        start, stop = affinity.indptr[leaf], affinity.indptr[leaf + 1]
        weights, columns = affinity.data[start:stop], affinity.indices[start:stop]
        if affinity.dense:
            for other in range(len(weights)):
                attachment[other] = combine(is_max, attachment[other], weights[other])
            work += len(weights) // 3
        else:
            for k in range(len(weights)):
                part = np.uint64(columns[k])
                neighbors[count] = part
                count += (attachment[part] == 0) & ~is_inside[part]
                attachment[part] = combine(is_max, attachment[part], weights[k])
            work += len(weights) + 8
    for leaf in leaves:
        attachment[leaf], is_inside[leaf] = 0.0, False
    if affinity.dense:
        for other in range(len(affinity.indices)):
            neighbors[count] = other
            count += attachment[other] > 0
    return count, work


@helper
def _replace(tree: MutableTree, old: int, new: int) -> None:
    """Hang `new` where `old` hangs."""
    above = tree.parent[new] = tree.parent[old]
    if above >= 0:
        other = tree.sibling[old]
        tree.child[above], tree.sibling[new], tree.sibling[other] = new, other, new


@helper
def _list_targets(
    is_max: bool, tree: MutableTree, space: Workspace, origin: int, mass: int, n_neighbors: int
) -> tuple[int, int]:
    """List the targets, parents first, and return where they start and stop in `targets`.

    The path up from `origin` grows leftwards from the middle, as far as it has to. The paths that
    lead from it down to each neighbour follow on the right.
    """
    is_listed, targets, parent = space.is_listed, space.targets, tree.parent
    start, top, total = len(parent), np.uint64(origin), 0.0
    targets[start], is_listed[top], stop = top, True, start + 1
    for neighbor in space.neighbors[:n_neighbors]:
        path_start, node = stop, np.uint64(neighbor)
        total += space.attachment[neighbor]
        while not is_listed[node]:
            # A node that is lighter than the next on the origin's path cannot be on that path.
            if parent[top] >= 0 and tree.mass[node] >= tree.mass[np.uint64(parent[top])]:
                top, start = np.uint64(parent[top]), start - 1
                targets[np.uint64(start)], is_listed[top] = top, True
            else:
                targets[np.uint64(stop)], is_listed[node] = node, True
                stop, node = stop + 1, np.uint64(parent[node])
        path = targets[path_start:stop]
        for low in range(len(path) // 2):
            high = np.uint64(len(path) - 1 - low)
            path[low], path[high] = path[high], path[low]
    # Above all its neighbours, a subtree gains only by passing a side that is attached more
    # strongly for its mass. Climb until `_PATIENCE` sides in a row are not even half so.
    patience = _PATIENCE
    while parent[top] >= 0 and patience:
        is_strong = 2 * mass * tree.cut_weight[parent[top]] >= total * tree.mass[tree.sibling[top]]
        patience = _PATIENCE if is_strong else patience - 1
        top, start = np.uint64(parent[top]), start - 1
        targets[start], is_listed[top] = top, True
    if is_max:  # then a target with no attachment can be the cheapest
        for k in range(start + 1, stop):
            targets[stop] = tree.sibling[targets[k]]
            stop += not is_listed[targets[stop]]
    return start, stop


@helper
def _update_ancestors(
    is_max: bool, tree: MutableTree, attachment: Floats, targets: Ints, origin: int, mass: int
) -> int:
    """Subtract the pruned subtree from the masses and cut weights of its listed ancestors.

    A maximum cannot be undone. Returns the highest ancestor whose maximum may be stale, or
    `origin` if there is none.
    """
    stale, depth = origin, 0
    while targets[depth] != origin:
        above, other = targets[depth], np.uint64(tree.sibling[targets[depth + 1]])
        tree.mass[above] -= mass
        if not is_max:
            tree.cut_weight[above] -= attachment[other]
        elif stale == origin and attachment[other] >= tree.cut_weight[above] > 0:
            stale = above
        depth += 1
    return stale


@by_type
def _recompute_maxima(
    scaling: Scaling, affinity: Affinity, tree: MutableTree, space: Workspace, node: int, top: int
) -> int:
    """Recompute each stale maximum above `node`, up to `top`. Return the work."""
    leaves, is_below, work = space.leaves, space.is_below, 0
    for leaf in leaves[: _list_leaves(tree, node, leaves)]:
        is_below[leaf] = True
    while node != top:
        other, node = tree.sibling[node], tree.parent[node]
        count, former, largest = _list_leaves(tree, other, leaves), tree.cut_weight[node], 0.0
        if space.attachment[other] >= former:
            for leaf in leaves[:count]:
                shift = index_shift(affinity, leaf)
                for k in range(affinity.indptr[leaf], affinity.indptr[leaf + 1]):
                    largest = max(largest, affinity.data[k] * is_below[affinity.indices[k - shift]])
                work += affinity.indptr[leaf + 1] - affinity.indptr[leaf]
                if largest == former:
                    break
            tree.cut_weight[node] = largest
        for leaf in leaves[:count]:
            is_below[leaf] = True
    count = _list_leaves(tree, top, leaves)
    for leaf in leaves[:count]:
        is_below[leaf] = False
    return work + 6 * count


@variant(_recompute_maxima, Linear)
def _no_maxima(
    scaling: Scaling, affinity: Affinity, tree: MutableTree, space: Workspace, node: int, top: int
) -> int:
    """Do nothing, which spares the default objective a second of compiling."""
    return 0


@helper
def _best_target(
    scaling: Scaling, tree: MutableTree, space: Workspace, targets: Ints, origin: int, mass: int
) -> tuple[int, float]:
    """Return the cheapest target other than `origin`, and how much more it costs than that."""
    attachment, ancestor_cost = space.attachment, space.ancestor_cost
    best = targets[0]
    ancestor_cost[best] = 0.0
    least = np.inf if best == origin else attachment[best] * factor(scaling, tree.mass[best], mass)
    for node in targets[1:]:
        above, other = np.uint64(tree.parent[node]), np.uint64(tree.sibling[node])
        a, b, weight = tree.mass[node], tree.mass[other], tree.cut_weight[above]
        new_weight = combine(is_max_type(scaling), weight, attachment[other])
        change = new_weight * factor(scaling, a + mass, b) - weight * factor(scaling, a, b)
        ancestor_cost[node] = ancestor_cost[above] + change
        cost = ancestor_cost[node] + attachment[node] * factor(scaling, a, mass)
        if cost < least and node != origin:
            best, least = node, cost
    current = ancestor_cost[origin] + attachment[origin] * factor(scaling, tree.mass[origin], mass)
    return best, least - current + _ROUNDING * abs(current)


@helper
def _regraft(
    is_max: bool, tree: MutableTree, attachment: Floats, node: int, target: int, stop: int
) -> None:
    """Join a pruned subtree to `target`, and add it to its new ancestors below `stop`."""
    joint, mass = tree.parent[node], tree.mass[node]  # the old parent was pruned with it
    _replace(tree, target, joint)
    tree.parent[target], tree.child[joint] = joint, node
    tree.sibling[target], tree.sibling[node] = node, target
    tree.mass[joint], tree.cut_weight[joint] = tree.mass[target] + mass, attachment[target]
    below = np.uint64(joint)
    while tree.parent[below] != stop:
        above, other = np.uint64(tree.parent[below]), np.uint64(tree.sibling[below])
        tree.mass[above] += mass
        tree.cut_weight[above] = combine(is_max, tree.cut_weight[above], attachment[other])
        below = above
