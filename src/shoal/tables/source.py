"""From a path to its content: unpacked, and either a Parquet frame or plain UTF-8 text."""

import gzip
import io
import os
import zlib
from pathlib import Path

import polars as pl

from shoal.errors import InputError
from shoal.tables.paths import FilePath

_UNREAD_SUFFIXES = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "a spreadsheet"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "JSON"),
    **dict.fromkeys([".npy", ".npz"], "a NumPy array"),
    **dict.fromkeys([".zip", ".bz2", ".xz", ".zst", ".7z", ".tar"], "an archive"),
}


def read_content(path: FilePath, encoding: str) -> pl.DataFrame | bytes:
    """Return a Parquet file's frame, or a text file as UTF-8 whose lines end in a line feed."""
    data = _unpacked(path)
    if data.startswith(b"PAR1") and b"\0" in data:
        try:
            return pl.read_parquet(io.BytesIO(data))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{path} is a damaged Parquet file. Save it again.") from error
    if kind := _UNREAD_SUFFIXES.get(Path(os.fspath(path).lower().removesuffix(".gz")).suffix):
        raise InputError(f"{path} is {kind}, which Shoal does not read. Give it CSV or Parquet.")
    data = _decoded(data, path, encoding).removeprefix("\ufeff").encode()
    if b"\0" in data:
        raise InputError(
            f"{path} is not {encoding} text: it holds zero bytes. Give CSV or Parquet, "
            "or name the file's `encoding`, such as utf-16."
        )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data or data.isspace():
        raise InputError(f"{path} is empty.")
    return data


def _unpacked(path: FilePath) -> bytes:
    try:
        data = Path(path).expanduser().read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the name and the folder.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged or cut-off gzip file. Copy it again.") from error


def _decoded(data: bytes, path: FilePath, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(
            f"`encoding` must name a text encoding, such as utf-8 or cp1252, not {encoding!r}."
        ) from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text. Name its `encoding`: an Excel export is usually "
            'cp1252, or utf-16 if it was saved as "Unicode Text".'
        ) from error
