"""The levels above the groups: the valid clusters of their mean distances that are sure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from validtree.data.base import Source, rows_per_tile
from validtree.data.matrices import Similarities
from validtree.groups.atoms import Atoms, atoms_by_group
from validtree.groups.candidates import renumbered
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans
from validtree.tree.traversal import max_up, nearest_marked
from validtree.tree.tree import Tree
from validtree.validity.hierarchy.finest import finest

_MOST_NESTED = 2048
_ITEMS_COMPARED = 4096
_FEWEST_PER_GROUP, _MOST_PER_GROUP = 4, 128


class Nesting(NamedTuple):
    """A tree whose items are the groups, with heights as dissimilarities. The root is last."""

    parent: Ints
    height: Floats
    p_value: Floats


def group_samples(atoms: Atoms, groups: Sequence[Ints]) -> list[Ints]:
    """Return the items that stand for each group of atoms: fewer, the more groups there are."""
    count = min(max(_ITEMS_COMPARED // len(groups), _FEWEST_PER_GROUP), _MOST_PER_GROUP)
    return [atoms.graph.item[atoms.sample(group, count)] for group in groups]


def nest(source: Source, samples: list[Ints], alpha: float) -> Nesting:
    """Arrange two or more groups, given by samples of their items.

    A group's height is the mean within it. A higher cluster's is the longest step between groups
    that connects it, as in `finest`, but never less than a height below it.
    """
    inner = np.array([mean_within(source, sample) for sample in samples])
    count = len(samples)
    if count > _MOST_NESTED:
        top = mean_within(source, np.array([sample[0] for sample in samples]))
        parent, upper, p_value = np.full(count + 1, count), np.array([top]), np.ones(count + 1)
    else:
        mean, error = _between(source, samples)
        tree = finest(Similarities(-mean[~np.tri(count, dtype=bool)]), rtol=1e-9)
        tree = tree.replace(values={"p_value": _p_values(tree, mean, error)})
        tree = tree.restrict(tree.values["p_value"] <= alpha)
        parent, upper, p_value = tree.parent, -tree.height[count:], tree.values["p_value"]
    return Nesting(parent, max_up(parent, np.concatenate([inner, upper])), p_value)


def sure_supergroups(source: Source, atoms: Atoms, level: Ints, alpha: float) -> Ints:
    """Return the level that joins groups where an outermost sure cluster holds them."""
    if level.max() < 2:
        return level
    parent = nest(source, group_samples(atoms, atoms_by_group(level)), alpha).parent
    outermost = nearest_marked(parent, parent == len(parent) - 1)
    return renumbered(outermost[level])


def mean_within(source: Source, items: Ints) -> float:
    """Return the mean over the pairs of the first items, or of the finite ones among them."""
    items = items[:_MOST_PER_GROUP]
    values = source.tile(items, items)[np.tri(len(items), k=-1, dtype=bool)]
    finite = values[np.isfinite(values)]
    return float((finite if len(finite) else values[:1]).mean()) if len(values) else 0.0


def _between(source: Source, samples: list[Ints]) -> tuple[Floats, Floats]:
    """Return the mean between every two groups, and its standard error."""
    items, size = np.concatenate(samples), np.array([len(sample) for sample in samples])
    starts = size.cumsum() - size

    def to_groups(start: int, stop: int) -> Floats:
        sums = np.add.reduceat(source.tile(items[start:stop], items), starts, axis=1)
        return np.asarray(sums / size, dtype=np.float64)

    with np.errstate(invalid="ignore", divide="ignore"):  # an infinite mean has no error
        step = rows_per_tile(source, len(items))
        each = np.concatenate(run_spans(to_groups, len(items), step, title="Nesting groups"))
        mean = np.add.reduceat(each, starts) / size[:, None]
        unit = np.max(abs(mean), where=np.isfinite(mean), initial=0.0) or 1.0
        squares = np.add.reduceat(np.square((each - mean.repeat(size, axis=0)) / unit), starts)
        variance = np.nan_to_num(squares / (size * (size - 1))[:, None])
    np.fill_diagonal(mean, 0.0)
    return np.minimum(mean, mean.T), unit * np.sqrt(variance + variance.T)


def _p_values(tree: Tree, mean: Floats, error: Floats) -> Floats:
    """Return for each cluster the chance that errors in the means made its narrowest gap.

    Each member's farthest fellow is compared with its nearest outsider. Any of the tree's groups
    could have been the one to join by chance, so the result is multiplied by their number.
    """
    from scipy.special import ndtr

    p_value = np.ones(tree.n_nodes)
    for node, members in zip(tree.cluster_nodes, tree.clusters(), strict=True):
        inside = np.zeros(tree.n_items, bool)
        inside[members] = True
        rows, place = mean[members], np.arange(len(members))
        within = np.where(inside, rows, -np.inf)
        within[place, members] = -np.inf
        far = within.argmax(axis=1)
        near = np.where(inside, np.nan, rows).argsort(axis=1, kind="stable")[:, 0]
        noise = np.hypot(error[members, far], error[members, near])
        with np.errstate(divide="ignore"):
            least = np.min((rows[place, near] - rows[place, far]) / noise)
        p_value[node] = min(1.0, tree.n_items * ndtr(-least))
    return p_value
