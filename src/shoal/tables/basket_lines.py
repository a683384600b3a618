"""Text with a basket on each line to a column of lists, with no Python object per item."""

import re
from typing import NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.basket_margins import (
    are_labelled,
    are_numbered,
    count_id_columns,
    count_titles,
    heads_own_columns,
    starts_with_names,
)
from shoal.tables.lists import are_joined, split_lists
from shoal.tables.records import QUOTED, SEPARATORS, Text, all_records, literal
from shoal.tables.wording import shortened, warn, warn_of_skipped

# Comments, and Excel's hint of the separator.
_REMARKS = re.compile(r"\n*(?:(?:# .*|#|sep=.)\n+)+")
_BRACKETED_LINES = re.compile(r'\n*(\w+\n)?(?:"?[\[{][^\[\]{}\n]*[\]}]"?,?(?:\n+|$))+')
_NO_SEPARATOR = "\x1f"

# As textbooks number their baskets: "T1: milk, bread".
_PREFIX = re.compile(rb"^[A-Za-z]* ?[0-9]+: +", re.MULTILINE)


class LineForm(NamedTuple):
    """How lines hold their baskets: after `n_ids` cells, after a number, or joined in one cell."""

    separator: str
    n_ids: int = 0
    is_numbered: bool = False
    is_joined: bool = False
    is_prefixed: bool = False


def parse_baskets(text: Text, header: bool | None, fallback: str = " ") -> pl.Series:
    """Return a list of items for each line that has any.

    `header` says whether the first line is no basket. By default it is not if it looks like a title
    or a heading. Items are cut at `fallback` if the text shows no separator.
    """
    return parse_opening(text, header, fallback)[0]


def line_separator(text: Text, fallback: str = " ") -> str:
    """Return what stands between the cells of a line."""
    if bracketed_lines(text):
        return _NO_SEPARATOR
    return text.separator or find_item_separator(text.head(), fallback)


def parse_opening(text: Text, header: bool | None, fallback: str) -> tuple[pl.Series, LineForm]:
    """Do as `parse_baskets` does, and return the form too, for any further pieces of the file."""
    if is_prefixed := header is None and _are_prefixed(text):
        _warn_of_ids(text, text.head().strip().partition(":")[0])
        text = _without_prefixes(text)
    head, first_line, separator = text.head(), 1, line_separator(text, fallback)
    form = LineForm(separator, is_prefixed=is_prefixed)
    if remarks := _REMARKS.match(head):
        warn_of_skipped(text.name, remarks[0].strip().count("\n") + 1, head.strip().split("\n")[0])
        first_line += remarks[0].count("\n")
    if lists := bracketed_lines(text):
        return _bracketed(text, first_line + bool(lists[1])), form
    lines = _filled_lines(text, separator, first_line)
    if header is None and (titles := count_titles(lines, text)):
        warn_of_skipped(text.name, titles, ", ".join(lines["basket"][0]))
        lines = lines[titles:]
    if lines.is_empty():
        raise InputError(f"{text.name} is empty.")
    return _below_heading(lines, text, header, form)


def _are_prefixed(text: Text) -> bool:
    head = text.head().encode()
    return 1 < len(set(_PREFIX.findall(head))) == len(list(filter(None, head.splitlines())))


def _without_prefixes(text: Text) -> Text:
    return text._replace(data=_PREFIX.sub(b"", text.data))


def parse_further(text: Text, form: LineForm) -> pl.Series:
    """Return the baskets of a piece that is not the first of its file."""
    text = _without_prefixes(text) if form.is_prefixed else text
    if form.separator == _NO_SEPARATOR:
        return _bracketed(text, 1)
    lines = _filled_lines(text, form.separator, 1)
    baskets = _after_ids(lines, form.n_ids)
    baskets = baskets.list.slice(1) if form.is_numbered else baskets
    return split_lists(baskets.list.join(",")) if form.is_joined else baskets


def _bracketed(text: Text, first_line: int) -> pl.Series:
    lines = _cells(text, _NO_SEPARATOR, first_line)
    return split_lists(lines["cells"].list.first().str.strip_suffix(",")).alias("basket")


def _filled_lines(text: Text, separator: str, first_line: int) -> pl.DataFrame:
    lines = _cells(text, separator, first_line)
    lines = lines.with_columns(basket=pl.col("cells").list.filter(pl.element() != ""))
    return lines.filter(pl.col("basket").list.len() > 0)


def _after_ids(lines: pl.DataFrame, n_ids: int) -> pl.Series:
    if n_ids == 0:
        return lines["basket"]
    return lines["cells"].list.slice(n_ids).list.filter(pl.element() != "")


def _below_heading(
    lines: pl.DataFrame, text: Text, header: bool | None, form: LineForm
) -> tuple[pl.Series, LineForm]:
    """Return the baskets without any heading, and without the ids that may start each line."""
    first, labelled = lines["cells"][0].to_list(), header is not False and are_labelled(lines)
    ids = count_id_columns(first) or labelled * (first.index(lines["basket"][0][0]) + 1)
    items = _after_ids(lines, ids)
    if header is None and (starts_with_names(lines, items) or heads_own_columns(lines, ids)):
        warn_of_skipped(text.name, 1, ", ".join(lines["basket"][0]))
        header = True
    if header and lines.height == 1:
        raise InputError(f"{text.name} has a header but no baskets.")
    whole = baskets = lines["basket"][1:] if header else lines["basket"]
    if header:
        baskets, form = items[1:], form._replace(n_ids=ids)
    elif header is None and (labelled or are_numbered(whole)):
        baskets, form = whole.list.slice(1), form._replace(is_numbered=True)
    if len(baskets[0]) < len(whole[0]):
        _warn_of_ids(text, whole[0][0])
    # One column of a spreadsheet may hold a whole basket in each cell.
    single = (text.separator is None or text.row_of) and (baskets.list.len() == 1).all()
    if single and are_joined(baskets.list.first()):
        return split_lists(baskets.list.first()), form._replace(is_joined=True)
    return baskets, form


def _warn_of_ids(text: Text, first: str) -> None:
    warn(
        f"What starts each line of {text.name}, such as {shortened(first)!r}, is taken "
        "to identify the basket. If it is an item, give `header=False`."
    )


def bracketed_lines(text: Text) -> re.Match[str] | None:
    """Match text in which each line is a list in brackets. Group 1 is any header."""
    head = text.head()
    return _BRACKETED_LINES.fullmatch(head) if "," in head else None


def find_item_separator(head: str, fallback: str = " ") -> str:
    """Choose the separator that is on the most lines, or `fallback` if there is none."""
    head = re.sub(QUOTED, "x", head).strip()
    counts = {
        mark: len(re.findall(f"{literal(mark)}.*", head)) for mark in SEPARATORS if mark in head
    }
    best = max(counts, key=counts.__getitem__, default=fallback)
    if not counts or 2 * counts[best] > head.count("\n"):
        return best
    # One mark in a title or in an odd name does not outweigh spaces between ids on every line.
    spaced_ids = re.findall(r"(?m)^ *\d+(?: +\d+)+\s*$", head)
    return " " if len(spaced_ids) > counts[best] else best


def _cells(text: Text, separator: str, first_line: int) -> pl.DataFrame:
    """Return each record's `line`, and its `cells` without quotes or outer spaces."""
    record, cell, mark = pl.col("record"), pl.element(), literal(separator)
    cells = record.str.split(separator)
    if b'"' in text.data:
        # With a separator after each cell, empty cells are matched as well.
        cells = (record + separator).str.extract_all(rf"(?:{QUOTED}|[^{mark}]*){mark}")
        bare = cell.str.head(-1).str.strip_prefix('"').str.strip_suffix('"')
        cells = cells.list.eval(bare.str.replace_all('""', '"', literal=True))
    records = all_records(text, separator, first_line)
    return records.select("line", cells=cells.list.eval(cell.str.strip_chars()))
