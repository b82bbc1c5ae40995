"""Single cells as an `AnnData`: from an .h5ad file, or from Cell Ranger's counts."""

from pathlib import Path
from typing import Any

import numpy as np

from validtree.data.features.anndata import Representation
from validtree.data.features.columns import Columns
from validtree.formats.content import FileContent, damaged
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.parsers.cell_ranger import GENE, Counts, counts_in_folder, counts_in_hdf5
from validtree.formats.settings import Settings, split_commas
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed


def read_cells(source: FileContent | Path, notes: list[str] | None = None) -> Any:
    """Return the `AnnData` of an HDF5 file, or of Cell Ranger's folder."""
    try:
        import anndata  # type: ignore[import-untyped]
        import h5py  # type: ignore[import-untyped]
    except ImportError:
        raise InputError("Single cells need another library: pip install anndata") from None
    if isinstance(source, Path):
        return _as_cells(counts_in_folder(source), notes)
    with damaged("HDF5 file"), source.open() as stream:
        with h5py.File(stream, "r") as groups:
            if "matrix/barcodes" in groups:
                return _as_cells(counts_in_hdf5(groups["matrix"]), notes)
            if not {"obs", "var"} <= groups.keys():
                raise InputError(
                    "This is HDF5, but neither an AnnData nor a matrix of Cell Ranger 3 or later. "
                    "Save cells as .h5ad, and an array as .npy."
                )
        return anndata.read_h5ad(stream)


def _as_cells(counts: Counts, notes: list[str] | None) -> Any:
    """Return counts as Scanpy reads them: cells × genes, with a suffix on a repeated name."""
    from anndata import AnnData
    from anndata.utils import make_index_unique  # type: ignore[import-untyped]
    from pandas import DataFrame, Index
    from scipy.sparse import csr_matrix

    types = np.array(counts.types)
    kept = types == GENE if GENE in types else np.ones(len(types), bool)
    if notes is not None and not kept.all():
        others = counted(int((~kept).sum()), "feature")
        notes.append(
            f"Kept the genes, and left out {others} of {listed(sorted({*counts.types} - {GENE}))}."
        )
    genes = DataFrame({"gene_ids": counts.ids}, Index(counts.names))[kept]
    genes.index = make_index_unique(genes.index)
    X = csr_matrix(counts.matrix.T, dtype=np.float32)
    return AnnData(X if kept.all() else X[:, kept], DataFrame(index=counts.barcodes), genes)


def read_h5ad(source: FileContent | Path, settings: Settings, notes: list[str]) -> FeatureTable:
    """Return the cells, with the whole `AnnData` as their values."""
    cells = read_cells(source, notes)
    unused = "label", "annotate", "items", "header", "transpose", "na"
    settings.refuse(unused, "an AnnData")
    if settings.wants_matrix:
        raise InputError(f"An AnnData is read as points, and not as {settings.kind}.")
    if settings.features:
        genes = _chosen_genes(cells, settings)
        layers = {} if settings.sheet in (None, "X") else {settings.sheet: genes.table}
        cells = type(cells)(genes.table, cells.obs, {"var_names": genes.names}, layers=layers)
    return FeatureTable(cells, list(cells.obs_names))


def _chosen_genes(cells: Any, settings: Settings) -> Columns:
    """Return the columns that `features` names, from `X` or the matrix that `sheet` names."""
    key, spell = settings.sheet or "X", settings.spell
    if key in cells.obsm:
        raise InputError(f"{key} has no genes to choose. Use {spell('sheet', 'X')}.")
    if "lognormalize" in (settings.transform or ""):
        raise InputError("A cell's depth needs all its genes, so lognormalize cannot take a few.")
    table, names = Representation(key).of(cells)
    position = {name: at for at, name in enumerate(names or ())}
    chosen = list(dict.fromkeys(split_commas(settings.features)))
    if absent := [name for name in chosen if name not in position]:
        is_in_raw = cells.raw is not None and set(chosen) <= set(cells.raw.var_names)
        advice = f" All are in {spell('sheet', 'raw')}." if is_in_raw else ""
        raise InputError(f"{key} lacks the genes {listed(absent)}.{advice}")
    return Columns(table[:, [position[name] for name in chosen]], chosen)
