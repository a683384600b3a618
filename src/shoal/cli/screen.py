"""What a command shows. Text from the data is never read as markup or as a terminal escape."""

import errno
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shoal.compute.observer import Progress, report
from shoal.compute.progress import bar_hidden
from shoal.tables.paths import STANDARD_STREAM
from shoal.tables.wording import counted, printable

if TYPE_CHECKING:
    import polars as pl

# In a file or a pipe there is no edge to wrap at.
_UNLIMITED_WIDTH = 10_000
_ROOM_FOR_WORDS = 14


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Leave a closed pipe to the one place that handles it for all output."""
        raise BrokenPipeError(errno.EPIPE, "The pipe is closed")


class Screen:
    """Notes go to standard error. So does the summary, if the result takes standard output."""

    def __init__(self, output: str | None) -> None:
        self.output = output
        self.notes: Console = _Console(stderr=True)
        self._summary = _Console(stderr=output == STANDARD_STREAM)
        if not self._summary.is_terminal:
            self._summary.width = _UNLIMITED_WIDTH

    @bar_hidden()
    def note(self, message: str, label: str = "Note", colour: str = "yellow") -> None:
        """Say something about the run on standard error."""
        self.notes.print(Text.assemble((f"{label}: ", colour), printable(message)), soft_wrap=True)

    @bar_hidden()
    def say(self, line: str = "") -> None:
        """Add a line to the summary."""
        self._summary.print(Text(printable(line)), soft_wrap=True)

    def table(
        self,
        names: Sequence[str],
        rows: Iterable[Sequence[str]],
        words: int = 1,
        swatches: Sequence[str] = (),
    ) -> None:
        """Add a table to the summary. Its first `words` columns are text, and the rest numbers.

        Where there is colour, each row ends in a patch of its colour among `swatches`.
        """
        table = Table(box=None, pad_edge=False, header_style="bold")
        for index, name in enumerate(names):
            table.add_column(
                Text(printable(name)),
                justify="left" if index < words else "right",
                no_wrap=index >= words,
                overflow="fold",
            )
        lines = [names, *rows]
        has_colour = self._summary.color_system and not self._summary.no_color
        patches = [Text(" " * 6, f"on {colour}") for colour in swatches if has_colour]
        for number, row in enumerate(lines[1:]):
            table.add_row(*(Text(printable(cell)) for cell in row), *patches[number : number + 1])
        # Rich would cut digits off to fit a narrow terminal. Long lines are the lesser harm.
        widths = [max(map(cell_len, column)) + 2 for column in zip(*lines, strict=True)]
        self._summary.width = max(
            self._summary.width, words * _ROOM_FOR_WORDS + sum(widths[words:])
        )
        self.say()
        with bar_hidden():
            self._summary.print(table)

    def save(self, rows: "pl.DataFrame | Iterable[pl.DataFrame]") -> None:
        """Write the whole result, if the user asked for it."""
        from shoal.tables.write import write_table

        if self.output is not None:
            report(Progress("Writing", 0))
            # What goes into a pipe may come out on the same terminal.
            may_show = self.output == STANDARD_STREAM and not sys.stdout.seekable()
            with bar_hidden() if may_show else nullcontext():
                n_rows = write_table(rows, self.output)
            report(Progress("Summarising", 0))
        if self.output not in (None, STANDARD_STREAM):
            self.note(f"{counted(n_rows, 'row')} in {self.output}.", "Saved", "green")
