"""The grammar of delimited text: separators, quotes, and records with their line numbers."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from shoal.errors import InputError

# In order of preference: a comma may be a decimal mark or part of a name, the others seldom are.
SEPARATORS = "\t;|,"
QUOTED = r'"[^"]*(?:""[^"]*)*"'

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_HEAD_BYTES = 1 << 18
_LONGEST_CELL = 2**31 - 1


class Record(NamedTuple):
    """The cells of one row, and the line of the file on which it starts."""

    line: int
    cells: list[str]


class QuoteError(InputError):
    """A quoted cell does not end where a cell must."""

    def __init__(self, name: str, line: int) -> None:
        super().__init__(
            f"{name}, line {line}: a quoted cell is not closed, or text follows its closing quote. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        )


def checked_separator(separator: str) -> str:
    """Return the one character that `separator` is or names."""
    character = _SEPARATOR_NAMES.get(separator, separator)
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise InputError(
            f"`separator` must be one character such as ';', or tab or space, not {separator!r}."
        )
    return character


def head(data: bytes) -> str:
    """Return enough whole lines from the start of a file to tell how it is laid out."""
    end = data.find(b"\n", _HEAD_BYTES)
    return (data if end < 0 else data[:end]).decode()


def literal(separator: str) -> str:
    """Spell a separator so that the patterns of both Python and Polars take it as it is."""
    return f"\\x{ord(separator):02x}"


def tighten_quotes(text: str, separator: str) -> str:
    """Remove the spaces around quoted cells, which CSV does not allow but people type."""
    mark = literal(separator)
    if separator == " " or not ('" ' in text or ' "' in text):
        return text
    return re.sub(rf"(?<![^{mark}\n]) *({QUOTED}) *(?![^{mark}\n])", r"\1", text)


def records(text: str, separator: str, name: str) -> Iterator[Record]:
    """Yield each row of `text`. A blank line is no row, and a run of spaces is one separator."""
    csv.field_size_limit(_LONGEST_CELL)
    lines = io.StringIO(tighten_quotes(text, separator))
    spaced = separator == " "
    reader = csv.reader(
        map(_trimmed, lines) if spaced else lines,
        delimiter=separator,
        skipinitialspace=spaced,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and not cells[0].isspace()):
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise QuoteError(name, line) from None


def _trimmed(line: str) -> str:
    return line.strip() + "\n"
