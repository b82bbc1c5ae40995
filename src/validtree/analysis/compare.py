"""`compare`: a tree against another, against its data, or against known classes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.analysis.comparison import scores
from validtree.analysis.comparison.classes import classes_of, cut_near
from validtree.analysis.comparison.common_items import on_common_items
from validtree.analysis.cutting.marking import mark_outermost
from validtree.analysis.grouping import Grouping, grouping_of
from validtree.data.arrow import from_arrow, is_arrow_column
from validtree.data.base import Data
from validtree.data.points import Points
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import job
from validtree.runtime.wording import counted
from validtree.tree.matching import as_tree, matched
from validtree.tree.sureness import is_bootstrapped
from validtree.tree.topology import Topology
from validtree.tree.tree import Tree

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. It prints as words. A score that does not apply is `None`.

    Attributes:
        n_items: The number of items that both sides have, and that were compared.
        shared: The number of clusters that two trees both have, items and root aside.
        robinson_foulds: The number of clusters that only one of them has.
        cophenetic_correlation: The correlation of the heights at which pairs meet with the other
            tree's, or with the data's distances.
        ari: The adjusted Rand index of groups and classes: 1 if equal, and about 0 by chance.
        ami: Their adjusted mutual information, on the same scale.
        notes: What was left out, chosen or sampled.
    """

    n_items: int
    shared: int | None = None
    robinson_foulds: int | None = None
    cophenetic_correlation: float | None = None
    ari: float | None = None
    ami: float | None = None
    notes: tuple[str, ...] = ()
    _summary: str = ""
    _counts: tuple[Any, Any, list[str]] | None = None

    @cached_property
    def table(self) -> pd.DataFrame | None:
        """The number of items of each class, in the columns, that each group has."""
        import pandas as pd

        if self._counts is None:
            return None
        counts, groups, classes = self._counts
        what = f"A table of {len(groups):,} groups by {len(classes):,} classes"
        require_memory(16 * len(groups) * len(classes), what, "Compare fewer groups.")
        return pd.DataFrame(
            counts.toarray(), pd.Index(groups, name="group"), pd.Index(classes, name="class")
        )

    def __repr__(self) -> str:
        return "\n".join([self._summary, *self.notes])


def compare(a: Any, b: Any, *, groups: ArrayLike | None = None) -> Comparison:
    """Say how far a tree agrees with another tree or with its data, or its groups with classes.

    Items are matched by label, and compared where both sides have them.

    Args:
        a: A tree or linkage matrix.
        b: Another. Or the `Points`, `Distances` or `Similarities` behind it. Or classes: a Series
            or dictionary by label, a sequence in the tree's order, or the name of an annotation.
        groups: Other groups than the tree's own to compare with classes, such as `tree.cut(5)`. A
            binary tree that marks none is cut into as many groups as there are classes.
    """
    a, b = (x.to_pandas().to_numpy() if is_arrow_column(x) else from_arrow(x) for x in (a, b))
    if _are_classes(a) and not _are_classes(b):
        a, b = b, a
    if _are_classes(b):
        return _with_classes(as_tree(a), b, groups)
    if groups is not None:
        raise InputError("groups are compared with classes, and none were given.")
    if isinstance(b, Data):
        return _with_data(*matched(a, b))
    if getattr(b, "ndim", None) == 2 and b.shape[1] != 4:
        raise InputError("This table is no linkage matrix. To compare with data, give Points(X).")
    return _of_trees(as_tree(a), as_tree(b))


def _are_classes(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return not value or np.ndim(value[0]) == 0
    return isinstance(value, str | Mapping | range) or getattr(value, "ndim", None) == 1


def _correlation(tree: Tree, other: Tree | Data) -> tuple[float, str, list[str]]:
    """Return the cophenetic correlation, its text, and a note if it is that of a sample."""
    r, is_sampled = scores.cophenetic_correlation(tree, other)
    text = "undefined, as all pairs meet at one height" if isnan(r) else f"{r:.3f}"
    notes = [f"That is from a sample of {scores.MOST_PAIRS:,} pairs."] if is_sampled else []
    return r, text, notes


def _with_data(tree: Tree, data: Data) -> Comparison:
    with job(None):
        r, text, notes = _correlation(tree, data.loaded() if isinstance(data, Points) else data)
    summary = (
        f"On {counted(tree.n_items, 'item')}, the cophenetic correlation with the data is {text}."
    )
    return Comparison(tree.n_items, cophenetic_correlation=r, notes=tuple(notes), _summary=summary)


def _of_trees(first: Tree, second: Tree) -> Comparison:
    a, b = on_common_items([first, second])
    n, in_a, in_b = a.n_items, len(a.cluster_nodes), len(b.cluster_nodes)
    shared = int(Topology.shared_with(a, b)[a.cluster_nodes].sum())
    distance = in_a + in_b - 2 * shared
    r, correlation, notes = _correlation(a, b)
    summary = (
        f"On {counted(n, 'item')}, the trees share {counted(shared, 'cluster')}, of {in_a:,} in "
        f"the first and {in_b:,} in the second.\n"
        f"The Robinson-Foulds distance is {distance:,}.\n"
        f"The cophenetic correlation is {correlation}."
    )
    if n < max(first.n_items, second.n_items):
        notes.append(
            f"Left out: {counted(first.n_items - n, 'item')} that only the first tree has, and "
            f"{second.n_items - n:,} that only the second has."
        )
    return Comparison(n, shared, distance, r, notes=tuple(notes), _summary=summary)


def _with_classes(tree: Tree, given: Any, groups: ArrayLike | None) -> Comparison:
    from scipy.sparse import csr_array

    items, column, names, notes = classes_of(tree, given)
    if groups is None and not tree.marked_levels and is_bootstrapped(tree):
        tree = mark_outermost(tree)
        notes.append(tree.info["summary"])
    if groups is None and not tree.marked_levels and tree.is_binary:
        grouping = Grouping.of(cut_near(tree, len(names)))
        notes.append(f"The tree marks no groups, and was cut into {len(grouping.size):,}.")
    else:
        grouping = grouping_of(tree, groups)
    codes, row = np.unique(grouping.code[items], return_inverse=True)
    if strays := int((grouping.code[items] < 0).sum()):
        notes.append(f"Counted as one more group, −1: {counted(strays, 'item')} in none.")
    counts = csr_array((np.ones(len(items), np.int64), (row, column)))
    ari, ami = scores.adjusted_rand_index(counts), scores.adjusted_mutual_information(counts)
    summary = (
        f"On {counted(len(items), 'item')}, {counted(len(codes) - (strays > 0), 'group')} "
        f"against {len(names):,} class{'es' * (len(names) != 1)}.\n"
        f"The adjusted Rand index is {ari:.3f}, and the adjusted mutual information {ami:.3f}: "
        "1 is full agreement, and 0 is chance."
    )
    return Comparison(
        len(items),
        ari=ari,
        ami=ami,
        notes=tuple(notes),
        _summary=summary,
        _counts=(counts, grouping.named(codes), names),
    )
