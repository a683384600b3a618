"""The assignment step under size limits: a transportation problem, solved exactly.

(Bradley, Bennett and Demiriz 2000.) Between rounds of k-means the prices of `paths` change little,
so most rows cannot move. One pass finds each row's *margin*: how much more its second choice costs
than its own cluster, prices included. Only the rows of small margin go to the solver. If the prices
then change by less than the least margin left out, no other row wants to move, and the labels are
the cheapest of all. If not, another pass finds the rows that do.

Where too many rows may move, the solver first takes them in batches, each a fair sample of them.
So no table of all rows by all clusters is kept. The labels are within the limits at every step.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from shoal.cluster.constrained.paths import cheapest_labels
from shoal.cluster.constrained.sizes import Sizes
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.distance.points import Points

Tables: TypeAlias = Callable[[Array, Threads], Array]
"""Gives the costs of some rows, as `CostTables` does."""

_CELLS_IN_CACHE = 1 << 17
_CELLS_TO_SOLVE = 3 << 20
ROWS_PER_CLUSTER = 16
"""The solver is given at least this many rows for each cluster, where there are as many."""
# After this many passes, rows are only ever added to the solver's, so that the passes must end.
_FREE_PASSES = 12


class Labelling(NamedTuple):
    """Labels within the size limits, the clusters' prices, and the sum of the rows' costs."""

    labels: Array
    prices: Array
    loss: float = np.inf


@kernel
def _margins(table: Array, prices: Array, labels: Array, costs: Array, margins: Array) -> None:
    """Write each row's cost in its own cluster and its margin. `table` is spoiled."""
    for row in range(len(labels)):
        costs[row], margins[row] = table[labels[row], row], np.inf
        table[labels[row], row] = np.inf
    for cluster in range(len(table)):
        offers, price = table[cluster], prices[cluster]
        for row in range(len(labels)):
            offer = offers[row] + price
            margins[row] = offer if offer < margins[row] else margins[row]
    for row in range(len(labels)):
        margins[row] -= costs[row] + prices[labels[row]]


class Transport:
    """Labels the rows of `points` as cheaply as `sizes` allow."""

    def __init__(self, points: Points, sizes: Sizes, threads: Threads) -> None:
        self._sizes, self._threads = sizes, threads
        n_clusters = sizes.n_clusters
        self._row_work = points.work(n_clusters) + 4 * n_clusters
        most = max(_CELLS_IN_CACHE // n_clusters, 256)
        self._spans = threads.spans(len(points), self._row_work, most)
        self.work = 0.0
        """About the time spent so far, in vectorised multiply-adds."""
        self._least_rows = max(ROWS_PER_CLUSTER * n_clusters, 256)
        self._batch = max(_CELLS_TO_SOLVE // n_clusters, self._least_rows)

    def _measure(self, tables: Tables, labels: Array, prices: Array) -> tuple[Array, Array]:
        """Return each row's cost and margin."""
        costs, margins, one_thread = np.empty(len(labels)), np.empty(len(labels)), Threads(1)

        def measure(span: slice) -> None:
            table = tables(np.arange(span.start, span.stop), one_thread)
            _margins(table, prices, labels[span], costs[span], margins[span])

        self._threads.map(measure, self._spans)
        self.work += len(labels) * self._row_work
        return costs, margins

    def _least_safe_margin(self, margins: Array, n_restless: int) -> float:
        """Choose the margin from which rows are left out. Those that move push others along."""
        count = self._least_rows + 5 * n_restless + min(len(margins) // 32, self._batch // 4)
        return float(np.partition(margins, count)[count]) if count < len(margins) else np.inf

    def _solve(
        self, tables: Tables, batches: list[Array], labels: Array, prices: Array, costs: Array
    ) -> Array:
        """Update `labels` and `costs` for one batch of rows after another. Return the prices."""
        n_clusters = self._sizes.n_clusters
        counts = np.bincount(labels, minlength=n_clusters)
        for rows in batches:
            table = tables(rows, self._threads)
            counts -= np.bincount(labels[rows], minlength=n_clusters)
            found, prices, work = cheapest_labels(table, labels[rows], counts, self._sizes, prices)
            self.work += work + len(rows) * self._row_work
            counts += np.bincount(found, minlength=n_clusters)
            labels[rows], costs[rows] = found, table[found, np.arange(len(rows))]
        return prices

    def __call__(self, tables: Tables, start: Labelling) -> Labelling:
        """Return the cheapest labelling. The nearer `start` is to it, the sooner."""
        labels, prices = start.labels.copy(), start.prices
        if len(labels) <= min(2 * self._least_rows, self._batch):
            # So few rows could be left out that finding them would not pay.
            costs = np.empty(len(labels))
            prices = self._solve(tables, [np.arange(len(labels))], labels, prices, costs)
            return Labelling(labels, prices, float(costs.sum()))
        solved = np.zeros(len(labels), bool)
        n_passes = 0
        while True:
            costs, margins = self._measure(tables, labels, prices)
            if n_passes and not (margins[~solved] < 0).any():
                break
            n_passes += 1
            safe = self._least_safe_margin(margins, int(np.count_nonzero(margins < 0)))
            chosen = margins < safe
            if n_passes > _FREE_PASSES:
                chosen |= solved
            # Without some of the rows that tie, a price might have nothing to hold it back.
            chosen[np.flatnonzero(margins == safe)[: self._least_rows]] = True
            rows = np.flatnonzero(chosen)
            n_batches = -(-len(rows) // self._batch) if n_passes <= _FREE_PASSES else 1
            batches = [rows[first::n_batches] for first in range(n_batches)]
            before, prices = prices, self._solve(tables, batches, labels, prices, costs)
            if n_batches == 1 and np.ptp(prices - before) <= safe:
                break
            solved = chosen if n_batches == 1 else np.zeros_like(chosen)
        return Labelling(labels, prices, float(costs.sum()))
