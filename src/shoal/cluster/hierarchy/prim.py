"""Single linkage of stored distances, as a minimum spanning tree (Prim 1957).

The tree grows from row 0, always by the row that is nearest to it. Each distance is read once and
none is written, so a caller's matrix is searched where it lies.

A row is said to merge with the one that joined just before it (Müllner 2011). No edge since its
true neighbour joined is longer than its own, so a stable sort has those two in one cluster by then.
"""

import numpy as np

from shoal.cluster.hierarchy.merges import Merges, add_merge, new_merges
from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.compute.vector_math import minimum, select
from shoal.compute.vector_moves import prefetch

_CELLS_PER_CALL = 30_000_000
_ROWS_AHEAD = 24


@kernel
def _grow(
    cells: Array, starts: Array, queue: Array, gaps: Array, merges: Merges, steps: int
) -> None:
    """Add so many rows. `queue` has those of the tree as they joined, and then the rest in order.

    Each of the rest is `gaps[row]` from the tree.
    """
    last = unsigned(len(queue) - 1)
    for made in range(merges.made[0], min(merges.made[0] + steps, len(queue) - 1)):
        latest, shortest, nearest = queue[made], np.inf, unsigned(0)
        for place in range(unsigned(made + 1), unsigned(len(queue))):
            row = queue[place]
            if row < latest:
                # These cells lie down a column, which the processor cannot foresee.
                prefetch(cells, starts[queue[min(place + unsigned(_ROWS_AHEAD), last)]] + latest)
                distance = cells[unsigned(starts[row] + latest)]
            else:
                distance = cells[unsigned(starts[latest] + row)]
            gap = gaps[row] = minimum(gaps[row], distance)
            shortest, nearest = minimum(gap, shortest), select(gap < shortest, place, nearest)
        row = queue[nearest]
        add_merge(merges, latest, row, shortest)
        for step in range(nearest - unsigned(made + 1)):
            queue[nearest - step] = queue[nearest - step - unsigned(1)]
        queue[made + 1] = row


def prim(cells: Array, starts: Array) -> Merges:
    """Return the merges by height. The pair i < j is `cells[starts[i] + j]` apart."""
    n_rows = len(starts)
    queue = np.arange(n_rows, dtype=np.uint32)
    gaps, merges = np.full(n_rows, np.inf), new_merges(n_rows)
    while merges.made[0] < n_rows - 1:
        _grow(cells, starts, queue, gaps, merges, _CELLS_PER_CALL // n_rows + 1)
        report(Progress("Merging clusters", merges.made[0], n_rows - 1))
    return merges.sorted()
