"""Where a trace is written, how much of it there is room for, and how numbers look there."""

from collections.abc import Callable, Iterable, Sequence

from rich.cells import cell_len

from shoal.tables.wording import printable

USUAL_ROWS = 20
"""Up to here, a table with a line for each row is shown unless the user says otherwise."""
USUAL_SQUARE = 10
"""The same for a table with a column for each row too."""
MOST_ROWS = 200
"""The most that a user may ask for. Their hierarchy has over a million distances to show."""

_INDENT = "  "


def number(value: float, figures: int = 4) -> str:
    """Write a number to so many `figures`, or a large one in full, and with no commas."""
    if 10 ** (figures - 2) <= abs(value) < 1e15:
        return f"{value:.2f}".rstrip("0").rstrip(".")
    return f"{value:z.{figures}g}"


def loss_figure(value: float) -> str:
    """Write a loss, which needs more figures to be seen to fall."""
    return number(value, 6)


class Board:
    """Takes lines of plain text to `write`. A name from the data can never move the cursor.

    `phrase` turns the `parameters` in a hint into whatever the user types for them.
    """

    def __init__(
        self,
        write: Callable[[str], None],
        most_rows: int | None,
        phrase: Callable[[str], str] = str,
    ) -> None:
        self._write, self._most_rows, self._phrase = write, most_rows, phrase
        self._widths: list[int] = []
        self._is_blank = True

    def room(self, usual: int = USUAL_ROWS) -> int:
        """Return the most rows whose steps are shown in full."""
        return usual if self._most_rows is None else self._most_rows

    def heading(self, text: str) -> None:
        """Begin a step."""
        if not self._is_blank:
            self._write("")
        self._is_blank = False
        self._write(printable(text))

    def say(self, text: str) -> None:
        """Add a line to the step."""
        self._write(_INDENT + printable(text).rstrip(" "))

    def hint(self, text: str) -> None:
        """Add a line that names parameters, and nothing from the data."""
        self.say(self._phrase(text))

    def offer_detail(self, n_rows: int) -> None:
        """Say how to see more than a summary of the steps for `n_rows`, if there is a way."""
        if n_rows <= MOST_ROWS and self._most_rows is None:
            self.hint(f"Steps are summarised. To see them in full, give `trace_rows={n_rows}`.")

    def table(self, names: Sequence[str], rows: Iterable[Sequence[str]], sides: str) -> None:
        """Add a table. `sides` has "<" or ">" for each column."""
        lines = [[printable(cell) for cell in row] for row in (names, *rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            self._aligned(line, widths, sides)

    def begin_log(self, widths: dict[str, int]) -> None:
        """Begin a table of numbers whose lines are not known yet. Its last column is text."""
        self._widths = [max(len(name), width) for name, width in widths.items()]
        self.log(*widths)

    def log(self, *cells: str) -> None:
        """Add a line to that table."""
        self._aligned(cells, self._widths, ">" * (len(cells) - 1) + "<")

    def _aligned(self, cells: Sequence[str], widths: Sequence[int], sides: str) -> None:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = zip(cells, gaps, sides, strict=True)
        self.say("  ".join(cell + gap if side == "<" else gap + cell for cell, gap, side in padded))
