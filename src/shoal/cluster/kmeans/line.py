"""The optimal clustering of one column, by dynamic programming.

On a line, clusters are runs of the sorted values, and the cost of a run obeys the quadrangle
inequality. So with a price on each cluster in place of a limit on their number, the best cuts take
O(n log n) time and linear memory. A few prices lead to exactly k clusters, or else to a price at
which both fewer and more are optimal, and those two splice into k (Grønlund and others 2017).
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.atomic import atomic_read
from shoal.compute.bits import signed, unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads, stop_flag
from shoal.distance.metrics import Euclidean
from shoal.distance.points import Points

# Running sums have too few digits left for a loss below this share of their scale.
_TOO_FINE = 1e-9
_LONG = 1 << 20
_COARSE_VALUES_PER_RUN, _LEAST_COARSE_VALUES = 40, 1000


class _Line(NamedTuple):
    """Sorted distinct values, and sums over those before each: of weight, and its two moments."""

    values: Array
    weights: Array
    sums: Array
    squares: Array
    squared: bool
    """Whether the cost is the squared distance to the mean, or else the distance to the median."""


class _Cuts(NamedTuple):
    """Where each run starts, and after them the number of values."""

    places: Array
    loss: float
    price: float = 0.0
    """One at which these cuts are the best."""


@inline
def _middle(line: _Line, start: int, stop: int) -> int:
    """Return the place of the weighted median of a run."""
    half = (line.weights[start] + line.weights[stop]) / 2
    low, high = signed(start), signed(stop) - 1
    while low < high:
        probe = (low + high) // 2
        low, high = (probe + 1, high) if line.weights[probe + 1] < half else (low, probe)
    return low


@inline
def _try_starts(
    line: _Line, price: float, stop: int, first: int, last: int, best: Array, starts: Array
) -> None:
    """See if a last run that starts from `first` to `last` gives a better way to reach `stop`."""
    weights, sums = line.weights, line.sums
    least, chosen = best[stop] - price, signed(starts[stop])
    middle = 0 if line.squared else _middle(line, first, stop)
    for start in range(unsigned(first), unsigned(min(last + 1, stop))):
        if line.squared:
            total, weight = sums[stop] - sums[start], weights[stop] - weights[start]
            # Rounding may swallow the weight of a run that is too light to matter.
            explained = total * total / weight if weight > 0 else 0.0
            cost = max(line.squares[stop] - line.squares[start] - explained, 0.0)
        else:
            while middle < stop - 1 and 2 * weights[middle + 1] < weights[start] + weights[stop]:
                middle += 1
            balance = 2 * weights[middle] - weights[start] - weights[stop]
            cost = line.values[middle] * balance + sums[start] + sums[stop] - 2 * sums[middle]
        if best[start] + cost < least:
            least, chosen = best[start] + cost, signed(start)
    best[stop], starts[stop] = least + price, chosen


@kernel
def _solve(
    line: _Line, price: float, best: Array, starts: Array, stack: Array, halt: Array
) -> None:
    """For each prefix, write its least cost in `best` and where its last run `starts`.

    A range is taken up when its left end is solved, and its right end has tried every start up to
    the left. The best start never moves back, so the middle need only try those between theirs.
    """
    _try_starts(line, price, len(line.values), 0, 0, best, starts)
    low, high, depth = 0, len(line.values), 0
    while not atomic_read(halt):
        middle = (low + high) // 2
        if high - low > 1:
            first, last = min(starts[low], starts[high]), max(starts[low], starts[high])
            _try_starts(line, price, middle, first, min(last, low), best, starts)
            stack[depth, 0], stack[depth, 1] = low, high
            high, depth = middle, depth + 1
        elif depth:
            depth -= 1
            passed, low, high = stack[depth, 0], high, stack[depth, 1]
            _try_starts(line, price, high, passed + 1, low, best, starts)
        else:
            return


@kernel
def _trace_back(starts: Array, places: Array) -> int:
    """Write the cuts at the end of `places`, and return where they begin."""
    first = len(places) - 1
    places[first] = first
    while places[first] > 0:
        places[first - 1] = starts[places[first]]
        first -= 1
    return first


class _Problem:
    """Sorted distinct `values` with their `weights`."""

    def __init__(self, values: Array, weights: Array, squared: bool) -> None:
        self.values, self.weights, self.squared = values, weights, squared
        shifted = values - values[len(values) // 2]
        sums = np.zeros((3, len(values) + 1))
        for row, terms in enumerate((weights, weights * shifted, weights * shifted**2)):
            np.cumsum(terms, out=sums[row, 1:])
        self._line = _Line(shifted, sums[0], sums[1], sums[2], squared)
        self.scale = float(sums[2, -1] if squared else (weights * np.abs(shifted)).sum())
        """The loss about the origin of the running sums, which their rounding is a share of."""

    def centres(self, places: Array) -> Array:
        """Return the mean or the median of each run."""
        starts, passed = places[:-1], self._line.weights
        if self.squared:
            lowest = self.values[starts]
            offsets = self.weights * (self.values - lowest.repeat(np.diff(places)))
            return lowest + np.add.reduceat(offsets, starts) / np.add.reduceat(self.weights, starts)
        middles = np.searchsorted(passed, (passed[starts] + passed[places[1:]]) / 2) - 1
        return self.values[np.clip(middles, starts, places[1:] - 1)]  # type: ignore[no-any-return]

    def scored(self, places: Array) -> _Cuts:
        """Work out the loss of some cuts from the values themselves, with no running sums."""
        gaps = np.abs(self.values - self.centres(places).repeat(np.diff(places)))
        return _Cuts(places, float((self.weights * (gaps * gaps if self.squared else gaps)).sum()))

    def _at_price(self, price: float) -> _Cuts:
        size, halt = len(self.values) + 1, stop_flag()
        best, starts, places = (
            np.full(size, np.inf),
            np.zeros(size, np.int64),
            np.empty(size, np.int64),
        )
        best[0] = 0
        stack = np.empty((64, 2), np.int64)
        Threads(1).map(
            lambda _: _solve(self._line, price, best, starts, stack, halt),
            [None],
            halt if size > _LONG else None,
        )
        return self.scored(places[_trace_back(starts, places) :])

    def _likely_price(self, n_runs: int) -> float:
        """Return the price that cuts a coarse copy of the values into `n_runs`, or else 0."""
        n_coarse = _COARSE_VALUES_PER_RUN * n_runs + _LEAST_COARSE_VALUES
        if len(self.values) < 4 * n_coarse:
            return 0.0
        # Cuts by value as well as by rank keep the thin tails apart.
        evenly = np.linspace(self.values[0], self.values[-1], n_coarse // 2)
        by_value = np.searchsorted(self.values, evenly)
        places = np.union1d(by_value, np.linspace(0, len(self.values), n_coarse // 2, dtype=int))
        weights = np.add.reduceat(self.weights, places[:-1])
        return _Problem(self.centres(places), weights, self.squared).best_cuts(n_runs).price

    def best_cuts(self, n_runs: int) -> _Cuts:
        """Return the best way to cut the values into `n_runs`, which is fewer than there are."""
        fewer = self.scored(np.array([0, len(self.values)]))
        more = _Cuts(np.arange(len(self.values) + 1), 0.0)
        guess = self._likely_price(n_runs)
        while len(fewer.places) - 1 < n_runs:
            price = guess or (fewer.loss - more.loss) / (len(more.places) - len(fewer.places))
            cuts = self._at_price(price)._replace(price=price)
            if len(fewer.places) < len(cuts.places) < len(more.places):
                fewer, more = (cuts, more) if len(cuts.places) - 1 <= n_runs else (fewer, cuts)
            elif not guess:
                return self.scored(_spliced(fewer.places, more.places, n_runs))._replace(
                    price=price
                )
            guess = 0.0
        return fewer


def _spliced(fewer: Array, more: Array, n_runs: int) -> Array:
    """Follow `fewer`, and switch to `more` at a run of it that lies inside one of `fewer`."""
    skip = len(more) - 1 - n_runs
    run = int(np.argmax(more[skip + 1 :][: len(fewer) - 1] <= fewer[1:]))
    return np.concatenate([fewer[: run + 1], more[run + skip + 1 :]])


def _distinct_values(points: Points) -> tuple[Array, Array]:
    column: Any = (points.matrix.toarray() if points.is_sparse else points.matrix)[:, 0]
    if len(points.weights) == 0:
        values, counts = np.unique(column, return_counts=True)
        return values.astype(np.float64), counts.astype(np.float64)
    usable = points.weights > 0
    values, which = np.unique(column[usable], return_inverse=True)
    return values.astype(np.float64), np.bincount(which, points.weights[usable])


def optimal_centres(points: Points, n_clusters: int) -> tuple[Array, bool]:
    """Return the optimal centres of one column. With too few distinct values, some are repeated.

    Also say whether they are certain to be: weights that differ vastly can leave too few digits.
    """
    values, weights = _distinct_values(points)
    if len(values) <= n_clusters:
        return points.centres_near(np.resize(values, n_clusters)[:, None]), True
    squared = isinstance(points.metric, Euclidean)
    problem = solvable = _Problem(values, weights, squared)
    loss = np.inf
    while True:
        cuts = solvable.best_cuts(n_clusters)
        certain = cuts.loss >= _TOO_FINE * solvable.scale
        if certain or not 0 < cuts.loss < loss / 2:
            return points.centres_near(problem.centres(cuts.places)[:, None]), certain
        # No run of an optimal clustering spans a gap that alone costs more than these cuts do.
        # Narrowing such gaps changes no optimum, and gives the running sums their digits back.
        loss = cuts.loss
        widest = (4 * loss / np.minimum(weights[1:], weights[:-1])) ** (0.5 if squared else 1)
        closed_up = np.cumsum(np.minimum(np.diff(values), widest))
        solvable = _Problem(np.append(0.0, closed_up), weights, squared)
