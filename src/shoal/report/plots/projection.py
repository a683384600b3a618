"""Clusters seen on the two directions along which the rows vary most."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from shoal.cluster.checks import checked_matrix
from shoal.compute.arrays import Array
from shoal.compute.parameters import is_frame
from shoal.compute.threads import Threads
from shoal.distance.compressed import is_sparse
from shoal.report.plots.components import two_components
from shoal.report.plots.inputs import checked_labels, checked_names, sample_of_every_cluster
from shoal.report.plots.style import AS_TEXT, axes, badge, color, label, marker, remark

_MOST_POINTS = 10_000
_FEWEST_POINTS = 500
_MOST_CELLS = 4_000_000
_MOST_BADGES = 16
_MOST_NUMBERED = 60

# Areas, in square points.
_LARGEST_DOT = 900
_ALL_DOTS = 16_000

# The room that a cluster's number takes, as shares of the figure's width and height.
_BADGE_ROOM = np.array([0.06, 0.085])


def clusters(
    X: Any, labels: Any, *, columns: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the rows on their first two principal components, coloured and numbered by cluster.

    Two columns are drawn as they are, and one as a strip for each cluster. Of many rows, about
    10,000 are drawn, among them some of every cluster. Rows that coincide make a larger dot.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        The rows as they were clustered, so scaled if they were scaled.
    labels : sequence of int
        Each row's cluster, from 0.
    columns : sequence of str, optional
        The columns' names, for the axes when there are only one or two. A frame has its own.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> clusters([[0, 0, 0], [1, 1, 1], [8, 8, 8], [9, 9, 9]], [0, 0, 1, 1]).get_xlabel()
    'First component (100% of the variance)'
    """
    if columns is None and is_frame(X):
        columns = getattr(X, "column_names", X.columns)
    matrix = checked_matrix("`X`", X, Threads(None))[0]
    n_rows, width = matrix.shape
    labels = checked_labels(labels, n_rows)
    given = (
        ["Column 0", "Column 1"] if columns is None else checked_names("columns", columns, width)
    )
    names = list(map(label, given[:2]))

    cells = matrix.nnz / n_rows + 1 if is_sparse(matrix) else width
    most = int(np.clip(_MOST_CELLS / cells, _FEWEST_POINTS, _MOST_POINTS))
    rows = sample_of_every_cluster(labels, most)
    part, labels = matrix[rows], labels[rows]

    ax = axes(ax)
    if width > 2:
        points, shares = two_components(part)
        names = [
            f"{which} component ({share:.0%} of the variance)"
            for which, share in zip(("First", "Second"), shares, strict=True)
        ]
        ax.set(xticks=[], yticks=[])
    else:
        points = (part.toarray() if is_sparse(part) else part).astype(float)
    if width == 1:
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
        points, names = np.column_stack([points, labels + jitter]), [names[0], "Cluster"]
        ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _scatter(ax, points, labels)
    _number(ax, points, labels)
    ax.set_xlabel(names[0], **AS_TEXT)
    ax.set_ylabel(names[1], **AS_TEXT)
    if len(rows) < n_rows:
        remark(ax, f"A sample: {len(rows):,} of {n_rows:,} rows")
    return ax


def _scatter(ax: Axes, points: Array, labels: Array) -> None:
    """Draw in a shuffled order, so that no cluster lies on top of the others."""
    sizes = _sizes(points, labels)
    ax.margins(0.05 + 0.05 * sizes.max() / _LARGEST_DOT)
    order = np.random.default_rng(0).permutation(len(points))
    present, places = np.unique(labels, return_inverse=True)
    colors = to_rgba_array(list(map(color, present)))[places]
    markers = np.array(list(map(marker, present)))
    for shape in np.unique(markers).tolist():
        rows = order[(markers == shape)[places[order]]]
        x, y = points[rows].T
        ax.scatter(x, y, sizes[rows], colors[rows], marker=shape, lw=0, alpha=0.75, rasterized=True)


def _sizes(points: Array, labels: Array) -> Array:
    """Return each dot's area, which grows with the rows of its cluster that lie under it."""
    places = np.round((points - points.min(axis=0)) / _extent(points), 9)
    spots = pl.DataFrame({"x": places[:, 0], "y": places[:, 1], "cluster": labels})
    counts = spots.select(pl.len().over(spots.columns)).to_series().to_numpy()
    single = np.clip(_ALL_DOTS / len(points), 3, 26)
    each = min(single, _LARGEST_DOT / counts.max(), _ALL_DOTS / len(points))
    sizes: Array = np.maximum(single, each * counts)
    return sizes


def _extent(points: Array) -> Array:
    return np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)


def _number(ax: Axes, points: Array, labels: Array) -> None:
    """Number each cluster at the row nearest its middle where no other number is in the way."""
    room = _BADGE_ROOM * _extent(points)
    taken = np.empty((0, 2))
    present = np.unique(labels).tolist()
    for cluster in present[:_MOST_NUMBERED]:
        own = points[labels == cluster] / room
        free = own[(abs(own[:, None] - taken).max(axis=2) >= 1).all(axis=1)]
        if len(free):
            place = free[((free - np.median(own, axis=0)) ** 2).sum(axis=1).argmin()]
            taken = np.vstack([taken, place])
            x, y = place * room
            if len(present) <= _MOST_BADGES:
                badge(ax, cluster, x, y, in_layout=False)
            else:
                # So many patches would hide the clusters that they name.
                halo = {"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.7}
                text = ax.text(x, y, str(cluster), size="x-small", ha="center", va="center")
                text.set(bbox=halo, in_layout=False)
