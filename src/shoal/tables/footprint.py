"""The one rule for what is too large for `memory`. It goes by the file, never by what is free.

Work on a file in memory holds its bytes twice, and some more for each cell.
"""

from shoal.tables.records import SEPARATORS

_COPIES = 2
_FOR_A_SPELLED_CELL = 48
_FOR_A_TYPED_CELL = 24


def of_typed(n_bytes: float, n_cells: float) -> float:
    """Return the footprint of cells that have types, as in Parquet.

    Examples
    --------
    >>> of_typed(8_000, 1_000)
    40000
    """
    return _COPIES * n_bytes + _FOR_A_TYPED_CELL * n_cells


def of_each_byte(head: bytes) -> float:
    """Return the footprint of each byte of a text that starts with `head`."""
    separators = max(head.count(mark.encode()) for mark in SEPARATORS) or head.count(b" ")
    n_cells = separators + (head.count(b"\n") or head.count(b"\r"))
    return _COPIES + _FOR_A_SPELLED_CELL * n_cells / max(len(head), 1)
