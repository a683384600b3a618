"""DIANA, divisive analysis (Kaufman and Rousseeuw 1990, chapter 6).

The row that is on average farthest from the others in its cluster founds a splinter group. Then,
one at a time, rows that are on average nearer to the group than to the rest join it, the row with
the greatest difference first. A split's height is the diameter of its cluster.

A split reads only the distances from the rows that move. The sums of distances are handed down from
split to split, and the diameters are put together afterwards from below. So a hierarchy takes about
quadratic time, even if each split sheds one row. It holds the square table of distances.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.hierarchy import bisecting
from shoal.cluster.hierarchy.descent import Descent, as_merges, lowest_first, new_descent
from shoal.compute.arrays import Array, frozen
from shoal.compute.atomic import atomic_read
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.memory import require_memory
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads, stop_flag
from shoal.distance.objects import Objects
from shoal.distance.tables import square_table

# Means that agree to within this share are tied, so that rounding does not choose between rows.
_TIED = 1e-12
# A sum that subtractions have brought below this share of itself is added up anew.
_WORN = 2.0**-10


class Splinter(NamedTuple):
    """The event for one split. They come once all are known, the widest cluster first."""

    rows: Array
    diameter: float
    moved: Array
    """The splinter group, in the order in which its rows left."""
    gains: Array
    """For each of them, its mean distance to the rest less that to the group, when it left."""


class _Sums(NamedTuple):
    """Sums of distances, one of each kind for each row."""

    to_cluster: Array
    floors: Array
    """`to_cluster` is out of date or too imprecise when it is below this."""
    to_splinter: Array


class _Split(NamedTuple):
    start: int
    end: int
    reach: float
    """A distance within the cluster that is at least that of any two rows which it parts."""
    moved: Array
    gains: Array


@inline
def _founder(table: Array, members: Array, sums: _Sums, stop: Array) -> int:
    """Bring the members' sums up to date, and return the place of the one with the greatest."""
    founder, greatest = 0, 0.0
    for place, row in enumerate(members):
        if sums.to_cluster[row] < sums.floors[row] and not atomic_read(stop):
            total = 0.0
            for other in members:
                total += table[row, other]
            sums.to_cluster[row], sums.floors[row] = total, total * _WORN
        sums.to_splinter[row] = 0.0
        if sums.to_cluster[row] > greatest * (1 + _TIED):
            founder, greatest = place, sums.to_cluster[row]
    return founder


@inline
def _next_to_leave(
    distances: Array, rest: Array, n_moved: int, sums: _Sums
) -> tuple[int, float, float]:
    """Count in the `distances` from the row that has just left.

    Returns the place of the next to leave or else -1, its gain, and the greatest distance read.
    """
    per_rest, per_moved = 1 / max(len(rest) - 1, 1), 1 / n_moved
    leaver, best, reach = -1, 0.0, 0.0
    for place, row in enumerate(rest):
        reach = max(reach, distances[row])
        sums.to_splinter[row] += distances[row]
        to_rest = (sums.to_cluster[row] - sums.to_splinter[row]) * per_rest
        gain = to_rest - sums.to_splinter[row] * per_moved
        if gain - _TIED * to_rest > best:
            leaver, best = place, gain
    return leaver if len(rest) > 1 else -1, best, reach


@kernel
def _splinter(
    table: Array, members: Array, sums: _Sums, gains: Array, stop: Array
) -> tuple[int, float]:
    """Move the splinter group to the end of `members`, the founder last, and write its `gains`.

    The rest keep their order. Returns how many they are, and the split's reach.
    """
    leaver = _founder(table, members, sums, stop)
    n_rest, reach = len(members), 0.0
    gain = sums.to_cluster[members[leaver]] / (n_rest - 1)
    while leaver >= 0 and not atomic_read(stop):
        row = members[leaver]
        n_rest -= 1
        for place in range(unsigned(leaver), unsigned(n_rest)):
            members[place] = members[place + unsigned(1)]
        members[n_rest], gains[n_rest], sums.floors[row] = row, gain, np.inf
        leaver, gain, farthest = _next_to_leave(
            table[row], members[:n_rest], len(members) - n_rest, sums
        )
        reach = max(reach, farthest)
    for row in members[:n_rest]:
        sums.to_cluster[row] -= sums.to_splinter[row]
    return n_rest, reach


def _split_all(table: Array, order: Array, stop: Array) -> dict[int, _Split]:
    """Split until every row is alone. Return the split at each gap, parents before children."""
    n_rows = len(order)
    sums = _Sums(np.zeros(n_rows), np.full(n_rows, np.inf), np.zeros(n_rows))
    gains = np.empty(n_rows)
    splits: dict[int, _Split] = {}
    waiting = [(0, n_rows)]
    pairs_parted = 0
    while waiting and not stop[0]:
        start, end = waiting.pop()
        members = order[start:end]
        if len(members) < 2:
            continue
        n_rest, reach = _splinter(table, members, sums, gains, stop)
        moves = members[n_rest:][::-1].copy(), gains[n_rest : len(members)][::-1].copy()
        splits[start + n_rest - 1] = _Split(start, end, reach, *moves)
        # Ties go to the first row, and the table is read forwards.
        members[n_rest:].sort()
        waiting += [(start, start + n_rest), (start + n_rest, end)]
        pairs_parted += n_rest * (len(members) - n_rest)
        report(Progress("Splitting", pairs_parted, n_rows * (n_rows - 1) // 2))
    return splits


def _write_diameters(splits: dict[int, _Split], descent: Descent) -> None:
    """The two farthest rows of a cluster are parted by its split, or else share a half."""
    widest_from = [0.0] * len(descent.order)
    for gap, split in reversed(splits.items()):
        widest_from[split.start] = max(split.reach, widest_from[split.start], widest_from[gap + 1])
        descent.heights[gap], descent.sizes[gap] = widest_from[split.start], split.end - split.start


def diana(objects: Objects, threads: Threads) -> Array:
    """Return the linkage matrix of DIANA."""
    fitting = "bisecting" if objects.metric_name in bisecting.METRICS else "single"
    require_memory(
        8 * len(objects) ** 2,
        f"DIANA of {len(objects):,} rows",
        f"Use `method='{fitting}'`, whose memory grows only with the rows, or take a sample.",
    )
    table = frozen(square_table(objects, threads, np.float64))
    descent, stop = new_descent(len(objects)), stop_flag()
    (splits,) = threads.map(lambda order: _split_all(table, order, stop), [descent.order], stop)
    _write_diameters(splits, descent)
    for gap in lowest_first(descent)[::-1].tolist():
        start, end, _, moved, gains = splits[gap]
        report(Splinter(descent.order[start:end], float(descent.heights[gap]), moved, gains))
    return as_merges(descent)
