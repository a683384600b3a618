"""Text with a basket on each line to a column of lists, with no Python object per item."""

import re
import warnings

import polars as pl

from shoal.errors import InputError, ShoalWarning
from shoal.tables.records import QUOTED, SEPARATORS, QuoteError, head, literal
from shoal.tables.spelling import AMOUNT, is_amount
from shoal.tables.wording import listed, shortened

# In fewer baskets than this, it is no surprise if the first one's items never come again.
_ENOUGH_BASKETS = 20

_COLUMN_NAME = re.compile(r"(?:item|product|basket|transaction|column)s?[ _]?\d*", re.IGNORECASE)


def parse_baskets(data: bytes, name: str, separator: str | None) -> pl.Series:
    """Read the baskets in `data`, which is UTF-8 with line feeds.

    Without a `separator`, a file that looks like a table with a header is refused.
    """
    text = data.decode()
    split = _split_quoted if '"' in text else _split_plain
    cells = split(text, separator or _find_separator(head(data)), name)
    baskets = cells.list.filter(pl.element() != "")
    filled = baskets.list.len() > 0
    cells, baskets = cells.filter(filled), baskets.filter(filled)
    if baskets.is_empty():
        raise InputError(f"{name} is empty.")
    first = baskets[0].to_list()
    if all(map(_COLUMN_NAME.fullmatch, first)) and _first_stands_alone(baskets):
        warnings.warn(
            f"Skipped the first line of {name}, {shortened(', '.join(first))!r}, as a header.",
            ShoalWarning,
            stacklevel=2,
        )
        baskets = baskets[1:]
    elif separator is None and _looks_like_table(cells) and _first_stands_alone(baskets):
        raise InputError(
            f"{name} looks like a table with the columns {listed(first)}. If each row is one item "
            "of an order, name the `basket` and `item` columns. If each line is a whole basket, "
            "name the `separator` between its items."
        )
    return baskets.alias("basket")


def _find_separator(text: str) -> str:
    """Choose the separator that is on the most lines, or spaces if there is no other."""
    lines = re.sub(QUOTED, "x", text).strip().split("\n")
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    best = max(counts, key=counts.__getitem__)
    if counts[best] == 0:
        return " "
    # One mark in a title or in an odd name does not outweigh spaces between ids on every line.
    spaced_ids = sum(re.fullmatch(r" *\d+(?: +\d+)+\s*", line) is not None for line in lines)
    return " " if spaced_ids > counts[best] else best


def _split_plain(text: str, separator: str, name: str) -> pl.Series:
    lines = pl.Series([text]).str.split("\n").explode()
    return lines.str.split(separator).list.eval(pl.element().str.strip_chars())


def _split_quoted(text: str, separator: str, name: str) -> pl.Series:
    mark = literal(separator)
    cell = rf"(?: *{QUOTED})?[^{mark}\n]*"
    lines = pl.Series([text]).str.extract_all(rf"{cell}(?:{mark}{cell})*").explode()
    # With a separator after each cell, empty cells are matched as well.
    cells = (lines + separator).str.extract_all(cell + mark)
    cells = cells.list.eval(pl.element().str.strip_suffix(separator).str.strip_chars())

    item = pl.element()
    quoted = item.str.starts_with('"')
    broken = cells.list.eval(quoted & ~item.str.contains(f"^{QUOTED}$")).list.any()
    if broken.any():
        start = re.search(f"^{re.escape(lines.filter(broken)[0])}$", text, re.MULTILINE)
        raise QuoteError(name, text.count("\n", 0, start.start() if start else 0) + 1)
    inside = item.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
    return cells.list.eval(pl.when(quoted).then(inside.str.strip_chars()).otherwise(item))


def _first_stands_alone(baskets: pl.Series) -> bool:
    """Say whether other baskets follow the first, and none of them has any of its items."""
    return len(baskets) > 1 and not baskets[1:].explode().is_in(baskets[0].implode()).any()


def _looks_like_table(cells: pl.Series) -> bool:
    """Say whether the lines are equally long, and the first could name their columns."""
    widths = cells.list.len()
    if len(cells) < 3 or widths[0] < 2 or widths.n_unique() > 1 or any(map(is_amount, cells[0])):
        return False
    return len(cells) >= _ENOUGH_BASKETS or any(
        cells[1:].list.get(column).str.contains(AMOUNT).all() for column in range(widths[0])
    )
