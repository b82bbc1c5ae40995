"""The mean silhouette (Rousseeuw, 1987) of many levels at once, on a sample of the vertices.

A vertex's distance to a group is the root mean square, so sums over atoms serve every level.
"""

import numpy as np
from scipy import sparse

from validtree.groups.atoms import Atoms
from validtree.groups.constants import SAMPLE
from validtree.groups.graph.lengths import Lengths
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans

_ROWS, _COLUMNS = 2 * SAMPLE, 4 * SAMPLE
_ROWS_PER_TASK = 256


def silhouettes(atoms: Atoms, lengths: Lengths, levels: Ints) -> Floats:
    """Return each level's mean silhouette, which is 0 for a single group."""
    columns = atoms.graph.shuffled[:_COLUMNS]
    present, atom = np.unique(atoms.atom[columns], return_inverse=True)
    in_atom = sparse.csr_array((np.ones(len(atom)), (atom, np.arange(len(atom)))))
    groups = [np.unique(level[present], return_inverse=True)[1] for level in levels]
    in_group = [sparse.csr_array((np.ones(len(g)), (g, np.arange(len(g))))) for g in groups]
    sizes = [np.bincount(group[atom]) for group in groups]

    def sums(start: int, stop: int) -> list[float]:
        rows, place = np.arange(start, stop), np.arange(stop - start)
        squares = lengths.squares(columns, columns[rows])
        squares[rows, place] = 0.0
        to_atom, totals = in_atom @ squares, []
        for group, members, size in zip(groups, in_group, sizes, strict=True):
            own, mean = group[atom[rows]], np.asarray(members @ to_atom) / size[:, None]
            inner = np.sqrt(mean[own, place] * size[own] / np.maximum(size[own] - 1, 1))
            mean[own, place] = np.inf
            outer = np.sqrt(mean.min(axis=0))
            counts = (size[own] > 1) & (outer < np.inf) & (outer > 0)
            inner, outer = inner[counts], outer[counts]
            totals.append(np.sum((outer - inner) / np.maximum(inner, outer)))
        return totals

    n_rows = min(len(columns), _ROWS)
    return np.asarray(np.sum(run_spans(sums, n_rows, _ROWS_PER_TASK), axis=0) / n_rows)
