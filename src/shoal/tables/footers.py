"""What stands under the rows of a table, and is none of them: remarks and totals."""

import math
import re
from typing import NamedTuple

import polars as pl

from shoal.tables.spelling import is_amount, spelled
from shoal.tables.subtotals import Subtotals, find_subtotals, without_subtotals
from shoal.tables.wording import counted, shortened, warn

TOTAL = re.compile(
    r"(?:grand )?(?:total[es]?|totaal|summe|sum|gesamt(?:summe|ergebnis)?|average|mean)"
    r"(?: général| general| \(.*\))?:?",
    re.IGNORECASE,
)
"""What a row or a column is called that sums up the others."""

_MOST_FOOTER_ROWS = 5
_FEWEST_TERMS = 5
_ROWS_COMPARED = 50


class Rest(NamedTuple):
    """What a piece of a file must know of the other pieces. A whole file has no rest."""

    goes_on: bool = False
    """Whether more pieces follow, so that this one has no footer."""
    sums: tuple[float, ...] = ()
    """The sum of each column over the pieces before, if the last row might be their total."""
    subtotals: tuple[Subtotals, ...] = ()
    """Those that the last piece ends in."""


NO_REST = Rest()


def without_footer(records: pl.DataFrame, width: int, name: str) -> pl.DataFrame:
    """Drop the last lines if they have no separator, as with "Source: ..." or "(12 rows)"."""
    if width == 1 or records.is_empty() or records["width"][-1] > 1:
        return records
    rows = (records["width"] > 1).arg_true()
    end = rows[-1] + 1 if len(rows) else 0
    _warn_of_footer(name, records.height - end, records["record"][end])
    return records.head(end)


def _warn_of_footer(name: str, lines: int, first: str) -> None:
    warn(f"Skipped {counted(lines, 'line')} at the end of {name}, from {shortened(first)!r}.")


def _filled(cells: pl.DataFrame, row: int) -> list[str]:
    return list(filter(None, spelled(cells.row(row))))


def without_remarks(cells: pl.DataFrame, rows: pl.Series, name: str) -> pl.Series:
    """Drop the notes that stand under a table, set off by an empty row, each in a single cell."""
    for end in range(len(rows) - 1, max(len(rows) - 1 - _MOST_FOOTER_ROWS, 0), -1):
        remark, *others = _filled(cells, rows[end])
        if others or is_amount(remark):
            break
        if rows[end] > rows[end - 1] + 1 and len(_filled(cells, rows[end - 1])) > 1:
            _warn_of_footer(name, len(rows) - end, remark)
            return rows.head(end)
    return rows


def without_totals(cells: pl.DataFrame, rows: pl.Series, name: str, rest: Rest) -> pl.Series:
    """Drop the last rows if they sum up the others, and any subtotals that go with them."""
    if rest.goes_on:
        return without_subtotals(cells, rows, rest.subtotals, name)
    rows = without_subtotals(cells, rows, find_subtotals(cells), name)
    for _ in range(min(_MOST_FOOTER_ROWS, len(rows) - 1)):
        label, *sums = sorted(_filled(cells, rows[-1]), key=is_amount)
        if is_amount(label) and _is_sum(cells, rows, rest.sums or (0.0,) * cells.width):
            warn(f"Skipped the last row of {name}, which is the sum of those above.")
            return rows.head(-1)
        if not (TOTAL.fullmatch(label) and all(map(is_amount, sums))):
            break
        if any((own == label).any() for own in cells.head(rows[-1]) if own.dtype == pl.String):
            break
        warn(f"Skipped the last row of {name}, which is headed {label!r}.")
        rows = rows.head(-1)
    return rows


def _is_sum(cells: pl.DataFrame, rows: pl.Series, before: tuple[float, ...]) -> bool:
    """Recognise a last row of totals that has no label."""
    filled = [place for place, cell in enumerate(spelled(cells.row(rows[-1]))) if cell]
    # One number may be a sum by chance, unless its row also lacks what all the others have.
    is_odd = len(filled) > 1 or any(column.null_count() == 1 for column in cells)
    return is_odd and all(_ends_in_sum(cells.to_series(n), rows, before[n]) for n in filled)


def _numbers(cells: pl.Series) -> pl.Series:
    cells = cells.str.replace(",", ".", literal=True) if cells.dtype == pl.String else cells
    return cells.cast(pl.Float64, strict=False)


def _stands_out(tail: pl.Series, times: float = 1) -> bool:
    *near, last = (own or 0 for own in _numbers(tail.tail(_ROWS_COMPARED)).to_list())
    return bool(last > times * max(near, default=0))


def _ends_in_sum(column: pl.Series, rows: pl.Series, before: float) -> bool:
    # Few last numbers stand out, so the whole column is seldom parsed.
    if not _stands_out(column.gather(rows.tail(_ROWS_COMPARED))):
        return False
    numbers = _numbers(column.gather(rows))
    terms, last = numbers.head(-1), numbers[-1] or 0
    return (terms != 0).sum() >= _FEWEST_TERMS and math.isclose(before + float(terms.sum()), last)


def column_sums(cells: pl.DataFrame) -> list[float]:
    """Add up the plain numbers in each column of a piece."""
    return [float(_numbers(column).sum()) for column in cells]


def may_end_in_sum(cells: pl.DataFrame) -> bool:
    """Say whether one of a file's last rows, footer and all, may be a total that has no label."""
    for row in range(cells.height)[-2 * _MOST_FOOTER_ROWS :]:
        filled = (n for n, cell in enumerate(spelled(cells.row(row))) if cell)
        # The total of many pieces dwarfs its neighbours, as a last id or time does not.
        if all(_stands_out(cells.to_series(n).head(row + 1), 2) for n in filled):
            return True
    return False
