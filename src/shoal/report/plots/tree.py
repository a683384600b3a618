"""A dendrogram, laid out by loops over its merges, so that no depth is too great."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from shoal.cluster.hierarchy.cut import cut
from shoal.compute.arrays import Array
from shoal.compute.parameters import whole_number
from shoal.report.plots.inputs import checked_labels, checked_names
from shoal.report.plots.style import (
    AS_TEXT,
    DASHES,
    INK,
    MUTED,
    axes,
    badge,
    color,
    compact,
    compact_ticks,
    label,
    round_ticks,
)

BRANCHES = 24

_MOST_DRAWN_WHOLE = 2_000
_MOST_NAMED = 30

# A cluster's number needs this share of the figure's width.
_BADGE_ROOM = 0.055

_PEN_UP = np.nan, np.nan


def dendrogram(
    Z: Any,
    *,
    n_clusters: int | None = None,
    height: float | None = None,
    labels: Any = None,
    names: Sequence[str] | None = None,
    max_leaves: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a hierarchy, with the line of a cut and each cluster below it in its colour.

    Parameters
    ----------
    Z : array of shape (n_samples - 1, 4)
        A linkage matrix in SciPy's format.
    n_clusters, height : optional
        Where to cut, as for `cut`. Give one or neither.
    labels : sequence of int, optional
        Each row's cluster, if they are numbered otherwise than by `cut`. They imply `n_clusters`.
    names : sequence of str, optional
        The rows' names, shown in place of their numbers where there are few leaves.
    max_leaves : int, optional
        Draw only the last merges, down to this many branches, each with its number of rows in
        brackets. By default up to 2,000 rows are drawn whole, and more as 24 branches, or as twice
        the clusters if that is more.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> Z = [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 9, 4]]
    >>> ax = dendrogram(Z, n_clusters=2, names="abcd", max_leaves=3)
    >>> [text.get_text() for text in ax.get_xticklabels()]
    ['(2)', 'c', 'd']
    """
    if labels is not None:
        labels = checked_labels(labels, len(Z) + 1)
        n_clusters = int(np.count_nonzero(np.bincount(labels))) if height is None else None
    # `cut` checks the matrix, so it is called even when there is nothing to cut.
    whole = n_clusters is None and height is None
    parts = cut(Z, n_clusters=1 if whole else n_clusters, height=height)
    labels, k = parts if labels is None else labels, int(parts.max()) + 1
    merges, n_rows = np.asarray(Z, float), len(parts)
    names = None if names is None else checked_names("names", names, n_rows)
    if max_leaves is None:
        few = min(max(BRANCHES, 2 * k), _MOST_DRAWN_WHOLE)
        max_leaves = n_rows if n_rows <= _MOST_DRAWN_WHOLE else few
    leaves = _leaves(merges, min(whole_number("max_leaves", max_leaves, 2), n_rows))

    ax = axes(ax)
    owners = [-1 if whole else _owner(merges, leaf, labels, k) for leaf in leaves]
    stems = _draw_links(ax, merges, leaves, owners)
    if height is None and 1 < k < n_rows:
        height = merges[n_rows - k - 1 : n_rows - k + 1, 2].mean()
    if height is not None:
        ax.axhline(height, color=INK, lw=0.8, ls=DASHES)
        _number(ax, stems, height, _BADGE_ROOM * len(leaves))
    _name_leaves(ax, merges, leaves, names)
    tallest = max(merges[:, 2].max(initial=0), height or 0) or 1
    ax.set(xlim=(-0.7, len(leaves) - 0.3), ylim=(0, 1.05 * tallest), ylabel="Height of merge")
    ax.yaxis.set_major_locator(round_ticks())
    ax.yaxis.set_major_formatter(compact_ticks())
    ax.spines["bottom"].set_visible(False)
    return ax


def _leaves(merges: Array, count: int) -> list[int]:
    """Return, from left to right, the nodes that are left when the last merges are undone."""
    n_rows = len(merges) + 1
    leaves, waiting = [], [2 * n_rows - 2]
    while waiting:
        node = waiting.pop()
        if node < 2 * n_rows - count:
            leaves.append(node)
        else:
            waiting += [int(merges[node - n_rows, 1]), int(merges[node - n_rows, 0])]
    return leaves


def _size(merges: Array, node: int) -> int:
    return 1 if node <= len(merges) else int(merges[node - len(merges) - 1, 3])


def _owner(merges: Array, node: int, labels: Array, k: int) -> int:
    """Return the cluster that holds all of a node, or -1 if the cut passes through it."""
    n_rows = len(labels)
    if node >= 2 * n_rows - k:
        return -1
    while node >= n_rows:
        # The smaller side has at most half the rows, so a row is soon reached.
        node = min(map(int, merges[node - n_rows, :2]), key=lambda side: _size(merges, side))
    return int(labels[node])


def _draw_links(ax: Axes, merges: Array, leaves: list[int], owners: list[int]) -> dict[int, float]:
    """Draw the links, each in its cluster's colour. Return where each cluster's stem stands."""
    n_rows = len(merges) + 1
    tips = {leaf: (float(x), 0.0, owners[x]) for x, leaf in enumerate(leaves)}
    # Matplotlib's time goes by the number of paths, so each colour is a single one.
    strokes: dict[str, list[tuple[float, float]]] = defaultdict(list)
    stems = {}
    for merge in range(n_rows - len(leaves), n_rows - 1):
        left, right, level = merges[merge, :3].tolist()
        sides = tips.pop(int(left)), tips.pop(int(right))
        (start, _, first), (end, _, second) = sides
        owner = first if first == second else -1
        strokes[_shade(owner)] += (start, level), (end, level), _PEN_UP
        for x, y, own in sides:
            strokes[_shade(own)] += (x, y), (x, level), _PEN_UP
            if own != owner:
                stems[own] = x
        tips[n_rows + merge] = (start + end) / 2, level, owner
    width = 1.5 if len(leaves) <= 100 else 0.7
    look: dict[str, Any] = {"lw": width, "capstyle": "projecting", "snap": True}
    ax.add_collection(LineCollection(list(strokes.values()), colors=list(strokes), **look))
    return stems


def _shade(owner: int) -> str:
    return MUTED if owner < 0 else color(owner)


def _number(ax: Axes, stems: dict[int, float], height: float, room: float) -> None:
    """Number the clusters where the cut crosses their stems, as far as there is room."""
    taken: list[float] = []
    for cluster, x in sorted(stems.items()):
        if all(abs(x - other) >= room for other in taken):
            taken.append(x)
            badge(ax, cluster, x, height)


def _name_leaves(ax: Axes, merges: Array, leaves: list[int], names: list[str] | None) -> None:
    n_rows = len(merges) + 1
    whole = len(leaves) == n_rows
    ax.tick_params(axis="x", length=0)
    if len(leaves) > _MOST_NAMED:
        ax.set_xticks([])
        ax.set_xlabel(f"{n_rows:,} rows" + ("" if whole else f" in {len(leaves):,} branches"))
        return
    texts = [
        f"({compact(_size(merges, leaf))})"
        if leaf >= n_rows or (names is None and not whole)
        else label(leaf if names is None else names[leaf], 1.3)
        for leaf in leaves
    ]
    turn = 90 if len(texts) * (max(map(len, texts)) + 1) > 55 else 0
    ax.set_xticks(range(len(texts)), texts, rotation=turn, size="small", **AS_TEXT)
    ax.set_xlabel("Row" if whole else "Branch (its number of rows)")
