"""`read`: a file as points, distances or similarities."""

import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple

from validtree.data.base import Data
from validtree.data.points import Points
from validtree.formats.content import naming, open_file
from validtree.formats.layouts.matrix import Matrix, as_matrix
from validtree.formats.layouts.preprocessing import as_points
from validtree.formats.read.dispatch import parse
from validtree.formats.settings import Settings
from validtree.formats.write.targets import StrPath, protect
from validtree.runtime.wording import counted, listed

Columns = str | int | Iterable[str | int]


class ReadWarning(UserWarning):
    """`read` left something in a file out, or had to infer what it means."""


class _Reading(NamedTuple):
    """Data, lines that describe it, and notes on what was left out or inferred."""

    data: Data
    summary: list[str]
    notes: list[str]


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
    """Return the data in a file, whose format is recognised by its content.

    Reads delimited text, Excel, Parquet, .npy, .npz, PHYLIP, MEGA, lists of pairs and Matrix
    Market, compressed or not. A column is given by its name or by its number from 1; several as a
    list, as `"a,b,c"` or as `"first:last"`. Whatever is left out or inferred, such as a row of
    totals or a text's encoding, is told in a `ReadWarning`.

    Args:
        path: The file, or `"-"` for standard input.
        kind: `"points"`, `"distances"` or `"similarities"`. A matrix needs it.
        metric, p: As for `Points`.
        label: The column that names the items. By default, a column of distinct words.
        features: The columns to cluster on. By default, those that hold measurements. In a list
            of pairs, the column of values.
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
    data, _, notes = _read(path, settings, mapped=False)
    for note in notes:
        warnings.warn(f"{path}: {note}", ReadWarning, stacklevel=2)
    return data


def _as_names(columns: Columns | None) -> tuple[str, ...]:
    if columns is None:
        return ()
    return tuple(map(str, [columns] if isinstance(columns, str | int) else columns))


def load(path: StrPath, settings: Settings) -> tuple[Data, list[str]]:
    """Return the data in a file, and lines that say what was read and how.

    This is for a command, which ends when its one job does, and so it maps a large .npy file.
    """
    data, summary, notes = _read(path, settings, mapped=True)
    return data, summary + notes


def _read(path: StrPath, settings: Settings, *, mapped: bool) -> _Reading:
    notes: list[str] = []
    with naming(path) as name:
        file, status = open_file(path)
        found = parse(file, settings, notes, mapped=mapped)
        data: Data
        if isinstance(found, Matrix):
            data = as_matrix(found, settings, notes)
            items = counted(data.n_items, "item")
            summary = [f"Read {name}: {data.kind} between {items}, as {found.form}."]
        else:
            data = as_points(found, settings, notes)
            summary = [f"Read {name}: {_describe(data, settings)}."]
            if found.label_column and not settings.transpose:
                summary.append(f"Labels: {found.label_column}.")
    if data.annotations:
        lines = summary if settings.features else notes
        lines.append(f"Kept as annotations, and not clustered on: {listed(data.annotations)}.")
    data.read_settings = settings.to_json()
    if status is not None:
        protect(status)
    return _Reading(data, summary, notes)


def _describe(points: Points, settings: Settings) -> str:
    features = counted(points.n_features, "standardized " * settings.standardize + "feature")
    names = f" ({listed(points.features)})" if points.features else ""
    metric = getattr(points.metric, "__name__", points.metric)
    return f"{counted(points.n_items, 'item')} with {features}{names}, under the {metric} metric"
