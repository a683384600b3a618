"""From a path to its content: unpacked, and either plain text, a typed frame or a matrix."""

import codecs
import io
import math
import os
import re
import sys
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import polars as pl
from isal import igzip, isal_zlib

from shoal.compute.forks import require_polars
from shoal.errors import InputError
from shoal.tables.arrays import array_table, read_array
from shoal.tables.json_rows import is_json, read_json
from shoal.tables.limits import check_room, check_width
from shoal.tables.paths import STANDARD_STREAM, FilePath
from shoal.tables.reading import Reading
from shoal.tables.records import Text
from shoal.tables.sheets import read_sheet
from shoal.tables.table import Table

_ARCHIVES = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_ZIP, _GZIP = b"PK\3\4", b"\x1f\x8b"
_FENCE = re.compile(rb"```\w*\n")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_BYTES_AT_ONCE = 1 << 20
_ROOM_TO_READ = 2
_BYTES_A_NUMBER = 8
_FIRST_LISTS = 5
_BYTE_ORDER_MARK = "\ufeff".encode()


def read_content(path: FilePath, reading: Reading) -> Table | Text:
    """Return the table of a format that has types, or else text. The content tells the format."""
    return content_of(read_bytes(path), path, reading)


def read_bytes(path: FilePath) -> bytes:
    """Return all of a file, unpacked, if there is room for it."""
    with unpacking(path) as (stream, is_plain):
        if not is_plain:
            return gathered(chunks_of(stream), name_of(path))
        check_room(os.fstat(stream.fileno()).st_size, name_of(path))
        return bytes(stream.read())


def chunks_of(stream: Any) -> Iterator[bytes]:
    """Yield the rest of what `unpacking` gave."""
    while chunk := stream.read(_BYTES_AT_ONCE):
        yield chunk


def gathered(chunks: Iterable[bytes], name: str, most: float = math.inf) -> bytes:
    """Join chunks until they end or pass `most` bytes, while there is room to read as much."""
    data = io.BytesIO()
    for chunk in chunks:
        data.write(chunk)
        if data.tell() > most:
            break
        check_room(_ROOM_TO_READ * data.tell(), name)
    return data.getvalue()


def name_of(path: FilePath) -> str:
    """Return what messages call a file."""
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def format_of(head: bytes, name: str) -> str:
    """Tell "parquet", "array" and "text" from the "other" formats, by the first bytes."""
    if head.startswith(b"\x93NUMPY"):
        return "array"
    if head.startswith(b"PAR1") and b"\0" in head:
        return "parquet"
    is_archive = name.lower().removesuffix(".gz").endswith(_ARCHIVES)
    return "other" if is_archive or head.startswith((_OLD_WORKBOOK, _ZIP)) else "text"


def check_choices(name: str, reading: Reading, sheets: bool = False, arrays: bool = False) -> None:
    """Refuse to choose a sheet or an array, unless the file has `sheets` or `arrays`."""
    if reading.sheet is not None and not sheets:
        raise InputError(f"{name} is not a workbook, so it has no `sheet`.")
    if reading.array is not None and not arrays:
        raise InputError(f"{name} is not an .npz file, so there is no `array` to choose.")


def content_of(data: bytes, path: FilePath, reading: Reading) -> Table | Text:
    """Do as `read_content` does, given the file's unpacked bytes."""
    name = name_of(path)
    format = format_of(data, name)
    members = _zipped_names(data, name)
    is_workbook = data.startswith(_OLD_WORKBOOK) or {"[Content_Types].xml", "mimetype"} & {*members}
    holds_arrays = members and all(member.endswith(".npy") for member in members)
    check_choices(name, reading, bool(is_workbook), bool(holds_arrays))
    if is_workbook:
        return read_sheet(data, name, reading.sheet)
    if holds_arrays or format == "array":
        table = array_table(read_array(data, name, reading.array), name)
    elif format == "parquet":
        table = Table(_read_parquet(data, name))
    elif format == "other":
        raise InputError(f"{name} is an archive. Unpack it, and name the file inside.")
    else:
        text = Text(_plain_text(data, name, reading.encoding), name, reading.separator)
        if not is_json(text):
            return text
        table = Table(read_json(text))
    if table.cells.is_empty():
        raise InputError(f"{name} has no rows.")
    return table._replace(name=name, path=path, reading=reading)


@contextmanager
def unpacking(path: FilePath) -> Iterator[tuple[Any, bool]]:
    """Give a stream of a file's unpacked bytes, and whether it can be entered at any point."""
    require_polars()
    if path == STANDARD_STREAM and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("The file - is standard input, but nothing is piped to it.")
    try:
        with ExitStack() as stack:
            yield _opened(path, stack)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the name and the folder.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except (igzip.BadGzipFile, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(
            f"{name_of(path)} is a damaged or cut-off gzip file. Copy it again."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _opened(path: FilePath, stack: ExitStack) -> tuple[Any, bool]:
    stream: Any = None if path != STANDARD_STREAM else sys.stdin.buffer
    stream = stream or stack.enter_context(Path(path).expanduser().open("rb", buffering=0))
    if is_plain := path != STANDARD_STREAM and stream.seekable():
        start = stream.read(len(_GZIP))
        stream.seek(0)
    else:
        stream = io.BufferedReader(stream)
        stack.callback(stream.detach)
        start = stream.peek(len(_GZIP))
    if not start.startswith(_GZIP):
        return stream, is_plain
    return igzip.GzipFile(fileobj=stream), False  # type: ignore[no-untyped-call]


def _zipped_names(data: bytes, name: str) -> list[str]:
    """List what is inside a zip file, which workbooks and .npz files are."""
    if not data.startswith(_ZIP):
        return []
    try:
        return zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{name} is damaged or cut off. Save or copy it again.") from error


def _read_parquet(data: bytes, name: str) -> pl.DataFrame:
    with reading_parquet(name):
        rows = pl.scan_parquet(io.BytesIO(data))
        schema, n_rows = rows.collect_schema(), rows.select(pl.len()).collect().item()
        check_width(len(schema), name)
        check_room(n_rows * len(schema) * _BYTES_A_NUMBER, name)
        if any(dtype.is_nested() for dtype in schema.values()):
            # Polars does not tell how long the lists are, so the first stand for the others.
            first = rows.head(_FIRST_LISTS).collect()
            sizes = [first[row : row + 1].rechunk().estimated_size() for row in range(first.height)]
            check_room(n_rows * median(sizes or [0]), name)
        frame = rows.collect()
    # Cells that share a text take no room until they are tidied.
    texts = (own for own in frame if isinstance(own.dtype, pl.String))
    check_room(sum(own.estimated_size() for own in texts), name)
    return frame


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    """Say which file is at fault if Polars cannot read it."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Save it again.") from error


def utf8_lines(data: bytes, name: str, encoding: str) -> bytes:
    """Return UTF-8 whose lines end in a line feed."""
    with decoding(name, encoding):
        if encoding != "utf-8":
            data = data.decode(encoding).encode()
        elif not data.isascii():
            # Checked a chunk at a time, a large file is spared a copy of up to four times its size.
            deque(codecs.iterdecode(chunks_of(io.BytesIO(data)), encoding), maxlen=0)
    data = data.removeprefix(_BYTE_ORDER_MARK)
    if b"\0" in data:
        raise InputError(
            f"{name} is not {encoding} text: it holds zero bytes. Remove them, "
            "or name the file's `encoding`, such as utf-16."
        )
    if b"\r" in data:
        # One byte is found several times faster than two.
        data = _LONE_RETURN.sub(b"\n", data).replace(b"\r", b"")
    return data


def _plain_text(data: bytes, name: str, encoding: str) -> bytes:
    data = utf8_lines(data, name, encoding)
    if fence := _FENCE.match(data):
        # A blank line takes its place, so that line numbers stay true.
        data = data[fence.end() - 1 :].rstrip().removesuffix(b"```")
    if not data or data.isspace():
        raise InputError(f"{name} is empty.")
    return data


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    """Say what to do if text cannot be decoded."""
    try:
        yield
    except LookupError:
        raise InputError(
            f"`encoding` must name a text encoding, such as utf-8 or cp1252, not {encoding!r}."
        ) from None
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text. Name its `encoding`: an Excel export is usually "
            'cp1252, or utf-16 if it was saved as "Unicode Text".'
        ) from error
