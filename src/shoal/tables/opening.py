"""From a file, a folder or a frame to its rows: in memory if they fit, and otherwise in parts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import polars as pl

from shoal.compute.blocks import spans
from shoal.compute.forks import require_polars
from shoal.compute.memory import DEFAULT_MEMORY, memory_bytes
from shoal.compute.parts import Place
from shoal.compute.remote import Remote, is_dask
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.frames import frame_table
from shoal.tables.large import LargeTable
from shoal.tables.paths import STANDARD_STREAM, FilePath, resolved
from shoal.tables.pieces import LargeFile
from shoal.tables.read import as_table, table_in
from shoal.tables.reading import Reading
from shoal.tables.records import Text
from shoal.tables.schema import Fitted, fitted_pieces
from shoal.tables.source import check_choices, content_of, name_of
from shoal.tables.stored import stored_files
from shoal.tables.table import Table, joined
from shoal.tables.wording import collected, warn

_OPENINGS, _OPENING_BYTES, _OPENING_ROWS = 16, 1 << 16, 2_000


@contextmanager
def opened(
    source: Any,
    reading: Reading,
    memory: Any = None,
    scheduler: str | None = None,
    threads: Threads | None = None,
) -> Iterator[Table | LargeTable]:
    """Give the rows of a file, a folder or a frame: in memory if they fit, or else in parts."""
    require_polars()
    if is_dask(source):
        yield dask_table(source, reading, memory)
    elif not isinstance(source, str | os.PathLike):
        allowed(memory)
        yield as_table(source, reading)
    else:
        with ExitStack() as stack:
            content = open_file(source, reading, memory, scheduler, threads or Threads(), stack)
            if not isinstance(content, LargeFile):
                yield table_in(content, source, reading)
            else:
                large = large_table(content)
                yield large.held() if content.fits else large


def allowed(memory: Any) -> int:
    """Return a caller's `memory` in bytes. None stands for the default."""
    return memory_bytes(DEFAULT_MEMORY if memory is None else memory)


def open_file(
    path: FilePath,
    reading: Reading,
    memory: Any,
    scheduler: str | None,
    threads: Threads,
    stack: ExitStack,
) -> Table | Text | LargeFile:
    """Return what `read_content` would, unless `path` is a folder or is to be read in parts."""
    most = allowed(memory)
    files = stored_files(path, reading, most if scheduler is None else -1, stack)
    if isinstance(files, bytes):
        return content_of(files, path, reading)
    is_folder = path != STANDARD_STREAM and resolved(path).is_dir()
    if not is_folder and (not files[0].length or (files[0].format == "other" and not scheduler)):
        return files[0].content(path, reading)
    for file in files:
        if file.format != "other":
            check_choices(file.name, reading)
    large = LargeFile(files, path, reading, most, threads, stack)
    if scheduler is not None:
        large.connect(scheduler)
    if not large.fits:
        warn(large.note(name_of(path)))
    return large


def large_table(large: LargeFile) -> LargeTable:
    """Return the table in a large file."""
    sources, name = fitted_pieces(large), name_of(large.path)
    place_of = partial(_place_in_file, sources)
    spread = [span.start for span in spans(len(sources), -(-len(sources) // _OPENINGS))]
    with collected():
        # A folder may start with files that have only a header.
        filled = (n for n, own in enumerate(sources) if _opening_of(own).cells.height)
        start = next(filled, 0)
        chosen = [start, *(number for number in spread if number > start)]
        openings = [_opening_of(sources[number]) for number in chosen]
    sample = joined(
        [
            table._replace(cells=table.cells.head(_OPENING_ROWS), place_of=partial(place_of, n))
            for n, table in zip(chosen, openings, strict=True)
        ]
    )
    if sample.cells.is_empty():
        raise InputError(f"{name} has column names but no rows.")
    sample = sample._replace(name=name, path=large.path, reading=large.reading, array=None)
    first = sample.rows(range(min(openings[0].cells.height, _OPENING_ROWS)))
    return LargeTable(sample, first, large.memory, large.parts(sources), _load, place_of)


def _opening_of(source: Fitted) -> Table:
    return source._replace(piece=source.piece.opening(_OPENING_BYTES)).table()


def _load(source: Fitted, _: Place) -> Table:
    return source.table()


def _place_in_file(sources: list[Fitted], number: int, row: int) -> str:
    with collected():
        return sources[number].table().place(row)


def dask_table(
    frame: Any,
    reading: Reading | None = None,
    memory: Any = None,
    names: Sequence[Any] | None = None,
    as_given: bool = False,
) -> LargeTable:
    """Return the named columns of a Dask data frame, or all, as `frame_table` would of another."""
    if not hasattr(frame, "dtypes") or getattr(frame, "ndim", None) != 2:
        raise InputError(f"Expected a Dask data frame, not this {type(frame).__name__}.")
    load = partial(_load_frame, names, as_given)
    parts = Remote(frame.to_delayed())
    numbers = [span.start for span in spans(len(parts), -(-len(parts) // _OPENINGS))]
    openings = Remote([parts.blocks[number] for number in numbers]).then(load)
    tables = [
        Table(cells, place_of=partial(_place_in_frame, number))
        for number, cells in zip(numbers, openings.map(_opening, "Sampling"), strict=True)
    ]
    sample = joined(tables)._replace(reading=reading or Reading())
    return LargeTable(sample, tables[0], allowed(memory), parts, load, _place_in_frame)


def _load_frame(names: Sequence[Any] | None, as_given: bool, frame: Any, place: Place) -> Table:
    table = frame_table(frame, names, as_given)
    return table._replace(place_of=partial(_place_in_frame, place.number))


def _opening(table: Table, _: Place) -> pl.DataFrame:
    return table.cells.head(_OPENING_ROWS)


def _place_in_frame(number: int, row: int) -> str:
    return f"the table, row {row + 1} of partition {number}"
