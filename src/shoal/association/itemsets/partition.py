"""Partition: the exact itemsets in two scans, with only a few parts of the baskets in memory.

A set that is frequent overall is frequent, at the same share, in at least one part. The first scan
mines each part at that share, by intersecting lists of baskets (`eclat`). The second counts the
union of what was found (`scan`). A part that is small or unlike the rest has many sets that are
frequent only there, so baskets are dealt to the parts at random. The two scans are the same for
parts in memory, on disk and on workers.

Savasere, Omiecinski and Navathe, "An efficient algorithm for mining association rules in large
databases", 1995.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from shoal.association.counting import count_in_parts
from shoal.association.itemsets import eclat
from shoal.association.itemsets.index import Union
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, relabelled
from shoal.association.itemsets.levelwise import Pass, climb, judged
from shoal.association.rows import MISSING, Rows, ranks_of
from shoal.association.spread.rows import picked
from shoal.association.thresholds import DEFAULT_MAX_RESULTS, Limits
from shoal.compute.arrays import Array, frozen
from shoal.compute.observer import report
from shoal.compute.parts import Parts, Place, Streamed
from shoal.compute.threads import Threads
from shoal.errors import TooLargeError

_MOST_PARTS = 8

# Below this threshold within a part, sets that are frequent by chance swamp the others.
_LEAST_LOCAL_COUNT = 50

# Baskets with no more subsets than this can be cut in two whatever the threshold.
_FEW_SUBSETS = 1_000_000
_WORK_PER_CELL = 300

# The sets of several parts are held at once, so one may have only this share of the candidates.
_SHARE_OF_A_PART = 1 / 4
_RAISE = 1.5


class PartMined(NamedTuple):
    """The event for one part: the sets of codes that are in at least `min_count` of its baskets."""

    baskets: Rows
    min_count: int
    levels: list[Level]


class Candidates(NamedTuple):
    """Sets of two or more codes. Unless they `are_all`, some frequent sets may be missing."""

    levels: list[Level]
    are_all: bool


class _Request(NamedTuple):
    """What a part is mined for. Only the `items` are tried, or all if that is None."""

    n_baskets: int
    limits: Limits
    items: Array | None


def mine(job: Job) -> list[Level]:
    """Return all frequent itemsets. If the parts have too many of their own, use fewer parts."""
    is_small = job.with_limits(min_count=1).most_itemsets() <= _FEW_SUBSETS
    n_parts = max(parts_wanted(job), 1 + is_small)
    if is_small:
        job = job._replace(threads=Threads(job.threads.worth(_WORK_PER_CELL * job.counts.sum())))
    hands = np.random.default_rng(0).permutation(job.n_baskets)
    while True:
        rows = [np.flatnonzero(hands % n_parts == number) for number in range(n_parts)]
        parts = Streamed(rows, partial(_picked, job.baskets), 0, job.threads)
        most = min(job.limits.max_results, DEFAULT_MAX_RESULTS)
        found = candidates(job, parts, most if n_parts > 1 else job.limits.max_results)
        if found.are_all:
            return frequent_among(job, counted(job, parts, found.levels))
        if n_parts == 1:
            job.check_size(np.inf)
        n_parts //= 2


def _picked(baskets: Rows, rows: Array, _: Place) -> Rows:
    return picked(baskets, rows)


def parts_wanted(job: Job) -> int:
    """Say how many parts leave each a threshold at which few sets are frequent by chance."""
    return max(min(job.limits.min_count // _LEAST_LOCAL_COUNT, _MOST_PARTS), 1)


def candidates(job: Job, parts: Parts, most: int) -> Candidates:
    """Scan for the sets that are frequent in some part, and stop if there are more than `most`."""
    is_held = isinstance(job.baskets, Rows)
    each = max(int(most * _SHARE_OF_A_PART), 1) if len(parts) > 1 else most
    items = None if is_held else job.frequent_items().astype(np.uint32)
    request = _Request(job.n_baskets, job.limits._replace(max_results=each), items)
    unions: dict[int, Union] = {}
    are_all = True
    for part, are_all in parts.map(partial(_mine_part, request), "Mining the parts"):
        for level in (level for level in part.levels if level.length > 1):
            unions.setdefault(level.length, Union(level.length)).add(level)
        if not (are_all := are_all and sum(union.size for union in unions.values()) <= most):
            break
        if is_held:
            report(part)
    return Candidates([unions.pop(length).level() for length in sorted(unions)], are_all)


def _mine_part(request: _Request, baskets: Rows, place: Place) -> tuple[PartMined, bool]:
    """Mine a part at its share of the threshold, or else at the next that gives few enough sets."""
    counts = np.bincount(baskets.codes, minlength=1)
    if request.items is not None:
        counts *= np.isin(np.arange(len(counts)), request.items)
    codes = frozen(np.arange(len(counts), dtype=np.uint32))
    part = Job(baskets, counts, codes, request.limits, place.threads)
    share = least = max(-(-request.limits.min_count * part.n_baskets // request.n_baskets), 1)
    while True:
        try:
            levels = eclat.mine(part.with_limits(min_count=least))
            break
        except TooLargeError:
            least = int(least * _RAISE) + 1
    if request.items is not None:
        # Only the candidates go back from a worker.
        baskets, levels = picked(baskets, np.zeros(0, np.int64)), levels[1:]
    return PartMined(baskets, share, levels), least == share


def counted(job: Job, parts: Parts, levels: list[Level]) -> list[Level]:
    """Scan for the counts of the candidates whose items are frequent, and write them in ranks."""
    items = job.frequent_items()
    ranks = ranks_of(items, len(job.counts))
    ranked = (level.sets for level in relabelled(levels, ranks, job.threads))
    groups = [sets[sets[:, -1] != MISSING] for sets in ranked]
    # How the baskets were cut is not to show in the order of the sets.
    groups = [sets[np.lexsort(sets.T)] for sets in groups]
    in_codes = [items.astype(np.uint32)[sets] for sets in groups]
    return list(map(Level, groups, count_in_parts(parts, len(job.counts), in_codes)))


def frequent_among(job: Job, levels: list[Level]) -> list[Level]:
    """Return the itemsets of `job`, given all its candidates as `counted` leaves them."""

    def step(level: Level) -> Pass:
        none = Level(np.zeros((0, level.length + 1), np.uint32), np.zeros(0, np.int64))
        return judged(levels.pop(0) if levels else none, job.limits.min_count)

    return climb(job, "partition", job.frequent_items(), step)
