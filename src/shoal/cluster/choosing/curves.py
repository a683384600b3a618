"""What the curve of SSE against k says about the number of clusters."""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.errors import InputError

LOOK_AHEAD = 3
"""How many of the steps after a k its bend is judged against."""

# A curve that sags below its chord by less than this share of its fall is straight.
_LEAST_SAG = 0.05


def elbow(ks: Any, sse: Any) -> int | None:
    """Return the k at which a falling curve lies farthest below the line between its ends.

    The answer drifts with the range of `ks`, so compare elbows only over the same range.

    Parameters
    ----------
    ks : sequence of int
        Numbers of clusters, in rising order.
    sse : sequence of float
        The loss at each.

    Returns
    -------
    int or None
        None if there is no elbow: the curve is nearly straight, bulges upwards or does not fall.

    Examples
    --------
    >>> from shoal import elbow
    >>> elbow([1, 2, 3, 4, 5], [100, 50, 10, 8, 7])
    3
    >>> print(elbow([1, 2, 3, 4, 5], [50, 40, 30, 20, 10]))
    None
    """
    try:
        ks, sse = curve = np.array([list(ks), list(sse)], np.float64)
    except (TypeError, ValueError):
        raise InputError("`ks` and `sse` must be sequences of numbers, equal in length.") from None
    if curve.ndim != 2 or not np.isfinite(curve).all() or (np.diff(ks) <= 0).any():
        raise InputError("`ks` must rise, and `sse` must hold one finite number for each.")
    if len(ks) < 3 or sse[-1] >= sse[0]:
        return None
    sags = (np.interp(ks, ks[[0, -1]], sse[[0, -1]]) - sse) / (sse[0] - sse[-1])
    return int(ks[sags.argmax()]) if sags.max() >= _LEAST_SAG else None


def rates_of_fall(ks: Array, sse: Array) -> Array:
    """Return how fast log SSE falls against log k, from each k to the next."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.maximum(-np.diff(np.log(sse)) / np.diff(np.log(ks)), 0))


def bends(ks: Array, sse: Array) -> Array:
    """Return, for each k, how many times faster the SSE falls just before it than just after.

    Rates are slopes of log SSE against log k. On rows spread smoothly through d dimensions that
    slope stays near -2 / d, so a bend is about 1 at every k, whatever the range or the scale. It is
    far above 1 where the last real cluster has been found. The rate after is the fastest of the
    next `LOOK_AHEAD`, so that one poor step makes no bend. The first and last k have NaN, except
    that an SSE of zero is an infinite bend.
    """
    result, rates = np.full(len(ks), np.nan), rates_of_fall(ks, sse)
    with np.errstate(divide="ignore", invalid="ignore"):
        for place in range(1, len(ks) - 1):
            result[place] = rates[place - 1] / rates[place : place + LOOK_AHEAD].max()
    result[sse == 0] = np.inf
    return result
