"""Rows that sum up a group of the rows above them.

A table that has subtotals ends in one, and has one after every group. So its last rows tell how
they are headed, and "Colgate Total" after "Colgate" is still a product.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

import polars as pl

from shoal.tables.spelling import is_amount, spelled
from shoal.tables.wording import counted, warn

_SUM = "(?:sub[- ]?total|total|sum|summe|ergebnis|totaal|totale|zwischensumme|sous-total|average)"
_NAMED = rf"(?i)^(?:(.+?)[ :-]+{_SUM}|{_SUM}[ :-]+(?:for |of )?(.+?)):?$"
_SUBTOTAL = "(?i)^(?:sub[- ]?total|sous-total|zwischensumme):?$"
_WORD = re.compile(_SUM, re.IGNORECASE)
_LAST_ROWS = 10
_GROUPS_CHECKED = 3


class Subtotals(NamedTuple):
    """Those that have this `label` in the column at `place`. With None, it names the group."""

    place: int
    label: str | None

    def marks(self, cells: pl.DataFrame) -> pl.Series:
        """Mark these rows."""
        labels = _labels(cells, self.place)
        if self.label is not None:
            return labels.eq_missing(self.label or None)
        groups = labels.str.extract(_NAMED, 1).fill_null(labels.str.extract(_NAMED, 2))
        # At the top of a piece, the value above is out of sight.
        return (groups == labels.forward_fill().shift().fill_null(groups)).fill_null(False)


def _labels(cells: pl.DataFrame, place: int) -> pl.Series:
    return cells.to_series(place).cast(pl.String).str.strip_chars().replace("", None)


def find_subtotals(cells: pl.DataFrame) -> tuple[Subtotals, ...]:
    """Return each sort of subtotal in the rows that end a table."""
    if cells.width == 1:
        return ()
    rows = map(spelled, cells.tail(_LAST_ROWS).rows())
    likely = dict.fromkeys(own for row in rows for own in _likely(row))
    return tuple(own for own in likely if _close_groups(own, cells))


def _likely(row: list[str]) -> Iterator[Subtotals]:
    if _WORD.search(" ".join(row)):
        for place, cell in enumerate(row):
            if _WORD.fullmatch(cell.rstrip(":")):
                yield Subtotals(place, cell)
            elif re.match(_NAMED, cell):
                yield Subtotals(place, None)
    elif not row[0] and any(row) and all(map(is_amount, filter(None, row))):
        yield Subtotals(0, "")


def _close_groups(subtotals: Subtotals, cells: pl.DataFrame) -> bool:
    """Say whether each of the last groups ends in such a row."""
    if subtotals.label and re.match(_SUBTOTAL, subtotals.label):
        return True
    cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    ends = [-1, *subtotals.marks(cells).arg_true().tail(_GROUPS_CHECKED + 1).to_list()]
    groups = [cells[above + 1 : end + 1] for above, end in pairwise(ends)][-_GROUPS_CHECKED:]
    if subtotals.label is None:
        values = (_labels(own, subtotals.place)[:-1].drop_nulls().n_unique() for own in groups)
        return bool(groups) and all(count <= 1 for count in values)
    # A total of totals may follow. One that stands alone is a footer.
    groups = groups[:-1] if groups and groups[-1].height == 1 else groups
    return len(groups) > 1 and all(_adds_up(own, bool(subtotals.label)) for own in groups)


def _adds_up(group: pl.DataFrame, is_headed: bool) -> bool:
    """Say whether the last row holds sums. With no heading to say so, all must be beyond chance."""
    places = [place for place, cell in enumerate(spelled(group.row(-1))) if is_amount(cell)]
    columns = [_without_marks(group.to_series(place)).fill_null(0) for place in places]
    sums = [own for own in columns if own[-1] and math.isclose(own[:-1].sum(), own[-1])]
    if is_headed:
        return 2 * len(sums) >= len(columns) > 0
    return len(sums) == len(columns) and any(own.n_unique() > 2 for own in sums)


def _without_marks(cells: pl.Series) -> pl.Series:
    """Read amounts roughly: the last mark is decimal unless it is a comma before three digits."""
    if cells.dtype != pl.String:
        return cells
    digits = cells.str.replace_all(r"[^-0-9.,]", "").str.replace_all(r",([0-9]{3})", "$1")
    digits = digits.str.replace(r"\.([0-9]{3}),", "$1,").str.replace(",", ".")
    return digits.cast(pl.Float64, strict=False)


def without_subtotals(
    cells: pl.DataFrame, rows: pl.Series, found: Sequence[Subtotals], name: str
) -> pl.Series:
    """Drop the `rows` that are subtotals of the sorts `found`."""
    if not found:
        return rows
    is_subtotal = reduce(or_, (own.marks(cells) for own in found)).gather(rows)
    if is_subtotal.any():
        warn(f"Skipped {counted(int(is_subtotal.sum()), 'row')} of subtotals in {name}.")
    return rows.filter(~is_subtotal)
