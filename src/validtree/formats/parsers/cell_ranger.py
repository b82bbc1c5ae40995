"""Cell Ranger's counts: a folder of three files, or one HDF5 file. Its rows are genes."""

from pathlib import Path
from typing import Any, NamedTuple

from validtree.formats.content import FileContent, naming, open_file
from validtree.formats.parsers.matrix_market import read_matrix_market
from validtree.formats.write.targets import protect
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed

GENE = "Gene Expression"


class Counts(NamedTuple):
    """A sparse features × cells matrix, its cells' barcodes, and its features' three columns."""

    matrix: Any
    barcodes: list[str]
    ids: list[str]
    names: list[str]
    types: list[str]


def has_barcodes_beside(path: Path) -> bool:
    """Return whether a Matrix Market file is one of Cell Ranger's three, by their names."""
    prefix, found, _ = path.name.partition("matrix.mtx")
    names = f"{prefix}barcodes.tsv", f"{prefix}barcodes.tsv.gz"
    return bool(found) and any(path.with_name(name).exists() for name in names)


def counts_in_folder(folder: Path) -> Counts:
    """Return the counts in a folder. Its files' names may have a prefix, as GEO gives them."""
    matrix = _only_file(folder, "matrix.mtx")
    with naming("matrix.mtx"):
        values = read_matrix_market(matrix)
    barcodes = [row[0] for row in _rows(_only_file(folder, "barcodes.tsv"))]
    features = _rows(_only_file(folder, "features.tsv", "genes.tsv"))
    if values.shape != (len(features), len(barcodes)):
        raise InputError(
            f"Its matrix is {values.shape[0]:,} × {values.shape[1]:,}, and it lists "
            f"{len(features):,} features and {len(barcodes):,} barcodes."
        )
    ids = [row[0] for row in features]
    names = [row[:2][-1] for row in features]
    types = [row[2] if len(row) > 2 else GENE for row in features]  # before version 3, all are
    return Counts(values, barcodes, ids, names, types)


def counts_in_hdf5(group: Any) -> Counts:
    """Return the counts in the group `matrix` of an open HDF5 file."""
    from scipy.sparse import csc_array

    parts = tuple(group[key][:] for key in ("data", "indices", "indptr"))
    matrix = csc_array(parts, shape=tuple(group["shape"]))
    matrix.check_format()
    keys = "barcodes", "features/id", "features/name", "features/feature_type"
    return Counts(matrix, *(group[key].asstr("utf-8")[:].tolist() for key in keys))


def _only_file(folder: Path, *names: str) -> FileContent:
    files = (x for x in sorted(folder.iterdir()) if not x.name.startswith("."))
    paths = [x for x in files if x.name.removesuffix(".gz").endswith(names)]
    paths = [x for x in paths if x.with_suffix("") not in paths]  # of one that was also unpacked
    if len(paths) != 1:
        found = listed(path.name for path in paths) or "none"
        raise InputError(
            f"A folder is read as Cell Ranger's filtered_feature_bc_matrix, which has one "
            f"{names[0]}.gz. This has {found}."
        )
    with naming(paths[0].name):
        file, status = open_file(paths[0])
        if status is not None:
            protect(status)
        return file.as_utf8()


def _rows(file: FileContent) -> list[list[str]]:
    return [line.rstrip("\r\n").split("\t") for line in file.lines() if not line.isspace()]
