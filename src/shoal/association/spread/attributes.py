"""A table of attributes in parts, with the ranges and the spellings of the whole.

Each column is worked out from its distinct values and their counts. Only numbers that have too
many of those are cut by a sample.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.association.cells import GAP, check_distinct, items_of, rows_of
from shoal.association.files import Read, Request, groups_of
from shoal.association.rows import MISSING
from shoal.association.spread.dealing import Lines, deal, lines_of_rows
from shoal.association.spread.rows import Allowance
from shoal.association.vocabulary import Encoded, encode_column
from shoal.compute.arrays import Array
from shoal.compute.parts import Place
from shoal.errors import InputError, TooLargeError
from shoal.tables.attributes import (
    Treatment,
    is_nearly_unique,
    numbers_to_cut,
    treatments,
    values_as_text,
)
from shoal.tables.binning import Ranges, find_ranges
from shoal.tables.columns import is_identifier, named_columns
from shoal.tables.kinds import kind_of
from shoal.tables.large import LargeTable
from shoal.tables.table import Table
from shoal.tables.tally import counts_of
from shoal.tables.wording import collected, listed, warn

_SAMPLE_NUMBERS = 200_000


class _Coding(NamedTuple):
    """A column's ranges, or else its distinct cells, and the item for each and for a gap."""

    values: Ranges | pl.Series
    numbers: Array
    gap: int


def deal_attributes(large: LargeTable, request: Request, allowance: Allowance) -> Read:
    """Do as `from_attributes` does."""
    names = named_columns(large.sample, request.columns, request.excluded())
    by = None if request.by is None else large.sample.find(request.by)
    wanted = [*names, *([] if by is None else [by])]
    large = large.witnessed(wanted)
    table = large.sample._replace(whole=large.whole)
    choice = request.bins, request.columns, request.excluded()
    treat = partial(treatments, table, *choice, partial(is_identifier, large.first))
    # One pass counts every column that may be used, and only then are the unique ones known.
    with collected():
        likely = treat(lambda name: kind_of(table, name) == "vector")
    binned = {name: own.binning for name, own in likely.items() if own.binning is not None}
    counted = [name for name in wanted if name in likely or name == by]
    tallies = large.tallies(counted, partial(_values, list(binned)))
    found = treat(
        lambda name: name not in tallies or is_nearly_unique(*_distinct_and_all(tallies[name]))
    )

    texts = [name for name in tallies if name == by or (name in found and name not in binned)]
    texts = [name for name in texts if kind_of(table, name) == "text" and table.is_file]
    large = large.spelled({name: tallies[name].cast({"0": pl.String}) for name in texts})
    table = table._replace(whole=large.whole)
    ranges = _ranges(large, binned, tallies)
    columns = {
        name: ranges.get(name) or _texts(large, table, name, own, tallies.get(name))
        for name, own in found.items()
    }
    return _deal_cells(large, columns, request.keep_gaps, by, allowance)


def _deal_cells(
    large: LargeTable,
    columns: dict[str, Ranges | pl.DataFrame],
    keep_gaps: bool,
    by: str | None,
    allowance: Allowance,
) -> Read:
    """Number every item that a column could give, deal those numbers, and name the ones found."""
    codings, items, n_items = {}, {}, 0
    for name, own in columns.items():
        texts = pl.Series(own.names) if isinstance(own, Ranges) else own["text"]
        texts = pl.Series([*texts, None], dtype=pl.String)
        codes, vocabulary = encode_column(texts.fill_null(GAP) if keep_gaps else texts)
        numbers = np.where(codes == MISSING, codes, codes + n_items)
        values = own if isinstance(own, Ranges) else own["cell"]
        codings[name] = _Coding(values, numbers[:-1], int(numbers[-1]))
        items[name] = items_of(name, vocabulary.labels)
        n_items += len(vocabulary)
    names = pl.Series([item for own in items.values() for item in own], dtype=pl.String)
    seen = np.zeros(n_items, np.bool_)

    def naming(counts: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        written = counts.filter(pl.col("count") > 0).to_series()
        seen[written.to_list()] = True
        check_distinct(names.filter(seen))
        return written, names.gather(written)

    step = large.on_tables(partial(_lines, codings, n_items, by))
    dealt, marks = deal(large.sources, step, naming, allowance), iter(seen)
    return Read(dealt, {name: [item for item in own if next(marks)] for name, own in items.items()})


def _values(binned: list[str], table: Table, names: list[str]) -> pl.DataFrame:
    numbers = numbers_to_cut(table, binned)
    return pl.DataFrame(
        {name: numbers[name] if name in binned else table.column(name) for name in names}
    )


def _distinct_and_all(counts: pl.DataFrame) -> tuple[int, int]:
    counts = counts.drop_nulls()
    return counts.height, int(counts["count"].sum())


def _texts(
    large: LargeTable, table: Table, name: str, treatment: Treatment, counts: pl.DataFrame | None
) -> pl.DataFrame:
    if counts is None:
        raise TooLargeError(
            f"Column {name!r} has too many distinct values for each to be an item. Leave it out "
            "with `exclude`, or if it holds numbers, cut it with `bins`."
        )
    cells = counts.to_series().drop_nulls()
    try:
        texts = values_as_text(table._replace(cells=cells.to_frame(name)), name, treatment)
    except InputError:
        # The part that holds the cell can say where it is.
        list(large.parts.map(partial(_check_values, name, treatment), "Looking for the cell"))
        raise
    return pl.DataFrame({"cell": cells, "text": texts})


def _check_values(name: str, treatment: Treatment, table: Table, _: Place) -> None:
    values_as_text(table, name, treatment)


def _ranges(
    large: LargeTable, binned: dict[str, int | Sequence[float]], tallies: dict[str, pl.DataFrame]
) -> dict[str, Ranges]:
    names = list(binned)
    if many := [name for name in names if name not in tallies]:
        step = partial(_sampled, names, _SAMPLE_NUMBERS / large.n_rows)
        sample = pl.concat(large.parts.map(step, "Sampling numbers"))
        tallies = tallies | {name: counts_of(sample[name]) for name in many}
        warn(
            f"The ranges of {listed(many)} come from a sample of {sample.height:,} rows. The "
            "counts are still those of all the rows."
        )
    ranges = {}
    for name, binning in binned.items():
        distinct, counts = tallies[name].drop_nulls().sort("0")
        ranges[name] = find_ranges(distinct.to_numpy(), counts.to_numpy(), binning)
    return ranges


def _sampled(names: list[str], share: float, table: Table, place: Place) -> pl.DataFrame:
    chosen = np.random.default_rng(place.number).random(table.cells.height) < share
    return numbers_to_cut(table.rows(np.flatnonzero(chosen)), names)


def _lines(
    codings: dict[str, _Coding], n_items: int, by: str | None, table: Table, place: Place
) -> Lines:
    binned = [name for name, own in codings.items() if isinstance(own.values, Ranges)]
    cells = np.empty((table.cells.height, len(codings)), np.uint32)
    columns = _values(binned, table, list(codings))
    for position, (column, coding) in enumerate(zip(columns, codings.values(), strict=True)):
        cells[:, position] = _numbered(column.alias(""), coding)
    encoded = Encoded(rows_of(cells), *encode_column(pl.Series(np.arange(n_items, dtype=np.int32))))
    return lines_of_rows(encoded, groups_of(table, by), place)


def _numbered(column: pl.Series, coding: _Coding) -> Array:
    values, numbers, gap = coding
    if isinstance(values, Ranges):
        amounts = column.to_numpy()
        return np.where(np.isnan(amounts), gap, numbers[values.places(amounts)])
    if values.is_empty():
        return np.full(len(column), gap)
    return (
        column.cast(values.dtype).replace_strict(values, pl.Series(numbers), default=gap).to_numpy()
    )
