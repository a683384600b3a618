"""The sum of the distances from rows to each cluster, of one labelling or of several at once.

Rows that share their cluster in every labelling form a *cell*. With the rows sorted by cell, a run
of distances is added up in registers, and only its sum is added to the cell's clusters. So one pass
over the distances serves every labelling.

Where the sums of all rows fit in a fixed amount of memory, a distance can be worked out once for
both of its rows. Blocks of rows then meet in rounds, as in a tournament: no two tasks of a round
share a block, and each sum is made in the same order whatever the threads. Otherwise each task
takes a few rows past all the others, and its sums are used and dropped at once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shoal.cluster.scores.products import quickest_strips
from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.bits import unsigned
from shoal.compute.blocks import spans
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.compute.vector_math import convert, select, totals
from shoal.compute.vector_moves import lanes_in, lanes_of, load, repeat, splat, store
from shoal.distance.metrics import Metric, to_distance
from shoal.distance.objects import Given, Objects
from shoal.distance.strips import WIDTH, fill_strip
from shoal.distance.tiles import GROUP, TILE_REGISTERS

Finish: TypeAlias = Callable[[Array, Array], None]
"""Takes some rows' numbers, and their sums shaped (clusters, rows), which it may overwrite."""

# Sums of this many distances keep nearly all the precision of float32.
_SHORT_RUN = 32
_BYTES_FOR_ALL_ROWS = 96 << 20
_BYTES_FOR_A_TASK = 1 << 20
_BLOCKS = 32
_LEAST_BLOCK = 512
# A block whose pairs are this much work repays a task of its own, even with fewer rows.
_WORK_OF_A_BLOCK = 1e8
# Adding one number to a cluster's sum takes as long as this many vectorised multiply-adds.
_WORK_TO_ADD = 12


class _Cells(NamedTuple):
    numbers: Array
    """The cell at each place."""
    ends: Array
    """The place after each cell's last."""
    clusters: Array
    """Shaped (cells, labellings). The places past the last row are in a spare cluster."""


class _Sums(NamedTuple):
    table: Array
    """Shaped (clusters, places)."""
    first: int
    """The place of its first column."""


class _Room(NamedTuple):
    strip: Array
    grouped: Array
    """The same numbers, shaped (groups, GROUP * width)."""
    scratch: Any


@inline
def _add_to_clusters(sums: _Sums, clusters: Array, place: int, amounts: Any) -> None:
    for cluster in clusters:
        index = cluster, place - sums.first
        store(sums.table, index, load(sums.table, index, lanes_of(amounts)) + amounts)


@inline
def _add_for_tile(
    metric: Metric, on_sphere: bool, strip: Array, cells: _Cells, tile: int, first: int, sums: _Sums
) -> None:
    """Turn a strip's costs into distances, and add them to the sums of its tile's rows."""
    width = lanes_in(TILE_REGISTERS, strip)
    start = 0
    while start < len(strip):
        cell = cells.numbers[first + start]
        stop = min(cells.ends[cell] - first, start + _SHORT_RUN, len(strip))
        run = convert(splat(0.0, width), strip.dtype)
        for other in range(unsigned(start), unsigned(stop)):
            costs = load(strip, (other, 0), width)
            distances = costs * 0.5 if on_sphere else to_distance(metric, costs)
            store(strip, (other, 0), distances)
            run += distances
        _add_to_clusters(sums, cells.clusters[cell], tile, convert(run, np.float64))
        start = stop


@inline
def _add_for_run(grouped: Array, cells: _Cells, tile: int, first: int, sums: _Sums) -> None:
    """Add a strip's distances to the sums of the rows that run along it."""
    width = lanes_in(TILE_REGISTERS, grouped)
    numbers = repeat(load(cells.numbers, tile, width), GROUP)
    for cell in range(cells.numbers[tile], cells.numbers[tile + width - 1] + 1):
        inside = numbers == cell
        for group in range(len(grouped)):
            distances = select(inside, load(grouped, (group, 0), lanes_of(numbers)), 0)
            amounts = convert(totals(distances, GROUP), np.float64)
            _add_to_clusters(sums, cells.clusters[cell], first + group * GROUP, amounts)


@kernel
def _add_distances(
    metric: Metric,
    on_sphere: bool,
    source: Any,
    cells: _Cells,
    room: _Room,
    sums: _Sums,
    ours: tuple[int, int],
    theirs: tuple[int, int],
    both_ways: bool,
) -> None:
    """Add to the sums of `ours`, a range of places, their distances to `theirs`."""
    for first in range(theirs[0], theirs[1], len(room.strip)):
        strip = room.strip[: theirs[1] - first]
        for tile in range(ours[0], ours[1], strip.shape[1]):
            fill_strip(source, metric, tile, first, strip, room.scratch)
            _add_for_tile(metric, on_sphere, strip, cells, tile, first, sums)
            if both_ways:
                _add_for_run(room.grouped[: len(strip) // GROUP], cells, tile, first, sums)


def _by_cell(labellings: Array) -> Array:
    """Sort the rows as `np.lexsort` would, but in steps short enough for Ctrl-C."""
    order = np.arange(labellings.shape[1])
    for labels in labellings[::-1]:
        order = order[np.argsort(labels[order], kind="stable")]
    return order


def _cells_of(labellings: Array, firsts: Array, order: Array, n_places: int) -> _Cells:
    opens = np.zeros(n_places + 1, bool)
    opens[[0, len(order), n_places]] = True
    for labels in labellings:
        in_order = labels[order]
        opens[1 : len(order)] |= in_order[1:] != in_order[:-1]
    bounds = np.flatnonzero(opens)
    clusters = np.full((len(bounds) - 1, len(labellings)), firsts[-1], np.uint32)
    leaders = order[bounds[bounds < len(order)]]
    clusters[: len(leaders)] = labellings[:, leaders].T + firsts[:-1]
    return _Cells(np.cumsum(opens[:-1], dtype=np.int32) - np.int32(1), bounds[1:], clusters)


class DistanceSums:
    """Sums of distances to clusters, which are numbered on from one labelling to the next.

    `labellings` is shaped (labellings, rows). Labelling i has the clusters from `firsts[i]` to
    `firsts[i + 1]`. If a `sample` of rows is given, only their sums are made, still over all rows.
    """

    def __init__(
        self,
        points: Objects,
        labellings: Array,
        firsts: Array,
        sample: Array | None,
        threads: Threads,
    ) -> None:
        self._points, self._threads = points, threads
        self._n_clusters = int(firsts[-1])
        # Given distances are quickest to read in the order that they lie in.
        order = np.arange(len(points)) if isinstance(points, Given) else _by_cell(labellings)
        self._n_theirs = round_up(len(order), WIDTH)
        self._cells = _cells_of(labellings, firsts, order, self._n_theirs)
        # A sample takes places of its own, after those of all the rows.
        self._rows = order if sample is None else sample
        self._first = 0 if sample is None else self._n_theirs
        places = np.concatenate([np.resize(order, self._first), self._rows])
        self._strips = quickest_strips(points, places, threads)
        self._least_block = min(_LEAST_BLOCK, np.sqrt(_WORK_OF_A_BLOCK / self._strips.pair_work))

    def _blocks(self, size: float) -> list[tuple[int, int]]:
        cuts = spans((self._strips.n_places - self._first) // WIDTH, int(size) // WIDTH)
        return [(self._first + cut.start * WIDTH, self._first + cut.stop * WIDTH) for cut in cuts]

    def _new_sums(self, start: int, stop: int) -> _Sums:
        return _Sums(aligned((self._n_clusters + 1, stop - start), np.float64), start)

    def _new_room(self) -> _Room:
        strip, scratch = self._strips.new_room()
        return _Room(strip, strip.reshape(len(strip) // GROUP, -1), scratch)

    def _add(self, sums: _Sums, ours: Any, theirs: Any, *, both_ways: bool) -> None:
        points, source, room = self._points, self._strips.source, self._new_room()
        _add_distances(
            points.metric,
            points.on_sphere,
            source,
            self._cells,
            room,
            sums,
            ours,
            theirs,
            both_ways,
        )

    def _hand_over(self, sums: _Sums, block: tuple[int, int], finish: Finish) -> None:
        rows = self._rows[block[0] - self._first : block[1] - self._first]
        finish(rows, sums.table[:-1, block[0] - sums.first :][:, : len(rows)])

    def _in_rounds(self, finish: Finish) -> None:
        n_places, threads = self._n_theirs, self._threads
        most = np.sqrt(WORK_PER_TASK / self._strips.pair_work)
        blocks = self._blocks(min(max(n_places / _BLOCKS, self._least_block), most))
        sums = self._new_sums(0, n_places)

        def meet(pair: tuple[int, int]) -> None:
            self._add(sums, blocks[pair[0]], blocks[pair[1]], both_ways=pair[0] != pair[1])

        for number in range(len(blocks)):
            pairs = [(one, (number - one) % len(blocks)) for one in range(len(blocks))]
            threads.map(meet, [pair for pair in pairs if pair[0] <= pair[1]])
            report(Progress("Measuring silhouettes", number + 1, len(blocks)))
        threads.map(lambda block: self._hand_over(sums, block, finish), blocks)

    def _by_blocks(self, finish: Finish) -> None:
        row_work, threads = self._n_theirs * self._strips.pair_work, self._threads
        most = min(_BYTES_FOR_A_TASK / (8 * self._n_clusters), WORK_PER_TASK / row_work)
        blocks = self._blocks(
            min(most, len(self._rows) / threads.worth(len(self._rows) * row_work))
        )

        def sweep(number: int) -> None:
            sums = self._new_sums(*blocks[number])
            self._add(sums, blocks[number], (0, self._n_theirs), both_ways=False)
            self._hand_over(sums, blocks[number], finish)
            report(Progress("Measuring silhouettes", number + 1, len(blocks)))

        threads.map(sweep, range(len(blocks)))

    def run(self, finish: Finish) -> None:
        """Hand each row's sums to `finish`, which may be called from any thread."""
        fits = 8 * self._n_clusters * self._n_theirs <= _BYTES_FOR_ALL_ROWS
        # Sums for the rows along a strip are added a few at a time, which small cells make dear.
        pays = _WORK_TO_ADD * self._cells.clusters.size < self._n_theirs * self._strips.pair_work
        if self._first == 0 and fits and pays and self._n_theirs > 2 * self._least_block:
            self._in_rounds(finish)
        else:
            self._by_blocks(finish)
