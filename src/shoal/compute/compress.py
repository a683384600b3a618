"""Listing the lanes in which a condition holds, with no branch for the processor to mispredict."""

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import popcount, unsigned
from shoal.compute.kernel import inline
from shoal.compute.vector_moves import load, store

STEP = 8
"""How many lanes `append_lanes` takes at a time."""

# Row b starts with the positions of the set bits of the byte b.
_POSITIONS = np.argsort(
    1 - (np.arange(1 << STEP)[:, None] >> np.arange(STEP) & 1), axis=1, kind="stable"
).astype(np.uint32)


@inline
def append_lanes(queue: Array, count: int, first: int, bits: int) -> int:
    """Append `first + i` to the `count` numbers in `queue` for each bit i set in the lowest byte.

    Returns the new count. `queue` is uint32, and has `STEP` places to spare.
    """
    byte = unsigned(bits) & unsigned(255)
    store(queue, count, load(_POSITIONS, (byte, 0), STEP) + first)
    return int(count + popcount(byte))


@inline
def lanes_before(stop: int, first: int) -> int:
    """Return a bit for each of the `STEP` numbers from `first` that is below `stop`."""
    return unsigned((1 << min(stop - first, STEP)) - 1)
