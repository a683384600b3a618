"""Where the table is in a text file: its separator, the lines above it, and its header.

Only the first rows are looked at. A guess that the owner might not expect is reported in a warning.
"""

import contextlib
from itertools import islice, pairwise
from statistics import median_high, mode
from typing import NamedTuple

from shoal.errors import InputError
from shoal.tables.records import SEPARATORS, QuoteError, Record, records
from shoal.tables.spelling import is_amount, is_missing
from shoal.tables.wording import shortened, warn, warn_of_skipped

_SAMPLE_ROWS = 200
_YEARS = range(1800, 2200)


class Layout(NamedTuple):
    """`header` holds a cell per column, empty if it has no name. Data starts at `first_line`."""

    separator: str
    header: list[str]
    first_line: int


def find_layout(text: str, name: str, separator: str | None, header: bool | None) -> Layout:
    """Work out from the start of a file whatever `separator` and `header` leave open."""
    separator = separator or _find_separator(text)
    rows = _sample(text, separator)
    if not rows:
        # A broken quote is why there is no row, if this raises.
        next(records(text, separator, name), None)
        raise InputError(f"{name} is empty.")
    titles = _count_titles(rows)
    first, *below = rows[titles:]
    if header is None:
        header = _has_header(first, below, name, under_title=titles > 0)
    if titles:
        warn_of_skipped(name, titles, _filled(rows[0])[0])
    if not header:
        return Layout(separator, [""] * len(first.cells), first.line)
    last_line = first.line + sum(cell.count("\n") for cell in first.cells)
    if below and not "".join(below[0].cells).strip("-= %$£€"):
        last_line = below[0].line
        warn(f"Skipped line {last_line} of {name}, which holds only dashes or signs of units.")
    return Layout(separator, [cell.strip() for cell in first.cells], last_line + 1)


def _filled(row: Record) -> list[str]:
    return [cell for cell in row.cells if cell.strip()]


def _sample(text: str, separator: str) -> list[Record]:
    rows = []
    # The text may end inside a quoted cell, and the separator may be the wrong one.
    with contextlib.suppress(QuoteError):
        for row in islice(filter(_filled, records(text, separator, "")), _SAMPLE_ROWS):
            rows.append(row)
    return rows


def _find_separator(text: str) -> str:
    """Choose the separator that cuts the most rows into the same number of cells."""

    def even_rows(separator: str) -> int:
        widths = [len(row.cells) for row in _sample(text, separator)]
        cut = [width for width in widths if width > 1]
        return cut.count(mode(cut)) if cut and 2 * len(cut) >= len(widths) else 0

    best = max(SEPARATORS, key=even_rows)
    if even_rows(best):
        return best
    # Spaces separate numbers. Between words, they are more likely part of a single column.
    spaced = _sample(text, " ")
    return " " if even_rows(" ") and any(map(is_amount, spaced[-1].cells)) else ","


def _count_titles(rows: list[Record]) -> int:
    """Count the rows above the table: titles, dates and remarks, which fill few of its columns."""
    usual = median_high(len(_filled(row)) for row in rows)
    for index, (row, following) in enumerate(pairwise(rows)):
        filled, next_filled = _filled(row), _filled(following)
        if len(row.cells) == 2 and not row.cells[0] and len(following.cells) == 2:
            return index  # One named column beside a frame's unnamed index.
        sparse = 2 * len(filled) <= usual or (row.cells[0].startswith("#") and len(filled) < usual)
        above_names = (
            bool(row.cells[0])
            and len(filled) < len(next_filled)
            and not any(map(is_amount, next_filled))
        )
        if not sparse and not above_names:
            return index
        if len(filled) == len(row.cells) == len(following.cells) > 1:
            return index
        if len(row.cells) == len(following.cells) and all(map(is_amount, filled)):
            return index  # A first row of data that has gaps.
    return len(rows) - 1


def _has_header(first: Record, below: list[Record], name: str, under_title: bool) -> bool:
    """Take the first row for names, unless it holds numbers where the rows below it do."""
    tops = [
        cell.strip()
        for column, cell in enumerate(first.cells)
        if not is_missing(cell) and _holds_numbers(below or [first], column)
    ]
    numbers = [cell for cell in tops if is_amount(cell)]
    if 2 * len(numbers) <= len(tops):
        return True
    if under_title or _could_be_names(numbers):
        cure = (
            "The line above it has fewer cells: if that is the header, check the `separator` and "
            "put quotes around decimal commas. Otherwise"
            if under_title
            else "Put a row of names that are not numbers above the data, or"
        )
        raise InputError(
            f"{name}, line {first.line}: cannot tell whether "
            f"{shortened(', '.join(_filled(first)))!r} names the columns or is a row of data. "
            f"{cure} say which it is with `header=True` or `header=False`."
        )
    warn(
        f"The first line of {name} holds numbers, so it is read as data and the columns are "
        "called column_1, column_2 and so on. If it names the columns, give `header=True`."
    )
    return False


def _holds_numbers(rows: list[Record], column: int) -> bool:
    cells = [row.cells[column] for row in rows if column < len(row.cells)]
    cells = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_amount, cells)) > len(cells)


def _could_be_names(numbers: list[str]) -> bool:
    """Recognise years, and the 0, 1, 2 that a frame without names is saved with."""
    if len(numbers) < 2 or not all(cell.isdecimal() for cell in numbers):
        return False
    values = [int(cell) for cell in numbers]
    years = all(value in _YEARS for value in values) and len(set(values)) == len(values)
    return years or values == list(range(len(values)))
