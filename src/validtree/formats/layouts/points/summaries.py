"""Rows that summarise the others, such as totals and means, at either end of a table.

The numbers decide: a row is a summary only if it holds a statistic of the other rows. Its label
sets how much agreement is needed, since a firm may be named Total and a sum may have any name.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from validtree.formats.tables.column_names import words_of
from validtree.runtime.arrays import Array

READ_COUNTERS = {
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
}
"""The rows that htseq-count and STAR add to the genes. Their names alone are proof."""

_NAMES = {
    "sum": "totals? (sub|grand)totals? sums? all overall σ ∑ gesamt\\w* insgesamt summ[ea] somm[ea]"
    " ensemble tota(al|le|les|lt|is) totaux s[ou]ma som razem ogółem celkem összesen toplam"
    " yhteensä итого? всего сумма 合计 总计 合計 總計 総計 計 합계 총계",
    "mean": "means? averages? avg ave overall mittel(wert)? durchschnitt moyenne m[eé]dia promedio"
    " gemiddelde średnia среднее 平均\\w? 평균",
    "median": "m[eé]dian[ae]? медиана 中位数 中央値",
    "min": "min minimum",
    "max": "max maximum",
    "sd": "sd std stdev stddev deviation",
    "count": "n count",
}
_PATTERNS = {
    statistic: re.compile(rf"\b({names.replace(' ', '|')})\b", re.IGNORECASE)
    for statistic, names in _NAMES.items()
}
_STATISTICS: dict[str, Callable[[Array], Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "sd": lambda values: np.std(values, ddof=1),
    "count": len,
}
_CENTRAL = {"sum", "mean", "median"}  # an item can easily equal one of the other statistics
_MOST_ROWS, _MOST_WORDS, _COLUMNS_TESTED = 10, 8, 200
_CONVINCING_DIGITS = 4  # that so many agree by chance is too unlikely to matter
_COMMON_SHARE, _FEW, _NEARLY_ALL = 0.05, 0.2, 0.9
_SUM_RTOL = 2e-3  # for a sum that was taken before its terms were rounded


class Summaries(NamedTuple):
    """The number of last rows that are summaries, and whether the last only looks like one."""

    n_rows: int = 0
    is_doubtful: bool = False


class _Agreement(NamedTuple):
    """The values of a row that equal a statistic, and the number of columns that could tell."""

    values: list[float]
    n_tested: int

    @property
    def share(self) -> float:
        return len(self.values) / max(1, self.n_tested)

    @property
    def n_digits(self) -> int:
        return sum(len(_decimal(value).as_tuple().digits) for value in set(self.values))


def names_summary(label: str) -> bool:
    """Return whether a label, such as `Total:` or `Mean (all sites)`, names a statistic."""
    return bool(_statistics_named(label))


def _statistics_named(label: str) -> set[str]:
    if len(label.split()) > _MOST_WORDS:  # a comment, or a survey's question
        return set()
    label = label.replace("_", " ")
    return {name for name, pattern in _PATTERNS.items() if pattern.search(label)}


def find_summaries(
    values: Array, label_of: Callable[[int], str | None], *, are_columns: bool = False
) -> Summaries:
    """Return how many of a table's last rows summarise the rows above them.

    Args:
        label_of: Gives the text that names a row: blank if only this row has none, and `None` if
            nothing sets it apart.
        are_columns: Whether `values` is a table transposed. One formula then fills a summary,
            whereas a row of totals may sum only some columns.
    """
    n = len(values)

    def named(row: int) -> set[str]:
        label = label_of(row)
        return {"sum", "mean"} if label == "" else _statistics_named(label or "")

    def summarises(row: int, first: int) -> bool:
        found = _agreement(values[row], values[:first], named(row))
        # A label such as `Total` needs less proof than `total_bill` does.
        is_plain = len(set(words_of(label_of(row) or "")) - {"grand"}) <= 1
        if not (is_plain or found.n_digits >= _CONVINCING_DIGITS):
            return False
        if are_columns:
            return found.share >= _NEARLY_ALL
        return found.share > 0.5 or (
            "sum" in named(row) and _totals_some(values[row], values[:first])
        )

    n_named = len(list(takewhile(named, range(n - 1, max(1, n - 1 - _MOST_ROWS), -1))))
    for first in range(n - n_named, n):
        verified = [row for row in range(first, n) if summarises(row, first)]
        if first in verified and (len(verified) > 1 or named(first) & _CENTRAL):
            return Summaries(n - first)
    if not n_named:
        return Summaries()
    # It may total more rows than the table still has.
    is_largest = np.all(values[-1] >= np.fmax.reduce(values[:-1]), where=~np.isnan(values[-1]))
    is_partial = bool(_agreement(values[-1], values[:-1], named(n - 1) & _CENTRAL).values)
    return Summaries(0, is_partial or ("sum" in named(n - 1) and bool(is_largest)))


def find_unnamed_sums(values: Array) -> Summaries:
    """Return whether the last row, whatever its label, is the sum of the others in every column."""
    if len(values) < 4 or values.shape[1] < 2:
        return Summaries()
    sums = []
    for column in values.T[:_COLUMNS_TESTED]:  # most tables are cleared by their first column
        total = np.nansum(column[:-1], dtype=np.float64)
        if not np.isclose(column[-1], total, rtol=1e-6, atol=0):
            return Summaries()
        if np.count_nonzero(column[:-1]) > 2 and abs(total) > np.nanmax(
            abs(column[:-1]), initial=0
        ):
            sums.append(float(column[-1]))
    if len(set(sums)) < 2:
        return Summaries()
    is_sure = _Agreement(sums, len(sums)).n_digits >= _CONVINCING_DIGITS or len(values) > 5
    return Summaries(int(is_sure), not is_sure)


def _totals_some(row: Array, above: Array) -> bool:
    """Return whether a row sums some columns: beyond chance, or while it averages all others."""
    exact = _agreement(row, above, {"sum"}, sum_rtol=1e-6)
    if exact.n_digits >= _CONVINCING_DIGITS and exact.share >= _FEW:
        return True
    has_sums = bool(_agreement(row, above, {"sum"}).values)
    return has_sums and _agreement(row, above, {"sum", "mean"}).share == 1


def _agreement(
    row: Array, above: Array, statistics: set[str], sum_rtol: float = _SUM_RTOL
) -> _Agreement:
    """Compare a row with statistics of the rows above, as far as it shows its decimals."""
    agreeing, n_tested = [], 0
    for value, column in zip(row[:_COLUMNS_TESTED], above.T, strict=False):
        column = column[np.isfinite(column)].astype(np.float64)
        if not np.isfinite(value) or len(column) < 2 or not (column.any() or value):
            continue  # zeros agree with every statistic, and so tell nothing
        if statistics <= {"mean", "median"} and (column == value).all():
            continue
        n_tested += 1
        rounding = 0.5 * 10.0 ** min(0, int(_decimal(value).as_tuple().exponent))
        is_common = value % 1 == 0 and 1 < (column == value).sum() > _COMMON_SHARE * len(column)
        for name in statistics:
            exact = _STATISTICS[name](column)
            rtol = sum_rtol if name == "sum" and (column % 1).any() else 1e-6
            # On a scale of 1 to 5, every third answer is the mean, rounded.
            slack = 0 if is_common and name == "mean" else rounding
            if abs(value - exact) <= slack + rtol * abs(exact):
                agreeing.append(float(value))
                break
    return _Agreement(agreeing, n_tested)


def _decimal(value: float) -> Decimal:
    """Return a value with only its significant digits."""
    return Decimal(str(value)).normalize()
