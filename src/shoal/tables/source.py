"""From a path to its content: unpacked, and either plain text, a typed frame or a matrix."""

import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from pathlib import Path

import polars as pl

from shoal.errors import InputError
from shoal.tables.arrays import array_table, read_array
from shoal.tables.json_rows import is_json, read_json
from shoal.tables.paths import STANDARD_STREAM, FilePath
from shoal.tables.reading import Reading
from shoal.tables.records import Text
from shoal.tables.sheets import read_sheet
from shoal.tables.table import Table

_ARCHIVES = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_FENCE = re.compile(rb"```\w*\n")
_BYTE_ORDER_MARK = "\ufeff".encode()


def read_content(path: FilePath, reading: Reading) -> Table | Text:
    """Return the table of a format that has types, or else text. The content tells the format."""
    name = "standard input" if path == STANDARD_STREAM else os.fspath(path)
    data = _unpacked(_read_bytes(path), name)
    members = _zipped_names(data, name)
    is_workbook = data.startswith(_OLD_WORKBOOK) or {"[Content_Types].xml", "mimetype"} & {*members}
    holds_arrays = members and all(member.endswith(".npy") for member in members)
    if reading.sheet is not None and not is_workbook:
        raise InputError(f"{name} is not a workbook, so it has no `sheet`.")
    if reading.array is not None and not holds_arrays:
        raise InputError(f"{name} is not an .npz file, so there is no `array` to choose.")
    if is_workbook:
        return read_sheet(data, name, reading.sheet)
    if holds_arrays or data.startswith(b"\x93NUMPY"):
        table = array_table(read_array(data, name, reading.array), name)
    elif data.startswith(b"PAR1") and b"\0" in data:
        table = Table(_read_parquet(data, name))
    elif members or name.lower().removesuffix(".gz").endswith(_ARCHIVES):
        raise InputError(f"{name} is an archive. Unpack it, and name the file inside.")
    else:
        text = Text(_plain_text(data, name, reading.encoding), name, reading.separator)
        if not is_json(text):
            return text
        table = Table(read_json(text))
    if table.cells.is_empty():
        raise InputError(f"{name} has no rows.")
    return table._replace(name=name, path=path, reading=reading)


def _read_bytes(path: FilePath) -> bytes:
    if path == STANDARD_STREAM:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("The file - is standard input, but nothing is piped to it.")
        return sys.stdin.buffer.read()
    try:
        return Path(path).expanduser().read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the name and the folder.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged or cut-off gzip file. Copy it again.") from error


def _zipped_names(data: bytes, name: str) -> list[str]:
    """List what is inside a zip file, which workbooks and .npz files are."""
    if not data.startswith(b"PK\3\4"):
        return []
    try:
        return zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{name} is damaged or cut off. Save or copy it again.") from error


def _read_parquet(data: bytes, name: str) -> pl.DataFrame:
    try:
        return pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Save it again.") from error


def _plain_text(data: bytes, name: str, encoding: str) -> bytes:
    """Return UTF-8 whose lines end in a line feed."""
    # ASCII is UTF-8 already, and a large file is spared the copies.
    if not (encoding == "utf-8" and data.isascii()):
        text = _decoded(data, name, encoding)
        data = (data if encoding == "utf-8" else text.encode()).removeprefix(_BYTE_ORDER_MARK)
    if b"\0" in data:
        raise InputError(
            f"{name} is not {encoding} text: it holds zero bytes. Remove them, "
            "or name the file's `encoding`, such as utf-16."
        )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if fence := _FENCE.match(data):
        # A blank line takes its place, so that line numbers stay true.
        data = data[fence.end() - 1 :].rstrip().removesuffix(b"```")
    if not data or data.isspace():
        raise InputError(f"{name} is empty.")
    return data


def _decoded(data: bytes, name: str, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(
            f"`encoding` must name a text encoding, such as utf-8 or cp1252, not {encoding!r}."
        ) from None
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text. Name its `encoding`: an Excel export is usually "
            'cp1252, or utf-16 if it was saved as "Unicode Text".'
        ) from error
