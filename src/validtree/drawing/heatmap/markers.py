"""The genes to show for cells that were clustered on their principal components."""

from collections.abc import Sequence

import numpy as np

from validtree.data.features.columns import Columns
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.drawing.options import LABELLED_ITEMS
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Ints

_USUAL_GENES, _MOST_PER_GROUP = 60, 5


def has_other_genes(points: Points) -> bool:
    """Return whether these are cells, of which the metric reads something else than the genes."""
    return points.use_rep is not None and points.given.names != points.original.names


def chosen_genes(cells: Points, scene: Scene | None, wanted: Sequence[str]) -> Columns:
    """Return the `wanted` genes; else all of a few, the groups' markers, or the most variable."""
    table, names = cells.original
    names = names or []
    place = {name: at for at, name in enumerate(names)}
    if wanted and place.keys() >= set(wanted):
        genes = [place[name] for name in wanted]
    elif len(names) <= LABELLED_ITEMS:
        genes = list(range(len(names)))
    elif scene is not None and scene.numbered is not None and len(scene.numbered.nodes) > 1:
        nodes, groups = scene.numbered.nodes, scene.numbered.groups(scene.tree)
        along = np.argsort(scene.intervals.start[nodes], kind="stable")
        genes = [place[name] for name in _markers(scene, cells, groups, along)]
    else:
        squares = table.multiply(table) if is_sparse(table) else np.square(table, dtype=float)
        variance = np.ravel(squares.mean(axis=0)) - np.ravel(table.mean(axis=0)) ** 2
        genes = np.argsort(-variance, kind="stable")[:_USUAL_GENES].tolist()
    return Columns(table[:, genes], [names[gene] for gene in genes])


def _markers(scene: Scene, cells: Points, groups: Ints, along: Ints) -> list[str]:
    """Return the genes of greatest effect size for each group, with the groups in this order."""
    from validtree.analysis.describe import describe

    effects = describe(scene.tree, cells, "features", groups=groups)["effect_size"]
    count = int(np.clip(_USUAL_GENES // len(along), 1, _MOST_PER_GROUP))
    best = (effects.loc[group].nlargest(count).index for group in along)
    return list(dict.fromkeys(gene for genes in best for gene in genes))
