"""Rules by their measures, and itemsets by their support."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import LogLocator, NullFormatter

from shoal.association.rules.wording import item_names
from shoal.compute.parameters import whole_number
from shoal.report.plots.inputs import checked_table, sample
from shoal.report.plots.style import (
    AS_TEXT,
    FAINT,
    LIFT_COLORS,
    LINE,
    WIDTH,
    axes,
    color,
    label,
    lift_key,
    percent_ticks,
    remark,
    round_ticks,
    say,
)
from shoal.tables.wording import percent

_MEASURES = ("support", "confidence", "lift")
_MOST_POINTS = 10_000
_TOP = 15


def rule_scatter(rules: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a dot for each rule, placed by its support and confidence and coloured by its lift.

    Of more than 10,000 rules a sample is drawn, with the extremes of each measure.

    Parameters
    ----------
    rules : Rules or data frame
        Any table with the columns `support`, `confidence` and `lift`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> from shoal import association_rules
    >>> rules = association_rules([["tea", "milk"], ["tea", "milk"], ["jam"]], min_count=2)
    >>> len(rule_scatter(rules).collections[0].get_offsets())
    2
    """
    table = checked_table("rules", rules, _MEASURES).select(_MEASURES)
    ax = axes(ax)
    if table.is_empty():
        return say(ax, "No rules")
    extremes = [row for column in table for row in (column.arg_min(), column.arg_max())]
    rows = np.union1d(sample(table.height, _MOST_POINTS), np.array(extremes))
    support, confidence, lift = table[rows].sort("lift").to_numpy().T

    scale = Normalize(lift.min(), lift.max())
    size = np.clip(9_000 / len(rows), 5, 36)
    ax.scatter(support, confidence, size, lift, cmap=LIFT_COLORS, norm=scale, lw=0, rasterized=True)
    ax.set(xlabel="Support", ylabel="Confidence")
    ax.xaxis.set_major_locator(round_ticks())
    # Most rules lie just above the threshold, and would be one stripe beside the commonest.
    if support.max() > 8 * support.min() > 0:
        ax.set_xscale("log")
        steps = (1,) if support.max() > 100 * support.min() else (1, 2, 5)
        ax.xaxis.set_major_locator(LogLocator(subs=steps))
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.tick_params(which="minor", length=0)
    # Equal values get wide margins, which would reach past 100%.
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, min(top, 1 + 0.05 * (1 - bottom)))
    ax.yaxis.set_major_locator(round_ticks(6))
    ax.xaxis.set_major_formatter(percent_ticks())
    ax.yaxis.set_major_formatter(percent_ticks())
    ax.grid(color=FAINT, lw=0.6)
    ax.set_axisbelow(True)
    lift_key(ax, scale, location="right", aspect=28, shrink=1, pad=0.03)
    if len(rows) < table.height:
        remark(ax, f"A sample: {len(rows):,} of {table.height:,} rules")
    return ax


def itemset_bars(itemsets: Any, *, top: int = _TOP, ax: Axes | None = None) -> Axes:
    """Draw the support of the first itemsets as bars. Sort them first, to choose which.

    Parameters
    ----------
    itemsets : Itemsets or data frame
        Any table with the columns `itemset` and `support`.
    top : int, default=15
        How many to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> from shoal import frequent_itemsets
    >>> found = frequent_itemsets([["tea", "milk"], ["tea"]], min_count=1).sort()
    >>> [text.get_text() for text in itemset_bars(found).get_yticklabels()]
    ['tea', 'milk', 'milk, tea']
    """
    table = checked_table("itemsets", itemsets, ("itemset", "support"))
    table = table.head(whole_number("top", top))
    ax = axes(ax, bars_size(table.height, top), frame=False)
    if table.is_empty():
        return say(ax, "No itemsets")
    places, supports = range(table.height), table["support"].to_list()
    bars = ax.barh(places, supports, height=0.68, color=color(0))
    ax.bar_label(bars, [percent(support) for support in supports], padding=3, size="small")
    names = [label(item_names(items), 3) for items in table["itemset"].to_list()]
    ax.set_yticks(places, names, size="small", **AS_TEXT)
    ax.set(xticks=[], xlim=(0, 1.22 * max(supports)), ylim=(table.height - 0.5, -0.5))
    ax.set_xlabel("Support", loc="left")
    return ax


def bars_size(count: int, top: int = _TOP) -> tuple[float, float]:
    """Return the inches that `itemset_bars` needs."""
    return WIDTH, 0.5 + LINE * min(count, top)
