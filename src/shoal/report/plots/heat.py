"""Profiles: a heat map of where each segment is above or below the whole."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize

from shoal.compute.arrays import Array
from shoal.compute.parameters import whole_number
from shoal.report.plots.inputs import checked_table
from shoal.report.plots.style import (
    AS_TEXT,
    LINE,
    MUTED,
    WIDTH,
    axes,
    badge,
    compact,
    inches,
    ink_on,
    key,
    label,
    say,
)
from shoal.tables.wording import counted
from shoal.workflows.segments.figures import figures, share

TOP = 18

_COLUMNS = ("cluster", "column", "level", "value", "overall", "strength")
_MOST_SEGMENTS = 24
_MOST_WRITTEN = 14
_FULL_STRENGTH = 2.0
_FLAT = 0.3
_LONGEST_CELL = 7
_ALIKE = 0.03

# The darkest ends would drown the numbers.
_HEAT = ListedColormap(colormaps["PuOr_r"](range(24, 232)))


def profiles(
    contrasts: Any, *, top: int = TOP, dates: Collection[str] = (), ax: Axes | None = None
) -> Axes:
    """Draw each segment's means and shares, shaded by how far they lie from those of all rows.

    Parameters
    ----------
    contrasts : table
        As `Segments.contrasts`: a row for each `cluster` and `column`, with its `level` (a
        category, or null for a number), `value`, `overall` value and `strength`, which is their
        difference in standard deviations. The first 24 segments are drawn.
    top : int, default=18
        The most lines. Each segment's strongest traits are kept.
    dates : collection of str, optional
        The columns whose values are days from 1970.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> import polars as pl
    >>> contrasts = pl.DataFrame({"cluster": [0, 1], "column": "age", "level": None,
    ...                           "value": [30, 50], "overall": 40, "strength": [-1, 1]})
    >>> [text.get_text() for text in profiles(contrasts).texts]
    ['0', '1', 'all', '30.0', '50.0', '40.0']
    """
    table = checked_table("contrasts", contrasts, _COLUMNS)
    top = whole_number("top", top)
    ax = axes(ax, profiles_size(table, top), frame=False)
    if table.is_empty():
        return say(ax, "No column to profile")
    segments = table["cluster"].unique().sort()
    shown = segments.head(_MOST_SEGMENTS).to_list()
    traits = table.filter(pl.col("cluster").is_in(shown)).group_by(
        "column", "level", maintain_order=True
    )
    lines = traits.agg("cluster", "value", "strength", pl.col("overall").first())
    values, strengths = np.full((2, lines.height, len(shown)), np.nan)
    places = (
        np.repeat(np.arange(lines.height), lines["cluster"].list.len().to_numpy()),
        np.searchsorted(shown, lines["cluster"].explode().to_numpy()),
    )
    values[places], strengths[places] = lines["value"].explode(), lines["strength"].explode()
    strengths = np.nan_to_num(strengths)
    kept = _telling(strengths, lines["column"].to_list(), top)
    hidden = [(lines.height - len(kept), "line"), (len(segments) - len(shown), "segment")]
    lines, values, strengths = lines[kept], values[kept], strengths[kept]

    scale = Normalize(-_FULL_STRENGTH, _FULL_STRENGTH)
    mesh = ax.pcolormesh(strengths, cmap=_HEAT, norm=scale, edgecolors="white", lw=1.5)
    above: dict[str, Any] = {
        "xycoords": ax.get_xaxis_transform(),
        "xytext": (0, 10),
        "textcoords": "offset points",
    }
    for place, segment in enumerate(shown):
        badge(ax, segment, place + 0.5, 1, **above)
    written = len(shown) <= _MOST_WRITTEN
    if written:
        ax.annotate("all", (len(shown) + 0.5, 1), ha="center", va="center", color=MUTED, **above)
        shades = np.asarray(_HEAT(scale(strengths)))
        inks = [[*map(ink_on, row), MUTED] for row in shades]
        _write(ax, lines, np.column_stack([values, lines["overall"]]), inks, dates)
    names = _names(lines)
    ax.set_yticks(np.arange(len(names)) + 0.5, names, size="small", **AS_TEXT)
    ax.set(xlim=(0, len(shown) + written), ylim=(len(names), 0), xticks=[])
    if parts := [counted(count, noun) for count, noun in hidden if count]:
        ax.set_xlabel(f"Not shown: {', '.join(parts)}", loc="right", size="small", color=MUTED)

    bar = key(ax, mesh)
    ends = f"\N{MINUS SIGN}{_FULL_STRENGTH:g} SD", f"+{_FULL_STRENGTH:g} SD"
    ticks = [-_FULL_STRENGTH, 0, _FULL_STRENGTH]
    bar.set_ticks(ticks, labels=[f"lower\n{ends[0]}", "as all rows", f"higher\n{ends[1]}"])
    bar.ax.tick_params(length=0, labelsize="small", labelcolor=MUTED)
    return ax


def profiles_size(contrasts: pl.DataFrame, top: int = TOP) -> tuple[float, float]:
    """Return the inches that `profiles` needs."""
    k = min(contrasts["cluster"].n_unique(), _MOST_SEGMENTS)
    lines = contrasts.select("column", "level").unique(maintain_order=True)
    margin = max(map(inches, _names(lines.head(10 * top))), default=0)
    cells = 0.53 * (k + 1) if k <= _MOST_WRITTEN else 0.3 * k
    return max(WIDTH, margin + cells), 1.15 + LINE * min(lines.height, top)


def _names(lines: pl.DataFrame) -> list[str]:
    pairs = lines.select("column", "level").rows()
    return [label(column if level is None else f"{column}: {level}") for column, level in pairs]


def _telling(strengths: Array, columns: list[str], top: int) -> list[int]:
    """Let the segments choose lines in turn. Order columns by the segment where they peak."""
    turns = np.argsort(-abs(strengths), axis=0, kind="stable").ravel()
    kept = list(dict.fromkeys(turns.tolist()))[:top]
    heights = strengths.max(axis=1)
    # Lines on which no segment stands out go last.
    owners = np.where(
        np.ptp(strengths, axis=1) < _FLAT, strengths.shape[1], strengths.argmax(axis=1)
    )
    peaks = {line: (owners[line], -heights[line]) for line in kept}
    places: dict[str, tuple[int, float]] = {}
    for line in sorted(kept, key=lambda line: peaks[line][1]):
        places.setdefault(columns[line], peaks[line])
    return sorted(kept, key=lambda line: (places[columns[line]], columns[line], peaks[line]))


def _write(
    ax: Axes, lines: pl.DataFrame, values: Array, inks: list[list[str]], dates: Collection[str]
) -> None:
    for line, (column, level) in enumerate(lines.select("column", "level").rows()):
        known = np.nan_to_num(values[line], nan=np.nan_to_num(values[line, -1]))
        if level is not None:
            cells = list(map(share, known))
        else:
            cells = _months(known.astype(int)) if column in dates else _figures(known)
        for place, cell in enumerate(cells):
            if not np.isnan(values[line, place]):
                ax.text(
                    place + 0.5,
                    line + 0.5,
                    cell,
                    color=inks[line][place],
                    size="small",
                    ha="center",
                    va="center_baseline",
                    in_layout=False,
                )


def _months(days: Array) -> list[str]:
    return [f"{day:%b %y}" for day in days.astype("datetime64[D]").tolist()]


def _figures(values: Array) -> list[str]:
    """Write a line's numbers as the summary does, unless they would not fit their cells.

    Those that would then look alike are written as their differences from the last, that of all.
    """
    texts = figures(values.tolist())
    if max(map(len, texts)) <= _LONGEST_CELL:
        return texts
    if 0 < np.ptp(values) < _ALIKE * abs(values[-1]):
        gaps = values[:-1] - values[-1]
        return [*(f"{'+' * bool(gap >= 0)}{compact(gap)}" for gap in gaps), compact(values[-1])]
    return list(map(compact, values))
