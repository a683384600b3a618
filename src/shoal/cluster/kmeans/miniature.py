"""Trials on a table so small that a round is quicker than the calls which drive a `Partition`.

The rows are copied to float32 and laid out in tiles, once. One kernel call then takes some centres
all the way to rest, measuring every row against every centre in each round. That is rough, so it
only ever chooses centres: a `Partition` judges them, and labels the rows.
"""

from typing import NamedTuple, Self

import numpy as np

from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.settling import MOMENTUM, NEGLIGIBLE, is_hopeless
from shoal.cluster.kmeans.transfers import MOST_ROUNDS, rise_of_loss, transfers_matter
from shoal.compute.arrays import Array, aligned, round_up
from shoal.compute.bits import lowest_bit, signed, unsigned, without_lowest_bit
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.threads import Threads
from shoal.compute.vector_math import convert, fma, mask_bits, maximum, minimum, select, total
from shoal.compute.vector_moves import load, splat, split, store
from shoal.distance.metrics import Euclidean
from shoal.distance.pairs import exact_cost
from shoal.distance.pairwise import fits_float32
from shoal.distance.points import Points
from shoal.distance.tiles import GROUP, Panel, new_panel, tile_costs, tile_rows

_WIDTH = tile_rows(np.float32)
_COLUMNS = 8
# From this many multiply-adds in a round, bounds and threads save more than the calls cost.
_MOST_WORK = 8e6
_MOST_WEIGHT_RATIO = 1e6
# Float32 cannot rank losses below this share of the loss about the origin.
_TOO_FINE = 1e-7
_LEAST_COST = 1e-28


class _Table(NamedTuple):
    """The rows less an origin, filled up to whole tiles with rows of no weight."""

    rows: Array
    """After a row's own columns comes a 1, so that a weighted sum of rows holds its weight."""
    tiles: Array
    weights: Array
    least_weight: float
    on_sphere: bool


class _State(NamedTuple):
    centres: Array
    panel: Panel
    means: Array
    """Where the last round would have put the centres, but for momentum."""
    sums: Array
    """Of each cluster's rows. A last cluster holds the rows until they are first labelled."""
    masses: Array
    """As `rise_of_loss` takes them, and zero for an empty cluster."""
    labels: Array
    first: Array
    second: Array
    """Each row's costs to its two nearest centres."""


@inline
def _move_row(table: _Table, state: _State, row: int, target: int) -> None:
    source, weight, sums = unsigned(state.labels[row]), table.weights[row], state.sums
    for first in range(0, sums.shape[1], _COLUMNS):
        share = convert(load(table.rows, (row, first), _COLUMNS), np.float64) * weight
        store(sums, (source, first), load(sums, (source, first), _COLUMNS) - share)
        store(sums, (target, first), load(sums, (target, first), _COLUMNS) + share)
    state.labels[row] = target


@subroutine
def _relabel(table: _Table, state: _State) -> float:
    """Give each row to its nearest centre, and return the loss."""
    for centre in range(len(state.centres)):
        for column in range(state.centres.shape[1]):
            state.panel.groups[centre // GROUP, column, centre % GROUP] = state.centres[
                centre, column
            ]
    losses, nearest = splat(0.0, _WIDTH), state.labels[len(table.rows) :]
    for tile in range(len(table.tiles)):
        first = second = splat(np.float32(np.inf), _WIDTH)
        labels = number = splat(np.int32(0), _WIDTH)
        for group in range(len(state.panel.groups)):
            for cost in split(
                tile_costs(Euclidean(), table.tiles[tile], state.panel, group), GROUP
            ):
                labels = select(cost < first, number, labels)
                second = minimum(maximum(first, cost), second)
                first = minimum(cost, first)
                number += 1
        start = tile * _WIDTH
        store(state.first, start, first)
        store(state.second, start, second)
        store(nearest, 0, labels)
        losses = fma(convert(first, np.float64), load(table.weights, start, _WIDTH), losses)
        moved = mask_bits(labels != load(state.labels, start, _WIDTH))
        while moved:
            lane = lowest_bit(moved)
            _move_row(table, state, unsigned(start + lane), unsigned(nearest[lane]))
            moved = without_lowest_bit(moved)
    return total(losses)  # type: ignore[no-any-return]


@subroutine
def _centre(table: _Table, state: _State, cluster: int, momentum: float) -> None:
    """Put a centre at the mean of its rows, or with `momentum` beyond it."""
    sums, n_columns = state.sums[cluster], state.centres.shape[1]
    mass = sums[n_columns] if sums[n_columns] > table.least_weight / 2 else 0.0
    if table.on_sphere and mass:
        mass = 0.0
        for value in sums[:n_columns]:
            mass += value * value
        mass = np.sqrt(mass)
    state.masses[cluster] = mass
    for column in range(unsigned(n_columns if mass else 0)):
        mean = sums[column] / mass
        state.centres[cluster, column] = mean + momentum * (mean - state.means[cluster, column])
        state.means[cluster, column] = mean


@inline
def _transfer(table: _Table, state: _State) -> None:
    """Move in turn each row that gains by it (Hartigan 1975). The centres must be the means."""
    masses, on_sphere, lightest = state.masses, table.on_sphere, np.inf
    for mass in masses:
        lightest = min(lightest, mass)
    for row in range(unsigned(len(table.rows))):
        weight, source = table.weights[row], signed(state.labels[row])
        fall = -rise_of_loss(np.float64(state.first[row]), -weight, masses[source], on_sphere)
        rise = rise_of_loss(np.float64(state.second[row]), weight, lightest, on_sphere)
        if (
            rise >= fall
            or state.sums[source, state.centres.shape[1]] < weight + table.least_weight / 2
        ):
            continue
        target, rise = source, np.inf
        for cluster in range(len(masses)):
            cost = exact_cost(Euclidean(), state.centres[cluster], table.rows[row])
            change = rise_of_loss(
                cost, -weight if cluster == source else weight, masses[cluster], on_sphere
            )
            if cluster == source:
                fall = -change
            elif change < rise:
                target, rise = cluster, change
        if rise < fall:
            _move_row(table, state, row, unsigned(target))
            _centre(table, state, source, np.float64(0))
            _centre(table, state, target, np.float64(0))


@kernel
def _settle(
    table: _Table, state: _State, max_iter: int, goal: float, transfers: bool
) -> tuple[float, int]:
    """Do as `settling.settle` does, then any `transfers`. Return the loss, and count the rounds."""
    loss, n_rounds, resting = _relabel(table, state), 0, 0
    while resting <= MOST_ROUNDS:
        for cluster in range(len(state.centres)):
            _centre(table, state, cluster, MOMENTUM if n_rounds and not resting else 0.0)
        if resting > 1:
            _transfer(table, state)
        before, loss = loss, _relabel(table, state)
        n_rounds += not resting
        hopeless = is_hopeless(loss, goal, before - loss)
        stalled = hopeless or before - loss <= NEGLIGIBLE * loss
        if (stalled and resting > 1) or (not transfers and (hopeless or resting)):
            break
        resting += resting > 0 or stalled or n_rounds == max_iter
    return loss, n_rounds + 1


@inline
def _draw_rows(table: _Table, costs: Array, shares: Array, whole: float, group: Array) -> None:
    """Put in a `group` the rows at some rising `shares` of the `whole` of the weighted `costs`."""
    row, passed = unsigned(0), costs[0] * table.weights[0]
    for place in range(GROUP):
        while passed <= shares[place] * whole and row < unsigned(len(costs) - 1):
            row += unsigned(1)
            passed += costs[row] * table.weights[row]
        for column in range(len(group)):
            group[column, place] = table.rows[row, column]


@kernel
def _draw_centres(table: _Table, state: _State, draws: Array, drawn: Panel, room: Array) -> None:
    """Make each centre the best of a group of rows, `drawn` as greedy k-means++ does."""
    costs, whole = state.first, 0.0
    for row in range(len(costs)):
        costs[row] = 1.0
        whole += table.weights[row]
    for number, centre in enumerate(state.centres):
        _draw_rows(table, costs, draws[number], whole, drawn.groups[0])
        for tile in range(len(table.tiles)):
            start = tile * _WIDTH
            old, new = (
                load(costs, start, _WIDTH),
                tile_costs(Euclidean(), table.tiles[tile], drawn, 0),
            )
            for place, cost in enumerate(split(new, GROUP)):
                store(room, (number % 2, place, start), minimum(old, cost) if number else cost)
        best, whole = 0, np.inf
        for place in range(GROUP):
            losses = splat(0.0, _WIDTH)
            for start in range(0, len(costs), _WIDTH):
                some = convert(load(room, (number % 2, place, start), _WIDTH), np.float64)
                losses = fma(some, load(table.weights, start, _WIDTH), losses)
            if total(losses) < whole:
                best, whole = place, total(losses)
        costs = room[number % 2, best]
        for column in range(len(centre)):
            centre[column] = drawn.groups[0, column, best]


def suits_miniature(points: Points, n_clusters: int) -> bool:
    """Say whether `points` are few enough for a `Miniature`, and of a kind that it takes."""
    work = len(points) * round_up(n_clusters, GROUP) * (points.n_columns + 5)
    if work > _MOST_WORK or points.is_sparse or not isinstance(points.metric, Euclidean):
        return False
    weights = points.weights[points.weights > 0]
    even = not len(weights) or weights.max() < _MOST_WEIGHT_RATIO * weights.min()
    return bool(even) and fits_float32(points)


class Miniature:
    """Makes trials as `refine.Trials` does, and is their outcome too."""

    def __init__(self, points: Points, n_clusters: int, max_iter: int, threads: Threads) -> None:
        self.points, self.threads, self._max_iter = points, threads, min(max_iter, 1 << 62)
        self._transfers = transfers_matter(points, n_clusters)
        n_rows, n_columns = points.matrix.shape
        padded, self._origin = round_up(n_rows, _WIDTH), 0 if points.on_sphere else points.origin
        rows = aligned((padded, round_up(n_columns + 1, _COLUMNS)), np.float32)
        np.subtract(points.matrix, self._origin, rows[:n_rows, :n_columns])
        rows[:, n_columns] = 1
        tiles = aligned((padded // _WIDTH, n_columns, _WIDTH), np.float32)
        tiles[:] = rows[:, :n_columns].reshape(-1, _WIDTH, n_columns).transpose(0, 2, 1)
        weights = np.zeros(padded)
        weights[:n_rows] = points.weights if len(points.weights) else 1
        self._table = _Table(rows, tiles, weights, weights[weights > 0].min(), points.on_sphere)
        centres, means = np.zeros((2, n_clusters, n_columns))
        first, second = aligned((2, padded), np.float32)
        self._state = _State(
            centres,
            new_panel(n_clusters, n_columns, np.float32),
            means,
            aligned((n_clusters + 1, rows.shape[1]), np.float64),
            np.zeros(n_clusters),
            np.full(padded + _WIDTH, n_clusters, np.int32),
            first,
            second,
        )
        self.labels = self._state.labels[:n_rows]
        self.loss, self.n_passes = np.inf, 0

    def _settle(self, goal: float) -> None:
        self.loss, n_passes = _settle(
            self._table, self._state, self._max_iter, goal, self._transfers
        )
        self.n_passes += n_passes

    def start_from(self, centres: Array, goal: float) -> None:
        """Let `centres` settle, unless they cannot catch up with `goal`."""
        np.subtract(centres, self._origin, self._state.centres)
        self._settle(goal)

    def restart(self, rng: np.random.Generator, goal: float) -> None:
        """Do the same from centres that k-means++ draws."""
        draws = np.sort(rng.random((len(self._state.centres), GROUP)))
        # The first centre has no rival, so that starts differ.
        draws[0] = rng.random()
        drawn = new_panel(GROUP, self.points.n_columns, np.float32)
        room = np.empty((2, GROUP, len(self._table.rows)), np.float32)
        _draw_centres(self._table, self._state, draws, drawn, room)
        self._settle(goal)

    @property
    def outcome(self) -> Self:
        return self

    @property
    def centres(self) -> Array:
        return self.points.centres_near(self._state.centres + self._origin)

    @property
    def weights(self) -> Array:
        weights = self._state.sums[:-1, self.points.n_columns]
        return np.where(weights > self._table.least_weight / 2, weights, 0)

    @property
    def errors(self) -> Array:
        costs = self.points.weighted(self._state.first[: len(self.labels)])
        return np.bincount(self.labels, costs, len(self._state.centres))

    def can_tell(self, best: Partition) -> bool:
        """Say whether float32 has digits enough to compare clusterings as good as the `best`."""
        squares = np.square(best.centres - self._origin, dtype=np.float64).sum(axis=1)
        return bool(best.loss > best.weights @ (_TOO_FINE * squares + _LEAST_COST))
