"""Columns of pure noise, which hide the groups in the others.

Groups show in a column in one of two ways: its values have several peaks, or they go with those of
another column. A column that does neither is *formless*. That alone is no reason to leave it out,
for in a table with no distinct groups it is as good a way to divide the rows as any. It is *noise*
only if the remaining columns do fall into distinct groups.
"""

from statistics import NormalDist

import numpy as np

from shoal.cluster.checks import checked_points
from shoal.cluster.choosing.curves import LOOK_AHEAD, bends
from shoal.cluster.choosing.growth import Growth
from shoal.cluster.choosing.parting import PARTED, least_parting
from shoal.cluster.choosing.rule import SHARP_BEND, TINY_SHARE, beyond_chance, is_tiny
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.threads import Threads

# Fewer rows would hide real relations, and more would show trifling ones.
FEWEST_ROWS = 50
MOST_ROWS = 2000
_MOST_COLUMNS = 200
_FALSE_ALARMS = 0.002
# Ranks are compared through this many waves, so a relation need not be a straight line.
_WAVES = 4
# In standard errors of the logarithm of a density.
_DEPTH_OF_A_VALLEY = 7.5
_MOST_GROUPS = 20
# Any cut through evenly spread values parts them by the root of 3, and by chance a little more.
_EVEN_PARTING, _CHANCE, _LEAST_PARTING = 3**0.5, 3.5, 2.0
_FEWEST_IN_A_GROUP, _LEAST_SHARE = 5, 0.05
# A capped tail is narrow and far out without being a group. So where one side is small, the spread
# is this many deviations of the wider side, which an exponential tail does not overcome.
_FOR_A_TAIL = 2.4


def _dithered(columns: Array, rng: np.random.Generator) -> Array:
    """Spread each value over its column's least step: whole numbers are heaps, but not groups."""
    steps = np.diff(np.sort(columns))
    least = steps.min(axis=1, keepdims=True, where=steps > 0, initial=np.inf)
    return np.asarray(columns + np.nan_to_num(least, posinf=0) * rng.random(columns.shape))


def _has_a_valley(ordered: Array) -> Array:
    """Say whether each sorted column has a stretch far emptier than one on either side of it."""
    run, tail = int(np.sqrt(ordered.shape[1])), int(TINY_SHARE * ordered.shape[1]) + 1
    # A capped tail is a heap at the end, too small to be a group.
    ordered = ordered[:, tail:-tail]
    widths = ordered[:, run:] - ordered[:, :-run]
    left = np.minimum.accumulate(widths, axis=1)
    right = np.minimum.accumulate(widths[:, ::-1], axis=1)[:, ::-1]
    is_valley = widths > np.exp(_DEPTH_OF_A_VALLEY / run**0.5) * np.maximum(left, right)
    return np.asarray(is_valley.any(axis=1))


def _is_related(order: Array) -> Array:
    """Say whether each column goes with another, from the `order` that sorts it."""
    n_columns, n_rows = order.shape
    angles = np.outer(np.arange(1, _WAVES + 1), np.pi * (np.arange(n_rows) + 0.5) / n_rows)
    waves = np.empty((n_columns, _WAVES, n_rows), np.float32)
    np.put_along_axis(waves, order[:, None], np.cos(angles) * np.sqrt(2 / n_rows), axis=2)
    flat = waves.reshape(-1, n_rows)
    strongest = np.abs(flat @ flat.T).reshape(n_columns, _WAVES, -1, _WAVES).max(axis=(1, 3))
    np.fill_diagonal(strongest, 0)
    by_chance = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / (_WAVES**2 * n_columns))
    return np.asarray(strongest.max(axis=1) * np.sqrt(n_rows) > by_chance)


def _may_hold_groups(values: Array) -> bool:
    """Say whether some cut leaves two sides whose means are far apart for their deviations.

    A valley between two peaks takes hundreds of rows to prove. This doubt takes far fewer.
    """
    ordered, n_rows = np.sort(values - values.mean()), len(values)
    steps, counts = np.diff(ordered), np.arange(1, n_rows)
    sides = np.stack([ordered[:-1], ordered[:0:-1]])
    means = sides.cumsum(axis=1) / counts
    # Whole numbers are heaps but not groups, so each counts as spread over its step.
    variances = (sides**2).cumsum(axis=1) / counts - means**2 + steps[steps > 0].min() ** 2 / 12
    below, above = np.sqrt(np.abs([variances[0], variances[1, ::-1]]))
    smaller = np.minimum(counts, n_rows - counts)
    spreads = np.where(4 * smaller < n_rows, _FOR_A_TAIL * np.maximum(below, above), below + above)
    wanted = max(_EVEN_PARTING + _CHANCE / n_rows**0.5, _LEAST_PARTING)
    is_parted = means[1, ::-1] - means[0] > wanted * spreads
    return bool(is_parted[smaller >= max(_FEWEST_IN_A_GROUP, _LEAST_SHARE * n_rows)].any())


@aside("Looking for columns of noise")
def _has_distinct_groups(rows: Array, rng: np.random.Generator, threads: Threads) -> bool:
    """Say whether some k has a sharp bend or gaps between its clusters, and no tiny cluster."""
    most = min(_MOST_GROUPS + LOOK_AHEAD, len(rows) // 5)
    points = checked_points(rows, "euclidean", None, threads)
    growth = Growth(points, most, rng, threads, thorough=False)
    fits = []
    for last in range(1, most + 1):
        fits.append(growth.fit(last))
        if (k := last - LOOK_AHEAD) > 1:
            labels = fits[k - 1].labels
            bend = bends(np.arange(1, last + 1), np.array([fit.inertia for fit in fits]))[k - 1]
            sharp = beyond_chance(bend, k, len(rows)) >= SHARP_BEND
            distinct = sharp or least_parting(rows, labels, k) >= PARTED
            if distinct and not is_tiny(np.bincount(labels).min() / len(rows), k):
                return True
    return False


def noise_columns(rows: Array, threads: Threads) -> list[int]:
    """Return the places of the columns of noise among finite, dense `rows`."""
    if len(rows) < FEWEST_ROWS or not 1 < rows.shape[1] <= _MOST_COLUMNS:
        return []
    rng = np.random.default_rng(0)
    some = rows[rng.choice(len(rows), min(len(rows), MOST_ROWS), replace=False)]
    varied = np.flatnonzero(np.ptp(some, axis=0))
    if len(varied) < 2:
        return []
    columns = _dithered(np.ascontiguousarray(some.T[varied], np.float64), rng)
    order = np.argsort(columns)
    telling = _is_related(order) | _has_a_valley(np.take_along_axis(columns, order, axis=1))
    if telling.all() or not (
        telling.any() and _has_distinct_groups(columns[telling].T, rng, threads)
    ):
        return []
    formless = varied[~telling].tolist()
    return [place for place in formless if not _may_hold_groups(some[:, place].astype(float))]
