"""An origin near rows that lie far from zero, where a mean has few digits left for their gaps."""

import numpy as np

from shoal.compute.arrays import Array


def exact_origin(rows: Array) -> Array:
    """Return the first row in the columns where all are within a quarter of it, and else zero.

    Floats within a factor of two subtract exactly, so these rows and those near them lose nothing
    by the shift.
    """
    first = rows[0]
    reach = np.abs(first) / 4
    # A few rows rule out most columns.
    huddled = np.abs(rows[:: len(rows) // 32 + 1] - first).max(axis=0) < reach
    if huddled.any():
        huddled[huddled] = np.abs(rows[:, huddled] - first[huddled]).max(axis=0) < reach[huddled]
    return np.where(huddled, first, 0)
