"""The summary of a clustering: sizes, shares and centres, in the data's own units."""

import math

import numpy as np

from shoal.cli.cluster_methods import Outcome
from shoal.cli.screen import Screen, percent
from shoal.compute.arrays import Array
from shoal.tables.features import Features
from shoal.tables.table import Table
from shoal.tables.wording import counted, shortened

# What fits across a terminal, and what a reader will look through.
_CLUSTERS_ACROSS = 6
_LETTERS_ACROSS = 80
_MOST_DOWN = 30
_MOST_TABLES = 3
_LONGEST_NAME = 36


def show_clusters(
    screen: Screen, table: Table, features: Features, scale: str, outcome: Outcome
) -> None:
    """Print what was clustered, a table of the clusters, and the loss."""
    labels, centres = outcome.labels, outcome.centres
    rows = counted(table.cells.height, "row")
    if len(labels) < table.cells.height:
        rows = f"{len(labels):,} of {rows}"
    scaled = "scaled to z-scores" if scale == "standard" else "not scaled"
    screen.say(
        f"{counted(len(centres), 'cluster')} in {rows}, "
        f"on {counted(len(features.names), 'column')}, {scaled}."
    )

    sizes = np.bincount(labels, minlength=len(centres))
    values = features.scaling.undo(centres)
    lines = [
        ["cluster", *map(str, range(len(centres)))],
        ["rows", *(f"{size:,}" for size in sizes)],
        ["share", *map(percent, sizes / len(labels))],
    ]
    for name, column in zip(features.names[:_MOST_DOWN], values.T, strict=False):
        lines.append([shortened(name, _LONGEST_NAME), *_figures(column)])
    hidden_clusters = len(centres) - _show_lines(screen, lines)

    screen.say()
    for hidden, noun in (hidden_clusters, "cluster"), (len(features.names) - _MOST_DOWN, "column"):
        if hidden > 0:
            screen.say(f"Not shown: {counted(hidden, f'more {noun}')}.")
    units = " in z-scores" if scale == "standard" else ""
    screen.say(
        f"Centres are {outcome.centres_are} in the original units. "
        f"{outcome.loss_is}{units}: {outcome.loss:,.7g}"
    )
    if outcome.remark:
        screen.say(outcome.remark)


def _show_lines(screen: Screen, lines: list[list[str]]) -> int:
    """Print lines of a name and a cell per cluster the way round that fits. Count those shown."""
    clusters = len(lines[0]) - 1
    width_if_turned = sum(max(map(len, line)) + 2 for line in lines)
    if clusters > _CLUSTERS_ACROSS and width_if_turned <= _LETTERS_ACROSS:
        heading, *rows = zip(*lines, strict=True)
        screen.table(heading, rows[:_MOST_DOWN])
        return min(clusters, _MOST_DOWN)
    shown = min(clusters, _MOST_TABLES * _CLUSTERS_ACROSS)
    for part in np.array_split(np.arange(shown), math.ceil(shown / _CLUSTERS_ACROSS)):
        heading, *rows = ((name, *(cells[index] for index in part)) for name, *cells in lines)
        screen.table(heading, rows)
    return shown


def _figures(values: Array) -> list[str]:
    """Show four figures of the largest value, and more if it takes that to tell them apart."""
    largest, gap = float(np.abs(values).max()), float(np.ptp(values))
    if largest == 0:
        return ["0"] * len(values)
    if not 1e-5 <= largest < 1e12:
        return [f"{value:.4g}" for value in values]
    decimals = 3 - math.floor(math.log10(largest))
    if gap > largest * 1e-9:
        decimals = max(decimals, 1 - math.floor(math.log10(gap)))
    return [f"{value:z,.{max(decimals, 0)}f}" for value in values]
