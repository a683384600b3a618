"""From one kind of itemsets to another, for the algorithms that list only one.

Among all frequent sets, one is not maximal if a set with one more item is listed, and not closed if
that has the same count. Among the closed sets, the maximal ones are those inside no other, and any
frequent set has the count of its most frequent closed superset.
"""

from functools import partial
from itertools import combinations, islice, pairwise

import numpy as np

from shoal.association.itemsets.database import build_database, distinct_baskets
from shoal.association.itemsets.index import Index, Union, find_without, index_of, key_of
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, by_length, relabelled, size_of
from shoal.association.itemsets.scan import count_any
from shoal.association.rows import Rows, starts_of
from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report

_CHOICES_AT_ONCE = 1 << 16


def derive(job: Job, listed: list[Level], kind: str) -> list[Level]:
    """Return the itemsets of `job`, given those of another `kind`, written in codes."""
    if kind == "all":
        listed = _without_absorbed(job, listed)
    elif job.kind == "all":
        listed = _subsets(job, listed)
    elif job.kind == "maximal":
        listed = _outermost(job, listed)
    wanted = [level for level in listed if level.length <= job.limits.max_len and len(level.counts)]
    listed.clear()
    job.check_size(size_of(wanted))
    return relabelled(wanted, job.cells, job.threads)


def maximal_baskets(job: Job) -> list[Level]:
    """Return the maximal sets at a count of 1: the baskets that no other contains."""
    items = np.flatnonzero(job.counts)
    rows, weights = distinct_baskets(job.baskets, job.counts, items)
    singles = Level(np.arange(len(items), dtype=np.uint32)[:, None], job.counts[items])
    lengths = np.diff(rows.starts) - 1
    longer = by_length(rows.starts, lengths, rows.codes, weights.astype(np.int64))
    in_codes = relabelled([singles, *longer], items.astype(np.uint32), job.threads)
    return by_items(derive(job, in_codes, "closed"))


def by_items(levels: list[Level]) -> list[Level]:
    """Sort the sets, so that the order of the baskets does not show."""
    return [level.where(np.lexsort(level.sets.T[::-1])) for level in levels]


def _without_absorbed(job: Job, levels: list[Level]) -> list[Level]:
    for number, (level, longer) in enumerate(pairwise(list(levels))):
        kept = np.ones(len(level.counts), np.bool_)
        strike = partial(_strike_subsets, index_of(level), job.kind == "maximal", kept)
        tasks = job.threads.spans(len(longer.counts), 500 * longer.length)
        job.threads.map(strike, [longer.where(span) for span in tasks])
        levels[number] = level.where(kept)
    return levels


@kernel
def _strike_subsets(index: Index, maximal: bool, kept: Array, longer: Level) -> None:
    """Strike each set that is one item short of a `longer` one: if `maximal`, or as frequent."""
    for row in range(len(longer.counts)):
        items = longer.sets[row]
        key = key_of(items)
        for skipped in range(len(items)):
            subset = find_without(index, items, key, skipped)
            if maximal or index.counts[subset] == longer.counts[row]:
                kept[subset] = False


def _outermost(job: Job, levels: list[Level]) -> list[Level]:
    """Take distinct sets for baskets, and keep those that only one of these holds."""
    lengths = np.repeat([level.length for level in levels], [len(level.counts) for level in levels])
    codes = np.concatenate([level.sets.ravel() for level in levels])
    holders = np.bincount(codes, minlength=len(job.counts))
    items = np.argsort(-holders, kind="stable")
    database = build_database(Rows(frozen(starts_of(lengths)), frozen(codes)), holders, items)
    ranks = np.argsort(items).astype(np.uint32)
    kept: list[Level] = []
    for level in levels:
        report(Progress("Finding maximal itemsets", len(kept), len(levels)))
        if level.length > job.limits.max_len:
            break
        if level.length == 1:
            found = holders[level.sets[:, 0]]
        else:
            found = count_any(database, np.sort(ranks[level.sets], axis=1), job.threads)
        kept.append(level.where(found == 1))
    return kept


def _subsets(job: Job, closed: list[Level]) -> list[Level]:
    """Go down from the longest sets wanted. Each level has the subsets of the one above."""
    levels: list[Level] = []
    for length in range(min(closed[-1].length, job.limits.max_len), 0, -1):
        union = Union(length)
        own = [level for level in closed if level.length == length]
        for source in own + levels[-1:] if levels else closed:
            choices = combinations(range(source.length), length)
            while some := list(islice(choices, _CHOICES_AT_ONCE)):
                union.add(source, np.array(some))
                job.check_size(size_of(levels) + union.size)
        levels.append(union.level())
    return levels[::-1]
