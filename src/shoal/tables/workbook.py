"""Writing a table as a workbook, in which text is always text and nothing is cut."""

import io
from collections.abc import Callable, Sequence
from datetime import date
from typing import IO, Any

import polars as pl

from shoal.compute.spill import spilling
from shoal.errors import TooLargeError
from shoal.tables.paths import scratch_folder

_MOST_ROWS = 2**20 - 1
_MOST_COLUMNS = 2**14
_LONGEST_TEXT = 2**15 - 1
_MOST_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)
_WIDEST_COLUMN = 60
_OTHER_FORMAT = "Write .csv or .parquet instead."


def check_sheet_size(frame: pl.DataFrame) -> None:
    """Refuse a table that a sheet cannot hold."""
    limits = (frame.height, _MOST_ROWS, "rows"), (frame.width, _MOST_COLUMNS, "columns")
    for size, most, things in limits:
        if size > most:
            raise TooLargeError(
                f"The result has {size:,} {things}, but a sheet holds {most:,}. {_OTHER_FORMAT}"
            )


def write_workbook(names: Sequence[str], cells: pl.DataFrame, file: IO[bytes]) -> None:
    """Write `cells`, which hold no lists, under a header that stays in view and can filter."""
    import xlsxwriter

    cells = pl.DataFrame([_fitted(name, column) for name, column in zip(names, cells, strict=True)])
    # The library's zip file complains as it is collected if a full disk has broken it off.
    packed = io.BytesIO()
    with scratch_folder() as folder, spilling():
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(packed, settings)
        sheet = book.add_worksheet()
        write_name = _text_writer(sheet, book.add_format({"bold": True}))
        for place, (name, column) in enumerate(zip(names, cells, strict=True)):
            widest = max([name, *map(str, column.head(100))], key=len)
            sheet.set_column(place, place, min(len(widest) + 3, _WIDEST_COLUMN))
            write_name(0, place, name)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, cells.height, cells.width - 1)
        writers = [_cell_writer(book, sheet, dtype) for dtype in cells.dtypes]
        try:
            for row, values in enumerate(cells.iter_rows(), 1):
                for place, value in enumerate(values):
                    if value is not None:
                        writers[place](row, place, value)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.row_data_fh.close()
    file.write(packed.getbuffer())


def _fitted(name: str, column: pl.Series) -> pl.Series:
    """Turn into text what a cell would hold wrongly: long integers, and dates before 1900."""
    dtype = column.dtype
    if dtype.is_float():
        return column.cast(pl.String).cast(pl.Float64).fill_nan(None)
    if dtype.is_numeric():
        exact = (column.cast(pl.Float64).abs() < 10**_MOST_DIGITS).all()
        return column.cast(pl.Float64 if exact else pl.String)
    if dtype == pl.Datetime:
        column = column.dt.replace_time_zone(None)
    is_date = dtype in (pl.Date, pl.Datetime) and (column.cast(pl.Date) >= _FIRST_DAY).all()
    if is_date or dtype == pl.Boolean:
        return column
    text = column.cast(pl.String)
    if len(name) > _LONGEST_TEXT or (text.str.len_chars() > _LONGEST_TEXT).any():
        raise TooLargeError(
            f"Column {name[:_WIDEST_COLUMN]!r} has text longer than the {_LONGEST_TEXT:,} "
            f"characters that a cell holds. {_OTHER_FORMAT}"
        )
    return text


def _cell_writer(book: Any, sheet: Any, dtype: pl.DataType) -> Callable[[int, int, Any], object]:
    def write_number(row: int, place: int, value: float) -> None:
        if value - value == 0:
            sheet.write_number(row, place, value)
        else:
            sheet.write_string(row, place, str(value))

    if dtype in (pl.Date, pl.Datetime):
        clock = " hh:mm:ss" if dtype == pl.Datetime else ""
        style = book.add_format({"num_format": f"yyyy-mm-dd{clock}"})
        return lambda row, place, value: sheet.write_datetime(row, place, value, style)
    if dtype == pl.Boolean:
        return lambda row, place, value: sheet.write_boolean(row, place, value)
    return write_number if dtype == pl.Float64 else _text_writer(sheet)


def _text_writer(sheet: Any, *style: Any) -> Callable[[int, int, str], None]:
    def write(row: int, place: int, text: str) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would copy this into the file as XML. In pieces, it is escaped.
            sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], *style)
        else:
            sheet.write_string(row, place, text, *style)

    return write
