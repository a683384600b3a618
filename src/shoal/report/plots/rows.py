"""A value for every row, cluster by cluster: silhouettes and fuzzy memberships.

Rows are drawn as a band for each cluster, sorted by their value. Where there are more rows than
could be told apart, each bar is the mean of a run of neighbours.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.report.plots.inputs import checked_labels, checked_numbers, sample_of_every_cluster
from shoal.report.plots.style import FAINT, axes, badge, color, mark, percent_ticks

_STEPS = 400
_MOST_SORTED = 200_000
_MOST_STACKED = 20

# A cluster's number needs this share of the figure's length.
_BADGE_ROOM = 0.075


def silhouettes(values: Any, labels: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each row's silhouette, sorted within its cluster, and the mean of all.

    Parameters
    ----------
    values : sequence of float
        What `silhouette_samples` returns.
    labels : sequence of int
        Each row's cluster, from 0.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = silhouettes([0.9, 0.7, 0.5, -0.1], [0, 0, 1, 1])
    >>> [text.get_text() for text in ax.texts]
    ['0', '1', 'mean 0.50']
    """
    values = checked_numbers("values", values, 1)
    labels = checked_labels(labels, len(values))
    ax = axes(ax)
    outlines, colors = [], []
    for cluster, edges, bars in _bands(ax, values, values[:, None], labels):
        outlines.append(_outline(edges, np.zeros(len(bars)), bars[:, 0]))
        colors.append(color(cluster))
    ax.add_collection(
        PolyCollection(outlines, facecolors=colors, lw=0, rasterized=len(colors) > 50)
    )
    mean = values.mean(dtype=float)
    mark(ax, mean, f"mean {mean:z.2f}")
    ax.set(xlim=(min(values.min(), 0) - 0.02, 1), xlabel="Silhouette of each row")
    ax.grid(axis="x", color=FAINT, lw=0.6)
    ax.set_axisbelow(True)
    return ax


def memberships(membership: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how each row is shared among fuzzy clusters, the surest rows of each cluster first.

    A row's own cluster comes first from the left. Past twenty clusters, the others are one grey.

    Parameters
    ----------
    membership : array of shape (n_samples, n_clusters)
        Shares that add up to 1 in each row, as in `FuzzyCMeans.membership_`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> memberships([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]]).get_xlabel()
    'Membership of each row'
    """
    shares = checked_numbers("membership", membership, 2)
    if shares.min() < 0 or not np.allclose(shares.sum(axis=1), 1, atol=0.02):
        raise InputError("`membership` must have a row of shares that add up to 1 for each row.")
    labels, k = shares.argmax(axis=1), shares.shape[1]
    ax = axes(ax)
    outlines = []
    colors: list[str] = []
    surest = shares[np.arange(len(labels)), labels]
    drawn = shares if k <= _MOST_STACKED else np.column_stack([surest, 1 - surest])
    for cluster, edges, bars in _bands(ax, surest, drawn, labels):
        if k <= _MOST_STACKED:
            order = [cluster, *(other for other in range(k) if other != cluster)]
            bars = bars[:, order]
            colors += map(color, order)
        else:
            colors += [color(cluster), FAINT]
        ends = bars.cumsum(axis=1)
        outlines += [_outline(edges, *span) for span in zip((ends - bars).T, ends.T, strict=True)]
    ax.add_collection(PolyCollection(outlines, facecolors=colors, lw=0, rasterized=True))
    ax.set(xlim=(0, 1), xlabel="Membership of each row")
    ax.xaxis.set_major_formatter(percent_ticks())
    return ax


def _bands(
    ax: Axes, ranking: Array, drawn: Array, labels: Array
) -> Iterator[tuple[int, Array, Array]]:
    """Number a band for each cluster down `ax`. Yield it, and its bars' edges and values."""
    shares = np.bincount(labels) / len(labels)
    rows = sample_of_every_cluster(labels, _MOST_SORTED)
    rows = rows[np.argsort(labels[rows])]
    present, starts = np.unique(labels[rows], return_index=True)
    gap = min(0.02, 0.3 / len(present))
    length = 1 + gap * len(present)
    top, numbered = 0.0, [-np.inf, -np.inf]
    for cluster, members in zip(present.tolist(), np.split(rows, starts[1:]), strict=True):
        own = members[np.argsort(-ranking[members])]
        share = shares[cluster]
        steps = min(len(own), int(_STEPS * share) + 2)
        cuts = np.arange(steps + 1) * len(own) // steps
        bars = np.add.reduceat(drawn[own], cuts[:-1], dtype=float) / np.diff(cuts)[:, None]
        yield cluster, top + share * cuts / len(own), bars
        # A number that has no room under the last one steps aside, to a second lane.
        middle = top + share / 2
        lanes = [lane for lane in (0, 1) if middle - numbered[lane] >= _BADGE_ROOM * length]
        for lane in lanes[:1]:
            numbered[lane] = middle
            beside = {"xytext": (-13 - 20 * lane, 0), "textcoords": "offset points"}
            badge(ax, cluster, 0, middle, xycoords=ax.get_yaxis_transform(), **beside)
        top += share + gap
    ax.set(ylim=(length, -gap), yticks=[])
    ax.spines["left"].set_visible(False)


def _outline(edges: Array, left: Array, right: Array) -> Array:
    """Return the corners of a stack of bars, each from `left` to `right` between two `edges`."""
    y = np.repeat(edges, 2)[1:-1]
    x = np.concatenate([np.repeat(right, 2), np.repeat(left, 2)[::-1]])
    return np.column_stack([x, np.concatenate([y, y[::-1]])])
