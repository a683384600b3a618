"""Counts, lists and warnings as they appear in messages."""

import warnings
from collections.abc import Sequence

from shoal.errors import ShoalWarning


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, most: int = 60) -> str:
    """Cut a value from the data to a length that a message can hold."""
    return text if len(text) <= most else text[: most - 3] + "..."


def listed(names: Sequence[str], most: int = 20) -> str:
    """Join names with commas, and count those past the first `most`."""
    shown = ", ".join(map(shortened, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def warn(message: str) -> None:
    """Tell the owner of a file about something they might not expect."""
    warnings.warn(message, ShoalWarning, stacklevel=2)


def warn_of_skipped(name: str, lines: int, first: str) -> None:
    """Say that the first `lines` of a file are not taken for data."""
    warn(f"Skipped {counted(lines, 'line')} at the top of {name}, from {shortened(first)!r}.")
