"""The cost of each row to the one point that it is paired with, in float64."""

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.bits import signed
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.distance.metrics import Metric, add_term
from shoal.distance.pairs import exact_cost
from shoal.distance.points import Points
from shoal.distance.sparse import SparseRows, add_empty_term, remainder

# Stands for labels that pair each row with the centre of the same number.
_IN_ORDER = frozen(np.empty(0, np.uint32))


@kernel
def _dense_costs(
    metric: Metric, rows: Array, centres: Array, labels: Array, costs: Array, start: int, stop: int
) -> None:
    for row in range(start, stop):
        label = signed(labels[row]) if len(labels) else row
        costs[row] = exact_cost(metric, rows[row], centres[label])


@kernel
def _costs_from_empty(metric: Metric, centres: Array, costs: Array) -> None:
    for centre in range(len(centres)):
        cost = 0.0, 0.0
        for value in centres[centre]:
            cost = add_empty_term(metric, cost, np.float64(value))
        costs[centre, 0], costs[centre, 1] = cost


@kernel
def _sparse_costs(
    metric: Metric,
    rows: SparseRows,
    centres: Array,
    from_empty: Array,
    labels: Array,
    costs: Array,
    start: int,
    stop: int,
) -> None:
    """Do for one centre what `sparse.sparse_costs` does for a tile of them."""
    for row in range(start, stop):
        label, stored, replaced = labels[row], 0.0, (0.0, 0.0)
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            value = np.float64(centres[label, rows.columns[entry]])
            stored = add_term(metric, stored, rows.values[entry], value)
            replaced = add_empty_term(metric, replaced, value)
        rest = remainder((from_empty[label, 0], from_empty[label, 1]), replaced)
        costs[row] = max(stored + rest + rows.extras[row], 0.0)


def assigned_costs(points: Points, centres: Array, labels: Array, threads: Threads) -> Array:
    """Return the cost of each row of `points` to `centres[labels]`, unweighted."""
    centres, labels = frozen(centres), frozen(labels, np.int32).view(np.uint32)
    costs = np.empty(len(points))
    if points.is_sparse:
        from_empty = np.empty((len(centres), 2))
        _costs_from_empty(points.metric, centres, from_empty)

    def fill(span: slice) -> None:
        rest = labels, costs, span.start, span.stop
        if points.is_sparse:
            _sparse_costs(points.metric, points.rows, centres, from_empty, *rest)
        else:
            _dense_costs(points.metric, points.rows, centres, *rest)

    threads.map(fill, threads.spans(len(points), points.work(4)))
    return costs


def paired_costs(metric: Metric, left: Array, right: Array, threads: Threads) -> Array:
    """Return the cost between each row of `left` and the same row of `right`. Both are frozen."""
    costs = np.empty(len(left))

    def fill(span: slice) -> None:
        _dense_costs(metric, left, right, _IN_ORDER, costs, span.start, span.stop)

    threads.map(fill, threads.spans(len(left), 24 * left.shape[1]))
    return costs
