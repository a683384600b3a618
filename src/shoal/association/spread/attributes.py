"""A table of attributes in parts, with the ranges and the spellings of the whole.

Each column is worked out from its distinct values and their counts. Only numbers that have too
many of those are cut by a sample.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.association.cells import GAP, encode_cells, items_of
from shoal.association.files import Read, Request, groups_of
from shoal.association.spread.dealing import Lines, as_written, deal, lines_of_rows
from shoal.association.spread.rows import Allowance
from shoal.compute.parts import Place
from shoal.errors import InputError, TooLargeError
from shoal.tables.attributes import (
    Treatment,
    in_ranges,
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
from shoal.tables.wording import listed, warn

_SAMPLE_NUMBERS = 200_000


class _Plan(NamedTuple):
    """Each column's ranges, or else its distinct cells beside their text."""

    columns: dict[str, Ranges | pl.DataFrame]
    keep_gaps: bool
    by: str | None


def deal_attributes(large: LargeTable, request: Request, allowance: Allowance) -> Read:
    """Do as `from_attributes` does."""
    names = named_columns(large.sample, request.columns, request.excluded())
    by = None if request.by is None else large.sample.find(request.by)
    wanted = [*names, *([] if by is None else [by])]
    large = large.witnessed(wanted)
    plain = [name for name in wanted if kind_of(large.sample, name) not in ("number", "vector")]
    tallies = large.tallies(plain, _cells)

    def is_unique(name: str) -> bool:
        counts = tallies.get(name)
        return counts is None or is_nearly_unique(*_distinct_and_all(counts))

    table = large.sample._replace(whole=large.whole)
    identifies = partial(is_identifier, large.first)
    found = treatments(
        table, request.bins, request.columns, request.excluded(), identifies, is_unique
    )
    texts = [name for name in tallies if name == by or name in found]
    texts = [name for name in texts if kind_of(table, name) == "text" and table.is_file]
    large = large.spelled({name: tallies[name].cast({"0": pl.String}) for name in texts})
    table = table._replace(whole=large.whole)
    binned = {name: own.binning for name, own in found.items() if own.binning is not None}
    columns: dict[str, Ranges | pl.DataFrame] = dict(_ranges(large, binned))
    tallies |= large.tallies([name for name in found if name not in (*binned, *plain)], _cells)
    for name in (name for name in found if name not in binned):
        columns[name] = _texts(large, table, name, found[name], tallies.get(name))

    plan = _Plan({name: columns[name] for name in found}, request.keep_gaps, by)
    dealt = deal(large.sources, large.on_tables(partial(_lines, plan)), as_written, allowance)
    known = set(dealt.vocabulary.labels)
    values = {
        name: own.names if isinstance(own, Ranges) else own["text"].drop_nulls()
        for name, own in plan.columns.items()
    }
    items = {name: items_of(name, sorted({*own, GAP})) for name, own in values.items()}
    return Read(dealt, {name: [item for item in items[name] if item in known] for name in items})


def _cells(table: Table, names: list[str]) -> pl.DataFrame:
    return pl.DataFrame({name: table.column(name) for name in names})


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


def _ranges(large: LargeTable, binned: dict[str, int | Sequence[float]]) -> dict[str, Ranges]:
    names = list(binned)
    tallies = large.tallies(names, numbers_to_cut)
    if many := [name for name in names if name not in tallies]:
        step = partial(_sampled, names, _SAMPLE_NUMBERS / large.n_rows)
        sample = pl.concat(large.parts.map(step, "Sampling numbers"))
        tallies |= {name: counts_of(sample[name]) for name in many}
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


def _lines(plan: _Plan, table: Table, place: Place) -> Lines:
    binned = [name for name, own in plan.columns.items() if isinstance(own, Ranges)]
    numbers = numbers_to_cut(table, binned)

    def texts(name: str, own: Ranges | pl.DataFrame) -> pl.Series:
        if isinstance(own, Ranges):
            return in_ranges(numbers[name], own)
        cells = table.column(name).cast(own["cell"].dtype)
        return cells.replace_strict(own["cell"], own["text"], default=None, return_dtype=pl.String)

    cells = {name: texts(name, own) for name, own in plan.columns.items()}
    encoded, _ = encode_cells(cells, plan.keep_gaps)
    return lines_of_rows(encoded, groups_of(table, plan.by), place)
