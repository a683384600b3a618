"""RARM: the first two levels from a trie that needs no threshold, and Apriori beyond.

The trie has a node for each item, and below it one for each lesser item that shares a basket with
it. Nodes are ordered by their counts, so that reading stops at the first infrequent one, and no
basket is looked at. Counts only add up, so new baskets never make it necessary to revisit old ones.

Building it takes time in the sum of the squared basket lengths, and 8 bytes for each distinct pair.

Das, Ng and Woon, "Rapid association rule mining", 2001.
"""

from functools import cache

import numpy as np

from shoal.association.itemsets.apriori import next_level
from shoal.association.itemsets.database import build_database
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.levelwise import Pass, climb, judged, ranked_items
from shoal.association.itemsets.pairs import Pairs, as_level, count_pairs
from shoal.association.itemsets.workspace import count_of, packed, slot_of, sort_entries
from shoal.association.rows import Rows, ranks_of, starts_of
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel
from shoal.compute.threads import Threads
from shoal.errors import TooLargeError

MOST_PAIRS = 50_000_000


def mine(job: Job) -> list[Level]:
    """Return all frequent itemsets."""
    trie = job.pairs or build_trie(job.baskets, job.counts, job.threads)
    items = ranked_items(job)
    database = cache(lambda: build_database(job.baskets, job.counts, items))

    def step(level: Level) -> Pass:
        if level.length > 1:
            return next_level(job, database(), level)
        ranks = ranks_of(items, len(job.counts))
        pairs = as_level(_frequent_part(trie, items, job.limits.min_count), ranks)
        return judged(pairs, job.limits.min_count)

    return climb(job, "rarm", items, step)


def build_trie(baskets: Rows, counts: Array, threads: Threads) -> Pairs:
    """Count every pair of codes that occurs: the trie's second level. Its first is `counts`."""
    codes = np.arange(len(counts))
    if len(codes) == 0:
        return Pairs(np.zeros(1, np.int64), np.zeros(0, np.int64))
    job = Job(baskets, counts, codes, Limits(1, 2, MOST_PAIRS), threads)
    try:
        return count_pairs(job, build_database(baskets, counts, codes))
    except TooLargeError:
        raise _too_many_pairs() from None


def merge_tries(known: Pairs, new_codes: Array, added: Pairs) -> Pairs:
    """Add up two tries. Item i of the `known` one is `new_codes[i]` in the other and in the sum."""
    n_items = len(added.starts) - 1
    lengths = np.zeros(n_items, np.int64)
    lengths[new_codes] = np.diff(known.starts)
    known = Pairs(starts_of(lengths), known.entries)
    room = len(known.entries) + len(added.entries)
    merged = Pairs(np.zeros(n_items + 1, np.int64), np.empty(room, np.int64))
    _merge(known, frozen(new_codes, np.int64), added, np.zeros(n_items, np.int64), merged)
    if merged.starts[-1] > MOST_PAIRS:
        raise _too_many_pairs()
    return Pairs(merged.starts, merged.entries[: merged.starts[-1]])


def _too_many_pairs() -> TooLargeError:
    return TooLargeError(
        f"RARM's trie keeps every pair of items that share a basket, and here those are more than "
        f"{MOST_PAIRS:,}. Use plain baskets and `algorithm='auto'`, which keeps only frequent ones."
    )


def _frequent_part(trie: Pairs, items: Array, min_count: int) -> Pairs:
    lengths = np.zeros(len(trie.starts) - 1, np.int64)
    _count_frequent(trie, items, min_count, lengths)
    starts = starts_of(lengths)
    places = np.repeat(trie.starts[1:] - starts[1:], lengths) + np.arange(starts[-1])
    return Pairs(starts, trie.entries[places])


@kernel
def _count_frequent(trie: Pairs, items: Array, min_count: int, lengths: Array) -> None:
    for item in items:
        child = trie.starts[item + 1]
        while child > trie.starts[item] and count_of(trie.entries[child - 1]) >= min_count:
            child -= 1
        lengths[item] = trie.starts[item + 1] - child


@kernel
def _merge(known: Pairs, new_codes: Array, added: Pairs, tally: Array, merged: Pairs) -> None:
    """Fill in `merged`. `tally` goes by item, and is all zeros between two parents."""
    end = 0
    for parent in range(len(tally)):
        children = added.entries[added.starts[parent] : added.starts[parent + 1]]
        for entry in children:
            tally[slot_of(entry)] = count_of(entry)
        for entry in known.entries[known.starts[parent] : known.starts[parent + 1]]:
            item = new_codes[slot_of(entry)]
            merged.entries[end] = packed(count_of(entry) + tally[item], item)
            tally[item] = 0
            end += 1
        for entry in children:
            if tally[slot_of(entry)] != 0:
                merged.entries[end] = entry
                tally[slot_of(entry)] = 0
                end += 1
        if len(children) > 0:
            sort_entries(merged.entries, merged.starts[parent], end)
        merged.starts[parent + 1] = end
