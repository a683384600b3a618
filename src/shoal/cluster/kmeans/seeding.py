"""Starting centres that are rows of the data: greedy k-means++, max-min, and random.

k-means++ draws each centre with a chance in proportion to the row's cost to the centres so far
(Arthur and Vassilvitskii 2007). The greedy form draws a few and keeps the one that lowers the loss
most. Done plainly, that reads all the data once for every centre. Two exact short cuts avoid it:

- With few columns, a row is skipped when every candidate is at least twice as far from the row's
  centre as the row is, because none of them can then be nearer.
- With many, where that seldom holds, one pass measures a pool of candidates for several centres. A
  candidate whose cost has since fallen is kept with a chance of new cost / old cost, which makes
  it a fair draw from the new distribution.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, round_up
from shoal.compute.bits import signed, unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, fma, maximum, total
from shoal.compute.vector_moves import lanes_in, load, splat
from shoal.distance.metrics import Metric, to_cost, to_distance
from shoal.distance.pairs import exact_cost
from shoal.distance.points import Points
from shoal.distance.rough import rough_tables
from shoal.distance.sieves import packing_pays
from shoal.distance.tiles import TILE_REGISTERS

_LANES = 8
_CHUNK = 256
_POOL = 48
_MOST_CELLS = 1 << 24
_MOST_COLUMNS_TO_PRUNE = 24
_LEAST_ROWS_TO_PRUNE = 4000


class _Cover(NamedTuple):
    """For each row, in arrays padded with zeros to whole chunks: its nearest centre so far."""

    costs: Array
    labels: Array
    weights: Array


class _Batch(NamedTuple):
    """Candidates, and their costs to the rows that they might be nearest to."""

    candidates: Array
    cutoffs: Array
    """A candidate is passed over once its own cost has fallen to this."""
    rows: Array
    table: Array


@kernel
def _draw(cover: _Cover, shares: Array, sums: Array, drawn: Array) -> bool:
    """Find the row at each of the `shares` of all weighted costs. Say whether any cost is left."""
    whole = 0.0
    for chunk in range(len(sums)):
        masses = splat(0.0, _LANES)
        for row in range(chunk * _CHUNK, (chunk + 1) * _CHUNK, _LANES):
            masses = fma(load(cover.costs, row, _LANES), load(cover.weights, row, _LANES), masses)
        whole += total(masses)
        sums[chunk] = whole
    for draw in range(len(shares) if whole > 0 else 0):
        goal = shares[draw] * whole
        chunk = 0
        while sums[chunk] <= goal and sums[chunk] < whole:
            chunk += 1
        passed = sums[chunk - 1] if chunk else 0.0
        for row in range(chunk * _CHUNK, (chunk + 1) * _CHUNK):
            mass = cover.costs[row] * cover.weights[row]
            if mass > 0 and passed <= goal:
                drawn[draw] = row
            passed += mass
    return whole > 0


@kernel
def _list_within_reach(
    metric: Metric,
    rows: Array,
    centres: Array,
    candidates: Array,
    cover: _Cover,
    safe: Array,
    queue: Array,
) -> int:
    """List in `queue` the rows that some candidate may be nearer to, and count them."""
    for centre in range(len(centres)):
        gap = np.inf
        for candidate in candidates:
            gap = min(gap, exact_cost(metric, rows[centres[centre]], rows[candidate]))
        safe[centre] = to_cost(metric, to_distance(metric, gap) / 2)
    count = unsigned(0)
    for row in range(unsigned(len(rows))):
        queue[count] = row
        count += unsigned(cover.costs[row] > safe[cover.labels[row]])
    return signed(count)


@inline
def _gain(costs: Array, weights: Array, new_costs: Array) -> float:
    lanes = lanes_in(TILE_REGISTERS, costs)
    gains = convert(splat(0.0, lanes), costs.dtype)
    for place in range(0, len(costs), lanes):
        saved = load(costs, place, lanes) - load(new_costs, place, lanes)
        gains = fma(maximum(saved, 0), load(weights, place, lanes), gains)
    return total(convert(gains, np.float64))  # type: ignore[no-any-return]


@kernel
def _choose(
    cover: _Cover, batch: _Batch, trials: int, floor: float, room: Array, chosen: Array, count: int
) -> int:
    """Add the best of each `trials` candidates to the `count` rows `chosen`, and count them."""
    costs, weights = room[0], room[1]
    for place in range(unsigned(len(batch.rows))):
        costs[place], weights[place] = (
            cover.costs[batch.rows[place]],
            cover.weights[batch.rows[place]],
        )
    for place in range(len(batch.rows), len(costs)):
        costs[place] = weights[place] = 0.0
    tried, best, best_gain = 0, 0, -1.0
    for number in range(len(batch.candidates)):
        if count == len(chosen) or cover.costs[batch.candidates[number]] <= batch.cutoffs[number]:
            continue
        gain = _gain(costs, weights, batch.table[number]) if trials > 1 else 0.0
        if gain > best_gain:
            best, best_gain = number, gain
        tried += 1
        if tried == trials:
            for place in range(unsigned(len(batch.rows))):
                cost = batch.table[best, place]
                if cost < costs[place]:
                    costs[place] = cover.costs[batch.rows[place]] = cost if cost > floor else 0.0
                    cover.labels[batch.rows[place]] = count
            cover.costs[batch.candidates[best]] = 0.0
            chosen[count] = batch.candidates[best]
            count, tried, best_gain = count + 1, 0, -1.0
    return count


class _Seeds:
    """The rows chosen so far, and how well they cover the rest."""

    def __init__(
        self, points: Points, n_clusters: int, rng: np.random.Generator, threads: Threads
    ) -> None:
        self._points, self._rng, self._threads = points, rng, threads
        padded = round_up(len(points), _CHUNK)
        self.cover = _Cover(np.zeros(padded), np.zeros(padded, np.uint32), np.zeros(padded))
        self.cover.weights[: len(points)] = (
            points.weights / points.weights.max() if len(points.weights) else 1
        )
        self._packed = packing_pays(points, n_clusters)
        self.prunes = (
            not (points.is_sparse or self._packed)
            and points.n_columns <= _MOST_COLUMNS_TO_PRUNE
            and len(points) >= _LEAST_ROWS_TO_PRUNE
        )
        self._chosen = np.zeros(n_clusters, np.int64)
        self._queue = np.arange(len(points), dtype=np.uint32)
        self.count = 0
        self.cover.costs[: len(points)] = 1
        first = self.draw(1)
        self.cover.costs[: len(points)] = np.inf
        self.add_best(first, trials=1)

    def draw(self, count: int) -> Array:
        """Draw rows in proportion to their weighted costs: none, if all lie on a centre."""
        drawn, sums = np.empty(count, np.int64), np.empty(len(self.cover.costs) // _CHUNK)
        return drawn if _draw(self.cover, self._rng.random(count), sums, drawn) else drawn[:0]

    def add_best(self, candidates: Array, trials: int) -> None:
        """Add the best of each `trials` of the `candidates`, which were drawn just now."""
        points, rows = self._points, self._queue
        if self.prunes and self.count:
            centres, safe = self._chosen[: self.count], np.empty(self.count)
            rows = rows[
                : _list_within_reach(
                    points.metric, points.rows, centres, candidates, self.cover, safe, rows
                )
            ]
        tables = rough_tables(
            points, points.centres_at(candidates), self._threads, packed=self._packed
        )
        table = tables(rows, self._threads)
        cutoffs = np.zeros(len(candidates))
        cutoffs[trials:] = self.cover.costs[candidates[trials:]] * self._rng.random(
            len(candidates) - trials
        )
        room = np.empty((2, table.shape[1]), table.dtype)
        batch = _Batch(candidates, cutoffs, rows, table)
        self.count = _choose(
            self.cover, batch, trials, points.resolution, room, self._chosen, self.count
        )
        report(Progress("Choosing starts", self.count, len(self._chosen)))

    def centres(self) -> Array:
        """Return the chosen rows. With too few distinct ones, the first makes up the number."""
        self._chosen[self.count :] = self._chosen[0]
        return self._points.centres_at(self._chosen)


def greedy_plus_plus(
    points: Points, n_clusters: int, rng: np.random.Generator, threads: Threads
) -> Array:
    """Return centres by greedy k-means++, with 2 + ln k candidates for each."""
    trials = 2 + int(np.log(n_clusters))
    seeds = _Seeds(points, n_clusters, rng, threads)
    pool = trials if seeds.prunes else max(min(_POOL, _MOST_CELLS // len(points)), trials)
    while seeds.count < n_clusters:
        candidates = seeds.draw(min(pool, (n_clusters - seeds.count) * (trials + 1)))
        if len(candidates) == 0:
            break
        seeds.add_best(candidates, trials)
    return seeds.centres()


def max_min(points: Points, n_clusters: int, rng: np.random.Generator, threads: Threads) -> Array:
    """Return a random row, then each time the row farthest from those so far (Gonzalez 1985)."""
    seeds = _Seeds(points, n_clusters, rng, threads)
    while seeds.count < n_clusters:
        costs = np.where(seeds.cover.weights > 0, seeds.cover.costs, 0)
        if not costs.any():
            break
        seeds.add_best(costs.argmax(axis=0, keepdims=True), trials=1)
    return seeds.centres()


def random_rows(
    points: Points, n_clusters: int, rng: np.random.Generator, threads: Threads
) -> Array:
    """Return different rows, drawn in proportion to their weights."""
    if len(points.weights) == 0:
        return points.centres_at(rng.choice(len(points), n_clusters, replace=False))
    usable = np.flatnonzero(points.weights)
    # The first to finish a race with exponential times are a weighted draw without replacement.
    times = np.log(rng.exponential(size=len(usable))) - np.log(points.weights[usable])
    return points.centres_at(np.resize(usable[np.argsort(times)[:n_clusters]], n_clusters))
