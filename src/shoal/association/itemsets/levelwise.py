"""The loop that the level-wise miners share, and what they tell an observer.

Inside these miners an item is its rank, a set has its rarest item first, and the sets of a level
are in ascending order. So the sets that share a prefix lie together, and that prefix is rare. In an
input as small as an exercise, items go by name instead, so that the joins are those of the papers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, relabelled, size_of
from shoal.association.rows import MISSING
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report

MOST_SHOWN = 2000
"""A level with more candidates than this is reported only in numbers."""

_BASKETS_IN_AN_EXERCISE = 100
_ITEMS_IN_AN_EXERCISE = 26


class Candidates(NamedTuple):
    """The candidates of one length: a row of items for each, and its count.

    If a candidate was pruned, it is infrequent even without its item `spare`, and its count is -1.
    For the others `spare` is `MISSING`.
    """

    sets: Array
    counts: Array
    spare: Array


class LevelCounted(NamedTuple):
    """A level-wise miner has settled the itemsets of one length.

    `n_candidates` includes the `n_pruned` that were never counted. `candidates` lists them, with
    items as ascending codes of the baskets' vocabulary, if there are at most `MOST_SHOWN`. They
    were made with the items of a set in that order if `by_name`, or else with the rarest first.
    """

    algorithm: str
    length: int
    limits: Limits
    n_candidates: int
    n_pruned: int
    n_frequent: int
    candidates: Candidates | None
    by_name: bool


class Pass(NamedTuple):
    """What came of the candidates of one length, or of some of them."""

    frequent: Level
    n_candidates: int
    n_pruned: int = 0
    shown: Candidates | None = None


def ranked_items(job: Job) -> Array:
    """Return the codes of the frequent items, in order of rank."""
    items = job.frequent_items()
    if job.n_baskets <= _BASKETS_IN_AN_EXERCISE and len(items) <= _ITEMS_IN_AN_EXERCISE:
        return np.sort(items)[::-1].copy()
    return items


def judged(counted: Level, min_count: int) -> Pass:
    """Keep the candidates that are frequent."""
    size = len(counted.counts)
    shown = Candidates(*counted, np.full(size, MISSING, np.uint32)) if size <= MOST_SHOWN else None
    return Pass(counted.where(counted.counts >= min_count), size, 0, shown)


def extended(level: Level, parents: Array, ranks: Array, counts: Array) -> Level:
    """Return the sets that are a row of `level` and one more item."""
    sets = np.column_stack([level.sets[parents], ranks.astype(np.uint32)])
    return Level(sets, counts.astype(np.int64))


def combined(passes: list[Pass]) -> Pass:
    """Put the parts of a pass together."""
    if len(passes) == 1:
        return passes[0]
    frequent, n_candidates, n_pruned, _ = zip(*passes, strict=True)
    level = Level(*map(np.concatenate, zip(*frequent, strict=True)))
    return Pass(level, sum(n_candidates), sum(n_pruned))


def climb(job: Job, algorithm: str, items: Array, step: Callable[[Level], Pass]) -> list[Level]:
    """Start from the frequent `items`, and `step` from level to level until one is empty."""
    codes = np.flatnonzero(job.counts).astype(np.uint32)
    singles = judged(Level(codes[:, None], job.counts[codes]), job.limits.min_count)
    _report(job, algorithm, singles, np.arange(len(job.counts)))
    levels = [Level(np.arange(len(items), dtype=np.uint32)[:, None], job.counts[items])]
    while len(levels) < job.limits.max_len and len(levels[-1].counts):
        job.check_size(size_of(levels))
        report(Progress(f"Counting sets of {len(levels) + 1} items", 0))
        done = step(levels[-1])
        _report(job, algorithm, done, items)
        levels.append(done.frequent)
    job.check_size(size_of(levels))
    if len(levels[-1].counts) == 0:
        levels.pop()
    return relabelled(levels, job.cells[items], job.threads)


def _report(job: Job, algorithm: str, done: Pass, codes: Array) -> None:
    if done.n_candidates == 0:
        return
    shown = done.shown
    if shown is not None:
        sets = np.sort(codes[shown.sets], axis=1)
        spare = np.where(shown.spare == MISSING, MISSING, codes.take(shown.spare, mode="clip"))
        order = np.lexsort(sets.T[::-1])
        shown = Candidates(sets[order], shown.counts[order], spare[order])
    numbers = done.n_candidates, done.n_pruned, len(done.frequent.counts)
    length, by_name = done.frequent.length, bool((np.diff(codes) < 0).all())
    report(LevelCounted(algorithm, length, job.limits, *numbers, shown, by_name))
