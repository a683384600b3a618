"""A table as its file holds it, able to say on which line each row stood."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import NamedTuple

import polars as pl

from shoal.errors import InputError
from shoal.tables.wording import listed


class Table(NamedTuple):
    """The cells of a file. Those of a text file are text, exactly as written.

    `line_of` maps a row of a text file to its line. It may be slow: it is there for messages.
    """

    cells: pl.DataFrame
    name: str = "the table"
    separator: str | None = None
    line_of: Callable[[int], int] | None = None

    @property
    def is_text(self) -> bool:
        """Whether the cells come from a text file."""
        return self.separator is not None

    def column(self, name: str) -> pl.Series:
        """Return a column without its name, which Polars might take for a pattern."""
        return self.cells[name].alias("")

    def place(self, row: int) -> str:
        """Say where a row is, as its owner would look for it."""
        where = f"line {self.line_of(row)}" if self.line_of else f"row {row + 1}"
        return f"{self.name}, {where}"

    def find(self, wanted: str) -> str:
        """Return the column called `wanted`, in whatever case if only one fits."""
        names = self.cells.columns
        if wanted in names:
            return wanted
        alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
        if len(alike) == 1:
            return alike[0]
        close = alike or get_close_matches(wanted, names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(
            f"There is no column {wanted!r} in {self.name}.{hint} Its columns are: {listed(names)}."
        )


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    """Return `wanted`, or else the first of wanted_2, wanted_3 and so on that is free."""
    used = set(taken)
    name, number = wanted, 1
    while name in used:
        number += 1
        name = f"{wanted}_{number}"
    return name
