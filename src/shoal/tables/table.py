"""A table as its source holds it, able to say where each row stood."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl

from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.paths import FilePath
from shoal.tables.reading import Reading
from shoal.tables.wording import listed, shortened


@dataclass(frozen=True)
class Whole:
    """What a part knows of its table: rows that decide as all would, and columns' `respellings`.

    What one part works out from those rows, it leaves in `decided` for the others.
    """

    sample: "Table"
    spellings: dict[str, pl.DataFrame]
    decided: dict[Any, Any] = field(default_factory=dict)


class Table(NamedTuple):
    """The cells of a file or of a caller's frame.

    Attributes
    ----------
    cells
        The rows of data. Those of a text file or a sheet are text, exactly as written.
    path
        The file, or None for Python objects.
    separator
        The separator of a text file. A sheet is read as text with tabs.
    place_of
        Says where a row of a text file is. It may be slow: it is there for messages.
    array
        The matrix, if that is what the source was.
    whole
        If these rows are a part of a large table, what settles how its columns are read.
    """

    cells: pl.DataFrame
    name: str = "the table"
    path: FilePath | None = None
    reading: Reading = Reading()
    separator: str | None = None
    place_of: Callable[[int], str] | None = None
    array: Array | None = None
    whole: Whole | None = None

    @property
    def is_file(self) -> bool:
        """Whether text may be a spelling of something else. Python objects are taken as given."""
        return self.path is not None

    @property
    def is_text(self) -> bool:
        """Whether the source has no types, so that every cell is text."""
        return self.separator is not None

    def column(self, name: str) -> pl.Series:
        """Return a column without its name, which Polars might take for a pattern."""
        column = self.cells.get_column(name).alias("")
        is_coded = isinstance(column.dtype, pl.Categorical | pl.Enum)
        return column.cast(pl.String) if is_coded else column

    def place(self, row: int) -> str:
        """Say where a row is, as its owner would look for it."""
        return self.place_of(row) if self.place_of else f"{self.name}, row {row + 1}"

    def rows(self, chosen: Any) -> "Table":
        """Return the rows with the `chosen` numbers, which keep their places."""
        chosen = pl.Series(chosen, dtype=pl.Int64)
        place_of = partial(_place_among, self._locator(), chosen)
        return self._replace(cells=self.cells[chosen], place_of=place_of, array=None)

    def _locator(self) -> Callable[[int], str]:
        """Return `place`, in a form that does not keep the cells in memory."""
        return self._replace(cells=pl.DataFrame(), array=None, whole=None).place

    def find(self, wanted: str) -> str:
        """Return the column called `wanted`, in whatever case and spacing if only one fits."""
        # Listing the names for each of thousands of columns would take seconds.
        with suppress(pl.exceptions.ColumnNotFoundError, UnicodeError):
            self.cells.get_column_index(wanted)
            return wanted
        names = self.cells.columns
        for plain in (str.casefold, _run_together):
            alike = [name for name in names if plain(name) == plain(wanted.strip())]
            if len(alike) == 1:
                return alike[0]
        close = alike or get_close_matches(wanted, names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(
            f"There is no column {wanted!r} in {self.name}.{hint} Its columns are: {listed(names)}."
        )

    def bad_cell(self, name: str, bad: pl.Series, fault: str, cure: str) -> InputError:
        """Make the error for the first cell of a column that `bad` marks."""
        rows = bad.arg_true()
        cell = self.cells[name][rows[0]]
        value = "" if cell is None else str(cell.to_list() if isinstance(cell, pl.Series) else cell)
        others = f" (and {len(rows) - 1:,} more in this column)" if len(rows) > 1 else ""
        what = f"{shortened(value)!r} in column {name!r} {fault}{others}"
        return InputError(f"{self.place(rows[0])}: {what}. {cure}")


def joined(tables: Sequence[Table]) -> Table:
    """Return the rows of tables with the same columns, end to end. They keep their places."""
    starts = [0, *accumulate(table.cells.height for table in tables)]
    place_of = partial(_place_in_one, [table._locator() for table in tables], starts)
    cells = pl.concat((table.cells for table in tables), how="vertical_relaxed", rechunk=True)
    return tables[0]._replace(cells=cells, place_of=place_of, array=None)


def _place_among(place: Callable[[int], str], chosen: pl.Series, row: int) -> str:
    return place(chosen[row])


def _place_in_one(places: list[Callable[[int], str]], starts: list[int], row: int) -> str:
    number = bisect_right(starts, row) - 1
    return places[number](row - starts[number])


def _run_together(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name)).casefold()


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    """Return `wanted`, or else the first of wanted_2, wanted_3 and so on that is free."""
    used = taken if isinstance(taken, set) else set(taken)
    name, number = wanted, 1
    while name in used:
        number += 1
        name = f"{wanted}_{number}"
    return name
