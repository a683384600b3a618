"""A sheet of a workbook as text with tabs, so that it is read by the same rules as any export."""

import io
import re
import zipfile
import zlib
from functools import reduce
from typing import TYPE_CHECKING

import polars as pl

from shoal.errors import InputError, ShoalError, TooLargeError
from shoal.tables.limits import BYTES_A_CELL, check_room, check_width, has_room
from shoal.tables.records import Text
from shoal.tables.wording import listed, warn

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

# A sheet with so many times fewer cells than another holds notes or a summary, not the data.
_MINOR = 5

_COPIES = 3
_HARMLESS_CELLS, _MOST_EMPTINESS = 10_000_000, 100
_FAR_CELL = re.compile(rb"r=.(?:[A-Za-z]{3,}[0-9]|[A-Za-z]*[0-9]{5})")
_FILLED_CELL = re.compile(rb"r=.([A-Za-z]{1,9})([0-9]{1,12})[^>/]*>")
_ROW_OF_BARE_CELLS = re.compile(rb"row r=.([0-9]{1,12})[^>]*><c(?![^>]* r=)")
_DECLARED_TEXTS = re.compile(rb"uniqueCount=.([0-9]{1,20})")
_SHARED_TEXT = re.compile(rb't="s"[^>]*><v>([0-9]{1,12})')

_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^<>]*)t="e"')
# A formula that gives empty text has no value either, but its cell has the type "str".
_NO_VALUE = rb"</f>(?:<v ?/>|<v></v>)?</c>"
_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<]*' + _NO_VALUE)
_DAMAGE = (UnicodeError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_sheet(data: bytes, name: str, wanted: str | int | None) -> Text:
    """Return the `wanted` sheet, by name or by number from 1, or else the one that has the data."""
    import fastexcel

    try:
        book = fastexcel.read_excel(_with_errors_spelled(data, name))
        sheet = _main_sheet(book, name) if wanted is None else _named_sheet(book, name, wanted)
        cells = _exact_cells(book, sheet)
    except ShoalError:
        raise
    except (fastexcel.FastExcelError, *_DAMAGE) as error:
        raise InputError(
            f"{name} is not a workbook that can be opened. It may be damaged or have a password: "
            "save it again as .xlsx without one."
        ) from error
    if cells.is_empty():
        raise InputError(f"The sheet {sheet.name!r} of {name} is empty.")
    text = io.BytesIO()
    cells.write_csv(text, include_header=False, separator="\t")

    def row_of(line: int) -> int:
        heights = pl.sum_horizontal(pl.all().str.count_matches("\n")) + 1
        return int(cells.select((heights.cum_sum() < line).sum()).item()) + 1

    return Text(text.getvalue(), name, "\t", row_of)


def _with_errors_spelled(data: bytes, name: str) -> bytes:
    """Make text of cells such as #DIV/0!, as in a CSV export. The library would make them gaps."""
    if not data.startswith(b"PK"):
        return data
    book = zipfile.ZipFile(io.BytesIO(data))
    check_room(_COPIES * sum(part.file_size for part in book.infolist()), name)
    # A part may hold more than it declares. Read only so far, it fails its checksum.
    parts = {part.filename: book.open(part).read(part.file_size + 1) for part in book.infolist()}
    sheets = {part: xml for part, xml in parts.items() if "worksheets/" in part}
    for xml in sheets.values():
        _check_extent(xml, name)
        _check_shared_texts(xml, parts.get("xl/sharedStrings.xml", b""), name)
    if any(re.search(_NO_VALUE, xml) and _UNCALCULATED.search(xml) for xml in sheets.values()):
        warn(
            f"{name} has formulas that were never calculated, which are read as gaps. "
            "To get their values, open it in a spreadsheet and save it."
        )
    if not any(b' t="e"' in xml for xml in sheets.values()):
        return data
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as spelled:
        for part, content in parts.items():
            spelled.writestr(part, _ERROR_CELL.sub(rb'\1t="str"', content))
    return copy.getvalue()


def _check_extent(xml: bytes, name: str) -> None:
    """Refuse a sheet with a far cell: the library would make every cell up to there."""
    if not _FAR_CELL.search(xml):
        return
    cells = [(b"A", b"1"), *_FILLED_CELL.findall(xml)]
    column = max({letters.upper() for letters, _ in cells}, key=lambda own: (len(own), own))
    row = max(map(int, [digits for _, digits in cells] + _ROW_OF_BARE_CELLS.findall(xml)))
    width = reduce(lambda count, letter: 26 * count + letter - ord("@"), column, 0)
    check_width(width, name)
    area = row * width
    # However sparse a table is, it has a cell in most of its rows and columns.
    if area > max(_HARMLESS_CELLS, _MOST_EMPTINESS * len(cells)) and 2 * len(cells) < row + width:
        raise TooLargeError(
            f"A sheet of {name} reaches to column {column.decode()} and row {row:,}, but is nearly "
            "empty. Delete the cells that lie far outside the table."
        )
    check_room(_COPIES * BYTES_A_CELL * area, name)


def _check_shared_texts(xml: bytes, shared: bytes, name: str) -> None:
    """Refuse a sheet whose texts, which are stored once, do not fit when each cell has its own."""
    if (declared := _DECLARED_TEXTS.search(shared)) and int(declared[1]) > _HARMLESS_CELLS:
        # The library sets room aside for as many as are declared.
        check_room(BYTES_A_CELL * int(declared[1]), name)
    lengths = [len(text) for text in shared.split(b"</si>")]
    if not has_room(_COPIES * max(lengths) * xml.count(b't="s"')):
        numbers = map(int, _SHARED_TEXT.findall(xml))
        check_room(_COPIES * sum(lengths[n] for n in numbers if n < len(lengths)), name)


def _load(book: "ExcelReader", sheet: str) -> "ExcelSheet":
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")


def _named_sheet(book: "ExcelReader", name: str, wanted: str | int) -> "ExcelSheet":
    known = {str(number): sheet for number, sheet in enumerate(book.sheet_names, 1)}
    known |= {sheet.strip().casefold(): sheet for sheet in book.sheet_names}
    if (key := str(wanted).strip().casefold()) not in known:
        raise InputError(
            f"There is no `sheet` {wanted!r} in {name}. It has: {listed(book.sheet_names)}."
        )
    return _load(book, known[key])


def _main_sheet(book: "ExcelReader", name: str) -> "ExcelSheet":
    every = [_load(book, sheet) for sheet in book.sheet_names]
    filled = [sheet for sheet in every if sheet.visible == "visible" and sheet.width]
    if not every:
        raise InputError(f"{name} has no sheet. It may be damaged: save it again as .xlsx.")
    if len(filled) < 2:
        return (filled or every)[0]
    sizes = [sheet.height * sheet.width for sheet in filled]
    major = [s for s, size in zip(filled, sizes, strict=True) if size * _MINOR > max(sizes)]
    names = listed([sheet.name for sheet in filled])
    if len(major) > 1:
        raise InputError(f"{name} has data on several sheets. Name the `sheet` among: {names}.")
    warn(f"Read {major[0].name!r}, the largest sheet of {name}. Choose a `sheet` among: {names}.")
    return major[0]


def _exact_cells(book: "ExcelReader", sheet: "ExcelSheet") -> pl.DataFrame:
    """Return each cell as text. The library rounds numbers as it spells them, which is undone."""
    texts = sheet.to_polars()
    numbers = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return pl.DataFrame([_exact(*pair) for pair in zip(texts, numbers, strict=True)])


def _exact(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    if cells.count() == 0:
        return cells
    if (is_rounded := cells.cast(pl.Float64, strict=False) != numbers).any():
        rounded = is_rounded.arg_true()
        cells = cells.scatter(rounded, numbers.gather(rounded).cast(pl.String))
    if not cells.str.contains(r"^$|^\d{4}-|[\r\x00]").any():
        return cells
    if not cells.str.contains(r"^1900-\d\d-\d\d ").any():
        # A time of day comes with the day before the first that a workbook counts.
        cells = cells.str.replace(r"^1899-12-31 (\d\d:)", "$1")
    if not cells.str.contains(r"^\d{4}-\d\d-\d\d (?:[0:]*[1-9]|00:00:00.)").any():
        cells = cells.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    plain = cells.str.replace_many({"\r\n": "\n", "\r": "\n", "\0": ""}, leftmost=True)
    return plain.replace("", None)
