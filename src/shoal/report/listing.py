"""A table for the page, cut to a size that a browser sorts at once and an email can carry."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from markupsafe import escape

from shoal.association.rules.wording import figure
from shoal.tables.wording import printable, shortened

MOST_ROWS = 2_000

_MOST_BYTES = 1_300_000
_BYTES_AROUND_A_CELL = 65
_BYTES_AROUND_AN_ITEM = 12
_MOST_ITEMS = 50
_LONGEST_ITEM = 120


class Column(NamedTuple):
    """A heading, and how the reader may filter by its column."""

    title: str
    numeric: bool = False
    unit: int | None = None
    """If there is a box for the least value, what is typed there for 1."""
    choice: bool = False
    """Whether there is a menu of its values."""
    segment: int | None = None
    """The segment whose colour the heading has."""


class Cell(NamedTuple):
    """Text, then any items, and the number to sort by."""

    text: str
    value: str | None = None
    items: Sequence[str] = ()


class Listing(NamedTuple):
    """A table that sorts and filters."""

    name: str
    columns: list[Column]
    rows: list[list[Cell]]
    hint: str
    """What to type in the filter."""
    stacks: bool = True
    """Whether a phone shows each row as a block. If not, the table scrolls sideways."""
    first: int = 20
    """How many rows are shown until the reader asks for all."""


def number_cell(measure: str, value: float | None) -> Cell:
    """Return the cell for a value of `measure`. JavaScript has its own spelling of infinity."""
    if value is None:
        return Cell("")
    if measure in ("p_value", "p_adjusted"):
        return Cell(f"{value:.3f}" if value >= 0.001 else "< 0.001", f"{value:.4g}")
    return Cell(
        figure(measure, value).replace("inf", "∞"), f"{value:.10g}".replace("inf", "Infinity")
    )


def items_cell(items: Sequence[Any], before: str = "") -> Cell:
    """Return the cell for a set of items."""
    names = [shortened(str(item), _LONGEST_ITEM) for item in items[:_MOST_ITEMS]]
    rest = [f"and {len(items) - len(names):,} more"] if len(items) > len(names) else []
    return Cell(before, items=names + rest)


def what_is_listed(shown: int, total: int, order: str = "") -> str:
    """Say how a table is ordered, and whether it is the whole result."""
    if shown < total:
        return f"This page lists {shown:,} of the {total:,}{order and f', {order}'}."
    return f"{order.capitalize()}." if order and total > 1 else ""


def fitting(rows: Iterable[list[Cell]], share: float = 1) -> list[list[Cell]]:
    """Return the first rows, as many as fit in a `share` of the bytes that a table may have."""
    kept: list[list[Cell]] = []
    room = share * _MOST_BYTES
    for row in rows:
        for cell in row:
            room -= _BYTES_AROUND_A_CELL + _BYTES_AROUND_AN_ITEM * len(cell.items)
            room -= len(escape(printable("".join([cell.text, *cell.items]))).encode())
        if room < 0 or len(kept) == MOST_ROWS:
            break
        kept.append(row)
    return kept
