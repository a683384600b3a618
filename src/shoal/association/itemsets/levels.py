"""Itemsets grouped by length: the form in which a miner hands them on.

A result is a list of levels, shorter sets first. A length that has no sets has no level.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shoal.compute.arrays import Array
from shoal.compute.threads import Threads


class Level(NamedTuple):
    """The itemsets of one length: a row of ascending items for each, and its count as an int64."""

    sets: Array
    counts: Array

    @property
    def length(self) -> int:
        return int(self.sets.shape[1])

    def where(self, chosen: Array | slice) -> "Level":
        """Return the sets that a mask, a slice or a list of row numbers picks."""
        return Level(self.sets[chosen], self.counts[chosen])


def size_of(levels: list[Level]) -> int:
    """Count the itemsets."""
    return sum(len(level.counts) for level in levels)


def relabelled(levels: list[Level], labels: Array, threads: Threads) -> list[Level]:
    """Write each item i as `labels[i]`, and sort each set. This empties `levels` as it goes."""

    def fill(source: Array, target: Array, span: slice) -> None:
        np.take(labels, source[span], out=target[span], mode="clip")
        target[span].sort(axis=1)

    done = []
    while levels:
        source, counts = levels.pop(0)
        done.append(Level(np.empty(source.shape, labels.dtype), counts))
        tasks = threads.spans(len(source), 100 * source.shape[1], most=1 << 15)
        threads.map(partial(fill, source, done[-1].sets), tasks)
    return done


def by_length(firsts: Array, lengths: Array, items: Array, counts: Array) -> list[Level]:
    """Make levels of sets that each have so many `items`, from their place in `firsts` on."""
    order = np.argsort(lengths, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1)
    return [
        Level(sliding_window_view(items, lengths[group[0]])[firsts[group]], counts[group])
        for group in groups
        if len(group)
    ]
