"""One pass over the rows: how hard, and which way, they pull on each centre.

A row pulls with its weight times its membership to the power m. For dense rows the pass is fused:
a stack of tiles is measured, shared out and added up while it is in the cache, and no table of all
memberships is ever made. What is added up is each row's gap to the centre, not the row itself, so
float32 is as precise far from the origin as near it.

Each shard of rows has float64 sums of its own. They are added in order, whichever thread made them.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Self

import numpy as np

from shoal.cluster.fuzzy.membership import WORK_TO_SHARE_OUT, share_out, shared_out
from shoal.compute.arrays import Array, aligned, frozen, round_up
from shoal.compute.blocks import row_blocks, spans
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, fma, total, totals
from shoal.compute.vector_moves import (
    lanes_in,
    lanes_of,
    load,
    load_spread,
    repeat,
    splat,
    split,
    store,
)
from shoal.distance.metrics import Euclidean
from shoal.distance.origin import exact_origin
from shoal.distance.pairwise import CostTables
from shoal.distance.points import Points, weight_of
from shoal.distance.tiles import (
    GROUP,
    TILE_REGISTERS,
    Panel,
    fill_tile,
    panel_of,
    tile_costs,
    tile_rows,
)

_SHARD_ROWS = 1024
_NUMBERS_IN_A_SHARD = 1 << 20
_SHARDS_IN_A_BLOCK = (8, 1024)
_BYTES_OF_SUMS = 32 << 20
# Enough to repay a sum across the lanes, and few enough to share one set of the cache.
_TILES_IN_A_STACK = 8
_BYTES_IN_A_STACK = 1 << 19
# A pull that is this much weaker than the strongest, times a small gap, may underflow in float32.
_FAINTEST_IN_FLOAT32 = 1e-15


@dataclass(frozen=True)
class Pull:
    """What some rows do to the centres."""

    masses: Array
    """For each centre, the sum of the pulls on it."""
    moments: Array
    """For each centre, the sum of pull * (row - centre)."""
    loss: float
    """The sum of pull * cost."""

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.masses + other.masses, self.moments + other.moments, self.loss + other.loss
        )


class _Sums(NamedTuple):
    """A `Pull` for each shard, with the centres in groups as in a `Panel`."""

    masses: Array
    moments: Array
    losses: Array


class _Stack(NamedTuple):
    """One thread's room."""

    tiles: Array
    """Shaped (tiles, columns, width)."""
    pulls: Array
    """Shaped (tiles, centres, width)."""
    grouped: Array
    """The same numbers, shaped (tiles, groups, GROUP * width)."""
    queue: Array
    weights: Array
    losses: Array


@inline
def _weigh_tile(panel: Panel, m: float, stack: _Stack, level: int) -> Any:
    """Write the pulls of the tile at that `level` of the stack, and return its loss."""
    width = lanes_in(TILE_REGISTERS, stack.tiles)
    pulls = stack.pulls[level]
    centre = 0
    for group in range(len(panel.groups)):
        for costs in split(tile_costs(Euclidean(), stack.tiles[level], panel, group), GROUP):
            store(pulls, (centre, 0), costs)
            centre += 1
    share_out(pulls, 0, m, True, stack.losses)
    weights = load(stack.weights, 0, width)
    for centre in range(len(pulls)):
        store(pulls, (centre, 0), load(pulls, (centre, 0), width) * weights)
    return total(convert(load(stack.losses, 0, width) * weights, np.float64))


@inline
def _add_by_centre(sums: Array, index: Any, lanes: Any) -> None:
    store(sums, index, load(sums, index, GROUP) + convert(totals(lanes, GROUP), np.float64))


@inline
def _add_stack(panel: Panel, stack: _Stack, height: int, masses: Array, moments: Array) -> None:
    """Add the pulls of the first `height` tiles to a shard's sums."""
    width = lanes_in(TILE_REGISTERS, stack.tiles)
    zero = repeat(convert(splat(0.0, width), stack.tiles.dtype), GROUP)
    for group in range(len(panel.groups)):
        mass = zero
        for level in range(height):
            mass += load(stack.grouped, (level, group, 0), lanes_of(zero))
        _add_by_centre(masses, (group, 0), mass)
        for column in range(panel.groups.shape[1]):
            centres = load_spread(panel.groups, (group, column, 0), GROUP, width)
            moment = zero
            for level in range(height):
                gaps = repeat(load(stack.tiles, (level, column, 0), width), GROUP) - centres
                pulls = load(stack.grouped, (level, group, 0), lanes_of(zero))
                moment = fma(gaps, pulls, moment)
            _add_by_centre(moments, (group, column, 0), moment)


@kernel
def _pull_shards(
    rows: Array,
    weights: Array,
    origin: Array,
    panel: Panel,
    m: float,
    stack: _Stack,
    sums: _Sums,
    size: int,
    first: int,
    stop: int,
) -> None:
    """Write the `sums` of some shards of `size` rows. The `panel` is less `origin`."""
    width = len(stack.queue)
    for shard in range(first, stop):
        end = min((shard + 1) * size, len(rows))
        height = 0
        for start in range(shard * size, end, width):
            for lane in range(width):
                row = stack.queue[lane] = min(start + lane, end - 1)
                stack.weights[lane] = weight_of(weights, row) if start + lane < end else 0.0
            fill_tile(stack.tiles[height], rows, stack.queue, 0, origin)
            sums.losses[shard] += _weigh_tile(panel, m, stack, height)
            height += 1
            if height == len(stack.tiles) or start + width >= end:
                _add_stack(panel, stack, height, sums.masses[shard], sums.moments[shard])
                height = 0


def _new_stack(panel: Panel) -> _Stack:
    dtype, n_columns, n_places = panel.groups.dtype, panel.groups.shape[1], len(panel.starts)
    width = tile_rows(dtype)
    height = min(_BYTES_IN_A_STACK // (n_columns * width * dtype.itemsize) + 1, _TILES_IN_A_STACK)
    pulls = aligned((height, n_places, width), dtype)
    return _Stack(
        aligned((height, n_columns, width), dtype),
        pulls,
        pulls.reshape(height, -1, GROUP * width),
        np.empty(width, np.uint32),
        np.empty(width, dtype),
        np.empty(width, dtype),
    )


def _shard_rows(n_columns: int) -> int:
    """Return how many rows a shard has: fewer if they are wide, so that threads can share them."""
    return min(
        round_up(_NUMBERS_IN_A_SHARD // n_columns + 1, 2 * tile_rows(np.float32)), _SHARD_ROWS
    )


def _dense_pull(block: Points, centres: Array, m: float, dtype: Any, threads: Threads) -> Pull:
    n_centres, n_columns = centres.shape
    origin = exact_origin(centres).astype(block.matrix.dtype)
    places = centres - origin
    panel = panel_of(places, dtype)
    size, n_groups = _shard_rows(n_columns), len(panel.groups)
    n_shards = -(-len(block) // size)
    sums = _Sums(
        np.zeros((n_shards, n_groups, GROUP)),
        np.zeros((n_shards, n_groups, n_columns, GROUP)),
        np.zeros(n_shards),
    )

    def fill(shards: slice) -> None:
        rest = _new_stack(panel), sums, size, shards.start, shards.stop
        _pull_shards(block.rows, block.weights, origin, panel, m, *rest)

    work = 2 * block.work(n_centres) + WORK_TO_SHARE_OUT * n_centres
    threads.map(fill, threads.spans(n_shards, min(size, len(block)) * work))
    masses = sums.masses.sum(axis=0).reshape(-1)[:n_centres]
    moments = sums.moments.sum(axis=0).transpose(0, 2, 1).reshape(-1, n_columns)[:n_centres]
    # The gaps were taken from the panel's centres, which are rounded.
    moments += masses[:, None] * (places.astype(dtype) - places)
    return Pull(masses, moments, float(sums.losses.sum()))


def _sparse_pull(block: Points, centres: Array, m: float, threads: Threads) -> Pull:
    tables = CostTables(block, frozen(centres))

    def pull_of(rows: slice) -> Pull:
        pulls, losses = shared_out(tables, rows, m, block.resolution, as_pulls=True)
        shard = block[rows]
        pulls = shard.weighted(pulls)
        return Pull(pulls.sum(axis=1), pulls @ shard.matrix, float(shard.weighted(losses).sum()))

    # Each shard's sums are dense, so it needs about as many entries as columns to repay them.
    size = max(_SHARD_ROWS, len(block) * block.n_columns // (block.matrix.nnz + len(block)))
    pull = reduce(add, threads.map(pull_of, spans(len(block), min(size, 16 * _SHARD_ROWS))))
    return Pull(pull.masses, pull.moments - pull.masses[:, None] * centres, pull.loss)


class Pulls:
    """The `Pull` of all of `points`, at fuzziness `m`, on centres that began at `start`."""

    def __init__(self, points: Points, start: Array, m: float, threads: Threads) -> None:
        self._m, self._threads = m, threads
        # The nearest centre has at least 1 / k of a row, so the row pulls it with at least k ** -m.
        faintest, self._unit = float(len(start)) ** -m, 1.0
        self._dtype = CostTables(points, start).dtype
        if len(points.weights):
            self._unit = float(points.weights.max())
            points = points.reweighted(points.weights / self._unit)
            faintest *= points.weights[points.weights > 0].min()
        if faintest < _FAINTEST_IN_FLOAT32:
            self._dtype = np.dtype(np.float64)
        n_shards = int(np.clip(_BYTES_OF_SUMS // (8 * start.size), *_SHARDS_IN_A_BLOCK))
        size = _SHARD_ROWS if points.is_sparse else _shard_rows(points.n_columns)
        self._blocks = row_blocks(points, n_shards * size)

    def on(self, centres: Array) -> Pull:
        """Return the pull on float64 `centres`."""

        def pull_of(block: Points) -> Pull:
            if block.is_sparse:
                return _sparse_pull(block, centres, self._m, self._threads)
            return _dense_pull(block, centres, self._m, self._dtype, self._threads)

        pull = reduce(add, map(pull_of, self._blocks))
        return Pull(pull.masses * self._unit, pull.moments * self._unit, pull.loss * self._unit)
