"""The choice of a parser for a file, and of a layout for a table."""

from dataclasses import replace
from pathlib import Path

from validtree.data.numbers import is_sparse
from validtree.formats.content import FileContent, is_folder, open_file
from validtree.formats.grids.cells import all_whole
from validtree.formats.layouts.matrices.matrix import Matrix
from validtree.formats.layouts.matrices.pair_columns import (
    LOOKS_LIKE_PAIRS,
    holds_pairs,
    looks_like_pairs,
)
from validtree.formats.layouts.matrices.pairs import read_pairs
from validtree.formats.layouts.matrices.squares import (
    LOOKS_LIKE_MATRIX,
    could_be_matrix,
    is_staircase,
    names_its_rows,
    read_matrix,
)
from validtree.formats.layouts.points.alleles import open_table, read_calls
from validtree.formats.layouts.points.features import FeatureTable, read_features
from validtree.formats.layouts.points.gaps import without_codes
from validtree.formats.layouts.points.long import read_long, refuse_long_form
from validtree.formats.layouts.points.mixed import read_mixed
from validtree.formats.layouts.points.preprocessing import transposed
from validtree.formats.parsers.arrays import StoredArray, read_array
from validtree.formats.parsers.cell_ranger import has_barcodes_beside
from validtree.formats.parsers.fasta import is_fasta, read_fasta
from validtree.formats.parsers.geo import is_series_matrix, series_table
from validtree.formats.parsers.h5ad import read_h5ad
from validtree.formats.parsers.matrix_market import is_matrix_market, read_matrix_market
from validtree.formats.parsers.mega import is_mega, read_mega
from validtree.formats.parsers.phylip import is_phylip, read_phylip
from validtree.formats.read.side_files import read_labels
from validtree.formats.settings import Settings, split_commas
from validtree.formats.tables.table import Table
from validtree.formats.write.targets import StrPath, protect
from validtree.runtime.errors import InputError
from validtree.runtime.memory import fits_in_memory


def parse_path(
    path: StrPath, settings: Settings, notes: list[str], *, mapped: bool
) -> Matrix | FeatureTable:
    """Return what a file holds, with a row for each item and with its labels; add to `notes`.

    Args:
        mapped: Map a large .npy file even if it fits in memory.
    """
    found: Matrix | FeatureTable
    if is_folder(path):
        found = read_h5ad(Path(path), settings, notes)
    else:
        file, status = open_file(path)
        found = _parse_file(file, settings, notes, mapped=mapped)
        if status is not None:
            protect(status)
        if is_matrix_market(file) and not settings.transpose and has_barcodes_beside(Path(path)):
            notes.append("The items are genes. To cluster the cells, give the folder of this file.")
    found = replace(found, annotations=without_codes(found.annotations, split_commas(settings.na)))
    if isinstance(found, FeatureTable) and settings.transpose:
        found = transposed(found, settings, notes)
    if settings.labels is not None:
        if isinstance(found, Matrix) and found.is_pair_list and not all_whole(found.labels or ()):
            settings.refuse(["labels"], "pairs of named items, which have no order")
        labels = read_labels(settings.labels, found.n_items, settings, notes)
        found = replace(found, labels=labels)
    return found


def _parse_file(
    file: FileContent, settings: Settings, notes: list[str], *, mapped: bool
) -> Matrix | FeatureTable:
    """Return the matrix or the table of features in a file."""
    if file.container not in ("workbook", "npz", "hdf5") and not settings.as_new_rows:
        settings.refuse(["sheet"], "this file, which is no workbook")
    if file.container == "npy" and not mapped and not fits_in_memory(2 * len(file.buffer)):
        notes.append("It is too large to load, and is mapped. Do not change it while it is in use.")
        mapped = True
    if file.container in ("npy", "npz"):
        return _from_array(read_array(file, settings, mapped=mapped), settings)
    if file.container == "hdf5":
        return read_h5ad(file, settings, notes)
    if file.container == "text":
        is_saved_anew = settings.as_new_rows and settings.encoding and file.is_utf8()
        file = file.as_utf8(None if is_saved_anew else settings, notes)
        if is_series_matrix(file):
            file = series_table(file, notes)
        if is_fasta(file):
            return read_fasta(file, settings, notes)
        if is_matrix_market(file):
            notes.append("Items are numbered from 0: item 0 is the file's row 1.")
            return _from_array(StoredArray(read_matrix_market(file), None, {}), settings)
        if is_mega(file):
            if not settings.wants_matrix:
                raise settings.ask_kind("This is a matrix in MEGA's form", points_too=False)
            settings.refuse(["na"], "MEGA's form")
            return read_mega(file)
        if settings.kind != "points" and is_phylip(file):
            if settings.kind is None:
                raise settings.ask_kind("This is a matrix in PHYLIP's form", points_too=False)
            settings.refuse(["na"], "PHYLIP's form")
            return read_phylip(file, settings, notes)
    table = open_table(file, settings)
    found = parse_table(table)
    notes += table.notes
    return found


def parse_table(table: Table) -> Matrix | FeatureTable:
    """Return what a table holds. Without a kind, refuse one that may hold no points."""
    settings = table.settings
    if settings.wants_matrix:
        if holds_pairs(table):
            return read_pairs(table)
        if settings.features or settings.items:
            raise InputError(
                f"This is read as a matrix, which has no columns to choose. If it is a list of "
                f"pairs, name its two columns of items with {settings.spell('items')}."
            )
        return read_matrix(table)
    if settings.layout == "long":
        return read_long(table)
    if settings.metric == "gower":
        return read_mixed(table)
    if settings.metric == "mismatches":
        return read_calls(table)
    if settings.kind is None:
        if names_its_rows(table) or is_staircase(table):
            raise settings.ask_kind(LOOKS_LIKE_MATRIX)
        if looks_like_pairs(table):
            raise settings.ask_kind(LOOKS_LIKE_PAIRS)
    refuse_long_form(table)
    return read_features(table)


def _from_array(stored: StoredArray, settings: Settings) -> Matrix | FeatureTable:
    array, labels, annotations = stored
    of_tables = "label", "features", "annotate", "items", "layout", "header"
    settings.refuse([*of_tables, "na", "categorical", "ordered"], "an array")
    if array.ndim not in (1, 2):
        raise InputError(f"The array has shape {array.shape}, and needs one or two dimensions.")
    if settings.wants_matrix:
        form = "sparse" if is_sparse(array) else "square" if array.ndim == 2 else "condensed"
        return Matrix(array, f"a {form} matrix", labels, annotations)
    if settings.kind is None:
        if array.ndim == 1:
            raise settings.ask_kind("This array could be a condensed matrix")
        if array.shape[0] == array.shape[1] if is_sparse(array) else could_be_matrix(array):
            raise settings.ask_kind(LOOKS_LIKE_MATRIX)
    values = array if array.ndim == 2 else array.reshape(-1, 1)
    return FeatureTable(values, labels, None, annotations)
