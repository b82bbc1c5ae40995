"""An .h5ad file, through the anndata library."""

from validtree.formats.content import FileContent, damaged
from validtree.formats.layouts.features import FeatureTable
from validtree.formats.settings import Settings
from validtree.runtime.errors import InputError


def read_h5ad(file: FileContent, settings: Settings) -> FeatureTable:
    """Return the cells, with the whole `AnnData` as their values."""
    try:
        import anndata  # type: ignore[import-untyped]
        import h5py  # type: ignore[import-untyped]
    except ImportError:
        raise InputError("An .h5ad file needs another library: pip install anndata") from None
    with damaged("HDF5 file"), file.open() as stream:
        with h5py.File(stream, "r") as groups:
            if not {"obs", "var"} <= groups.keys():
                raise InputError("This is HDF5, but no AnnData. Save the array as .npy or CSV.")
        cells = anndata.read_h5ad(stream)
    unused = "label", "features", "annotate", "items", "header", "transpose", "na"
    settings.refuse(unused, "an AnnData")
    if settings.wants_matrix:
        raise InputError(f"An AnnData is read as points, and not as {settings.kind}.")
    return FeatureTable(cells, list(cells.obs_names))
