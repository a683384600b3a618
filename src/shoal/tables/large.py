"""A table that is too large to hold, as parts that read as the whole would.

How a column is read, from its kind to its decimal mark, is always decided on one `sample`: rows
from all over the table, and the few `witnesses` that could change the decision.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from shoal.compute.parts import Parts, Place, Step, itself
from shoal.tables.categories import as_text, respellings
from shoal.tables.kinds import Kind, kind_of
from shoal.tables.notes import Notes, noting
from shoal.tables.table import Table, Whole, joined
from shoal.tables.tally import Tally, counts_of
from shoal.tables.witnesses import witness_rows

_EVEN_ROWS = 1_500
# A column with more values than one for so many bytes of `memory` holds no categories.
_MEMORY_FOR_A_CATEGORY = 2_000
_FEWEST_CATEGORIES = 100_000

_Reader = Callable[[Table, list[str]], pl.DataFrame]


@dataclass(frozen=True)
class LargeTable:
    """The rows of a large file, a folder or a Dask data frame.

    Attributes
    ----------
    sample
        Rows from all over, with their true places. Its name, path and reading are the whole's.
    first
        Its first rows, one after another, as `is_identifier` needs them.
    memory
        The bytes that work on it may hold.
    lengths
        The number of rows in each part, once the table is `settled`.
    """

    sample: Table
    first: Table
    memory: int
    sources: Parts
    load: Step
    place_of: Callable[[int, int], str]
    whole: Whole | None = None
    lengths: Sequence[int] = ()

    @property
    def n_rows(self) -> int:
        """The number of rows, once the table is `settled`."""
        return sum(self.lengths)

    def on_tables(self, step: Step) -> Step:
        """Return the step of the `sources` that applies `step` to a part, a `Table`."""
        model = self.sample._replace(cells=pl.DataFrame(), place_of=None, whole=self.whole)
        return partial(_on_table, self.load, model, step)

    @property
    def parts(self) -> Parts:
        """The parts, which are read without warnings. A part may have no rows."""
        return self.sources.then(partial(_quietly, self.on_tables(itself)))

    def scan(self, step: Step, stage: str) -> Iterator[Any]:
        """Yield what `step` gives for each part, and then tell the warnings of all, added up."""
        notes = Notes()
        for result, own in self.sources.map(partial(noting, self.on_tables(step)), stage):
            notes.add(own)
            yield result
        notes.tell()

    def held(self) -> Table:
        """Return all the rows, in memory, with the warnings of reading them."""
        parts = self.scan(_cells, f"Reading {self.sample.name}")
        tables = [self._part(number, cells) for number, cells in enumerate(parts)]
        return joined(tables)

    def witnessed(self, names: Sequence[str]) -> Self:
        """Read through, so that the sample decides for these columns as all the rows would."""
        kinds = {name: kind_of(self.sample, name) for name in names}
        survey = partial(_survey, kinds, _EVEN_ROWS / len(self.sources))
        lengths = []
        even: list[Table] = []
        odd: list[Table] = []
        for number, (height, *found) in enumerate(self.parts.map(survey, "Surveying the rows")):
            lengths.append(height)
            for tables, (rows, cells) in zip((even, odd), found, strict=True):
                tables.append(self._part(number, cells, rows))
        witnesses = joined(odd)
        sample = joined([*even, witnesses.rows(witness_rows(witnesses, kinds))])
        return replace(self, sample=sample, lengths=lengths, whole=Whole(sample, {}))

    def settled(self, names: Sequence[str]) -> Self:
        """Return a table whose parts read these columns as the whole would.

        That takes a pass, and another to count the spellings of any categories.
        """
        table = self.witnessed(names)
        texts = [name for name in names if kind_of(table.sample, name) == "text"]
        return table.spelled(table.tallies(texts if table.sample.is_file else []))

    def spelled(self, tallies: dict[str, pl.DataFrame]) -> Self:
        """Return a table whose parts give these counted categories their commonest spellings."""
        spellings = {
            name: respellings(counts, self.sample.reading, f"in column {name!r}")
            for name, counts in tallies.items()
        }
        return replace(self, whole=Whole(self.sample, spellings))

    def tallies(self, names: Sequence[str], read: _Reader | None = None) -> dict[str, pl.DataFrame]:
        """Count the values of each column, as text or as `read`, unless they are very many."""
        most = max(self.memory // _MEMORY_FOR_A_CATEGORY, _FEWEST_CATEGORIES)
        tallies = {name: Tally() for name in names}
        scan = self.parts.map(partial(_tally, list(names), read or _texts), "Counting values")
        while tallies and (counts := next(scan, None)) is not None:
            for name in tallies:
                tallies[name].add(counts[name])
            tallies = {name: own for name, own in tallies.items() if own.n_distinct <= most}
        return {name: own.total() for name, own in tallies.items()}

    def _part(self, number: int, cells: pl.DataFrame, rows: Any = None) -> Table:
        place_of = partial(_place, self.place_of, number, rows)
        return self.sample._replace(cells=cells, place_of=place_of, array=None)


def _place(place_of: Callable[[int, int], str], number: int, rows: Any, row: int) -> str:
    return place_of(number, row if rows is None else int(rows[row]))


def _on_table(load: Step, model: Table, step: Step, source: Any, place: Place) -> Any:
    part = load(source, place)
    return step(model._replace(cells=part.cells, place_of=part.place, array=part.array), place)


def _quietly(step: Step, block: Any, place: Place) -> Any:
    return noting(step, block, place)[0]


def _cells(table: Table, _: Place) -> pl.DataFrame:
    return table.cells


def _survey(kinds: dict[str, Kind], share: float, table: Table, place: Place) -> tuple[Any, ...]:
    height = table.cells.height
    wanted = min(int(share * (place.number + 1)) - int(share * place.number), height)
    even = np.arange(wanted) * height // max(wanted, 1)
    odd = np.array(witness_rows(table, kinds), np.int64)
    return height, (even, table.rows(even).cells), (odd, table.rows(odd).cells)


def _texts(table: Table, names: list[str]) -> pl.DataFrame:
    return pl.DataFrame({name: as_text(table, name) for name in names})


def _tally(names: list[str], read: _Reader, table: Table, _: Place) -> dict[str, pl.DataFrame]:
    return {column.name: counts_of(column) for column in read(table, names)}
