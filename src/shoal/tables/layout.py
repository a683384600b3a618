"""Where the table is in a text file: its separator, the lines above it, and its header.

Only the first rows are looked at. A guess that the owner might not expect is reported in a warning.
"""

import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise
from statistics import median_high, mode
from typing import NamedTuple

from shoal.errors import InputError
from shoal.tables.limits import check_width
from shoal.tables.records import SEPARATORS, Record, Text, all_records, first_records
from shoal.tables.spelling import is_amount, is_missing
from shoal.tables.wording import shortened, warn, warn_of_skipped

_SAMPLE_ROWS = 200
_YEARS = range(1800, 2200)


class Layout(NamedTuple):
    """`header` holds a cell per column, empty if it has no name. Data starts at `first_line`.

    The columns at the places `floats` are parsed as the rows are cut, if all their cells allow it.
    """

    separator: str
    header: list[str]
    first_line: int
    floats: frozenset[int] = frozenset()


def find_layout(text: Text, header: bool | None) -> Layout:
    """Work out from the start of a file its separator, and whatever `header` leaves open."""
    head = text.head()
    separator = text.separator or find_separator(head)
    rows = first_records(head, separator, _SAMPLE_ROWS)
    if not rows:
        all_records(text, separator)  # This raises if a broken quote is why there is no row.
        raise InputError(f"{text.name} is empty.")
    check_width(max(len(row.cells) for row in rows), text.name)
    if header is not False and _has_row_names(rows, head, separator):
        warn(f"The header of {text.name} is one name short, so the first column names the rows.")
        rows[0], header = rows[0]._replace(cells=["", *rows[0].cells]), True
        titles = 0
    else:
        titles = count_titles(rows)
    first, *below = rows[titles:]
    if header is None:
        header = _has_header(first, below, text, under_title=titles > 0)
    if titles:
        warn_of_skipped(text.name, titles, rows[0].filled()[0])
    if not header:
        return Layout(separator, [""] * len(first.cells), first.line)
    last = first
    if len(below) > 1 and _is_units(below[0], below[1:]):
        last = below[0]
        warn(f"Skipped {text.place(last.line)}, which holds only dashes or units.")
    next_line = last.line + 1 + sum(cell.count("\n") for cell in last.cells)
    return Layout(separator, list(map(_title, first.cells)), next_line)


def _has_row_names(rows: list[Record], head: str, separator: str) -> bool:
    """Recognise what R's write.table saves: each row starts with a name that the header lacks."""
    first, *below = rows
    if any(len(row.cells) != len(first.cells) + 1 for row in below) or first.line != 1:
        return False
    if not any(row.cells[-1].strip() for row in below) or len(first.filled()) < len(first.cells):
        return False
    names = [row.cells[0] for row in below]
    if len(set(names)) < len(names) or not all(names) or any(map(is_amount, first.cells)):
        return False
    if names == [str(number) for number in range(1, len(names) + 1)]:
        return separator != "," or head.startswith('"')
    # Otherwise the line may be a title, or each row may have a stray comma or space.
    are_quoted = all(f'\n"{name}"{separator}' in head for name in names)
    is_row = any(map(is_amount, below[0].cells)) or (head.startswith('"') and len(first.cells) > 1)
    return is_row and (are_quoted or (separator == "\t" and len(first.cells) > 1))


def _title(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\n", " ").strip()


def _is_units(row: Record, below: list[Record]) -> bool:
    """Recognise a rule under the header, or a row with a unit over each column of numbers."""
    if not "".join(row.cells).strip("-=: %$£€"):
        return True
    units = row.filled()
    if any(map(is_amount, units)) or sum(not is_missing(cell) for cell in units) < 2:
        return False
    return all(holds_numbers(below, n) for n, cell in enumerate(row.cells) if cell.strip())


def find_separator(head: str) -> str:
    """Choose the separator that cuts the most rows into the same number of cells."""

    def even_rows(separator: str) -> int:
        if separator != " " and separator not in head:
            return 0
        widths = [len(row.cells) for row in first_records(head, separator, _SAMPLE_ROWS)]
        cut = [width for width in widths if width > 1]
        return cut.count(mode(cut)) if cut and 2 * len(cut) >= len(widths) else 0

    counts = {separator: even_rows(separator) for separator in SEPARATORS}
    if counts[best := max(counts, key=counts.__getitem__)]:
        return best
    # Spaces separate numbers. Between words, they are more likely part of a single column.
    spaced = first_records(head, " ", _SAMPLE_ROWS)
    return " " if even_rows(" ") and any(map(is_amount, spaced[-1].cells)) else ","


def count_titles(rows: list[Record]) -> int:
    """Count the rows above the table: titles, dates and remarks, which fill few of its columns."""
    usual = median_high(len(row.filled()) for row in rows)
    for index, (row, following) in enumerate(pairwise(rows)):
        filled, next_filled = row.filled(), following.filled()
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


def _has_header(first: Record, below: list[Record], text: Text, under_title: bool) -> bool:
    """Take the first row for names, unless it holds numbers or values as those below do."""

    def tops(amounts: bool) -> Iterator[str]:
        for column, cell in enumerate(first.cells):
            is_wanted = not is_missing(cell) and is_amount(cell) == amounts
            if is_wanted and holds_numbers(below or [first], column):
                yield cell.strip()

    numbers, words = list(tops(True)), tops(False)
    if not numbers and not _recurs(first, below):
        return True
    if len(list(islice(words, len(numbers) or 1))) == (len(numbers) or 1):
        return True
    if (under_title and numbers) or _could_be_names(numbers):
        cure = (
            "The line above it has fewer cells: if that is the header, check the `separator` and "
            "put quotes around decimal commas. Otherwise"
            if under_title
            else "Put a row of names that are not numbers above the data, or"
        )
        raise InputError(
            f"{text.place(first.line)}: cannot tell whether "
            f"{shortened(', '.join(first.filled()))!r} names the columns or is a row of data. "
            f"{cure} say which it is with `header=True` or `header=False`."
        )
    warn(
        f"The first line of {text.name} is like the others, so it is read as data and the columns "
        "are called column_1, column_2 and so on. If it names the columns, give `header=True`."
    )
    return False


def _recurs(first: Record, below: list[Record]) -> bool:
    """Say whether half the first row's cells come again among other values in their columns."""
    columns = zip(*(row.cells for row in below if row.cells != first.cells), strict=False)
    again = [
        bool(top.strip()) and top in cells and {*cells} != {top, ""}
        for top, cells in zip(first.cells, columns, strict=False)
    ]
    return 2 * sum(again) >= len(first.cells)


def holds_numbers(rows: list[Record], column: int) -> bool:
    """Say whether most of the values in a column are numbers."""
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
