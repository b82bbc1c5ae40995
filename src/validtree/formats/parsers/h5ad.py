"""An .h5ad file, through the anndata library."""

from typing import Any

from validtree.data.features.anndata import Representation
from validtree.data.features.columns import Columns
from validtree.formats.content import FileContent, damaged
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.settings import Settings, split_commas
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed


def read_cells(file: FileContent) -> Any:
    """Return the `AnnData` in a file."""
    try:
        import anndata  # type: ignore[import-untyped]
        import h5py  # type: ignore[import-untyped]
    except ImportError:
        raise InputError("An .h5ad file needs another library: pip install anndata") from None
    with damaged("HDF5 file"), file.open() as stream:
        with h5py.File(stream, "r") as groups:
            if not {"obs", "var"} <= groups.keys():
                raise InputError(
                    "This is HDF5, but no AnnData. Save cells as .h5ad, and an array as .npy."
                )
        return anndata.read_h5ad(stream)


def read_h5ad(file: FileContent, settings: Settings) -> FeatureTable:
    """Return the cells, with the whole `AnnData` as their values."""
    cells = read_cells(file)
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
