"""Costs of so few dense rows that laying out the centres would take longer than measuring them."""

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel
from shoal.distance.metrics import Metric
from shoal.distance.pairs import exact_cost
from shoal.distance.points import Points

# Laying out the centres takes as long as measuring this many rows without it, and this many float64
# terms more.
_FEW_ROWS, _WORK_TO_SET_UP = 4, 300_000


@kernel
def _measure_all(metric: Metric, rows: Array, centres: Array, costs: Array) -> None:
    for row in range(len(rows)):
        for centre in range(len(centres)):
            costs[row, centre] = exact_cost(metric, rows[row], centres[centre])


def costs_of_few(points: Points, centres: Array) -> Array | None:
    """Return float64 costs shaped (rows, centres), or None if the rows are not few and dense."""
    n_rows, n_centres = len(points), len(centres)
    if (n_rows - _FEW_ROWS) * (
        centres.size + 48 * n_centres
    ) >= _WORK_TO_SET_UP or points.is_sparse:
        return None
    costs = np.empty((n_rows, n_centres))
    _measure_all(points.metric, frozen(points.matrix), frozen(centres), costs)
    return costs
