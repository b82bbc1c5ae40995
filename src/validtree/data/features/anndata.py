"""The parts of an `AnnData` that clustering uses. The library itself is never imported here."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.features.columns import Columns, matching_columns, numeric_columns
from validtree.data.features.counts import are_counts, check_normalized_alike, with_undetected_genes
from validtree.data.numbers import is_frame, is_instance_of, is_lazy, is_sparse
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_choice

COMPONENT_KEYS = ("X_pca", "pca")  # Scanpy 1's key, and Scanpy 2's
_CELLS_CHECKED = 32


def is_anndata(value: object) -> bool:
    """Return whether this is an `AnnData`, without importing anndata to find out."""
    return is_instance_of(value, "anndata", "AnnData")


class Representation(NamedTuple):
    """The matrix of an `AnnData` to cluster on: `"X"`, `"raw"`, a layer, or a key of `obsm`.

    Attributes:
        genes, loadings: For principal components, the genes that they are made of, and a row of
            weights for each.
        offset: Set if the components are `X[:, genes] @ loadings - offset`, so that new cells can
            be projected on them. They are not if `X` has changed since they were computed.
        has_genes: Whether the columns are genes, as those of `obsm` are not.
        is_of_counts: With an `offset`, whether `X` holds raw counts.
    """

    key: str
    genes: list[str] | None = None
    loadings: Floats | None = None
    offset: Floats | None = None
    has_genes: bool = False
    is_of_counts: bool = False

    @classmethod
    def chosen(cls, cells: Any, key: str | None, wants_genes: bool) -> "Representation":
        """Return the one that `key` names; by default the principal components, or else `X`."""
        key = key or next((x for x in COMPONENT_KEYS if x in cells.obsm and not wants_genes), "X")
        name = "PCs" if key == "X_pca" else key
        if key not in cells.obsm or name not in cells.varm:
            return cls(key, has_genes=key not in cells.obsm)
        loadings = np.nan_to_num(np.asarray(cells.varm[name], np.float64))
        used = np.flatnonzero(loadings.any(axis=1))
        genes = list(map(str, cells.var_names[used]))
        offset = _offset(X := cells.X, cells.obsm[key], loadings)
        return cls(key, genes, loadings[used], offset, False, offset is not None and are_counts(X))

    def of(self, cells: Any) -> Columns:
        """Return this matrix of some cells."""
        if self.key in cells.obsm:
            matrix = _loaded(cells.obsm[self.key])
            return Columns(matrix, list(map(str, matrix.columns)) if is_frame(matrix) else None)
        if self.key in cells.layers:
            return Columns(_loaded(cells.layers[self.key]), _genes(cells))
        holder = {"X": cells, "raw": cells.raw}.get(self.key)
        if holder is None or (matrix := holder.X) is None:
            keys = ["X"] * (cells.X is not None) + ["raw"] * (cells.raw is not None)
            if not (keys := [*keys, *cells.obsm, *filter(None, cells.layers)]):
                raise InputError("The AnnData holds no matrix.")
            check_choice("The AnnData's matrix", self.key, keys)
        return Columns(_loaded(matrix), _genes(holder))

    def check_same_space(self, cells: Any) -> None:
        """Refuse new cells whose loadings show that their components are not these."""
        if self._differs_from(Representation.chosen(cells, self.key, False)):
            raise InputError(
                f"The new cells' {self.key} comes from a PCA of their own, and they cannot be "
                "projected on the old components, because X does not give those. Compute one PCA "
                f"for all cells or, if the two do share a space, give obsm[{self.key!r}] itself."
            )

    def projected(self, cells: Columns) -> Columns:
        """Return a cells × genes matrix on these principal components. Needs an `offset`."""
        cells, genes = computed(cells), self.genes or []
        check_normalized_alike(self.is_of_counts, cells.table)
        table = matching_columns(with_undetected_genes(cells, genes, genes), genes, len(genes))
        return Columns(table @ self.loadings - self.offset)

    def _differs_from(self, other: "Representation") -> bool:
        """Return whether both have loadings, and these weigh some gene differently."""
        if self.loadings is None or other.loadings is None:
            return False
        _, own, others = np.intersect1d(self.genes or [], other.genes or [], return_indices=True)
        width = min(self.loadings.shape[1], other.loadings.shape[1])
        first, second = self.loadings[own, :width], other.loadings[others, :width]
        return not (len(own) and np.allclose(first, second, atol=1e-4))


def _offset(X: Any, components: Any, loadings: Floats) -> Floats | None:
    """Return `X @ loadings - components` if it is the same for each of the first cells."""
    if X is None or is_lazy(X) or not X.shape[0] or loadings.shape[1] != components.shape[1]:
        return None
    components = np.asarray(components[:_CELLS_CHECKED], np.float64)
    offsets: Floats = _loaded(X[:_CELLS_CHECKED]) @ loadings - components
    is_same = np.ptp(offsets, axis=0).max() <= 1e-3 * np.ptp(components, axis=0).max()
    return offsets.mean(axis=0) if is_same else None


def _genes(cells: Any) -> list[str]:
    return list(map(str, cells.var_names))


def _loaded(matrix: Any) -> Any:
    """Return a matrix or a frame that may be backed by a file as one in memory."""
    if hasattr(matrix, "to_memory"):
        return matrix.to_memory()
    return (
        matrix if is_sparse(matrix) or is_frame(matrix) or is_lazy(matrix) else np.asarray(matrix)
    )


def expression(cells: Any) -> Columns | None:
    """Return the cells × genes matrix, if there is one. One that a file backs is not yet read."""
    X = cells.X
    return None if X is None or not cells.n_vars else Columns(X, _genes(cells))


def in_memory(matrix: Columns) -> Columns:
    """Return the result of `expression` as a dense, CSR or Dask array."""
    try:
        loaded = _loaded(matrix.table)
    except RuntimeError:  # from h5py
        raise InputError("The AnnData's file was closed before its genes were read.") from None
    table, genes = numeric_columns(Columns(loaded, matrix.names))
    return Columns(table.tocsr() if is_sparse(table) else table, genes)


def computed(matrix: Columns) -> Columns:
    """Return a matrix as `in_memory` does, but never as a Dask array."""
    table, genes = matrix
    return in_memory(Columns(table.compute() if is_lazy(table) else table, genes))


def cell_maps(cells: Any) -> dict[str, Floats]:
    """Return the entries of `obsm` that place each cell in a plane, such as `X_umap`."""
    planes = {
        key: np.asarray(_loaded(matrix))
        for key, matrix in cells.obsm.items()
        if getattr(matrix, "shape", None) == (cells.n_obs, 2)
    }
    return {key: x.astype(np.float64) for key, x in planes.items() if x.dtype.kind in "iuf"}


def cell_annotations(cells: Any) -> dict[str, list[str]]:
    """Return the columns of `obs` as text, with a blank for what is missing."""
    annotations = {}
    for name, column in _loaded(cells.obs).items():
        if column.dtype == object:  # its values need not be hashable
            column = column.map(str, na_action="ignore")
        codes, values = column.factorize()
        texts = np.array([*map(str, np.asarray(values)), ""], dtype=object)
        annotations[str(name)] = texts[codes].tolist()
    return annotations
