"""Tables of distances as users know them, under any metric: oblong, square or condensed.

Nothing here checks that a table fits in memory. Its caller knows what to suggest if it does not.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from shoal.compute.arrays import Array, frozen, round_up
from shoal.compute.bits import unsigned
from shoal.compute.blocks import spans
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.compute.vector_math import convert, maximum
from shoal.compute.vector_moves import lanes_in, load, prefetch, store
from shoal.distance.metrics import Metric, to_distance
from shoal.distance.objects import Objects, condensed_starts
from shoal.distance.strips import WIDTH, Strips, StripSource, fill_strip
from shoal.distance.tiles import GROUP, TILE_REGISTERS

# Copying a distance across the diagonal takes as long as this many vectorised multiply-adds.
_WORK_TO_MIRROR = 64
# Writing one to fresh memory takes this many.
_WORK_TO_WRITE = 48
_MIRRORED_AT_ONCE = 128
_LEAST_RUN = 256

_Span = tuple[int, int]


@inline
def _distances(metric: Metric, floors: Array, strip: Array, tile: int, first: int, row: int) -> Any:
    width = lanes_in(TILE_REGISTERS, strip)
    costs = load(strip, (row, 0), width)
    if len(floors):
        return maximum(costs * 0.5, maximum(load(floors, tile, width), floors[first + row]))
    return to_distance(metric, costs)


@kernel
def _write(
    metric: Metric,
    floors: Array,
    source: StripSource,
    room: tuple[Array, Array],
    cells: Array,
    starts: Array,
    ours: _Span,
    theirs: _Span,
    above_diagonal: bool,
) -> None:
    """Write the distance of places i and j to `cells[starts[i] + j]`."""
    width = lanes_in(TILE_REGISTERS, room[0])
    for first in range(ours[0], ours[1], len(room[0])):
        for tile in range(max(theirs[0], first * above_diagonal), theirs[1], width):
            stop = min(tile + width, theirs[1])
            count = min(len(room[0]), min(ours[1], stop - 1 if above_diagonal else ours[1]) - first)
            strip = room[0][: count + -count % GROUP]
            fill_strip(source, metric, tile, first, strip, room[1])
            for row in range(count):
                distances = _distances(metric, floors, strip, tile, first, row)
                start = max(tile, (first + row + 1) * above_diagonal)
                cell = starts[unsigned(first + row)]
                # Too many rows are written by turns for the processor to foresee the next tile.
                for ahead in width, width + width // 2:
                    prefetch(cells, min(cell + stop + ahead - 1, len(cells) - 1))
                if stop - start == width:
                    store(cells, cell + tile, convert(distances, cells.dtype))
                else:
                    store(strip, (row, 0), distances)
                    for other in range(start, stop):
                        cells[unsigned(cell + other)] = strip[row, unsigned(other - tile)]


class Tables:
    """Writes distances among objects as `dtype`. Their places are those of `Strips`."""

    def __init__(
        self, objects: Objects, order: Array, dtype: DTypeLike, leading: Objects | None = None
    ) -> None:
        self._metric = objects.metric
        self._strips = strips = Strips(objects, order, dtype, leading)
        self.pair_work, self.start = strips.pair_work, strips.start
        # On the sphere, a row with no direction is 1 from every other.
        self._floors = np.zeros(strips.n_places * objects.on_sphere, strips.dtype)
        if objects.blank is not None:
            self._floors[self.start : self.start + len(order)] = objects.blank[order]
        if leading is not None and leading.blank is not None:
            self._floors[: len(leading)] = leading.blank

    def write(
        self,
        table: Array,
        starts: Array,
        ours: range,
        theirs: range,
        threads: Threads,
        *,
        above_diagonal: bool = False,
        stage: str | None = None,
    ) -> None:
        """Write the distance of places i and j to `table.flat[starts[i] + j]`.

        The ranges of places start at multiples of `WIDTH`.
        """
        tasks = _tasks(ours, theirs, self.pair_work + _WORK_TO_WRITE, threads)
        given = self._metric, self._floors, self._strips.source
        cells, starts = table.reshape(-1), frozen(starts)

        def fill(number: int) -> None:
            _write(*given, self._strips.new_room(), cells, starts, *tasks[number], above_diagonal)
            if stage:
                report(Progress(stage, number + 1, len(tasks)))

        threads.map(fill, range(len(tasks)))


def _cut(places: range, size: float) -> list[_Span]:
    step = round_up(int(size) + 1, WIDTH)
    return [(start, min(start + step, places.stop)) for start in places[::step]]


def _tasks(
    ours: range, theirs: range, pair_work: float, threads: Threads
) -> list[tuple[_Span, _Span]]:
    """Cut a table into oblongs: a few for each thread that is worth waking, and all short."""
    in_all = len(ours) * len(theirs) * pair_work
    share = min(WORK_PER_TASK, in_all / (4 * threads.worth(in_all) - 3))
    if share == in_all:
        return [((ours.start, ours.stop), (theirs.start, theirs.stop))]
    pairs = share / pair_work
    run = max(pairs / len(theirs), min(_LEAST_RUN, len(ours)))
    return [(one, other) for one in _cut(ours, run) for other in _cut(theirs, pairs / run)]


def distance_table(
    ours: Objects, theirs: Objects, threads: Threads, dtype: DTypeLike | None = None
) -> Array:
    """Return the distances shaped (ours, theirs), as `dtype` or else as the caller's numbers."""
    n_ours, n_theirs = len(ours), len(theirs)
    table = np.empty((n_ours, n_theirs), dtype or np.promote_types(ours.dtype, theirs.dtype))
    if table.size:
        tables = Tables(theirs, np.arange(n_theirs), table.dtype, ours)
        first = tables.start
        starts = np.arange(-first, table.size - first, n_theirs)
        tables.write(table, starts, range(n_ours), range(first, first + n_theirs), threads)
    return table


def condensed_table(objects: Objects, threads: Threads, dtype: DTypeLike | None = None) -> Array:
    """Return the distance of each pair once, in SciPy's order."""
    places = range(len(objects))
    table = np.empty(len(places) * (len(places) - 1) // 2, dtype or objects.dtype)
    tables = Tables(objects, np.arange(len(places)), table.dtype)
    starts = condensed_starts(len(places))
    tables.write(
        table, starts, places, places, threads, above_diagonal=True, stage="Measuring distances"
    )
    return table


@kernel
def _mirror(table: Array, start: int, stop: int) -> None:
    """Copy into the rows from `start` to `stop` what is above the diagonal in those columns."""
    for first in range(0, stop, WIDTH):
        for row in range(unsigned(start), unsigned(stop)):
            for column in range(unsigned(first), min(unsigned(first + WIDTH), row)):
                table[row, column] = table[column, row]


def square_table(objects: Objects, threads: Threads, dtype: DTypeLike | None = None) -> Array:
    """Return all the distances as a symmetric matrix with zeros on its diagonal."""
    places = range(len(objects))
    table = np.empty((len(places), len(places)), dtype or objects.dtype)
    tables = Tables(objects, np.arange(len(places)), table.dtype)
    half = tables.pair_work >= _WORK_TO_MIRROR
    starts = np.arange(0, table.size, len(places))
    tables.write(
        table, starts, places, places, threads, above_diagonal=half, stage="Measuring distances"
    )
    if half:
        blocks = spans(len(places), _MIRRORED_AT_ONCE)
        threads.map(lambda rows: _mirror(table, rows.start, rows.stop), blocks)
    table.flat[:: len(places) + 1] = 0
    return table
