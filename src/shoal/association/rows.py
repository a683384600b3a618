"""Rows of integer codes in two flat arrays: the form of baskets inside Shoal."""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel
from shoal.errors import TooLargeError

MISSING = 2**32 - 1
"""The code of something that is no item."""

LONGEST_BASKET = 100_000
"""Mining takes time in the square of a basket's length."""


class Rows(NamedTuple):
    """Row r is `codes[starts[r]:starts[r + 1]]`. Starts are int64, and codes uint32."""

    starts: Array
    codes: Array


def starts_of(lengths: Array) -> Array:
    """Return where each of consecutive runs starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def ranks_of(items: Array, n_items: int) -> Array:
    """Return the place of each code among `items`, or `MISSING`."""
    ranks = np.full(n_items, MISSING, np.uint32)
    ranks[items] = np.arange(len(items))
    return ranks


def check_lengths(baskets: Rows) -> None:
    """Refuse baskets of which one is too long to pair up its items."""
    if (longest := np.diff(baskets.starts).max(initial=0)) > LONGEST_BASKET:
        raise TooLargeError(
            f"A basket has {longest:,} items, and the limit is {LONGEST_BASKET:,}. Check what "
            "identifies a basket, or leave that one out."
        )


def grouped(owners: Array, codes: Array, n_rows: int) -> Rows:
    """Put each code in the row that `owners` gives for it, keeping their order."""
    rows = Rows(starts_of(np.bincount(owners, minlength=n_rows)), np.empty(len(codes), np.uint32))
    _deal(frozen(owners, np.uint32), frozen(codes, np.uint32), rows.starts.copy(), rows.codes)
    return rows


def transposed(rows: Rows, n_codes: int) -> Rows:
    """Return for each code the rows that hold it, in ascending order."""
    owners = np.repeat(np.arange(len(rows.starts) - 1, dtype=np.uint32), np.diff(rows.starts))
    return grouped(rows.codes, owners, n_codes)


@kernel
def _deal(owners: Array, codes: Array, ends: Array, dealt: Array) -> None:
    for position in range(len(codes)):
        owner = owners[position]
        dealt[ends[owner]] = codes[position]
        ends[owner] += 1


def as_sets(rows: Rows, new_codes: Array, n_items: int) -> tuple[Rows, Array]:
    """Replace each code by its entry in `new_codes`, and drop repeats and what is missing.

    Returns read-only rows, and the number of rows that hold each item. If the given codes are
    writable, their memory is reused.
    """
    rows = Rows(rows.starts, np.require(rows.codes, np.uint32, "C"))
    room = rows.codes if rows.codes.flags.writeable else np.empty_like(rows.codes)
    sets = Rows(np.zeros(len(rows.starts), np.int64), room)
    counts = np.zeros(n_items, np.int64)
    given = Rows(frozen(rows.starts, np.int64), frozen(rows.codes))
    _keep_first(given, frozen(new_codes, np.uint32), np.full(n_items, -1, np.int32), sets, counts)
    return Rows(frozen(sets.starts), frozen(sets.codes[: sets.starts[-1]])), frozen(counts)


@kernel
def _keep_first(rows: Rows, new_codes: Array, last_row: Array, sets: Rows, counts: Array) -> None:
    used = 0
    for row in range(len(rows.starts) - 1):
        for code in rows.codes[rows.starts[row] : rows.starts[row + 1]]:
            item = code if code == MISSING else new_codes[code]
            if item != MISSING and last_row[item] != row:
                last_row[item] = row
                counts[item] += 1
                sets.codes[np.uint64(used)] = item
                used += 1
        sets.starts[row + 1] = used
