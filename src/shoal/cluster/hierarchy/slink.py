"""Single linkage under any metric, in linear memory: SLINK (Sibson 1973).

Rows join the hierarchy one at a time, each with its distances to the rows before it, so every
distance is worked out once and then dropped. The hierarchy is held as pointers: row i stops being
the last row of its cluster at `heights[i]`, where `leaders[i]` becomes the last.

Pointers alone lose the order of merges at one height, and could join two clusters that touch only
through a third. So each distance carries the number of its pair of rows, which also breaks ties.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.hierarchy.merges import Merges
from shoal.compute.arrays import Array, round_up
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.compute.vector_math import maximum
from shoal.distance.objects import Objects
from shoal.distance.strips import WIDTH
from shoal.distance.tables import Tables

_DISTANCES_AT_ONCE = 1 << 21


class _Edges(NamedTuple):
    """A distance for each row, and the rows i > j that it is between, as i * rows + j."""

    lengths: Array
    pairs: Array


@inline
def _edge(edges: _Edges, row: int) -> tuple[Any, Any]:
    return edges.lengths[row], edges.pairs[row]


@inline
def _add_row(leaders: Array, heights: _Edges, reach: _Edges, new: int) -> None:
    """Add a row, given the edges by which it can `reach` each row, which are overwritten."""
    for row in range(unsigned(new)):
        leader, height, length = leaders[row], heights.lengths[row], reach.lengths[row]
        if (length <= height) | (maximum(height, length) <= reach.lengths[leader]):
            unused = _edge(reach, row)
            if unused < _edge(heights, row):
                unused = _edge(heights, row)
                heights.lengths[row], heights.pairs[row] = _edge(reach, row)
                leaders[row] = new
            if unused < _edge(reach, leader):
                reach.lengths[leader], reach.pairs[leader] = unused
    for row in range(unsigned(new)):
        leader = leaders[row]
        if heights.lengths[leader] <= heights.lengths[row] and (
            _edge(heights, leader) < _edge(heights, row)
        ):
            leaders[row] = new


@kernel
def _add_rows(leaders: Array, heights: _Edges, table: Array, pairs: Array, start: int) -> None:
    """Add the rows from `start` on, whose distances are in `table`."""
    for new in range(start, min(start + len(table), len(leaders))):
        for row in range(unsigned(new)):
            pairs[row] = unsigned(new * len(leaders)) + row
        _add_row(leaders, heights, _Edges(table[new - start], pairs), new)


def slink(objects: Objects, threads: Threads) -> Merges:
    """Return the merges of single linkage, in no order."""
    n_rows = len(objects)
    tables = Tables(objects, np.arange(n_rows), np.float64)
    leaders, pairs = np.arange(n_rows, dtype=np.uint32), np.zeros(n_rows, np.int64)
    heights = _Edges(np.full(n_rows, np.inf), pairs.copy())
    table = np.empty((round_up(min(_DISTANCES_AT_ONCE // n_rows + 1, n_rows), WIDTH), n_rows))
    starts = np.arange(n_rows) % len(table) * n_rows
    for start in range(0, n_rows, len(table)):
        stop = min(start + len(table), n_rows)
        tables.write(table, starts, range(start, stop), range(stop), threads)
        _add_rows(leaders, heights, table, pairs, start)
        report(Progress("Merging clusters", stop**2, n_rows**2))
    later, earlier = np.divmod(heights.pairs[:-1], n_rows)
    return Merges(earlier, later, heights.lengths[:-1], np.array([n_rows - 1]))
