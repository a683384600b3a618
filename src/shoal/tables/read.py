"""Reading tables and baskets from files: CSV and its kin, or Parquet, gzipped or not."""

from collections.abc import Collection, Sequence

import polars as pl

from shoal.errors import InputError
from shoal.tables.basket_lines import parse_baskets
from shoal.tables.delimited import parse_table
from shoal.tables.numbers import is_numeric, typed
from shoal.tables.paths import FilePath
from shoal.tables.records import checked_separator
from shoal.tables.source import read_content
from shoal.tables.spelling import without_gaps
from shoal.tables.table import Table
from shoal.tables.wording import counted, listed, warn


def read_cells(
    path: FilePath,
    *,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Table:
    """Read a table and leave its cells as they are. The parameters are those of `read_table`."""
    separator = None if separator is None else checked_separator(separator)
    content = read_content(path, encoding)
    if isinstance(content, bytes):
        return parse_table(content, str(path), separator, header)
    if content.is_empty():
        raise InputError(f"{path} has no rows.")
    return Table(content, str(path))


def read_table(
    path: FilePath,
    *,
    columns: Sequence[str] | None = None,
    text: bool | Collection[str] = False,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> pl.DataFrame:
    """Read a table from delimited text or Parquet, gzipped or not.

    From a text file, cells lose their outer spaces, empty cells are null and empty rows are
    dropped. A column of plain numbers becomes numeric, unless that would lose something, as it
    would of 007. Among numbers, NA and its kin are null. Parquet columns keep their types.

    Parameters
    ----------
    path
        The file.
    columns
        The columns to return, under these names, which may differ from the file's in case.
        By default, all.
    text
        The columns of a text file to keep as text whatever they hold, or True for all.
    separator
        The character between cells. By default it is found from the first lines.
    header
        Whether the first row names the columns. By default it does unless it holds numbers.
    encoding
        The encoding of a text file.
    """
    table = read_cells(path, separator=separator, header=header, encoding=encoding)
    names = table.cells.columns if columns is None else columns
    frame = pl.DataFrame({name: table.cells[table.find(name)] for name in names})
    if not table.is_text:
        return frame
    frame = _stripped(frame)
    frame = frame.filter(_holds_data(frame, table))
    kept = set(table.cells.columns) if text is True else set(map(table.find, text or ()))

    def converted(name: str) -> pl.Series:
        column = frame[name].alias("")
        if table.find(name) not in kept:
            return typed(column)
        return without_gaps(column) if is_numeric(column) else column

    return pl.DataFrame({name: converted(name) for name in frame.columns})


def read_rows(
    path: FilePath, *, separator: str | None, header: bool | None, encoding: str
) -> Table:
    """Do as `read_cells` does, but leave out the rows of a text file that are no data."""
    table = read_cells(path, separator=separator, header=header, encoding=encoding)
    if not table.is_text:
        return table
    cells = _stripped(table.cells)
    kept = _holds_data(cells, table)
    rows, line_of = kept.arg_true(), table.line_of
    return table._replace(
        cells=cells.filter(kept), line_of=line_of and (lambda row: line_of(rows[row]))
    )


def _stripped(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.select(pl.all().str.strip_chars().replace("", None))


def _holds_data(frame: pl.DataFrame, table: Table) -> pl.Series:
    """Mark all but empty rows, and the headers that joining several files leaves among the rows."""
    titles = [pl.nth(i).eq_missing(table.find(name)) for i, name in enumerate(frame.columns)]
    repeats = frame.select(repeat=pl.all_horizontal(titles)).to_series()
    filled = frame.select(filled=pl.any_horizontal(pl.all().is_not_null())).to_series()
    if frame.width > 1 and repeats.any():
        warn(f"Skipped {counted(int(repeats.sum()), 'repeat')} of the header in {table.name}.")
        return filled & ~repeats
    return filled


def read_basket_lines(
    path: FilePath,
    *,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    spaced_items: bool = False,
) -> pl.Series:
    """Read a file with a basket on each line, as a list of strings for each basket.

    Items lose their outer spaces, and may be quoted as in CSV. A line with no item is no basket.
    A Parquet file must have exactly one column of lists, which is returned as it is.

    Parameters
    ----------
    path
        The file, gzipped or not.
    separator
        The character between items. By default it is the comma, semicolon, tab or bar that the
        file uses, or else spaces; and a file that looks like a table with a header is refused.
    header
        Whether the first line is to be skipped. By default it is if it looks like a heading.
    spaced_items
        Whether items may hold spaces, so that a file with no other separator has one on each line.
    encoding
        The encoding of a text file.
    """
    separator = None if separator is None else checked_separator(separator)
    content = read_content(path, encoding)
    if isinstance(content, bytes):
        return parse_baskets(content, str(path), separator, header, "," if spaced_items else " ")
    lists = [column for column in content if column.dtype == pl.List]
    if len(lists) != 1:
        raise InputError(
            f"{path} does not have exactly one column of lists. Name the `basket` and `item` "
            f"columns among: {listed(content.columns)}."
        )
    return lists[0]
