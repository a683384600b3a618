"""The first rows of a result, as text and as HTML. An item's name is never read as markup."""

from html import escape
from typing import Any

import polars as pl

from shoal.tables.wording import counted, shortened

_SHOWN_ROWS = 10


def _item(item: Any) -> str:
    """Quote a name, with escapes, if it could be mistaken for several or could move the cursor."""
    text = str(item)
    plain = text.isprintable() and text == text.strip() != "" and not set(text) & set(",{}")
    return text if plain else repr(text)


def _cell(value: Any, is_item: bool) -> str:
    if isinstance(value, list):
        return "{" + shortened(", ".join(map(_item, value))) + "}"
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value)
    if is_item:
        return shortened(_item(value))
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


def _shown(frame: pl.DataFrame, total: int | None) -> tuple[list[list[str]], str]:
    """Return the cells of the rows to show, and a remark on the rest."""
    are_items = [name in ("item", "group") for name in frame.columns]
    chosen = frame.head(_SHOWN_ROWS) if total is None else frame
    rows = [list(map(_cell, row, are_items)) for row in chosen.iter_rows()]
    rest = (frame.height if total is None else total) - len(rows)
    return rows, f"and {counted(rest, 'more row')}" if rest else ""


def as_text(title: str, frame: pl.DataFrame, total: int | None = None) -> str:
    """Lay out aligned columns under a title. With a `total`, `frame` is the rows to show."""
    rows, remark = _shown(frame, total)
    table = [frame.columns, *rows]
    formats = [
        f"{'>' if dtype.is_numeric() else '<'}{max(map(len, cells))}"
        for dtype, cells in zip(frame.dtypes, zip(*table, strict=True), strict=True)
    ]
    lines = ["  ".join(map(format, row, formats)) for row in table]
    return "\n".join([title, *lines, remark]).rstrip()


def as_html(title: str, frame: pl.DataFrame, total: int | None = None) -> str:
    """Lay out a table for a notebook, as `as_text` does."""
    rows, remark = _shown(frame, total)
    sides = ["right" if dtype.is_numeric() else "left" for dtype in frame.dtypes]

    def line(tag: str, cells: list[str]) -> str:
        return "".join(
            f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in title.splitlines())
    # The classes keep a notebook from typesetting what lies between two dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}<table>'
        f"<thead><tr>{line('th', frame.columns)}</tr></thead><tbody>{body}</tbody></table>"
        f"{remark and f'<p>{remark}</p>'}</div>"
    )
