"""Cutting a text file into stretches of whole records, with the line on which each starts.

A line end inside quotes ends no record, and whether a place is inside quotes depends on all that
comes before it. So each stretch is read both ways, side by side with the others, and the true
readings are then chained from the start of the file.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.errors import InputError
from shoal.tables.limits import check_line

_LINE_END = re.compile(rb"\r\n?|\n")
_LOOK_AHEAD = 1 << 16
_LONGEST_CELL = 1 << 26

_FEED, _RETURN, _QUOTE, _SPACE = b'\n\r" '
_NO_BYTE = -1


class Stretch(NamedTuple):
    """The bytes of a file from `start` up to `stop`, which follow so many lines."""

    start: int
    stop: int
    lines_before: int = 0


class _Walk(NamedTuple):
    """A reading of some lines: where their first and last records end, or 0 if none does."""

    first_end: int
    lines_to_first: int
    last_end: int
    n_lines: int


class Crossing(NamedTuple):
    """Whole lines, as they read if they start outside quotes, and if they start inside."""

    stretch: Stretch
    outside: _Walk
    inside: _Walk


def read_stretch(path: Path, stretch: Stretch) -> bytes:
    """Return the bytes of a stretch."""
    with path.open("rb") as file:
        file.seek(stretch.start)
        return file.read(stretch.stop - stretch.start)


def crossing(path: Path, rough: Stretch, separator: str | None) -> Crossing:
    """Read the lines that start in a `rough` stretch. With no `separator`, quotes do not count."""
    with path.open("rb") as file:
        stretch = Stretch(_line_start(file, rough.start), _line_start(file, rough.stop))
    data = read_stretch(path, stretch)
    outside = _walk(data, separator, False)
    if b'"' not in data:
        return Crossing(stretch, outside, _Walk(0, 0, 0, outside.n_lines))
    return Crossing(stretch, outside, _walk(data, separator, True))


def chained(crossings: Iterable[Crossing], size: int, name: str) -> Iterator[Stretch]:
    """Yield stretches of whole records, from the crossings of a file of `size` bytes, in order."""
    start = lines_before = n_lines = 0
    is_inside = False
    for stretch, outside, inside in crossings:
        walk = inside if is_inside else outside
        cut, lines = stretch.start, n_lines
        if is_inside:
            cut, lines = cut + walk.first_end, lines + walk.lines_to_first
        if is_inside and not walk.first_end:
            if stretch.stop - start > _LONGEST_CELL + 2 * (stretch.stop - stretch.start):
                raise InputError(
                    f"{name}: a quoted cell that starts between lines {lines_before + 1} and "
                    f"{n_lines} is not closed. Put the whole cell in quotes, and write each "
                    'quote inside it twice ("").'
                )
        elif start < cut < size:
            yield Stretch(start, cut, lines_before)
            start, lines_before = cut, lines
        n_lines += walk.n_lines
        if stretch.start < stretch.stop:
            is_inside = stretch.start + walk.last_end < stretch.stop
    yield Stretch(start, size, lines_before)


def opening(path: Path, stretch: Stretch, separator: str | None, most: int) -> Stretch:
    """Return the first records of a stretch, of about `most` bytes."""
    if stretch.stop - stretch.start <= most:
        return stretch
    _, outside, _ = crossing(path, Stretch(stretch.start, stretch.start + most), separator)
    end = stretch.start + outside.last_end if outside.last_end else stretch.stop
    return stretch._replace(stop=min(end, stretch.stop))


def _line_start(file: IO[bytes], position: int) -> int:
    """Return where the first line starts that does so at `position` or later, or else the end."""
    if position == 0:
        return 0
    at = file.seek(min(position - 1, file.seek(0, 2)))
    while data := file.read(_LOOK_AHEAD):
        if found := _LINE_END.search(data + file.read(data.endswith(b"\r"))):
            return at + found.end()
        at += len(data)
        check_line(at - position, file.name)
    return at


def _walk(data: bytes, separator: str | None, is_inside: bool) -> _Walk:
    marks = (_NO_BYTE, _NO_BYTE) if separator is None else (ord(separator), _QUOTE)
    return _Walk(*_follow(np.frombuffer(data, np.uint8), *marks, is_inside))


@kernel
def _follow(data: Array, separator: int, quote: int, is_inside: bool) -> tuple[int, int, int, int]:
    """Return the fields of a `_Walk`. A quote opens a cell only at its start, after any spaces."""
    first_end = lines_to_first = last_end = n_lines = 0
    may_open = True
    for at in range(len(data)):
        byte = data[at]
        if byte == quote:
            # A doubled quote closes the cell and opens it again.
            is_inside, may_open = may_open and not is_inside, is_inside
        elif byte == _FEED or (byte == _RETURN and data[min(at + 1, len(data) - 1)] != _FEED):
            n_lines += 1
            may_open = True
            if not is_inside:
                last_end = at + 1
                if first_end == 0:
                    first_end, lines_to_first = last_end, n_lines
        else:
            may_open = (byte == separator) | (may_open & (byte == _SPACE))
    return first_end, lines_to_first, last_end, n_lines
