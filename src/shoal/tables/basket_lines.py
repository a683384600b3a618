"""Text with a basket on each line to a column of lists, with no Python object per item."""

import re

import polars as pl

from shoal.errors import InputError
from shoal.tables.records import QUOTED, SEPARATORS, QuoteError, head, literal
from shoal.tables.spelling import AMOUNT, is_amount
from shoal.tables.wording import listed, warn, warn_of_skipped

# In fewer baskets than this, it is no surprise if the first one's items never come again.
_ENOUGH_BASKETS = 20
_MOST_TITLE_LINES = 10

_COLUMN_NAME = re.compile(r"(?:item|product|basket|transaction|column)s?[ _]?\d*", re.IGNORECASE)

# Comments, Excel's hint of the separator, and a Markdown fence, which has its twin at the end.
_REMARKS = re.compile(r"(?:(?:# .*|#|sep=.|```\w*)\n+)+")
_TITLE = re.compile(r"[^\n]+\n[ ,;\t]*\n")
_BRACKETED_LINES = re.compile(r'(?:"?[\[{][^\[\]{}\n]*[\]}]"?,?(?:\n+|$))+')


def parse_baskets(
    data: bytes, name: str, separator: str | None, header: bool | None, fallback: str = " "
) -> pl.Series:
    """Read the baskets in `data`, which is UTF-8 with line feeds.

    Without a `separator`, a file that looks like a table is refused. `header` says whether the
    first line is no basket. By default it is not if it looks like a heading.
    """
    text, start = data.decode(), head(data)
    if separator is None and "," in start and _BRACKETED_LINES.fullmatch(start):
        raise InputError(
            f"Each line of {name} is a list in brackets. Save the items without brackets and with "
            "commas between them, or as a column of lists in Parquet."
        )
    if remarks := _REMARKS.match(text):
        warn_of_skipped(name, len(remarks[0].split("\n")) - 1, text.partition("\n")[0])
        # Blank lines take their place, so that line numbers stay true.
        text = "\n" * remarks[0].count("\n") + text[remarks.end() :].rstrip().removesuffix("```")
    split = _split_quoted if '"' in text else _split_plain
    cells = split(text, separator or _find_separator(start, fallback), name)
    baskets = cells.list.filter(pl.element() != "")
    filled = baskets.list.len() > 0
    cells, baskets = cells.filter(filled), baskets.filter(filled)
    if baskets.is_empty():
        raise InputError(f"{name} is empty.")

    if header is None and _starts_with_heading(baskets, start):
        warn_of_skipped(name, 1, ", ".join(baskets[0]))
        header = True
    if header:
        cells, baskets = cells[1:], baskets[1:]
        if baskets.is_empty():
            raise InputError(f"{name} has a header but no baskets.")
    if look := _table_look(cells, header):
        doubt = (
            f"{name} looks like a table {look}. If each row is one item of an order, "
            "name the `basket` and `item` columns. If each cell is an item, give `table=True`."
        )
        if separator is None:
            raise InputError(f"{doubt} If each line is a whole basket, name the `separator`.")
        warn(doubt)
    return baskets.alias("basket")


def _find_separator(text: str, fallback: str) -> str:
    """Choose the separator that is on the most lines, or `fallback` if there is none."""
    lines = re.sub(QUOTED, "x", text).strip().split("\n")
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    best = max(counts, key=counts.__getitem__)
    if counts[best] == 0:
        return fallback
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
    items = baskets[0].filter(baskets[0] != "")
    return len(baskets) > 1 and not baskets[1:].explode().is_in(items.implode()).any()


def _starts_with_heading(baskets: pl.Series, text: str) -> bool:
    """Recognise "Item 1, Item 2", and a title set off by the only blank line."""
    first = baskets[0].to_list()
    title = _TITLE.match(text)
    is_title = (
        title is not None
        and len(first) == 1
        and len(baskets) >= _ENOUGH_BASKETS
        and "\n\n" not in text[title.end() :].rstrip()
    )
    return (is_title or all(map(_COLUMN_NAME.fullmatch, first))) and _first_stands_alone(baskets)


def _table_look(cells: pl.Series, header: bool | None) -> str | None:
    """Describe the columns, if the lines are rows of a table and not baskets."""
    widths = cells.list.len()
    width = widths.mode().max()
    if not isinstance(width, int) or width < 2:
        return None
    rows = cells.filter(widths == width)
    if len(rows) < 3 or len(cells) - len(rows) > min(_MOST_TITLE_LINES, len(rows) // 5):
        return None
    below = [rows[1:1000].list.get(column) for column in range(width)]
    numeric = [column.str.contains(f"{AMOUNT}|^(?i:true|false)$").all() for column in below]

    for start in range(min(_MOST_TITLE_LINES, len(rows) // 5 + 1)):
        names = [cell for cell in rows[start] if cell]
        if len(names) >= max(width - 1, 2):
            plausible = not any(map(is_amount, names)) and _first_stands_alone(rows[start:])
            if plausible and header is not False and (len(rows) >= _ENOUGH_BASKETS or any(numeric)):
                return f"with the columns {listed(names)}"
            break
    repeated_ids = numeric[0] and below[0].is_duplicated().any()
    words = any(column.str.contains(r"\p{L}").all() for column in below)
    return (
        "with no header, its columns being column_1 and so on" if repeated_ids and words else None
    )
