"""The parts of an `AnnData` that clustering uses. The library itself is never imported here."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.features.columns import Columns, matching_columns, numeric_columns
from validtree.data.numbers import is_frame, is_instance_of, is_lazy, is_sparse
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_choice

_COMPONENTS, _LOADINGS = "X_pca", "PCs"
_CELLS_CHECKED = 32


def is_anndata(value: object) -> bool:
    """Return whether this is an `AnnData`, without importing anndata to find out."""
    return is_instance_of(value, "anndata", "AnnData")


class Representation(NamedTuple):
    """The matrix of an `AnnData` to cluster on: `"X"`, a layer, or a key of `obsm`.

    Attributes:
        genes, loadings, offset: For principal components that are known to be
            `X[:, genes] @ loadings - offset`, by which new cells are projected. Their own
            components would be in another space.
    """

    key: str
    genes: list[str] | None = None
    loadings: Floats | None = None
    offset: Floats | None = None

    @classmethod
    def chosen(cls, cells: Any, key: str | None, wants_genes: bool) -> "Representation":
        """Return the one that `key` names; by default the principal components, or else `X`."""
        key = key or (_COMPONENTS if _COMPONENTS in cells.obsm and not wants_genes else "X")
        if key != _COMPONENTS or key not in cells.obsm or not _has_loadings(cells):
            return cls(key)
        loadings = np.nan_to_num(np.asarray(cells.varm[_LOADINGS], np.float64))
        components = np.asarray(cells.obsm[key][:_CELLS_CHECKED], np.float64)
        used = np.flatnonzero(loadings.any(axis=1))
        if loadings.shape[1] != components.shape[1]:
            return cls(key)
        offsets = _loaded(cells.X[:_CELLS_CHECKED]) @ loadings - components
        if not np.ptp(offsets, axis=0).max() <= 1e-3 * np.ptp(components, axis=0).max():
            return cls(key)  # `X` has changed since they were computed
        genes = list(map(str, cells.var_names[used]))
        return cls(key, genes, loadings[used], offsets.mean(axis=0))

    def of(self, cells: Any) -> Columns:
        """Return this matrix of some cells."""
        keys = ["X"] * (cells.X is not None) + [*cells.obsm, *filter(None, cells.layers)]
        if not keys:
            raise InputError("The AnnData holds no matrix.")
        check_choice("The AnnData's matrix", self.key, keys)
        if self.key in cells.obsm:
            matrix = cells.obsm[self.key]
            names = list(map(str, matrix.columns)) if is_frame(matrix) else None
            return Columns(_loaded(matrix), names)
        matrix = cells.X if self.key == "X" else cells.layers[self.key]
        return Columns(_loaded(matrix), list(map(str, cells.var_names)))

    def of_new(self, cells: Any) -> Columns:
        """Return this matrix for cells that the data did not have."""
        if self.loadings is None or cells.X is None:
            return self.of(cells)
        table = matching_columns(Representation("X").of(cells), self.genes, len(self.loadings))
        return Columns(table @ self.loadings - self.offset)


def _has_loadings(cells: Any) -> bool:
    return _LOADINGS in cells.varm and cells.X is not None and not is_lazy(cells.X)


def _loaded(matrix: Any) -> Any:
    """Return a matrix that may be backed by a file as one in memory."""
    if hasattr(matrix, "to_memory"):
        return matrix.to_memory()
    return (
        matrix if is_sparse(matrix) or is_frame(matrix) or is_lazy(matrix) else np.asarray(matrix)
    )


def expression(cells: Any) -> Columns | None:
    """Return the cells × genes matrix, if there is one."""
    if cells.X is None or not cells.n_vars:
        return None
    table, genes = numeric_columns(Representation("X").of(cells))
    return Columns(table.tocsr() if is_sparse(table) else table, genes)


def cell_annotations(cells: Any) -> dict[str, list[str]]:
    """Return the columns of `obs` as text, with a blank for what is missing."""
    annotations = {}
    for name, column in cells.obs.items():
        codes, values = column.factorize()
        texts = np.array([*map(str, np.asarray(values)), ""], dtype=object)
        annotations[str(name)] = texts[codes].tolist()
    return annotations
