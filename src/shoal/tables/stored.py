"""Files that can be entered at any point: those of a folder, and plain copies of the others."""

import codecs
import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report
from shoal.compute.spill import spilling
from shoal.errors import InputError
from shoal.tables import footprint
from shoal.tables.arrays import DAMAGE
from shoal.tables.folders import is_named_as_page, is_named_as_picture
from shoal.tables.json_rows import is_json, is_one_array
from shoal.tables.paths import STANDARD_STREAM, FilePath, resolved, scratch_folder
from shoal.tables.reading import Reading
from shoal.tables.records import HEAD_BYTES, Text
from shoal.tables.source import (
    chunks_of,
    content_of,
    decoding,
    format_of,
    gathered,
    name_of,
    read_bytes,
    reading_parquet,
    unpacking,
)
from shoal.tables.table import Table
from shoal.tables.wording import listed, warn

_ROWS_TO_MEASURE = 1_000


class Stored(NamedTuple):
    """A file on disk, in UTF-8 if it is text. The format "other" can only be read whole.

    `length` is in rows for Parquet and arrays, and otherwise in bytes. `labels` are the columns
    that its folders give it, as shop=north/ does.
    """

    path: Path
    name: str
    format: Literal["text", "json", "parquet", "array", "other"]
    length: int
    footprint: float
    labels: tuple[tuple[str, str], ...] = ()

    def content(self, path: FilePath, reading: Reading) -> Table | Text:
        """Read the whole file, which its owner knows by `path`."""
        return content_of(read_bytes(self.path), path, reading._replace(encoding="utf-8"))


def stored_files(
    path: FilePath, reading: Reading, room: int, stack: ExitStack
) -> list[Stored] | bytes:
    """Return the files at `path`, or the bytes of a single one whose footprint is within `room`.

    Any copies are removed as `stack` closes.
    """
    if path == STANDARD_STREAM or not resolved(path).is_dir():
        found = _stored(path, reading, room, stack)
        return found if isinstance(found, bytes) else [found]
    files, others = [], []
    for inner in _inside(resolved(path)):
        if is_named_as_picture(inner) or is_named_as_page(inner):
            others.append(inner.as_posix())
            continue
        found = _stored(Path(path, inner), reading, -1, stack)
        pairs = (folder.partition("=") for folder in inner.parts[:-1])
        labels = tuple((name, unquote(value)) for name, mark, value in pairs if name and mark)
        if isinstance(found, Stored) and found.length:
            files.append(found._replace(labels=labels))
    if not files:
        raise InputError(f"The folder {path} holds no data.")
    if others:
        warn(f"Passed over the pictures and pages in {path}: {listed(others, 5)}.")
    return files


def _inside(folder: Path) -> list[Path]:
    """List the files by name, but for hidden ones and markers such as _SUCCESS."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name[0] not in "._"]
        found += [Path(parent, name).relative_to(folder) for name in names if name[0] not in "._"]
    return sorted(found)


def _stored(path: FilePath, reading: Reading, room: int, stack: ExitStack) -> Stored | bytes:
    name = name_of(path)
    with unpacking(path) as (stream, is_plain):
        head = stream.read(HEAD_BYTES)
        recode = format_of(head, name) == "text" and reading.encoding != "utf-8"
        chunks = chain([head], chunks_of(stream))
        most = room / footprint.of_each_byte(head)
        if is_plain and not recode:
            found = _described(resolved(path), name, head)
        elif len(first := gathered(chunks, name, most)) <= most:
            return first
        else:
            copy = stack.enter_context(scratch_folder()) / "copy"
            chunks = chain([first], chunks)
            del first
            _write(copy, _recoded(chunks, name, reading.encoding) if recode else chunks, name)
            with copy.open("rb") as file:
                return _described(copy, name, file.read(HEAD_BYTES))
    return found if found.footprint > room else read_bytes(path)


def _recoded(chunks: Iterator[bytes], name: str, encoding: str) -> Iterator[bytes]:
    with decoding(name, encoding):
        # This refuses a codec that is not for text, as decoding a whole file does.
        b" ".decode(encoding, "ignore")
        yield from map(str.encode, codecs.iterdecode(chunks, encoding))


def _write(copy: Path, chunks: Iterator[bytes], name: str) -> None:
    for chunk in chunks:
        with spilling(), copy.open("ab") as file:
            report(Progress(f"Unpacking {name}", file.tell()))
            file.write(chunk)


def _described(path: Path, name: str, head: bytes) -> Stored:
    size, format = path.stat().st_size, format_of(head, name)
    if format == "parquet":
        with reading_parquet(name):
            rows = scan_parquet(path)
            n_rows = rows.select(pl.len()).collect().item()
            some = rows.head(_ROWS_TO_MEASURE).collect()
        n_cells = sum(
            len(own.explode() if own.dtype in (pl.List, pl.Array) else own) for own in some
        )
        each = footprint.of_typed(some.estimated_size(), n_cells) / max(some.height, 1)
        return Stored(path, name, "parquet", n_rows, each * n_rows)
    if format == "array" and (array := map_array(path)) is not None:
        n_cells = array.size * len(array.dtype.names or "1")
        return Stored(path, name, "array", len(array), footprint.of_typed(size, n_cells))
    bulk = size * footprint.of_each_byte(head)
    text = Text(head.removeprefix(codecs.BOM_UTF8), name)
    if format != "text" or (is_json(text) and is_one_array(text.data)):
        return Stored(path, name, "other", size, bulk)
    return Stored(path, name, "json" if is_json(text) else "text", size, bulk)


def scan_parquet(path: Path) -> pl.LazyFrame:
    """Open one Parquet file, whose name is no pattern and gives no columns."""
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def map_array(path: Path) -> Array | None:
    """Map the rows of a .npy file. If that cannot be done, reading it whole will say why."""
    try:
        array: Array = np.load(path, mmap_mode="r", allow_pickle=False)
    except DAMAGE:
        return None
    return array if array.ndim in (1, 2) and array.size else None
