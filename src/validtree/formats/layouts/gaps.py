"""What the settings `missing` and `na` do to a table of features and its annotations."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from validtree.data.features.anndata import is_anndata
from validtree.data.features.missing import fewest_values
from validtree.data.features.spelling import plain_spelling
from validtree.data.metrics.registry import CODED
from validtree.data.numbers import is_frame, is_sparse
from validtree.formats.layouts.features import FeatureTable
from validtree.formats.settings import Settings
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed


def completed(table: FeatureTable, settings: Settings, notes: list[str]) -> FeatureTable:
    """Drop incomplete items or fill their gaps, as the settings say. `Points` fills in means."""
    if is_sparse(table.values) or is_anndata(table.values):
        if settings.missing not in ("error", "pairwise"):
            settings.refuse(["missing"], "sparse points or an AnnData")
        return table
    metric = settings.metric or table.metric
    missing = settings.missing or ("pairwise" if metric in CODED else "error")
    if missing == "zero" and (is_frame(table.values) or table.values.dtype.kind not in "biuf"):
        raise InputError(f"{settings.spell('missing', 'zero')} is for a table of numbers.")
    if missing == "error" or not (gaps := _gaps(table.values)).any():
        return table
    if missing == "drop":
        return _without_items(table, gaps.sum(axis=1) > 0, "missing values", notes)
    if missing == "pairwise":
        return _without_scant_items(table, gaps, metric, settings, notes)
    filling = "0" if missing == "zero" else "features' means"
    notes.append(f"Filled {counted(int(gaps.sum()), 'missing value')} with {filling}.")
    return replace(table, values=np.where(gaps, 0, table.values)) if missing == "zero" else table


def _gaps(values: Any) -> Bools:
    if is_frame(values):
        return np.asarray(values.isna())
    blank = {"S": b"", "O": ""}.get(values.dtype.kind)
    return np.asarray(np.isnan(values) if blank is None else values == blank)


def _without_scant_items(
    table: FeatureTable, gaps: Bools, metric: object, settings: Settings, notes: list[str]
) -> FeatureTable:
    """Drop the items with too few values to compare. The default asks more of alleles."""
    width = gaps.shape[1]
    n_values = width - gaps.sum(axis=1)
    needed = fewest_values(gaps, metric, strict=settings.missing is None)
    too_few, least = n_values < needed, fewest_values(gaps, metric)
    table = _without_items(table, too_few, f"under {needed:,} of the {width:,} values", notes)
    if (n_values[too_few] >= least).any():
        notes[-1] += f" {settings.spell('missing', 'pairwise')} keeps those with {least:,} or more."
    return table


def _without_items(table: FeatureTable, unfit: Bools, fault: str, notes: list[str]) -> FeatureTable:
    """Drop the items that have this fault. Unlabelled items keep their numbers as labels."""
    if not unfit.any():
        return table
    if unfit.all():
        raise InputError(f"Every item has {fault}, so dropping those would leave none.")

    def pick(texts: list[str], rows: Ints) -> list[str]:
        return [texts[row] for row in rows]

    labels = table.labels or list(map(str, range(table.n_items)))
    dropped, kept = pick(labels, np.flatnonzero(unfit)), np.flatnonzero(~unfit)
    notes.append(f"Dropped {counted(len(dropped), 'item')} with {fault}: {listed(dropped)}.")
    annotations = {name: pick(texts, kept) for name, texts in table.annotations.items()}
    values = table.values.take(kept, axis=0)
    return replace(table, values=values, labels=pick(labels, kept), annotations=annotations)


def without_codes(annotations: dict[str, list[str]], codes: Iterable[str]) -> dict[str, list[str]]:
    """Return annotations with a blank for each of these codes for a missing value."""
    if not (spellings := set(map(plain_spelling, codes))):
        return annotations

    def blanked(cells: list[str]) -> list[str]:
        gaps = {cell for cell in set(cells) if plain_spelling(cell) in spellings}
        return ["" if cell in gaps else cell for cell in cells] if gaps else cells

    return {name: blanked(cells) for name, cells in annotations.items()}
