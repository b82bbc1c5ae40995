"""From an item's nearest neighbours to its group, and to how firmly it belongs there."""

import numpy as np

from validtree.analysis.assignment.nearest import N_NEIGHBORS
from validtree.analysis.assignment.reach import Reach, group_reach
from validtree.analysis.grouping import Grouping
from validtree.data.base import Data
from validtree.neighbors.lists import Neighbors
from validtree.neighbors.select import nearest_neighbors
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.tree.marks import NO_GROUP

_COPY = 1e-6  # of the farthest neighbour's distance, which allows for rounding in a metric


def candidate_groups(grouping: Grouping, near: Neighbors, by_vote: bool = True) -> Ints:
    """Return the groups whose reach `place` will ask for."""
    groups = np.unique(_elected_group(grouping, near, by_vote))
    return groups[groups >= 0]


def place(
    grouping: Grouping, near: Neighbors, reach: Reach, by_vote: bool = True
) -> tuple[Ints, Floats]:
    """Return the group that each item's neighbours elect, if that is in reach, and the strength."""
    group = _elected_group(grouping, near, by_vote)
    is_member = _is_linked(near) & (grouping.code[near.index] == group[:, None])
    nearest = near.distance.min(axis=1, where=is_member, initial=np.inf)
    group = np.where(nearest <= np.append(reach.limit, np.inf)[group], group, NO_GROUP)
    return group, _strength(grouping, near, reach, group)


def member_strength(data: Data, grouping: Grouping) -> Floats:
    """Return the strength of each of the data's own items in its group, judged by the others."""
    if not len(grouping.size) or data.n_items == 1:
        return (grouping.code >= 0).astype(np.float64)
    near = nearest_neighbors(data, min(N_NEIGHBORS, data.n_items - 1))
    others = grouping._replace(size=grouping.size - 1)
    return _strength(others, near, group_reach(data, grouping), grouping.code)


def _elected_group(grouping: Grouping, near: Neighbors, by_vote: bool) -> Ints:
    """Return the commonest group among each item's voters. A draw goes to the nearer.

    All neighbours in groups vote, since in many dimensions the nearest is often a hub. Only those
    that tie for nearest do if that is a copy, is in no group, or is in one too small to win.
    """
    groups = np.where(_is_linked(near), grouping.code[near.index], NO_GROUP)
    voters, nearest = near.distance == near.distance[:, :1], near.distance[:, 0]
    if by_vote:
        farthest = near.distance.max(axis=1, where=_is_linked(near), initial=0.0)
        is_copy = (nearest >= 0) & (nearest <= _COPY * farthest)
        is_open = ~is_copy & (np.append(grouping.size, 0)[groups[:, 0]] >= N_NEIGHBORS)
        is_unlike = (nearest[:, None] < 0) & (near.distance >= 0)  # a similarity of 0 is no link
        voters[is_open] = ((groups >= 0) & ~is_unlike)[is_open]
    votes = [np.sum(voters & (groups == each[:, None]), axis=1) for each in groups.T]
    return np.asarray(groups[np.arange(len(groups)), np.argmax(votes, axis=0)])


def _is_linked(near: Neighbors) -> Bools:
    return np.asarray((near.index >= 0) & (near.distance < np.inf))


def _strength(grouping: Grouping, near: Neighbors, reach: Reach, group: Ints) -> Floats:
    """Return the group's share of the neighbours, fading to 0 from its usual distance to its limit.

    No more neighbours count than the group has members, so that a small one can reach 1.
    """
    strength, items = np.zeros(len(group)), np.flatnonzero(group >= 0)
    group, distance = group[items], near.distance[items]
    counts = _is_linked(near)[items] & (np.arange(distance.shape[1]) < grouping.size[group, None])
    agrees = counts & (grouping.code[near.index[items]] == group[:, None])
    nearest = distance.min(axis=1, where=agrees, initial=np.inf)
    usual, limit = reach.usual[group], reach.limit[group]
    with np.errstate(divide="ignore", invalid="ignore"):
        fading = np.where(nearest <= usual, 1.0, 1 - (nearest - usual) / (limit - usual))
    strength[items] = agrees.sum(axis=1) / np.maximum(counts.sum(axis=1), 1) * np.fmax(fading, 0)
    return strength
