"""`read`: a file as points, distances or similarities."""

from collections.abc import Callable, Iterable

import numpy as np

from validtree.data.base import Data
from validtree.data.matrices import Distances, Similarities
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.formats.grids.containers import open_grid
from validtree.formats.grids.sheet import Sheet
from validtree.formats.layouts.features import Table, as_points, read_table
from validtree.formats.layouts.pairs import (
    LOOKS_LIKE_PAIRS,
    holds_pairs,
    looks_like_pairs,
    read_pairs,
)
from validtree.formats.layouts.squares import (
    LOOKS_LIKE_MATRIX,
    Matrix,
    could_be_matrix,
    is_staircase,
    names_its_rows,
    read_matrix,
)
from validtree.formats.read.arrays import Stored, is_matrix_market, read_array
from validtree.formats.read.content import Source, naming, open_source
from validtree.formats.read.phylip import is_phylip, read_phylip
from validtree.formats.read.settings import Settings
from validtree.formats.write.targets import StrPath, protect
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

Columns = str | int | Iterable[str | int]


def read(
    path: StrPath,
    kind: str | None = None,
    *,
    metric: str | Callable[..., float] | None = None,
    p: float | None = None,
    label: str | int | None = None,
    features: Columns = (),
    annotate: Columns = (),
    items: Columns = (),
    transpose: bool = False,
    standardize: bool = False,
    missing: str | None = None,
    symmetrize: str | None = None,
    layout: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Data:
    """The data in a file, whose format is recognised by its content.

    Reads delimited text, Excel, Parquet, .npy, .npz, PHYLIP, lists of pairs and Matrix Market,
    compressed or not. A column is given by its name or by its number from 1; several as a list,
    as `"a,b,c"` or as `"first:last"`.

    Args:
        path: The file, or `"-"` for standard input.
        kind: `"points"`, `"distances"` or `"similarities"`. A matrix needs it.
        metric, p: As for `Points`.
        label: The column that names the items. By default, a column of distinct words.
        features: The columns to cluster on. By default, those that hold measurements.
        annotate: Columns of numbers to keep as annotations. Columns of words always are.
        items: The two columns that name the items in a list of pairs. By default, the first two.
        transpose: Cluster the columns instead of the rows.
        standardize: Scale each feature to mean 0 and standard deviation 1.
        missing: `"error"`, `"pairwise"` as for `Points`, `"drop"` to leave incomplete items out,
            or `"mean"` to fill in each feature's mean.
        symmetrize: As for `Distances`.
        layout, header, delimiter, decimal: Settle a file that the error calls ambiguous.
        sheet: A workbook's sheet, or an array of an .npz file.
        encoding: A text's encoding, such as `"cp1251"`. By default, it is detected.

    Raises:
        InputError: For a bad cell, with its line and column; for a ragged or truncated file; and
            for an ambiguous one, with the setting that settles it.
    """
    settings = Settings(
        kind=kind,
        metric=metric,
        p=p,
        label=None if label is None else str(label),
        features=_as_names(features),
        annotate=_as_names(annotate),
        items=_as_names(items),
        transpose=transpose,
        standardize=standardize,
        missing=missing,
        symmetrize=symmetrize,
        layout=layout,
        header=header,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
    )
    return load(path, settings)[0]


def _as_names(columns: Columns | None) -> tuple[str, ...]:
    if columns is None:
        return ()
    return tuple(map(str, [columns] if isinstance(columns, str | int) else columns))


def load(path: StrPath, settings: Settings) -> tuple[Data, list[str]]:
    """The data in a file, and lines that say what was read and how."""
    notes: list[str] = []
    with naming(path) as name:
        source, status = open_source(path)
        found = _content(source, settings, notes)
        data: Data
        if isinstance(found, Matrix):
            data = _as_matrix(found, settings, notes)
            what = f"{data.kind} between {counted(data.n_items, 'item')}, as {found.form}"
        else:
            data = as_points(found, settings, notes)
            what = _describe(data)
    if data.annotations:
        notes.append(f"Kept as annotations, and not clustered on: {listed(data.annotations)}.")
    if status is not None:
        protect(status)
    return data, [f"Read {name}: {what}.", *notes]


def _content(source: Source, settings: Settings, notes: list[str]) -> Matrix | Table:
    if source.container not in ("workbook", "npz"):
        settings.refuse(["sheet"], "this file, which is no workbook")
    if source.container == "text":
        source = source.as_utf8(settings.encoding)
    if source.container in ("npy", "npz") or is_matrix_market(source):
        if source.container == "text":
            notes.append("Items are numbered from 0: item 0 is the file's row 1.")
        return _from_array(read_array(source, settings), settings)
    if source.container == "text" and settings.kind != "points" and is_phylip(source):
        if settings.kind is None:
            raise settings.ask_kind("This is a matrix in PHYLIP's form", points_too=False)
        return read_phylip(source, settings, notes)
    sheet = Sheet(open_grid(source, settings), settings)
    found = _from_sheet(sheet, settings)
    notes += sheet.notes
    return found


def _from_sheet(sheet: Sheet, settings: Settings) -> Matrix | Table:
    if settings.wants_matrix:
        if settings.items or holds_pairs(sheet):
            return read_pairs(sheet)
        settings.refuse(["features"], "a matrix")
        return read_matrix(sheet)
    if settings.kind is None:
        if names_its_rows(sheet) or is_staircase(sheet):
            raise settings.ask_kind(LOOKS_LIKE_MATRIX)
        if settings.items or looks_like_pairs(sheet):
            raise settings.ask_kind(LOOKS_LIKE_PAIRS)
    return read_table(sheet)


def _from_array(stored: Stored, settings: Settings) -> Matrix | Table:
    array, labels, annotations = stored
    settings.refuse(["label", "features", "annotate", "layout", "header"], "an array")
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
    return Table(array if array.ndim == 2 else array.reshape(-1, 1), labels, None, annotations)


def _as_matrix(matrix: Matrix, settings: Settings, notes: list[str]) -> Data:
    values = matrix.values
    wrap = Distances if settings.kind == "distances" else Similarities
    data = wrap(values, matrix.labels, settings.symmetrize, annotations=matrix.annotations)
    if isinstance(values, np.ndarray) and values.ndim == 2 and len(values) > 2:
        own, others = data.sign * values[0, 0], data.sign * values[0, 1:]
        if own > others.max():
            notes.append(f"Check the kind: by its diagonal, this is no matrix of {data.kind}.")
    return data


def _describe(points: Points) -> str:
    names = f" ({listed(points.features)})" if points.features else ""
    return (
        f"{counted(points.n_items, 'item')} with {counted(points.n_features, 'feature')}{names}, "
        f"under the {getattr(points.metric, '__name__', points.metric)} metric"
    )
