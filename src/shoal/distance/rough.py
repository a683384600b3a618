"""Tables of costs that are right to about one part in a hundred, for searches that need no more.

Where rows are worth packing, these take a third of the time of `CostTables`. A cost too small for
the packed rows to resolve is worked out exactly, so a row that lies on a centre costs exactly zero.
"""

from typing import Any

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import lowest_bit, without_lowest_bit
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_math import mask_bits
from shoal.compute.vector_moves import split, store
from shoal.distance.metrics import Euclidean
from shoal.distance.nearest import Ranking, new_ranking
from shoal.distance.pairs import exact_cost
from shoal.distance.pairwise import CostTables, fits_float32
from shoal.distance.points import Points
from shoal.distance.sieves import WIDTH, PackedSieve, group_costs, load_tile, new_sieve, place_moved
from shoal.distance.tiles import GROUP

# A distance is trusted when it is this many times the most that it can be off by.
_MARGIN = np.float32(100)


@kernel
def _packed_table(
    sieve: PackedSieve,
    centres: Array,
    queue: Array,
    room: Ranking,
    table: Array,
    start: int,
    stop: int,
) -> None:
    """Write `table[centre, place]`, the cost of row `queue[place]`, from `start` to `stop`."""
    metric = Euclidean()
    for place in range(start, stop, WIDTH):
        blur = load_tile(sieve, metric, queue, place, room.tile, room.facts)
        too_small = (blur.offset * blur.offset * _MARGIN + blur.floor) * _MARGIN
        centre = 0
        for group in range(len(sieve.panel.groups)):
            for costs in split(group_costs(sieve, metric, room.tile, room.facts, group), GROUP):
                if centre < len(table):
                    store(table, (centre, place), costs)
                    unsure = mask_bits(costs <= too_small)
                    while unsure:
                        cell = place + lowest_bit(unsure)
                        table[centre, cell] = exact_cost(
                            metric, sieve.rows[queue[cell]], centres[centre]
                        )
                        unsure = without_lowest_bit(unsure)
                centre += 1


class _PackedTables(CostTables):
    def __init__(self, points: Points, centres: Array, threads: Threads) -> None:
        self._points, self._centres, self._n_centres = points, frozen(centres), len(centres)
        self.dtype = np.dtype(np.float32)
        self._sieve: Any = new_sieve(points, len(centres), threads, packed=True)
        place_moved(self._sieve, self._centres, np.ones(len(centres), np.float32))

    def _fill(self, queue: Array, table: Array, start: int, stop: int) -> None:
        room = new_ranking(self._sieve, 0)
        _packed_table(self._sieve, self._centres, queue, room, table, start, stop)


def rough_tables(points: Points, centres: Array, threads: Threads, *, packed: bool) -> CostTables:
    """Return a rough stand-in for `CostTables(points, centres)`, for centres among the rows."""
    if packed and fits_float32(points):
        return _PackedTables(points, centres, threads)
    return CostTables(points, centres)
