"""What `missing`, `min_present` and `na` do to a table of features and its annotations."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from validtree.data.features.anndata import is_anndata
from validtree.data.features.missing import fewest_values
from validtree.data.features.spelling import plain_spelling
from validtree.data.metrics.registry import CODED
from validtree.data.numbers import is_frame, is_sparse
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.settings import Settings
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

_MOST_ITEMS_NAMED = 6


def completed(
    table: FeatureTable, settings: Settings, notes: list[str], old: Any = None
) -> FeatureTable:
    """Drop incomplete items or fill their gaps, as the settings say. `Points` fills in means.

    Args:
        old: For new items, the values of those that they join, which set the usual share of gaps.
    """
    if is_sparse(table.values) or is_anndata(table.values):
        fills = settings.missing not in ("error", "pairwise")
        settings.refuse(["min_present", *["missing"] * fills], "sparse points or an AnnData")
        return table
    metric = settings.metric or table.metric
    missing = settings.missing or ("pairwise" if metric in CODED else "error")
    if missing == "zero" and (is_frame(table.values) or table.values.dtype.kind not in "biuf"):
        raise InputError(f"{settings.spell('missing', 'zero')} is for a table of numbers.")
    if (least := settings.min_present) is not None:
        too_few = _shares_present(_gaps(table.values)) < least
        table = _without_items(table, too_few, f"under {100 * least:g}% of the values", notes)
    if missing == "error" or not (gaps := _gaps(table.values)).any():
        return table
    if missing == "drop":
        return _without_items(table, gaps.sum(axis=1) > 0, "missing values", notes)
    if missing == "pairwise":
        usual = _gaps(old) if old is not None and metric == "mismatches" else gaps
        _refuse_scant_items(table, gaps, usual, metric, settings)
        return table
    filling = "0" if missing == "zero" else "features' means"
    notes.append(f"Filled {counted(int(gaps.sum()), 'missing value')} with {filling}.")
    return replace(table, values=np.where(gaps, 0, table.values)) if missing == "zero" else table


def _shares_present(gaps: Bools) -> Floats:
    return np.asarray((gaps.shape[1] - gaps.sum(axis=1)) / gaps.shape[1])


def _gaps(values: Any) -> Bools:
    if is_frame(values):
        return np.asarray(values.isna())
    blank = {"S": b"", "O": ""}.get(values.dtype.kind)
    return np.asarray(np.isnan(values) if blank is None else values == blank)


def _refuse_scant_items(
    table: FeatureTable, gaps: Bools, usual: Bools, metric: object, settings: Settings
) -> None:
    """Refuse items with too few values to compare. The default asks more of alleles."""
    is_default = settings.missing is None and settings.min_present is None
    width, shares = gaps.shape[1], _shares_present(gaps)
    needed = fewest_values(usual, metric, strict=is_default) / usual.shape[1]
    if not len(rows := np.flatnonzero(shares < needed)):
        return
    # The roundest share that leaves out just these items.
    low, high = shares[rows].max(), shares.min(where=shares >= needed, initial=1)
    least = next(
        (x for digits in range(1, 9) if low < (x := round(needed, digits)) <= high), needed
    )
    named = ", ".join(
        f"{listed([table.labels[row]]) if table.labels else f'item {row}'} ({shares[row]:.0%})"
        for row in rows[:_MOST_ITEMS_NAMED]
    )
    message = (
        f"Too few of the {width:,} values are present in {counted(len(rows), 'item')}: "
        f"{named}{', …' * (len(rows) > _MOST_ITEMS_NAMED)}. Such an item lies near those of every "
        f"group. To leave out just these, use {settings.spell('min_present', least)}."
    )
    if shares.min() >= fewest_values(usual, metric) / usual.shape[1]:
        message += f" To keep them, use {settings.spell('missing', 'pairwise')}."
    raise InputError(message)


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
    """Return annotations with a blank for each code for a missing value but 0, a common class."""
    if not (spellings := set(map(plain_spelling, codes)) - {"0"}):
        return annotations

    def blanked(cells: list[str]) -> list[str]:
        gaps = {cell for cell in set(cells) if plain_spelling(cell) in spellings}
        return ["" if cell in gaps else cell for cell in cells] if gaps else cells

    return {name: blanked(cells) for name, cells in annotations.items()}
