"""Which k to survey: those that the caller lists, or from 1 up to where the evidence ends."""

import warnings
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from shoal.cluster.choosing.curves import rates_of_fall
from shoal.cluster.choosing.rule import WEAK_SILHOUETTE, best, verdict
from shoal.cluster.choosing.survey import FEW, Survey
from shoal.cluster.kmeans.fit import fit_points
from shoal.compute.aside import aside
from shoal.compute.parameters import whole_number
from shoal.compute.threads import Threads
from shoal.distance.points import Points
from shoal.errors import InputError, ShoalWarning, TooLargeError
from shoal.tables.wording import counted

RANGE_ENDS = (40, 60, 90, 135, 200)
"""The default range ends at the first of these that no evidence points beyond."""

_LEAST_ROWS_PER_CLUSTER = 5
_MOST_KS = 1000
_NEAR_THE_END = 0.85
_ROWS_TO_SCOUT = 5000
# On rows with no clusters, no stretch of the SSE falls even 1.2 times as fast as a later one.
_STEEPER = 1.35


def checked_ks(ks: Any, n_rows: int) -> list[int]:
    """Return the caller's `ks`, in rising order."""
    is_list = isinstance(ks, Iterable) and not isinstance(ks, str)
    listed = list(islice(ks, _MOST_KS + 1)) if is_list else []
    if len(listed) > _MOST_KS:
        raise TooLargeError(f"`ks` lists more than {_MOST_KS:,} k. Try every tenth, say, at first.")
    if not listed:
        raise InputError(f"`ks` must list the k to try, such as range(2, 11), not {ks!r}.")
    wanted = sorted({whole_number("ks", k) for k in listed})
    if wanted[-1] >= n_rows:
        raise InputError(
            f"`ks` goes up to {wanted[-1]:,}, but a score needs fewer clusters than the "
            f"{n_rows:,} rows. Try smaller k."
        )
    return wanted


def cover_given(survey: Survey, ks: list[int]) -> list[int]:
    """Survey those of `ks` that are possible, and return them."""
    survey.cover(ks)
    possible = [k for k in ks if k <= survey.limit]
    cause = f"The data has only {counted(survey.limit, 'distinct row')}"
    if not possible:
        raise InputError(f"{cause}, fewer than any k in `ks`. Try smaller k.")
    if possible != ks:
        warnings.warn(f"{cause}, so no greater k was tried.", ShoalWarning, stacklevel=4)
    return possible


def most_by_default(n_rows: int) -> int:
    """Return the greatest k that so many rows can be evidence for."""
    return max(n_rows // _LEAST_ROWS_PER_CLUSTER, min(FEW, (n_rows + 1) // 2))


@aside("Looking at greater k")
def scouted_end(points: Points, rng: np.random.Generator, threads: Threads) -> int:
    """Return the end of the range that a few rough fits show to hold a bend, or else 0.

    Many evenly spaced clusters look like one smooth cloud until k nears their number. The SSE
    then falls steeply, and levels off after it.
    """
    if len(points) < _ROWS_TO_SCOUT:
        return 0
    sample = points[np.sort(rng.choice(len(points), _ROWS_TO_SCOUT, replace=False))]
    fits = (fit_points(sample, k, refine=False, rng=rng, threads=threads) for k in RANGE_ENDS)
    rates = rates_of_fall(np.array(RANGE_ENDS), np.array([fit.inertia for fit in fits]))
    # Too few distinct rows give an SSE of zero, which is no finding.
    if not np.isfinite(rates).all() or rates.max() <= _STEEPER * rates[-1]:
        return 0
    return RANGE_ENDS[rates.argmax() + 2]


def cover_default_range(survey: Survey, n_rows: int, scout: Callable[[], int]) -> list[int]:
    """Survey the k from 1 up, for as long as the scores improve, and return them.

    If the first range shows nothing clear, `scout` may name an end that is worth going on to.
    """
    most, far = most_by_default(n_rows), 0
    for end in RANGE_ENDS:
        survey.cover(range(1, min(end, most) + 1))
        tried = list(range(1, min(end, most, survey.limit) + 1))
        if end >= min(most, survey.limit):
            break
        scores = survey.silhouette
        peak = best(scores) or 0
        if peak > _NEAR_THE_END * end and scores[peak] >= WEAK_SILHOUETTE:
            continue
        if verdict(survey, tried).clear or scores.get(end, 0) < WEAK_SILHOUETTE:
            break
        far = scout() if end == RANGE_ENDS[0] else far
        if end >= far:
            break
    return tried
