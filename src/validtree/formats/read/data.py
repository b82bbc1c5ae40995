"""`read`: a file as points, distances or similarities."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from validtree.data.base import Data
from validtree.data.points import Points
from validtree.formats.content import naming
from validtree.formats.layouts.matrices.matrix import Matrix, as_matrix
from validtree.formats.layouts.points.preprocessing import as_points
from validtree.formats.read.dispatch import parse_path
from validtree.formats.read.side_files import with_metadata
from validtree.formats.read.summary import describe_annotations, describe_points
from validtree.formats.settings import Settings
from validtree.formats.write.targets import StrPath
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

ColumnList = str | int | Iterable[str | int]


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
    features: ColumnList = (),
    annotate: ColumnList = (),
    items: ColumnList = (),
    transpose: bool = False,
    standardize: bool = False,
    missing: str | None = None,
    min_present: float | None = None,
    na: str | float | Iterable[str | float] = (),
    transform: str | Iterable[str] | None = None,
    most_variable: int | None = None,
    components: int | None = None,
    weights: Mapping[str, float] | Iterable[str | float] = (),
    categorical: ColumnList = (),
    ordered: Mapping[str, Iterable[object]] | Iterable[Iterable[object]] = (),
    metadata: StrPath | None = None,
    labels: StrPath | None = None,
    symmetrize: str | None = None,
    layout: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Data:
    """Return the data in a file, whose format is recognised by its content.

    Reads delimited text, Excel, Parquet, .npy, .npz, .h5ad, Cell Ranger's counts, aligned FASTA,
    PHYLIP, MEGA, lists of pairs and Matrix Market, compressed or not. A column is given by its name
    or by its number from 1; several as a list, as `"a,b,c"` or as `"first:last"`. Whatever is left
    out or inferred, such as a row of totals or a text's encoding, is told in a `ReadWarning`.

    Args:
        path: The file, Cell Ranger's folder, or `"-"` for standard input.
        kind: `"points"`, `"distances"` or `"similarities"`. A matrix needs it.
        metric, p, transform, most_variable, components, weights: As for `Points`. The metric is by
            default `"mismatches"` for FASTA and chewBBACA's tables, and otherwise `"euclidean"`.
        label: The column that names the items. By default, a column of distinct words.
        features: The columns to cluster on. By default, those that hold measurements. The others
            become annotations. In a list of pairs, the column of values; in an .h5ad file, genes.
        annotate: Columns of numbers to keep as annotations. Columns of words always are.
        items: The two columns that name the items in a list of pairs. By default, the first two.
        transpose: Cluster the columns instead of the rows.
        standardize: Scale each feature to mean 0 and standard deviation 1.
        missing: `"error"`, `"pairwise"` as for `Points`, `"drop"` to leave incomplete items out,
            `"mean"` to fill in each feature's mean, or `"zero"`. By default, `"error"`; but
            `"gower"` and `"mismatches"` compare pairwise.
        min_present: Leave out the items that have under this share of the features, such as 0.9.
        na: Further codes for a missing value, such as `-99` or `"refused"`.
        categorical: For `"gower"`, columns of numbers that stand for categories.
        ordered: For `"gower"`, the levels of ordered columns, as in `{"size": ["S", "M", "L"]}`;
            or scales, as in `[["never", "sometimes", "often"]]`, for every column that they fit.
        metadata: A table with a header, whose columns become annotations. It is joined by the
            column that holds the items' labels or, if they have none, by position.
        labels: A file with the items' names in order, one to a line.
        symmetrize: As for `Distances`.
        layout: `"long"` for points with a row for each item and feature. `"matrix"`, `"pairs"`,
            `"diagonal"` and `"no-diagonal"` settle an ambiguous file of distances or similarities.
        header: Whether the first row names the columns. By default, this is inferred.
        delimiter: The character between cells, or `"tab"`. By default, it is detected.
        decimal: The decimal mark, `"."` or `","`. By default, it is detected.
        sheet: A workbook's sheet, an array of an .npz file, or an .h5ad file's `use_rep`.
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
        min_present=min_present,
        na=_as_names(na),
        transform=",".join(_as_names(transform)) or None,
        most_variable=most_variable,
        components=components,
        weights=_as_assignments(weights),
        categorical=_as_names(categorical),
        ordered=_as_assignments(ordered),
        metadata=_as_path("metadata", metadata),
        labels=_as_path("labels", labels),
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


def _as_names(values: Any) -> tuple[str, ...]:
    if values is None:
        return ()
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return tuple(map(str, [values] if is_one else values))


def _as_assignments(values: Any) -> tuple[str, ...]:
    """Return a mapping or lists as they are typed in a shell and saved: `name=a,b,c` or `a,b,c`."""

    def joined(parts: Any) -> str:
        texts = _as_names(parts)
        return ",".join(
            '"{}"'.format(x.replace('"', '""')) if set(x) & set(',"=') else x for x in texts
        )

    if isinstance(values, Mapping):
        return tuple(f"{key}={joined(parts)}" for key, parts in values.items())
    if isinstance(values, list | tuple):
        return tuple(joined(x) if isinstance(x, list | tuple) else str(x) for x in values)
    return _as_names(values)


def _as_path(name: str, path: StrPath | None) -> str | None:
    if path is not None and not isinstance(path, str | os.PathLike):
        raise InputError(f"{name} must be the path of a file; got {type(path).__name__}.")
    return None if path is None else os.fspath(path)


def load(path: StrPath, settings: Settings) -> tuple[Data, list[str]]:
    """Return the data in a file, and lines that say what was read and how.

    This is for a command, which ends when its one job does, and so it maps a large .npy file.
    """
    data, summary, notes = _read(path, settings, mapped=True)
    return data, summary + notes


def _read(path: StrPath, settings: Settings, *, mapped: bool) -> _Reading:
    notes: list[str] = []
    with naming(path) as name:
        found = parse_path(path, settings, notes, mapped=mapped)
        own = [describe_annotations(found, settings)] if found.annotations else []
        joined = []
        if settings.metadata is not None:
            before, found = found, with_metadata(found, settings.metadata, settings, notes)
            joined = [name for name in found.annotations if name not in before.annotations]
        data: Data
        if isinstance(found, Matrix):
            data = as_matrix(found, settings, notes)
            items = counted(data.n_items, "item")
            summary = [f"Read {name}: {data.kind} between {items}, as {found.form}."]
        else:
            data = as_points(found, settings, notes)
            summary = describe_points(name, data, found, settings)
    (summary if settings.features else notes).extend(own)
    if joined:
        summary.append(f"Annotations from {settings.metadata}: {listed(joined)}.")
    # What `Points` chose by itself, such as an AnnData's matrix, is remembered too.
    chosen = {"sheet": data.use_rep} if isinstance(data, Points) and data.use_rep else {}
    data.read_settings = settings.to_json() | chosen
    return _Reading(data, summary, notes)
