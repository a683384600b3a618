"""Partition: the exact itemsets in two scans, with one part of the baskets in memory at a time.

A set that is frequent overall is frequent, at the same share, in at least one part. The first scan
mines each part at that share, by intersecting lists of baskets (`eclat`). The second counts the
union of what was found (`scan`). A part that is small or unlike the rest has many sets that are
frequent only there, so the parts must be balanced.

Savasere, Omiecinski and Navathe, "An efficient algorithm for mining association rules in large
databases", 1995.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from shoal.association.itemsets import eclat
from shoal.association.itemsets.database import build_database
from shoal.association.itemsets.index import Union
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, relabelled
from shoal.association.itemsets.levelwise import Pass, climb, judged
from shoal.association.itemsets.scan import count_any
from shoal.association.rows import Rows, starts_of
from shoal.association.thresholds import DEFAULT_MAX_RESULTS, Limits
from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import BlockSource
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.errors import TooLargeError

_MOST_PARTS = 8

# Below this threshold within a part, sets that are frequent by chance swamp the others.
_LEAST_LOCAL_COUNT = 50

# Baskets with no more subsets than this can be cut in two whatever the threshold.
_FEW_SUBSETS = 1_000_000


class PartMined(NamedTuple):
    """The event for one part: the sets of codes that are in at least `min_count` of its baskets."""

    baskets: Rows
    min_count: int
    levels: list[Level]


class _Dealt:
    """Baskets in memory, dealt at random into equal parts."""

    def __init__(self, baskets: Rows, n_parts: int) -> None:
        self.baskets, self.n_parts = baskets, n_parts
        self.parts = np.random.default_rng(0).permutation(len(baskets.starts) - 1) % n_parts

    def __len__(self) -> int:
        return self.n_parts

    def __getitem__(self, number: int) -> Rows:
        chosen, lengths = self.parts == number, np.diff(self.baskets.starts)
        return Rows(starts_of(lengths[chosen]), self.baskets.codes[np.repeat(chosen, lengths)])


def mine(job: Job) -> list[Level]:
    """Return all frequent itemsets. If the parts have too many of their own, use fewer parts."""
    is_small = job.with_limits(min_count=1).most_itemsets() <= _FEW_SUBSETS
    n_parts = max(min(job.limits.min_count // _LEAST_LOCAL_COUNT, _MOST_PARTS), 1 + is_small)
    bounded = job.limits._replace(max_results=min(job.limits.max_results, DEFAULT_MAX_RESULTS))
    while n_parts > 1:
        with suppress(TooLargeError):
            source = _Dealt(job.baskets, n_parts)
            return mine_blocks(source, job.n_baskets, job.cells, bounded, job.threads)
        n_parts //= 2
    return mine_blocks([job.baskets], job.n_baskets, job.cells, job.limits, job.threads)


def mine_blocks(
    source: BlockSource[Rows], n_baskets: int, cells: Array, limits: Limits, threads: Threads
) -> list[Level]:
    """Return all frequent itemsets of `n_baskets` in all, fetching each block exactly twice.

    Item i is to be written as `cells[i]`. `limits.max_results` also bounds the candidates.
    """
    no_baskets = Rows(np.zeros(1, np.int64), np.zeros(0, np.uint32))
    whole = Job(no_baskets, np.zeros(len(cells), np.int64), cells, limits, threads)
    unions: dict[int, Union] = {}
    for part in _parts(source, n_baskets, whole, "Mining the parts"):
        np.add(whole.counts, part.counts, out=whole.counts)
        share = -(-limits.min_count * part.n_baskets // n_baskets)
        levels = eclat.mine(part.in_codes().with_limits(min_count=share))
        report(PartMined(part.baskets, share, levels))
        for level in levels[1:]:
            unions.setdefault(level.length, Union(level.length)).add(level)
        del levels
        part.check_size(sum(union.size for union in unions.values()))

    items = whole.frequent_items()
    candidates = _in_ranks([unions.pop(length).level() for length in sorted(unions)], whole, items)
    for part in _parts(source, n_baskets, whole, "Counting the candidates"):
        database = build_database(part.baskets, part.counts, items)
        for sets, counts in candidates:
            counts += count_any(database, sets, threads)

    def step(level: Level) -> Pass:
        none = Level(np.zeros((0, level.length + 1), np.uint32), np.zeros(0, np.int64))
        return judged(candidates.pop(0) if candidates else none, limits.min_count)

    return climb(whole, "partition", items, step)


def _in_ranks(levels: list[Level], whole: Job, items: Array) -> list[Level]:
    """Rank the candidates' items, drop those with an infrequent one, and clear the counts."""
    ranks = np.full(len(whole.counts), len(items), np.uint32)
    ranks[items] = np.arange(len(items))
    ranked = relabelled(levels, ranks, whole.threads)
    for number, level in enumerate(ranked):
        level.counts[:] = 0
        ranked[number] = level.where(level.sets[:, -1] < len(items))
    return ranked


def _parts(source: BlockSource[Rows], n_baskets: int, whole: Job, stage: str) -> Iterator[Job]:
    """Scan the source, joining blocks so that no part is under half the size of the mean block."""
    least = max(n_baskets // (2 * max(len(source), 1)), 1)
    held: list[Rows] = []
    n_held, n_left = 0, n_baskets
    for number in range(len(source)):
        report(Progress(stage, number, len(source)))
        held.append(source[number])
        n_held += len(held[-1].starts) - 1
        if n_held >= least and not 0 < n_left - n_held < least:
            lengths = np.concatenate([np.diff(block.starts) for block in held])
            codes = frozen(np.concatenate([block.codes for block in held]), np.uint32)
            held, n_held, n_left = [], 0, n_left - n_held
            counts = np.bincount(codes, minlength=len(whole.counts))
            yield whole._replace(baskets=Rows(frozen(starts_of(lengths)), codes), counts=counts)
