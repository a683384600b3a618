"""Reading the columns of a large table once, with a sample of its rows and counts of its values."""

from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.parts import Parts, Place
from shoal.tables.footprint import of_typed
from shoal.tables.keeping import noted_pass
from shoal.tables.large import LargeTable
from shoal.tables.large_arrays import LargeArray
from shoal.tables.table import Table
from shoal.tables.tally import Tally, counts_of
from shoal.workflows.segments.counting import some_rows
from shoal.workflows.segments.reading import read_columns
from shoal.workflows.segments.selection import MOST_CODES

_FEWEST_SAMPLED, _MOST_SAMPLED = 5_000, 50_000
_SAMPLE_SHARE = 1 / 8
_FIRST_ROWS = 200
# Only the few commonest levels of a category are used, and these leave room for late risers.
_MOST_COUNTED = 20_000


class Read(NamedTuple):
    """A part's `columns`, as `read_columns` gives them. Its `table` may keep only a few cells."""

    table: Table
    columns: dict[str, Any]


class Survey(NamedTuple):
    """What one pass learns of a table, whose `parts` are now each a `Read`, or None if empty."""

    parts: Parts
    sample: Table
    rows: Array
    """The numbers of the rows in the sample, which is even and in order."""
    counts: dict[str, pl.DataFrame]
    """Those of each column's values, as from `counts_of`. Of many numbers, only a few are there."""
    gaps: dict[str, int]


class _Findings(NamedTuple):
    rows: Array
    cells: pl.DataFrame
    counts: dict[str, pl.DataFrame]
    gaps: dict[str, int]


def _read(roles: dict[str, str], table: Table, _: Place) -> Read | None:
    return Read(table, read_columns(table, roles)) if table.cells.height else None


def _counts(values: pl.Series) -> pl.DataFrame:
    first = [] if values.dtype == pl.String else values.slice(0, _FIRST_ROWS).to_list()
    if len(some := sorted({*first} - {None})) > MOST_CODES:
        # These show that the numbers are no codes, and their counts are never used.
        some = some[: MOST_CODES + 1]
        return pl.DataFrame(
            [pl.Series("0", some, values.dtype), pl.Series("count", [1] * len(some))]
        )
    return _commonest(counts_of(values.drop_nulls()))


def _commonest(counts: pl.DataFrame) -> pl.DataFrame:
    most = _MOST_COUNTED if counts["0"].dtype == pl.String else MOST_CODES + 1
    return counts if counts.height <= most else counts.top_k(most, by=["count", "0"])


def _survey(
    roles: dict[str, str], kept: list[str] | None, quotas: Array, table: Table, place: Place
) -> tuple[_Findings | None, Read | None]:
    if (read := _read(roles, table, place)) is None:
        return None, None
    rows = some_rows(table.cells.height, quotas[place.number], place.number)
    series = {name: it for name, it in read.columns.items() if isinstance(it, pl.Series)}
    gaps = {name: values.null_count() for name, values in series.items()}
    # The columns of an array are all used, whatever they hold.
    judged = {n: it for n, it in series.items() if kept is not None or it.dtype == pl.String}
    counts = {name: _counts(values) for name, values in judged.items()}
    findings = _Findings(rows, table.cells[rows], counts, gaps)
    if kept is None:
        return findings, None
    cells = pl.DataFrame(height=table.cells.height).hstack([table.cells[name] for name in {*kept}])
    return findings, read._replace(table=table._replace(cells=cells, place_of=None, whole=None))


def _quotas(large: LargeTable) -> Array:
    """Return how many rows each part gives to the sample."""
    cells = large.sample.cells
    each = of_typed(cells.estimated_size() / cells.height, cells.width)
    size = int(np.clip(large.memory * _SAMPLE_SHARE / each, _FEWEST_SAMPLED, _MOST_SAMPLED))
    ends = accumulate(large.lengths, initial=0)
    return np.diff([end * min(size, large.n_rows) // large.n_rows for end in ends])


def survey(large: LargeTable, roles: dict[str, str], kept: list[str]) -> Survey:
    """Read the columns in `roles` of a settled table, and keep the `kept` ones as they are too."""
    starts, rows, cells = iter(accumulate(large.lengths, initial=0)), [], []
    tallies: dict[str, Tally] = {}
    gaps: dict[str, int] = {}

    def receive(findings: _Findings | None) -> None:
        start = next(starts)
        if findings is None:
            return
        rows.append(start + findings.rows)
        cells.append(findings.cells)
        gaps.update({name: gaps.get(name, 0) + count for name, count in findings.gaps.items()})
        for name, counts in findings.counts.items():
            tallies.setdefault(name, Tally()).add(counts)
            if tallies[name].n_distinct > _MOST_COUNTED:
                counts, tallies[name] = _commonest(tallies[name].total()), Tally()
                tallies[name].add(counts)

    # An array is read again sooner than a copy of its columns would be.
    is_array = isinstance(large, LargeArray)
    step = partial(_survey, roles, None if is_array else kept, _quotas(large))
    parts = noted_pass(large.sources.stored, large.on_tables(step), receive, "Reading the columns")
    frame = pl.concat(cells, how="vertical_relaxed", rechunk=True)
    numbers = np.concatenate(rows)
    sample = large.sample._replace(
        cells=frame,
        place_of=partial(_place, large, numbers),
        array=None if large.sample.array is None else frame.to_numpy(order="c"),
        whole=large.whole,
    )
    counts = {name: _commonest(tally.total()) for name, tally in tallies.items()}
    parts = large.parts.then(partial(_read, roles)) if is_array else parts
    return Survey(parts, sample, numbers, counts, gaps)


def _place(large: LargeTable, numbers: Array, row: int) -> str:
    starts = np.cumsum([0, *large.lengths])
    part = int(np.searchsorted(starts, numbers[row], "right")) - 1
    return large.place_of(part, int(numbers[row] - starts[part]))
