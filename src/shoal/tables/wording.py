"""Counts, lists and warnings as they appear in messages."""

import math
import re
import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from shoal.errors import ShoalWarning

# Control codes, line separators, the marks that reorder text, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def percent(share: float) -> str:
    """Show a share with one decimal, or with two figures if it is tiny."""
    decimals = 1 if share <= 0 else max(1, -1 - math.floor(math.log10(share)))
    return f"{share:.{decimals}%}"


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


def warn(message: str, stacklevel: int = 1) -> None:
    """Tell the owner of some data about something they might not expect."""
    if (notes := _notes.get()) is None:
        warnings.warn(message, ShoalWarning, stacklevel=stacklevel + 1)
    else:
        notes.append(message)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Gather this thread's warnings in a list, in place of telling them."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def warn_of_skipped(name: str, lines: int, first: str) -> None:
    """Say that the first `lines` of a file are not taken for data."""
    warn(f"Skipped {counted(lines, 'line')} at the top of {name}, from {shortened(first)!r}.")


def stray_word_cure(word: str) -> str:
    """Say what to do about a word among numbers or dates."""
    quoted = shlex.quote(shortened(word).replace("`", "'"))
    return f"Correct that cell, or if it stands for no value, give `missing` {quoted}."
