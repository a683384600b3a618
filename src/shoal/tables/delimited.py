"""Delimited text to a table whose cells are as they were written.

Polars reads a regular file. It stops at some irregular ones without saying where, and pads short
rows without saying so. Those files are first cut into records, which are checked and made regular.
"""

import io
from collections.abc import Callable, Iterator
from itertools import islice

import polars as pl

from shoal.errors import InputError
from shoal.tables.footers import NO_REST, Rest, without_footer, without_remarks, without_totals
from shoal.tables.layout import Layout, find_layout
from shoal.tables.limits import check_padding
from shoal.tables.records import Text, all_records, as_plain, first_records, literal, tighten_quotes
from shoal.tables.spelling import SURE_POINT
from shoal.tables.table import Table, unused_name
from shoal.tables.wording import counted, warn

_FIRST_ROWS, _LAST_BYTES = 100, 1_000


def parse_table(
    text: Text, header: bool | None, may_parse: Callable[[str], bool] | None = None
) -> Table:
    """Read the rows of data in `text`.

    A column of plain fractions arrives as Float64, which is quicker, if its name is one that the
    caller `may_parse`.
    """
    layout = find_layout(text, header)
    if may_parse is not None:
        floats = (place for place in _fractions(text, layout) if may_parse(layout.header[place]))
        layout = layout._replace(floats=frozenset(floats))
    table = parse_rows(text, layout)
    if table.cells.is_empty():
        raise InputError(f"{text.name} has column names but no rows.")
    names = column_names(layout.header, blank_columns(table.cells, layout.header))
    columns = table.cells.to_dict()
    return table._replace(cells=pl.DataFrame([columns[n].alias(names[n]) for n in names]))


def _fractions(text: Text, layout: Layout) -> Iterator[int]:
    """Yield the columns that hold only plain numbers at both ends, some of them with a point."""
    rows = first_records(text.head(), layout.separator, _FIRST_ROWS)
    ending = text.data[text.data.rfind(b"\n", 0, -_LAST_BYTES) + 1 :]
    ends = [row.cells for row in rows if row.line >= layout.first_line]
    if len(ending) < len(text.data):
        ends += [row.cells for row in first_records(ending.decode(), layout.separator, _LAST_BYTES)]
    if {len(row) for row in ends} == {len(layout.header)}:
        for place, cells in enumerate(map("\n".join, zip(*ends, strict=True))):
            if not cells.strip("0123456789.-+eE\n") and SURE_POINT.search(cells):
                yield place


def parse_rows(text: Text, layout: Layout, rest: Rest = NO_REST) -> Table:
    """Read a file, or a piece of it, into numbered columns. Only its end can hold a footer."""
    layout, head = (
        layout._replace(first_line=max(layout.first_line - text.lines_before, 1)),
        text.head(),
    )
    check_padding(text.data, len(layout.header), text.name)
    plain = layout.separator != " " and tighten_quotes(head, layout.separator) == head
    cells = _parse_regular(text.data, layout) if plain else None
    if cells is None:
        cells = _parse_irregular(text, layout._replace(floats=frozenset()), is_end=not rest.goes_on)
    rows = _data_rows(cells, layout.header, text.name)
    rows = rows if rest.goes_on else without_remarks(cells, rows, text.name)
    rows = without_totals(cells, rows, text.name, rest)
    cells = cells.head(len(rows)) if rows.last() in (None, len(rows) - 1) else cells[rows]

    def place_of(row: int) -> str:
        return text.place(all_records(text, layout.separator, layout.first_line)["line"][rows[row]])

    return Table(cells, text.name, separator=layout.separator, place_of=place_of)


def _is_blank(cells: pl.Series) -> pl.Series:
    """Mark the cells that hold nothing but spaces."""
    if cells.dtype != pl.String:
        return cells.is_null()
    return ~cells.alias("").str.contains(r"\S").fill_null(False)


def _read(data: bytes, layout: Layout, skip_lines: int = 0, cut: bool = False) -> pl.DataFrame:
    """Pad the rows that are short. Those that are long raise an error, unless they are `cut`."""
    return pl.read_csv(
        as_plain(data),
        has_header=False,
        skip_lines=skip_lines,
        separator=layout.separator,
        schema={
            str(n): pl.Float64 if n in layout.floats else pl.String
            for n in range(len(layout.header))
        },
        missing_columns="insert",
        extra_columns="ignore" if cut else "raise",
        truncate_ragged_lines=cut,
        raise_if_empty=False,
    )


def _parse_regular(data: bytes, layout: Layout) -> pl.DataFrame | None:
    """Return a row for each record if each has a cell for every column, and otherwise None."""
    width = len(layout.header)
    try:
        cells = _read(data, layout, layout.first_line - 1)
    except (pl.exceptions.PolarsError, OSError):
        return _parse_regular(data, layout._replace(floats=frozenset())) if layout.floats else None
    if width == 1:
        return None if _is_blank(cells.to_series()).any() else cells
    if not cells.to_series(width - 1).has_nulls():
        return cells

    # A null in the last column is an empty cell, a short row or a blank line. Counting tells which.
    start = sum(map(len, islice(io.BytesIO(data), layout.first_line - 1)))
    separators = data.count(layout.separator.encode(), start)
    if data.find(b'"', start) >= 0:
        inside = pl.col(pl.String).str.count_matches(layout.separator, literal=True).sum()
        separators -= sum(own.item() for own in cells.select(inside))
    if separators != cells.height * (width - 1):
        cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    return cells if separators == cells.height * (width - 1) else None


def _parse_irregular(text: Text, layout: Layout, is_end: bool) -> pl.DataFrame:
    separator, width = layout.separator, len(layout.header)
    records = all_records(text, separator, layout.first_line)
    records = without_footer(records, width, text.name) if is_end else records
    record, excess = pl.col("record"), pl.col("width").cast(pl.Int64) - width
    trailing = record.str.extract(rf'((?:{literal(separator)}(?:""| *))*)$')
    empty_cells = trailing.str.count_matches(separator, literal=True)
    if (long := records.filter(excess > 0).filter(excess > empty_cells)).height:
        raise InputError(
            f"{text.place(long['line'][0])}: there are {long['width'][0]} cells, but the table has "
            f"{counted(width, 'column')}. Put quotes around any cell that holds the separator, "
            "or name the right `separator`."
        )
    short = records.filter(excess < 0).filter(record.str.strip_chars(f" {separator}") != "")
    if short.height:
        warn(
            f"{text.name} has {counted(short.height, 'row')} with fewer than {width} cells, the "
            f"first on line {text.lines_before + short['line'][0]}. The last columns are taken to "
            "be empty there."
        )
    data = io.BytesIO()
    records.select(record).write_csv(data, include_header=False, quote_style="never")
    return _read(data.getvalue(), layout, cut=True)


def _data_rows(cells: pl.DataFrame, header: list[str], name: str) -> pl.Series:
    """Number all but empty rows, and the headers that joining files leaves."""
    # Few rows are suspects by their first named cell, so the other cells are seldom looked at.
    column = next((index for index, title in enumerate(header) if title), 0)
    kept = (key := cells.to_series(column)).is_not_null()
    if key.dtype == pl.String:
        key = key.str.strip_chars()
        kept &= key.ne_missing(header[column]) & key.ne_missing("")
    if kept.all():
        return kept.arg_true()
    suspects = (~kept).arg_true()
    titles = [pl.nth(i).str.strip_chars().eq_missing(t) for i, t in enumerate(header) if t]
    empty, repeat = (
        cells[suspects]
        .cast(pl.String)
        .select(
            empty=pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == ""),
            repeat=pl.all_horizontal(titles) if len(titles) > 1 else False,
        )
    )
    if repeat.any():
        warn(f"Skipped {counted(int(repeat.sum()), 'repeat')} of the header in {name}.")
    return kept.scatter(suspects, ~empty & ~repeat).arg_true()


def blank_columns(cells: pl.DataFrame, header: list[str]) -> list[bool]:
    """Mark the columns that have neither a name nor a value."""
    return [
        not title and _is_blank(column).all() for title, column in zip(header, cells, strict=True)
    ]


def column_names(header: list[str], blank: list[bool]) -> dict[str, str]:
    """Give each column that is not `blank` a name of its own, by its number."""
    kept = [(str(number), title) for number, title in enumerate(header) if not blank[number]]
    titles, used, names = set(header), set(), {}
    for position, (number, title) in enumerate(kept, 1):
        if not title or title in used:
            title = unused_name(title or f"column_{position}", titles)
            titles.add(title)
        used.add(title)
        names[number] = title
    return names
