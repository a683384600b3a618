"""Scores against the number of clusters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from shoal.errors import InputError
from shoal.report.plots.inputs import checked_numbers
from shoal.report.plots.style import FAINT, INK, MUTED, axes, compact_ticks, mark, round_ticks

_MOST_DOTS = 45


def elbow(ks: Any, sse: Any, *, chosen: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the sum of squared errors for each number of clusters.

    Parameters
    ----------
    ks, sse : sequences of numbers
        The numbers of clusters tried, and the loss of each.
    chosen : int, optional
        A number of clusters to mark.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> elbow([1, 2, 3, 4], [100, 30, 8, 7], chosen=3).get_xlabel()
    'Number of clusters, k'
    """
    ax = _curve(ks, "sse", sse, chosen, ax)
    ax.set_ylabel("Scatter within clusters (SSE)")
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(compact_ticks())
    return ax


def silhouette_by_k(
    ks: Any, scores: Any, *, chosen: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the mean silhouette for each number of clusters.

    The parameters are as for `elbow`. A score may be NaN or None, as it is for one cluster.

    Examples
    --------
    >>> silhouette_by_k([1, 2, 3], [None, 0.4, 0.6], chosen=3).get_ylabel()
    'Mean silhouette'
    """
    ax = _curve(ks, "scores", scores, chosen, ax)
    ax.set_ylabel("Mean silhouette")
    ax.set_ylim(bottom=min(0, ax.dataLim.ymin * 1.1))
    return ax


def _curve(ks: Any, name: str, scores: Any, chosen: int | None, ax: Axes | None) -> Axes:
    ks, scores = checked_numbers("ks", ks, 1), checked_numbers(name, scores, 1, gaps=True)
    if len(ks) != len(scores):
        raise InputError(f"`ks` has {len(ks):,} entries, but `{name}` has {len(scores):,}.")
    if chosen is not None and chosen not in ks:
        raise InputError(f"`chosen` must be one of `ks`, not {chosen!r}.")
    order = np.argsort(ks)
    ks, scores = ks[order], scores[order]

    ax = axes(ax)
    ax.plot(ks, scores, color=MUTED, lw=1.3, marker="o" if len(ks) <= _MOST_DOTS else "", ms=3.5)
    if chosen is not None:
        mark(ax, chosen, f"k = {chosen}")
        ax.plot(ks[ks == chosen], scores[ks == chosen], "o", ms=8, color=INK, mec="white")
    ax.update_datalim([(ks[0], 0)])
    ax.autoscale_view()
    ax.set_xlabel("Number of clusters, k")
    ax.xaxis.set_major_locator(round_ticks(10, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_locator(round_ticks())
    ax.grid(axis="y", color=FAINT, lw=0.6)
    return ax
