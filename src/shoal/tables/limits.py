"""The sizes past which a file is refused, before it is unpacked or its cells are made."""

import re

import numpy as np

from shoal.compute.memory import fits_in_memory, in_words, require_memory
from shoal.errors import TooLargeError

MOST_COLUMNS = 200_000
LONGEST_LINE = 20_000_000
DEEPEST_NESTING = 100

BYTES_A_CELL = 32
"""What a cell takes, beside its text, as it is read and then given a type."""

# A file that takes less is read without asking the system, which takes time.
_SURELY_FREE = 250_000_000
_STRIDE = 101
_STEPS = bytes.maketrans(b"[{]}", b"\1\1\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))
_JSON_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')


def has_room(n_bytes: float) -> bool:
    """Say whether a file that takes `n_bytes` to read at once can be read."""
    return n_bytes <= _SURELY_FREE or fits_in_memory(n_bytes)


def check_room(n_bytes: float, name: str) -> None:
    """Refuse a file that takes `n_bytes` to read at once, if they are not free."""
    cure = "As CSV or Parquet, the commands read it in parts if `memory` is less than is free."
    if not has_room(n_bytes):
        require_memory(n_bytes, f"Reading {name} whole", cure)


def check_width(n_columns: int, name: str) -> None:
    """Refuse a table with too many columns."""
    if n_columns > MOST_COLUMNS:
        raise TooLargeError(
            f"{name} has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Give it a row for each thing, and a column for each measurement."
        )


def check_line(n_bytes: int, name: str) -> None:
    """Refuse a line that is too long to be a row."""
    if n_bytes > LONGEST_LINE:
        raise TooLargeError(
            f"{name} has a line of more than {in_words(LONGEST_LINE)}. Give each row its own."
        )


def check_padding(data: bytes, width: int, name: str, row_mark: bytes = b"\n") -> None:
    """Refuse text whose rows do not fit once each has `width` cells, however few it spells."""
    likely = data[::_STRIDE].count(row_mark) * _STRIDE
    if not has_room(len(data) + likely * width * BYTES_A_CELL):
        check_room(len(data) + data.count(row_mark) * width * BYTES_A_CELL, name)


def check_nesting(data: bytes, name: str) -> None:
    """Refuse JSON that is so deep that a parser would overflow its stack."""
    if _depth(data) > DEEPEST_NESTING and _depth(_JSON_TEXT.sub(b"", data)) > DEEPEST_NESTING:
        raise TooLargeError(
            f"{name} has lists or objects more than {DEEPEST_NESTING} deep. Give it flat rows."
        )


def _depth(data: bytes) -> int:
    steps = np.frombuffer(data.translate(_STEPS, _NOT_BRACKETS), np.int8)
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
