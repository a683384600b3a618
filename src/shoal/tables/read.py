"""The one way to a table, from a file of any format or from a caller's frame or array."""

import os
from collections.abc import Callable, Collection, Sequence
from typing import Any

import polars as pl

from shoal.compute.forks import require_polars
from shoal.compute.parameters import is_frame
from shoal.errors import InputError
from shoal.tables.arrays import array_table
from shoal.tables.categories import read_booleans, read_categories, read_ids, read_text
from shoal.tables.dates import read_dates, serial_days
from shoal.tables.delimited import parse_table
from shoal.tables.frames import frame_table
from shoal.tables.kinds import is_code_name, kind_of
from shoal.tables.lists import read_lists, read_vectors
from shoal.tables.numbers import read_numbers
from shoal.tables.paths import FilePath
from shoal.tables.reading import Reading
from shoal.tables.records import Text
from shoal.tables.source import read_content
from shoal.tables.spelling import sample_of
from shoal.tables.table import Table

# A float holds any whole number of fewer digits.
_LONG = 16
_LONG_DIGITS = rf"^-?[0-9]{{{_LONG},}}$"
_FIRST_CELLS = 100
_LONGEST_NAME = 200


def as_table(source: Any, reading: Reading | None = None) -> Table:
    """Return the rows of a file, a frame or a matrix. The cells are left as they are."""
    require_polars()
    reading = reading or Reading()
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return table_in(read_content(source, reading), source, reading)
    table = frame_table(source) if is_frame(source) else array_table(source, "the data")
    if table.cells.is_empty():
        raise InputError("The table has no rows.")
    return table._replace(reading=reading)


def table_in(
    content: Table | Text,
    path: FilePath,
    reading: Reading,
    may_parse: Callable[[str], bool] | None = None,
) -> Table:
    """Return the table in what `read_content` gave. `may_parse` is that of `parse_table`."""
    if isinstance(content, Table):
        return content
    return parse_table(content, reading.header, may_parse)._replace(path=path, reading=reading)


def read_table(
    path: FilePath,
    *,
    columns: Sequence[str] | None = None,
    text: bool | Collection[str] = False,
    **options: Any,
) -> pl.DataFrame:
    """Read a table from text, a workbook, Parquet, JSON Lines or NumPy, as the commands do.

    Columns of numbers, dates, yes and no, and lists get those types, however they are spelled.
    Gaps are null. Codes such as 007 stay text. Text loses its outer spaces, and values that differ
    only in case or Unicode form get their commonest spelling.

    Parameters
    ----------
    path
        The file, gzipped or not, or "-" for standard input.
    columns
        The columns to return, under these names, which may differ from the file's in case.
        By default, all.
    text
        The columns to keep as text, in their own case, whatever they hold. True stands for all.
    separator : str, optional
        The character between cells. By default it is found from the first lines.
    header : bool, optional
        Whether the first row names the columns. By default it does unless it holds numbers.
    encoding : str, default "utf-8"
        The encoding of a text file.
    sheet : str or int, optional
        The sheet of a workbook, by name or by number from 1.
    array : str, optional
        The array of a .npz file. By default it is the only matrix there.
    decimal : {".", ","}, optional
        The decimal mark. By default it is found from the numbers.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read 01/02/03. By default it is found from the dates.
    missing : str or list of str, optional
        Further words or numbers that stand for a gap.
    case_sensitive : bool, default False
        Keep apart the values that differ in case or Unicode form.

    Examples
    --------
    >>> read_table("examples/penguins.csv", columns=["Species", "body_mass_g"]).row(0)
    ('Adelie', 3750)
    """
    reading = Reading.of(options)
    may_parse = None if text or reading.decimal == "," else _may_be_amount
    table = table_in(read_content(path, reading), path, reading, may_parse)
    names = {name: table.find(name) for name in columns} if columns else None
    named = [text] if isinstance(text, str) else text or ()
    kept = set(table.cells.columns) if named is True else set(map(table.find, named))
    wanted = None if names is None else set(names.values())
    spelled = {
        name: dtype
        for name, dtype in table.cells.schema.items()
        if (table.is_text or isinstance(dtype, pl.String)) and (wanted is None or name in wanted)
    }
    if not spelled and names is None:
        return table.cells
    texts = (name for name, dtype in spelled.items() if isinstance(dtype, pl.String))
    kinds = {name: "id" if name in kept else _exact_kind(table, name) for name in texts}
    numeric = [name for name in spelled if kinds.get(name, "number") == "number"]
    numbers = read_numbers(table, numeric).to_dict()
    readers = {
        "number": lambda table, name: _as_written(table, name, numbers[name]),
        "date": read_dates,
        "boolean": read_booleans,
        "items": read_lists,
        "vector": lambda table, name: pl.Series(read_vectors(table, name)),
        "id": read_ids,
        "document": read_text,
    }
    typed = {name: readers.get(kind, read_categories)(table, name) for name, kind in kinds.items()}
    cells = table.cells.to_dict() | numbers | typed
    return pl.DataFrame(
        [cells[own].alias(name) for name, own in (names or {n: n for n in cells}).items()]
    )


def _may_be_amount(name: str) -> bool:
    return not (serial_days(name) or is_code_name(name))


def _exact_kind(table: Table, name: str) -> str:
    kind, column = kind_of(table, name), table.column(name)
    if kind == "text" and (column.str.len_bytes() > _LONGEST_NAME).any():
        return "document"
    is_long = kind == "number" and _has_long_digits(column, column.head(_FIRST_CELLS))
    return "id" if is_long else kind


def _has_long_digits(column: pl.Series, some: pl.Series) -> bool:
    """Search a column for whole numbers that a float cannot hold, if `some` are that large."""
    numbers = some.cast(pl.Float64, strict=False)
    ends: list[Any] = [numbers.min() or 0, numbers.max() or 0]
    return max(map(abs, ends)) >= 10 ** (_LONG - 1) and column.str.contains(_LONG_DIGITS).any()


def _as_written(table: Table, name: str, numbers: pl.Series) -> pl.Series:
    """Return whole numbers as integers, unless they have a point or are too long to be amounts."""
    column = table.column(name)
    if _has_long_digits(column, numbers):
        return read_ids(table, name)
    for some in numbers.head(_FIRST_CELLS), numbers:
        whole = some.cast(pl.Int64, strict=False)
        if whole.count() < some.count() or not (whole.cast(pl.Float64) == some).all():
            return numbers
    return numbers if sample_of(column).str.contains(r"[.,]0{1,2}$").any() else whole
