"""What stands under the rows of a table, and is none of them: remarks and totals."""

import math
import re

import polars as pl

from shoal.tables.spelling import is_amount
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
    return [cell.strip() for cell in cells.row(row) if cell and cell.strip()]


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


def without_totals(cells: pl.DataFrame, rows: pl.Series, name: str) -> pl.Series:
    """Drop the last rows if they sum up the others, and any subtotals that go with them."""
    for _ in range(min(_MOST_FOOTER_ROWS, len(rows) - 1)):
        label, *sums = sorted(_filled(cells, rows[-1]), key=is_amount)
        if is_amount(label) and _is_sum(cells, rows):
            warn(f"Skipped the last row of {name}, which is the sum of those above.")
            return rows.head(-1)
        if not (TOTAL.fullmatch(label) and all(map(is_amount, sums))):
            break
        if cells.head(rows[-1]).select(pl.any_horizontal(pl.all() == label).any()).item():
            break
        warn(f"Skipped the last row of {name}, which is headed {label!r}.")
        place = [(cell or "").strip() for cell in cells.row(rows[-1])].index(label)
        rows = rows.head(-1)
        if label.lower().startswith("grand"):
            rows = _without_subtotals(cells.to_series(place), rows, name)
    return rows


def _without_subtotals(column: pl.Series, rows: pl.Series, name: str) -> pl.Series:
    """A spreadsheet heads each with the value above it, in the column of the grand total."""
    labels = column.gather(rows).str.strip_chars()
    stems = labels.str.extract(r"^(.+) Total$")
    is_subtotal = (stems == labels.forward_fill().shift()).fill_null(False)
    if is_subtotal.any():
        warn(f"Skipped {counted(int(is_subtotal.sum()), 'row')} of subtotals in {name}.")
    return rows.filter(~is_subtotal)


def _is_sum(cells: pl.DataFrame, rows: pl.Series) -> bool:
    """Recognise a last row of totals that has no label."""
    filled = [column for column in cells if (column[rows[-1]] or "").strip()]
    # One number may be a sum by chance, unless its row also lacks what all the others have.
    is_odd = len(filled) > 1 or any(column.null_count() == 1 for column in cells)
    return is_odd and all(_ends_in_sum(column, rows) for column in filled)


def _ends_in_sum(column: pl.Series, rows: pl.Series) -> bool:
    def numbers(rows: pl.Series) -> pl.Series:
        return column.gather(rows).str.replace(",", ".").cast(pl.Float64, strict=False)

    # Few last numbers stand out, so the whole column is seldom parsed.
    *near, last = numbers(rows.tail(_ROWS_COMPARED)).fill_null(0)
    if last <= max(near):
        return False
    terms = numbers(rows.head(-1))
    return (terms != 0).sum() >= _FEWEST_TERMS and math.isclose(terms.sum(), last)
