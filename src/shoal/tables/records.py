"""The grammar of delimited text: separators, quotes, and records with their line numbers."""

import codecs
import csv
import io
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.limits import check_line

# In order of preference: a comma may be a decimal mark or part of a name, the others seldom are.
SEPARATORS = "\t;|,"
QUOTED = r'"[^"]*(?:""[^"]*)*"'

HEAD_BYTES = 1 << 18
"""So much of the start of a text is taken to be like the rest."""

_LONGEST_CELL = 2**31 - 1


class Text(NamedTuple):
    """Delimited text in UTF-8, whose lines end in a line feed.

    `separator` is None if it has yet to be found. A sheet has `row_of`, from a line to its row.
    A piece of a file follows `lines_before` of its lines.
    """

    data: bytes
    name: str
    separator: str | None = None
    row_of: Callable[[int], int] | None = None
    lines_before: int = 0

    def head(self) -> str:
        """Return enough whole lines from the start to tell how the text is laid out."""
        end = self.data.find(b"\n", HEAD_BYTES)
        end = len(self.data) if end < 0 else end
        check_line(end - HEAD_BYTES, self.name)
        return self.data[:end].decode()

    def place(self, line: int) -> str:
        """Say where a line is, as its owner would look for it."""
        line += self.lines_before
        return f"{self.name}, " + (f"row {self.row_of(line)}" if self.row_of else f"line {line}")


class Record(NamedTuple):
    """The cells of one row, and the line of the file on which it starts."""

    line: int
    cells: list[str]

    def filled(self) -> list[str]:
        """Return the cells that hold something, without their outer spaces."""
        return list(filter(None, map(str.strip, self.cells)))


def literal(separator: str) -> str:
    """Spell a separator so that the patterns of both Python and Polars take it as it is."""
    return f"\\x{ord(separator):02x}"


def as_plain(data: bytes) -> bytes:
    """Keep Polars from taking text that starts as zlib does, such as x^2, for packed data."""
    return codecs.BOM_UTF8 + data if data.startswith(b"x") and data[1:2] in b"\x01^\xda" else data


def tighten_quotes(text: str, separator: str) -> str:
    """Remove the spaces around quoted cells, which CSV does not allow but people type."""
    mark = literal(separator)
    # A search is quick if it starts with one character, so opening quotes are sought backwards.
    sign = re.compile(rf'" +(?:[{mark}\n]|$)')
    if separator == " " or '"' not in text or not (sign.search(text) or sign.search(text[::-1])):
        return text
    return re.sub(rf"(?<![^{mark}\n]) *({QUOTED}) *(?![^{mark}\n])", r"\1", text)


def first_records(head: str, separator: str, most: int) -> list[Record]:
    """Return the first rows that hold something, as far as `separator` makes sense of them."""
    lines = io.StringIO(tighten_quotes(head, separator))
    csv.field_size_limit(_LONGEST_CELL)
    spaced = separator == " "
    reader = csv.reader(
        (line.strip().replace("\t", " ") + "\n" for line in lines) if spaced else lines,
        delimiter=separator,
        skipinitialspace=spaced,
        strict=True,
    )
    rows: list[Record] = []
    line = 1
    # The text may end inside a quoted cell, and the separator may be the wrong one.
    with suppress(csv.Error):
        while len(rows) < most and (cells := next(reader, None)) is not None:
            if any(map(str.strip, cells)):
                rows.append(Record(line, cells))
            line = reader.line_num + 1
    return rows


def all_records(text: Text, separator: str, first_line: int = 1) -> pl.DataFrame:
    """Return the `line`, `width` and text of each `record`, rewritten as strict CSV.

    A blank line is no record, and a run of spaces is one separator. Only the lines whose quotes
    are unusual pass through Python.
    """
    record, has_quotes = pl.col("record"), b'"' in text.data
    data = text.data.replace(b"\t", b" ") if separator == " " else text.data
    # The text holds no zero byte, so each line is one cell.
    lines = pl.read_csv(
        as_plain(data),
        has_header=False,
        separator="\0",
        quote_char=None,
        schema={"record": pl.String},
    )
    lines = lines.fill_null("").with_row_index("line", 1)[first_line - 1 :]
    if has_quotes:
        lines = _with_strict_quotes(lines, text, separator)
    query = lines.lazy().filter(~record.str.contains(rf"^[\s&&[^{literal(separator)}]]*$"))
    if separator == " ":
        runs = (rf"({QUOTED} ?| ) *", "$1") if has_quotes else ("  +", " ")
        query = query.select("line", record.str.strip_chars(" ").str.replace_all(*runs))
    bare = record.str.replace_all(QUOTED, "x") if has_quotes else record
    return query.with_columns(width=bare.str.count_matches(separator, literal=True) + 1).collect()


def _with_strict_quotes(lines: pl.DataFrame, text: Text, separator: str) -> pl.DataFrame:
    """Join the lines of each record, and leave quotes only around whole cells."""
    mark, records = literal(separator), lines["record"]

    def made_of(quoted: str) -> pl.Series:
        cell = rf'(?:{quoted}|[^"{mark}]*)'
        return records.str.contains(rf"^{cell}(?:{mark}{cell})*$")

    strict = made_of(QUOTED)
    if strict.all():
        return lines
    loose = strict if separator == " " else made_of(f" *{QUOTED} *")
    mended = {} if loose.all() else _mended(lines, (~loose).arg_true(), text, separator)
    spaced = (loose & ~strict).arg_true()
    records.scatter(spaced, records.gather(spaced).str.replace_all(f" *({QUOTED}) *", "$1"))
    records.scatter(
        pl.Series(list(mended), dtype=pl.UInt32), pl.Series(mended.values(), dtype=pl.String)
    )
    return lines.with_columns(records).drop_nulls()


def _mended(
    lines: pl.DataFrame, odd: pl.Series, text: Text, separator: str
) -> dict[int, str | None]:
    """Return the strict record that starts on each `odd` line, and None for those it runs over."""
    mark, pad = literal(separator), "" if separator == " " else " *"
    cell = re.compile(rf'{pad}({QUOTED}){pad}(?![^{mark}\n])|(?!{pad}")([^{mark}\n]*)')
    whole = lines["record"].str.join("\n").item() + "\n"
    lengths = lines["record"].str.len_chars().cast(pl.Int64) + 1
    mended: dict[int, str | None] = {}
    for row, start in zip(odd, (lengths.cum_sum() - lengths).gather(odd), strict=True):
        if row in mended:
            continue
        cells: list[str] = []
        while not cells or whole[start - 1] != "\n":
            if not (found := cell.match(whole, start)):
                raise InputError(
                    f"{text.place(lines['line'][row])}: a quoted cell is not closed, or text "
                    "follows its closing quote. Put the whole cell in quotes, and write each "
                    'quote inside it twice ("").'
                )
            plain, start = found[2] or "", found.end() + 1
            cells.append(found[1] or ('"' + plain.replace('"', '""') + '"' if plain else ""))
        mended[row] = record = separator.join(cells)
        mended |= dict.fromkeys(range(row + 1, row + 1 + record.count("\n")))
    return mended
