"""Whether there is empty space between clusters, or only a cut.

Two clusters are seen along the line between their means. Their parting is the distance between the
means over the sum of their standard deviations on that line. It is about 1.3 for the halves of a
normal cloud, 1.7 for those of a uniform one, and 3 for clusters six deviations apart. Unlike the
SSE and the silhouette, it is blind to columns that hold only noise.
"""

import numpy as np

from shoal.compute.arrays import Array

PARTED = 2.3
"""Clusters with this much parting are separate."""

# The deviation of fewer rows is mostly chance. So are gaps among hardly more rows than columns.
_FEWEST_ROWS = 10


def least_parting(rows: Array, labels: Array, k: int) -> float:
    """Return the parting of the two least parted of `k` clusters, or 0 for too few rows."""
    sizes = np.bincount(labels, minlength=k)
    if sizes.min() < _FEWEST_ROWS or len(rows) < 2 * rows.shape[1]:
        return 0.0
    clusters = np.split(rows[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])
    means = np.array([members.mean(axis=0, dtype=np.float64) for members in clusters])
    squares, spreads, errors = np.empty((k, k)), np.empty((k, k)), np.empty(k)
    for number, members in enumerate(clusters):
        lines, offsets = means - means[number], members - means[number]
        squares[number] = np.einsum("ij,ij->i", lines, lines)
        # Along lines of their full length, a variance is a fourth power, which may overflow.
        lengths = np.sqrt(squares[number])
        directions = lines.T / np.where(lengths, lengths, 1)
        spreads[number] = lengths * (offsets @ directions).std(axis=0)
        errors[number] = np.einsum("ij,ij", offsets, offsets) / len(members) / (len(members) - 1)
    # In many dimensions, chance alone sets two means far apart.
    beyond_chance = np.maximum(squares - errors[:, None] - errors, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        partings = beyond_chance / (spreads + spreads.T)
    return float(np.nan_to_num(partings[np.triu_indices(k, 1)]).min())
