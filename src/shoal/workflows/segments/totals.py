"""Adding up stacks of numbers by segment."""

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.workflows.segments.extent import Extent


@kernel
def _add_up(numbers: Array, features: Array, labels: Array, sums: Array, moments: Array) -> None:
    """Add to `sums`, shaped (columns, segments, 3), and write each column's mean and variance."""
    for column in range(len(numbers)):
        # Measured from one of its own values, a constant column has no variance at all.
        count, anchor, total, squares = 0, 0.0, 0.0, 0.0
        for row in range(len(labels)):
            number, feature, label = numbers[column, row], features[column, row], labels[row]
            if not np.isnan(number):
                sums[column, label, 0] += 1
                sums[column, label, 1] += number
                sums[column, label, 2] += feature
                anchor = anchor if count else feature
                count += 1
                total += feature - anchor
                squares += (feature - anchor) * (feature - anchor)
        if count:
            shift = total / count
            moments[0, column], moments[1, column] = anchor + shift, squares / count - shift * shift


def totals(numbers: Array, features: Array, labels: Array, k: int) -> tuple[Array, Extent]:
    """Add up a stack and its features, leaving out gaps, and measure the features.

    For each column and segment there is the count, the sum, and the sum of the features.
    """
    sums, moments = np.zeros((len(numbers), k, 3)), np.zeros((2, len(numbers)))
    _add_up(numbers, features, labels.astype(np.uint32), sums, moments)
    return sums, Extent(sums[..., 0].sum(axis=1), moments[0], np.maximum(moments[1], 0))
