"""The move of the local search: cut out a subtree, and put it back where it costs least.

With the subtree's s items cut out, let pull[x] be their similarity to the items under x. Putting
it back above x adds pull[x] g(size[x], s) for the new split, and at each ancestor of x it enlarges
one side by s and adds the other side's pull. One pass down the tree prices every place, and it
need only visit the paths that join the subtree's home and its neighbours, and a little above.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity, combine, shared_columns
from validtree.objectives.scale import Linear, Scale, factor, is_max
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import by_type, helper, kernel, variant

_ROUNDING = 1e-12
_PATIENCE = 8


class Branches(NamedTuple):
    """A binary tree that can be changed in place. The root's parent is −1.

    Attributes:
        child: Either child of a node; the other is that one's `sibling`.
        size: The number of items under a node.
        cross: The similarity across a node's split.
    """

    parent: Ints
    sibling: Ints
    child: Ints
    size: Ints
    cross: Floats


class Scratch(NamedTuple):
    """Work space. Between moves, `pull` is 0 and the flags are false throughout."""

    pull: Floats
    toll: Floats
    seen: Bools
    below: Bools
    route: Ints
    leaves: Ints
    neighbors: Ints


def branches_of(parent: Ints, size: Ints, cross: Floats) -> Branches:
    nodes = np.arange(len(parent))
    child = np.zeros(len(parent), np.int32)
    child[parent[:-1]] = nodes[:-1]
    sibling = np.bincount(parent[:-1], nodes[:-1])[parent] - nodes
    above = np.append(parent[:-1], -1).astype(np.int32)
    return Branches(above, sibling.astype(np.int32), child, size.copy(), cross.copy())


def scratch_for(n_nodes: int) -> Scratch:
    lists = np.empty((3, 2 * n_nodes + 1), np.uint32)
    return Scratch(*np.zeros((2, n_nodes)), *np.zeros((2, n_nodes), bool), *lists)


@kernel
def regraft(
    affinity: Affinity,
    scale: Scale,
    tree: Branches,
    scratch: Scratch,
    nodes: Ints,
    daring: Floats,
    budget: int,
) -> tuple[int, int]:
    """Move each of `nodes` in turn, until the `budget` is spent. Returns the turns and the work.

    A move may raise the cost by its `daring` times about what the subtree's pairs cost at home.
    """
    work, maximum, pull = 0, is_max(scale), scratch.pull
    for turn, node in enumerate(nodes):
        if work > budget:
            return turn, work
        if tree.parent[node] < 0:
            continue
        home, joint, size = tree.sibling[node], tree.parent[node], tree.size[node]
        n_neighbors, entries = _gather(affinity, maximum, tree, scratch, node)
        _replace(tree, joint, home)
        first, stop = _trace(maximum, tree, scratch, home, size, n_neighbors)
        route = scratch.route[first:stop]
        for below in route[:0:-1]:
            above = np.uint64(tree.parent[below])
            pull[above] = combine(maximum, pull[above], pull[below])
        doubtful = _withdraw(maximum, tree, pull, route, home, size)
        if doubtful != home:
            work += _renew_maxima(scale, affinity, tree, scratch, home, doubtful)
        place, rise = _best_place(scale, tree, scratch, route, home, size)
        stake = abs(factor(scale, tree.size[home], size) - factor(scale, 1, 1)) * pull[route[0]]
        if not rise < daring[turn] * stake:
            place = home
        _put_back(maximum, tree, pull, node, joint, place, tree.parent[route[0]])
        for visited in route:
            pull[visited], scratch.seen[visited] = 0.0, False
        work += entries + 8 * len(route) + 50
    return len(nodes), work


@helper
def _list_leaves(tree: Branches, node: int, leaves: Ints) -> int:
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
def _gather(
    affinity: Affinity, maximum: bool, tree: Branches, scratch: Scratch, node: int
) -> tuple[int, int]:
    """Set the pull on each part outside a subtree. Returns their number and the entries read."""
    pull, seen, leaves, neighbors = scratch.pull, scratch.seen, scratch.leaves, scratch.neighbors
    n_leaves, count, entries = _list_leaves(tree, node, leaves), 0, 0
    for leaf in leaves[:n_leaves]:
        seen[leaf] = True
    for leaf in leaves[:n_leaves]:
        start, stop = affinity.bounds[leaf], affinity.bounds[leaf + 1]
        values, columns = affinity.values[start:stop], affinity.columns[start:stop]
        if affinity.dense:
            for other in range(len(values)):
                pull[other] = combine(maximum, pull[other], values[other])
            entries += len(values) // 3
            continue
        for k in range(len(values)):
            part = np.uint64(columns[k])
            neighbors[count] = part
            count += (pull[part] == 0) & ~seen[part]
            pull[part] = combine(maximum, pull[part], values[k])
        entries += len(values) + 8
    for leaf in leaves[:n_leaves]:
        pull[leaf], seen[leaf] = 0.0, False
    for other in range(len(affinity.columns) if affinity.dense else 0):
        neighbors[count] = other
        count += pull[other] > 0
    return count, entries


@helper
def _replace(tree: Branches, old: int, new: int) -> None:
    above = tree.parent[new] = tree.parent[old]
    if above >= 0:
        other = tree.sibling[old]
        tree.child[above], tree.sibling[new], tree.sibling[other] = new, other, new


@helper
def _trace(
    maximum: bool, tree: Branches, scratch: Scratch, home: int, size: int, n_neighbors: int
) -> tuple[int, int]:
    """List the places to try, parents first, and return where they stand in `route`.

    The path up from `home` grows leftwards from the middle, as far as it has to. The paths that
    lead from it down to each neighbour follow on the right.
    """
    seen, route, parent = scratch.seen, scratch.route, tree.parent
    first, top, total = len(parent), np.uint64(home), 0.0
    route[first], seen[top], stop = top, True, first + 1
    for neighbor in scratch.neighbors[:n_neighbors]:
        start, node, total = stop, np.uint64(neighbor), total + scratch.pull[neighbor]
        while not seen[node]:
            # A node that is smaller than the next on the path cannot be on the path.
            if parent[top] >= 0 and tree.size[node] >= tree.size[np.uint64(parent[top])]:
                top, first = np.uint64(parent[top]), first - 1
                route[np.uint64(first)], seen[top] = top, True
            else:
                route[np.uint64(stop)], seen[node] = node, True
                stop, node = stop + 1, np.uint64(parent[node])
        path = route[start:stop]
        for low in range(len(path) // 2):
            high = np.uint64(len(path) - 1 - low)
            path[low], path[high] = path[high], path[low]
    # Above all its neighbours, a subtree gains only by passing sides that are held more firmly.
    patience = _PATIENCE
    while parent[top] >= 0 and patience:
        firm = 2 * size * tree.cross[parent[top]] >= total * tree.size[tree.sibling[top]]
        top, first, patience = (
            np.uint64(parent[top]),
            first - 1,
            _PATIENCE if firm else patience - 1,
        )
        route[first], seen[top] = top, True
    # Under a maximum, a place beside strangers can be the cheapest.
    for at in range(first + 1, stop if maximum else 0):
        route[stop] = tree.sibling[route[at]]
        stop += not seen[route[stop]]
    return first, stop


@helper
def _withdraw(
    maximum: bool, tree: Branches, pull: Floats, route: Ints, home: int, size: int
) -> int:
    """Take the subtree out of its former ancestors' sizes and sums.

    A maximum cannot be undone. Returns the highest ancestor whose maximum is in doubt, or `home`.
    """
    doubtful, level = home, 0
    while route[level] != home:
        above, other = route[level], np.uint64(tree.sibling[route[level + 1]])
        tree.size[above] -= size
        if not maximum:
            tree.cross[above] -= pull[other]
        elif doubtful == home and pull[other] >= tree.cross[above] > 0:
            doubtful = above
        level += 1
    return doubtful


@by_type
def _renew_maxima(
    scale: Scale, affinity: Affinity, tree: Branches, scratch: Scratch, node: int, top: int
) -> int:
    """Find anew each maximum, up to `top`, that the subtree held. Returns the work."""
    leaves, below, work = scratch.leaves, scratch.below, 0
    for leaf in leaves[: _list_leaves(tree, node, leaves)]:
        below[leaf] = True
    while node != top:
        other, node = tree.sibling[node], tree.parent[node]
        count, former, largest = _list_leaves(tree, other, leaves), tree.cross[node], 0.0
        if scratch.pull[other] >= former:
            for leaf in leaves[:count]:
                shift = shared_columns(affinity, leaf)
                for at in range(affinity.bounds[leaf], affinity.bounds[leaf + 1]):
                    largest = max(
                        largest, affinity.values[at] * below[affinity.columns[at - shift]]
                    )
                work += affinity.bounds[leaf + 1] - affinity.bounds[leaf]
                if largest == former:
                    break
            tree.cross[node] = largest
        for leaf in leaves[:count]:
            below[leaf] = True
    count = _list_leaves(tree, top, leaves)
    for leaf in leaves[:count]:
        below[leaf] = False
    return work + 6 * count


@variant(_renew_maxima, Linear)
def _no_maxima(
    scale: Scale, affinity: Affinity, tree: Branches, scratch: Scratch, node: int, top: int
) -> int:
    """Spares the default objective a second of compiling."""
    return 0


@helper
def _best_place(
    scale: Scale, tree: Branches, scratch: Scratch, route: Ints, home: int, size: int
) -> tuple[int, float]:
    """The best node other than `home` to put the subtree above, and the rise in cost."""
    pull, toll = scratch.pull, scratch.toll
    place = route[0]
    toll[place] = 0.0
    least = np.inf if place == home else pull[place] * factor(scale, tree.size[place], size)
    for node in route[1:]:
        above, other = np.uint64(tree.parent[node]), np.uint64(tree.sibling[node])
        mine, theirs, cross = tree.size[node], tree.size[other], tree.cross[above]
        after = combine(is_max(scale), cross, pull[other]) * factor(scale, mine + size, theirs)
        toll[node] = toll[above] + (after - cross * factor(scale, mine, theirs))
        price = toll[node] + pull[node] * factor(scale, mine, size)
        if price < least and node != home:
            place, least = node, price
    present = toll[home] + pull[home] * factor(scale, tree.size[home], size)
    return place, least - present + _ROUNDING * abs(present)


@helper
def _put_back(
    maximum: bool, tree: Branches, pull: Floats, node: int, joint: int, place: int, beyond: int
) -> None:
    """Join the subtree to `place`, and add it to all its ancestors below `beyond`."""
    _replace(tree, place, joint)
    tree.parent[place], tree.child[joint] = joint, node
    tree.sibling[place], tree.sibling[node] = node, place
    tree.size[joint], tree.cross[joint] = tree.size[place] + tree.size[node], pull[place]
    below, size = np.uint64(joint), tree.size[node]
    while tree.parent[below] != beyond:
        above, other = np.uint64(tree.parent[below]), np.uint64(tree.sibling[below])
        tree.size[above] += size
        tree.cross[above] = combine(maximum, tree.cross[above], pull[other])
        below = above
