"""The pieces of stored files, each of which any process that sees the file can read by itself."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from shoal.compute.blocks import spans
from shoal.compute.memory import in_words
from shoal.compute.parts import Parts, Place, Step, Streamed, itself
from shoal.compute.remote import Remote, connected
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.arrays import array_table
from shoal.tables.cuts import Crossing, Stretch, chained, crossing, opening, read_stretch
from shoal.tables.delimited import parse_rows
from shoal.tables.footers import NO_REST, Rest
from shoal.tables.json_rows import read_json
from shoal.tables.layout import Layout
from shoal.tables.paths import FilePath
from shoal.tables.read import table_in
from shoal.tables.reading import Reading
from shoal.tables.records import HEAD_BYTES, Text
from shoal.tables.source import reading_parquet, utf8_lines
from shoal.tables.stored import Stored, map_array, scan_parquet
from shoal.tables.table import Table

PIECES_IN_MEMORY = 16
"""A piece has at most this share of `memory` for its footprint. Up to half are read at once."""


class Piece(NamedTuple):
    """Some bytes of a text file, or some rows of another. Those of a table have its `layout`."""

    file: Stored
    stretch: Stretch
    reading: Reading
    layout: Layout | None = None
    rest: Rest = NO_REST

    def opening(self, most: int) -> "Piece":
        """Return about the first `most` bytes."""
        start, stop, _ = self.stretch
        if self.file.format in ("text", "json"):
            separator = self.layout and self.layout.separator
            return self._replace(stretch=opening(self.file.path, self.stretch, separator, most))
        n_rows = math.ceil(most * self.file.length / self.file.footprint * 8)
        return self._replace(stretch=Stretch(start, min(start + n_rows, stop)))

    def text(self) -> Text:
        """Read a piece of text."""
        _check_in_sight(self.file)
        data = utf8_lines(read_stretch(self.file.path, self.stretch), self.file.name, "utf-8")
        return Text(data, self.file.name, self.reading.separator, None, self.stretch.lines_before)

    def table(self) -> Table:
        """Read the rows. The columns of delimited text are known only by their numbers."""
        _check_in_sight(self.file)
        (path, name, format, length, *_), (start, stop, _) = self.file, self.stretch
        if format == "other":
            return table_in(self.file.content(name, self.reading), path, self.reading)
        if self.layout is not None:
            rest = self.rest._replace(goes_on=self.rest.goes_on or stop != length)
            return parse_rows(self.text(), self.layout, rest)
        if format == "json":
            text = self.text()
            blank = not text.data or text.data.isspace()
            table = Table(pl.DataFrame() if blank else read_json(text), name)
            return table._replace(place_of=partial(_line_of_object, text))
        if format == "parquet":
            with reading_parquet(name):
                table = Table(scan_parquet(path).slice(start, stop - start).collect(), name)
        else:
            array: Any = map_array(path)
            table = array_table(array[start:stop], name)
        return table._replace(place_of=lambda row: table.place(start + row))


def _line_of_object(text: Text, row: int) -> str:
    filled = (number for number, line in enumerate(text.data.split(b"\n"), 1) if line.strip())
    return text.place(next(islice(filled, row, None)))


def _check_in_sight(file: Stored) -> None:
    if not file.path.is_file():
        raise InputError(
            f"{file.name} is gone, or a worker cannot see it at {file.path}. Keep it where every "
            "worker has the same path. Gzip, pipes and other encodings than UTF-8 are first "
            "copied to the folder that TMPDIR names, so the workers must then see that."
        )


class LargeFile:
    """A file or a folder that is read in pieces: here, or on the workers of a `scheduler`.

    The connection, and any copies of the files, last until `stack` is closed.
    """

    def __init__(
        self,
        files: list[Stored],
        path: FilePath,
        reading: Reading,
        memory: int,
        threads: Threads,
        stack: ExitStack,
    ) -> None:
        self.files, self.path, self.reading = files, path, reading
        self.memory, self.threads, self.stack = memory, threads, stack
        self.footprint = sum(file.footprint for file in files)
        self.client: Any = None

    def connect(self, scheduler: str) -> None:
        """Leave the reading to the workers at that address."""
        self.client = self.stack.enter_context(connected(scheduler))

    @property
    def fits(self) -> bool:
        """Whether this is a folder that is small enough to be worked on in memory."""
        return self.client is None and self.footprint <= self.memory

    def note(self, name: str) -> str:
        """Say how the file is read, and why."""
        if self.client is not None:
            return f"Reading {name} in parts, on the workers of the `scheduler`."
        return (
            f"Reading {name} in parts: whole, it would take about {in_words(self.footprint)}, and "
            f"`memory` is {in_words(self.memory)}."
        )

    def parts(self, sources: Sequence[Any], load: Step = itself) -> Parts:
        """Return the parts that `load` makes of `sources`, wherever the file is read."""
        if self.client is None:
            return Streamed(sources, load, self.memory, self.threads)
        return Remote.loading(sources, load, self.client)

    def head(self, file: Stored, most: int = HEAD_BYTES) -> Text:
        """Return about the first `most` bytes of a text file, which may end inside quotes."""
        return Piece(file, Stretch(0, file.length), self.reading).opening(most + 1).text()

    def telling_head(self) -> Text:
        """Return the start of the longest file. Another may have too few lines to show a layout."""
        return self.head(max(self.files, key=lambda file: file.length))

    def pieces(self, separator_of: Callable[[Stored], str | None]) -> list[Piece]:
        """Cut every file. A file of text is read through for that, by the separator it has."""
        rough = {file: self._rough(file) for file in self.files}
        texts = [file for file in rough if file.format in ("text", "json") and len(rough[file]) > 1]
        sources = [(file, own, separator_of(file)) for file in texts for own in rough[file]]
        crossings = self.parts(sources, _cross).map(itself, "Finding the rows")
        for file in texts:
            own = islice(crossings, len(rough[file]))
            rough[file] = list(chained(own, file.length, file.name))
        return [Piece(file, own, self.reading) for file in rough for own in rough[file]]

    def _rough(self, file: Stored) -> list[Stretch]:
        n_pieces = 1 if file.format == "other" else file.footprint * PIECES_IN_MEMORY / self.memory
        if self.client is not None and file.format != "other":
            n_cores = sum(self.client.nthreads().values())
            n_pieces = max(n_pieces, n_cores * file.footprint / self.footprint)
        most = math.ceil(file.length / max(n_pieces, 1))
        return [Stretch(span.start, span.stop) for span in spans(file.length, most)]


def _cross(source: tuple[Stored, Stretch, str | None], _: Place) -> Crossing:
    file, rough, separator = source
    _check_in_sight(file)
    return crossing(file.path, rough, separator)
