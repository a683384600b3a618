"""Rows that sum up a group of the rows above them.

A table that has subtotals ends in one, and has one after every group. So its last rows tell how
they are headed, and its groups must bear that out: "Colgate Total" after "Colgate" is still a
product. Only the word "Subtotal" is sought further up.
"""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress
from operator import or_
from typing import NamedTuple

import polars as pl

from shoal.tables.spelling import AMOUNT, is_amount, spelled
from shoal.tables.wording import counted, shortened, warn

_SUM = "(?:sub[- ]?total|total|sum|summe|ergebnis|totaal|totale|zwischensumme|sous-total|average)"
_NAMED = rf"(?i)^(?:(.+?)[ :-]+{_SUM}|{_SUM}[ :-]+(?:for |of )?(.+?)):?$"
_SUBTOTAL = "(?i)^(?:sub[- ]?total|sous-total|zwischensumme):?$"
_WORD = re.compile(_SUM, re.IGNORECASE)
_LAST_ROWS = 10
_GLANCE_ROWS, _LAST_GROUPS = 200, 5
_LABEL_COLUMNS = 2
_LONG_GROUP = 100
# Rounding, or a repeat of the header, may spoil a few of the groups whose sums have a heading.
_USUAL_SHARE = 0.9


class Subtotals(NamedTuple):
    """Those that have this `label` in the column at `place`. With None, it names the group."""

    place: int
    label: str | None

    def marks(self, cells: pl.DataFrame) -> pl.Series:
        """Mark these rows."""
        labels = _labels(cells, self.place)
        if self.label:
            return labels.eq_missing(self.label)
        if self.label is not None:
            rows = labels.is_null().arg_true()
            is_bare = pl.all().str.contains(rf"^\s*$|{AMOUNT}").fill_null(True)
            bare = cells[rows].cast(pl.String).select(pl.all_horizontal(is_bare)).to_series()
            return labels.is_null().scatter(rows, bare)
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


def _strays(cells: pl.DataFrame) -> Iterator[Subtotals]:
    """Find "Subtotal" at the start of any row."""
    for place in range(min(_LABEL_COLUMNS, cells.width - 1)):
        column = cells.to_series(place)
        # Comparing is several times quicker than matching.
        if column.dtype == pl.String and (near := (column > "SUB") & (column < "Suc")).any():
            labels = column.filter(near).unique().str.strip_chars()
            found = (Subtotals(place, own) for own in labels.filter(labels.str.contains(_SUBTOTAL)))
            yield from (own for own in found if _close_groups(own, cells))


def _close_groups(subtotals: Subtotals, cells: pl.DataFrame) -> bool:
    """Say whether each group ends in such a row. The first may be cut off, as in a piece."""
    is_total = subtotals.label and not re.match(_SUBTOTAL, subtotals.label)
    if is_total and subtotals.marks(cells).sum() == 1:
        return False  # One that stands alone is a footer.
    # Gaps in a first column are common, and the last rows show that they head no sums.
    if subtotals.label == "" and cells.height > _GLANCE_ROWS:
        ending = cells.tail(_GLANCE_ROWS)
        if subtotals.marks(ending).sum() > _LAST_GROUPS and not _close_groups(subtotals, ending):
            return False
    cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    ends = (marks := subtotals.marks(cells)).arg_true()
    return len(ends) > 0 and _are_borne_out(subtotals, cells[: ends[-1] + 1], marks[: ends[-1] + 1])


def _are_borne_out(subtotals: Subtotals, cells: pl.DataFrame, marks: pl.Series) -> bool:
    group = (marks.cum_sum() - marks.cast(pl.UInt32)).alias("group")
    if subtotals.label is None:
        rows = pl.DataFrame([group, _labels(cells, subtotals.place).alias("name")]).filter(~marks)
        names = rows.drop_nulls().unique()
        if names["group"].is_unique().sum() < _USUAL_SHARE * names["group"].n_unique():
            return False
        if names["name"].n_unique() > 1 or rows.height >= _LONG_GROUP:
            return True
    is_explicit = bool(re.match(_SUBTOTAL, subtotals.label or ""))
    # In a ledger, "Subtotal" is an entry like "Tax", and as full as the others.
    if is_explicit and any(own.filter(marks).count() == 0 < own.count() for own in cells):
        return True
    groups = _sums_by_group(cells, marks, group)
    if subtotals.label == "":
        holds, fewest, share = groups["right"] == groups["amounts"], 3, 1.0
    else:
        holds, share = 2 * groups["right"] >= groups["amounts"], _USUAL_SHARE
        fewest = 1 if is_explicit or subtotals.label is None else 2
    telling = groups["telling"].filter(holds)
    is_usual = holds[1:].sum() >= share * (len(holds) - 1)
    return is_usual and telling.sum() >= fewest and (telling > 0).sum() >= min(fewest, 2)


def _sums_by_group(cells: pl.DataFrame, marks: pl.Series, group: pl.Series) -> pl.DataFrame:
    """Count the `amounts` in each marked row that has rows above it, and those that are `right`.

    A right sum is `telling` if it has two terms, since equal neighbours and zeros are common.
    """
    value, is_marked = pl.col("value"), pl.col("mark")
    terms, last = value.filter(~is_marked), value.last()
    right = terms.sum().is_close(last).fill_null(False)
    counts = {"amounts": last.is_not_null(), "right": right}
    counts["telling"] = right & ((terms != 0).sum() > 1)
    summed = [*map(is_amount, spelled(cells.row(-1)))]
    columns = (
        map(_without_marks, compress(cells, summed)) if any(summed) else [marks.clear(len(marks))]
    )
    rows = pl.DataFrame({"group": group, "mark": marks})
    sums = pl.concat(
        rows.with_columns(value=own.cast(pl.Float64)).group_by("group").agg(pl.len(), **counts)
        for own in columns
    )
    return sums.filter(pl.col("len") > 1).group_by("group").sum().sort("group")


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
    if not (found := [*found, *_strays(cells)]):
        return rows
    is_subtotal = reduce(or_, (own.marks(cells) for own in found)).gather(rows)
    if is_subtotal.any():
        first = ", ".join(filter(None, spelled(cells.row(rows.filter(is_subtotal)[0]))))
        count = counted(int(is_subtotal.sum()), "row")
        warn(f"Skipped {count} of subtotals in {name}, such as {shortened(first)!r}.")
    return rows.filter(~is_subtotal)
