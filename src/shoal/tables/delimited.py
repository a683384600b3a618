"""Delimited text to a table of text cells.

Polars reads a regular file. It stops at some irregular ones without saying where, and pads short
rows without saying so. Those files go through the csv module, which is slower but counts lines.
"""

import io
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from shoal.errors import InputError
from shoal.tables.layout import Layout, find_layout
from shoal.tables.records import Record, head, records, tighten_quotes
from shoal.tables.spelling import is_amount
from shoal.tables.table import Table, unused_name
from shoal.tables.wording import counted, shortened, warn

_BATCH_ROWS = 50_000
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)


def parse_table(data: bytes, name: str, separator: str | None, header: bool | None) -> Table:
    """Read the table in `data`, which is UTF-8 with line feeds."""
    start = head(data)
    layout = find_layout(start, name, separator, header)

    def rows() -> Iterator[Record]:
        every = records(data.decode(), layout.separator, name)
        return (row for row in every if row.line >= layout.first_line)

    plain = layout.separator != " " and tighten_quotes(start, layout.separator) == start
    cells = _parse_regular(data, layout) if plain else None
    if cells is None:
        cells = _parse_irregular(_without_footer(rows(), layout, name), len(layout.header), name)
    cells = _named(_without_total(_without_empty_end(cells), name), layout.header)
    if cells.is_empty():
        raise InputError(f"{name} has column names but no rows.")
    return Table(cells, name, layout.separator, lambda row: next(islice(rows(), row, None)).line)


def _is_blank(cells: pl.Expr) -> pl.Expr:
    """Mark the text cells that hold nothing but spaces."""
    return cells.str.strip_chars().fill_null("") == ""


def _schema(width: int) -> pl.Schema:
    return pl.Schema({str(column): pl.String() for column in range(width)})


def _parse_regular(data: bytes, layout: Layout) -> pl.DataFrame | None:
    """Return the cells if every line has exactly one for each column, and otherwise None."""
    lines = io.BytesIO(data)
    start = sum(map(len, islice(lines, layout.first_line - 1)))
    width = len(layout.header)
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            skip_lines=layout.first_line - 1,
            separator=layout.separator,
            infer_schema=False,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    if cells.width != width:
        return None
    cells.columns = _schema(width).names()
    if not cells.to_series(width - 1).has_nulls():
        return cells

    # A null in the last column is an empty cell, a short row or a blank line. Counting tells which.
    blank_end = data[len(data.rstrip(b"\n")) + 1 :].count(b"\n")
    cells = cells.head(cells.height - blank_end)
    if width == 1:
        return None if cells.to_series().has_nulls() else cells
    separators = data.count(layout.separator.encode(), start)
    if b'"' in data:
        inside = pl.all().str.count_matches(layout.separator, literal=True).sum()
        separators -= sum(cells.select(inside).row(0))
    if separators != cells.height * (width - 1):
        cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    return cells if separators == cells.height * (width - 1) else None


def _without_footer(rows: Iterator[Record], layout: Layout, name: str) -> Iterator[Record]:
    """Drop the last lines if they have no separator, as with "Source: ..." or "(12 rows)"."""
    held: list[Record] = []
    for row in rows:
        held.append(row)
        if len(row.cells) > 1 or len(layout.header) == 1:
            yield from held
            held.clear()
    if held:
        warn(
            f"Skipped {counted(len(held), 'line')} at the end of {name}, "
            f"from {shortened(held[0].cells[0])!r}."
        )


def _parse_irregular(rows: Iterator[Record], width: int, name: str) -> pl.DataFrame:
    short_lines = []

    def fitted(row: Record) -> list[str]:
        if any(cell.strip() for cell in row.cells[width:]):
            raise InputError(
                f"{name}, line {row.line}: there are {len(row.cells)} cells, but the table has "
                f"{counted(width, 'column')}. Put quotes around any cell that holds the separator, "
                "or name the right `separator`."
            )
        if len(row.cells) < width:
            short_lines.append(row.line)
        return row.cells[:width] + [""] * (width - len(row.cells))

    batches = [pl.DataFrame(schema=_schema(width))]
    while batch := [fitted(row) for row in islice(rows, _BATCH_ROWS)]:
        batches.append(pl.DataFrame(batch, _schema(width), orient="row"))
    if short_lines:
        warn(
            f"{name} has {counted(len(short_lines), 'row')} with fewer than {width} cells, the "
            f"first on line {short_lines[0]}. The last columns are taken to be empty there."
        )
    return pl.concat(batches).select(pl.all().replace("", None))


def _without_empty_end(cells: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows of bare separators that spreadsheets leave under a table."""
    filled = ~pl.all_horizontal(_is_blank(pl.all()))
    if cells.is_empty() or cells.tail(1).select(filled).item():
        return cells
    last = cells.select(filled.arg_true().max()).item()
    return cells.head(0 if last is None else last + 1)


def _without_total(cells: pl.DataFrame, name: str) -> pl.DataFrame:
    """Drop a last row that holds the word Total and otherwise only numbers."""
    if cells.height < 2:
        return cells
    label, *sums = (cell.strip() for cell in cells.row(-1) if cell and cell.strip())
    if not (_TOTAL.fullmatch(label) and all(map(is_amount, sums))):
        return cells
    if cells.head(-1).select(pl.any_horizontal(pl.all() == label).any()).item():
        return cells
    warn(f"Skipped the last row of {name}, which is headed {label!r}.")
    return _without_empty_end(cells.head(-1))


def _named(cells: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Give each column a name of its own, and drop those with neither a name nor a value."""
    kept = [
        (title, column)
        for title, column in zip(header, cells, strict=True)
        if title or not column.to_frame().select(_is_blank(pl.first()).all()).item()
    ]
    titles = set(header)
    columns: dict[str, pl.Series] = {}
    for position, (title, column) in enumerate(kept, 1):
        if not title or title in columns:
            title = unused_name(title or f"column_{position}", titles)
            titles.add(title)
        columns[title] = column
    return pl.DataFrame(columns)
