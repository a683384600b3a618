"""The greatest magnitude in an array, which also tells whether all of it is finite."""

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.compute.vector_math import absolute, convert, least, minimum, select
from shoal.compute.vector_moves import lanes_in, load, splat


@kernel
def _magnitude(values: Array) -> float:
    lanes = lanes_in(4, values)
    whole = len(values) // lanes * lanes
    lowest = convert(splat(0.0, lanes), values.dtype)
    for start in range(0, whole, lanes):
        some = load(values, start, lanes)
        lowest = minimum(select(some == some, 0 - absolute(some), -np.inf), lowest)
    greatest: float = -np.float64(least(lowest))
    for value in values[whole:]:
        greatest = max(greatest, abs(value)) if value == value else np.inf
    return greatest


def magnitude(values: Array, threads: Threads) -> float:
    """Return the greatest absolute value of a float array, or infinity if it holds a NaN."""
    flat = frozen(values).ravel()
    if threads.worth(4 * len(flat)) == 1 and len(flat) < WORK_PER_TASK:
        return _magnitude(flat)
    spans = threads.spans(len(flat), 4)
    return max(threads.map(lambda span: _magnitude(flat[span]), spans))
