"""A network of rules, drawn as arcs beside a column of items.

With one item to a line no name can cover another, however long they are. Items are ordered so that
those which share rules are near each other, and so each family of rules is a bundle of its own.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from shoal.compute.arrays import Array
from shoal.compute.parameters import whole_number
from shoal.report.plots.inputs import checked_table
from shoal.report.plots.style import (
    AS_TEXT,
    INK,
    LIFT_COLORS,
    WIDTH,
    axes,
    label,
    lift_key,
    say,
)

_COLUMNS = ("antecedent", "consequent", "support", "lift")
TOP = 12
_LINKS_PER_RULE = 3
_LINE = 0.22
_SORTING_ROUNDS = 20
_THREAD = "#aab2bc"


class _Rule(NamedTuple):
    """A rule whose items are numbered."""

    sources: list[int]
    targets: list[int]
    support: float
    lift: float
    negated: tuple[bool, bool]

    @property
    def items(self) -> list[int]:
        return self.sources + self.targets


def rule_network(rules: Any, *, top: int = TOP, ax: Axes | None = None) -> Axes:
    """Draw the first rules as a network. Sort them first, to choose which.

    Each rule is a dot, sized by its support and coloured by its lift. Grey lines come from the
    items of its antecedent, and arrows lead to those of its consequent. A negated side is dashed.

    Parameters
    ----------
    rules : Rules or data frame
        Any table with the columns `antecedent`, `consequent`, `support` and `lift`.
    top : int, default=12
        How many rules to draw. Long rules leave room for fewer: there are at most three lines
        for each.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> from shoal import association_rules
    >>> rules = association_rules([["tea", "milk"], ["tea", "milk"], ["jam"]], min_count=2)
    >>> sorted(text.get_text() for text in rule_network(rules).get_yticklabels())
    ['milk', 'tea']
    """
    table, top = checked_table("rules", rules, _COLUMNS), whole_number("top", top)
    names, drawn = _numbered(table, top)
    ax = axes(ax, network_size(table, top), frame=False)
    if not drawn:
        return say(ax, "No rules")
    lines = _lines(len(names), drawn)
    middles, reaches = _places(lines, drawn)
    lifts, supports = np.array([(rule.lift, rule.support) for rule in drawn]).T
    scale = Normalize(lifts.min(), lifts.max())
    # Making the bar widens a scale whose ends are equal, so it comes before any colour is taken.
    lift_key(ax, scale)
    colors = LIFT_COLORS(scale(lifts))
    for rule, x, y, shade in zip(drawn, reaches, middles, colors, strict=True):
        for item in rule.sources:
            _join(ax, (x, y), lines[item], rule.negated[0], arrowstyle="-", color=_THREAD, lw=1)
        for item in rule.targets:
            arrow = {"arrowstyle": "-|>", "mutation_scale": 12, "zorder": 2}
            _join(ax, (x, y), lines[item], rule.negated[1], color=shade, lw=1.5, **arrow)
    sizes = 25 + 95 * supports / (supports.max() or 1)
    ax.scatter(reaches, middles, sizes, colors, edgecolors="white", lw=0.8, zorder=3)
    ax.scatter(np.zeros(len(names)), lines, 14, INK, lw=0, zorder=3, clip_on=False)
    ax.set_yticks(lines, [label(name, 2.9) for name in names], size="small", **AS_TEXT)
    ax.tick_params(axis="y", pad=6)
    ax.set(xticks=[], xlim=(0, 1.1 * max(reaches.max(), 3)), ylim=(len(names) - 0.5, -0.5))
    return ax


def network_size(rules: pl.DataFrame, top: int = TOP) -> tuple[float, float]:
    """Return the inches that `rule_network` needs."""
    return WIDTH, max(0.8 + _LINE * len(_numbered(rules, top)[0]), 3.4)


def _numbered(table: pl.DataFrame, top: int) -> tuple[list[Any], list[_Rule]]:
    """Return the items of as many rules as fit, and those rules."""
    numbers: dict[Any, int] = {}
    rules: list[_Rule] = []
    room = _LINKS_PER_RULE * top
    for row in table.head(top).iter_rows(named=True):
        sides = row["antecedent"], row["consequent"]
        room -= len(sides[0]) + len(sides[1])
        if rules and room < 0:
            break
        sources, targets = ([numbers.setdefault(i, len(numbers)) for i in side] for side in sides)
        negated = row.get("antecedent_negated", False), row.get("consequent_negated", False)
        rules.append(_Rule(sources, targets, row["support"], row["lift"], negated))
    return list(numbers), rules


def _lines(n_items: int, rules: list[_Rule]) -> Array:
    """Return each item's line: families stay together, and in each the linked items draw near."""
    families = np.arange(n_items)
    links = np.zeros((n_items, n_items))
    for rule in rules:
        families[np.isin(families, families[rule.items])] = families[rule.items].min()
        links[np.ix_(rule.items, rule.items)] += 1
    lines = np.arange(n_items)
    for _ in range(_SORTING_ROUNDS):
        lines = np.argsort(np.lexsort((links @ lines / links.sum(axis=1), families)))
    return lines


def _places(lines: Array, rules: list[_Rule]) -> tuple[Array, Array]:
    """Put each rule's dot level with the middle of its items, and clear of the shorter rules'."""
    spans = np.array([np.ptp(lines[rule.items]) for rule in rules])
    middles = np.array([lines[rule.items].min() for rule in rules]) + spans / 2
    # Level with an item, a dot would lie on the straight lines of that item's other rules.
    middles = np.floor(middles) + 0.5
    reaches = np.full(len(rules), -np.inf)
    for rule in np.argsort(spans, kind="stable"):
        reach = 0.6 + np.sqrt(spans[rule])
        while ((abs(middles - middles[rule]) < 1) & (abs(reaches - reach) < 0.45)).any():
            reach += 0.15
        reaches[rule] = reach
    return middles, reaches


def _join(ax: Axes, dot: tuple[float, float], line: float, dashed: bool, **look: Any) -> None:
    """Draw a curve from a rule's dot to an item. Curves fan out, to keep their arrows apart."""
    bend = 0.8 * dot[0], line + 0.3 * (dot[1] - line)
    curve = Path([dot, bend, (0.04, line)], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
    dashes = (0, (3, 2)) if dashed else "-"
    ax.add_artist(FancyArrowPatch(path=curve, ls=dashes, in_layout=False, **look))
