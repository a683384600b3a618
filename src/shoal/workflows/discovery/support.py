"""Choosing the support: as low as it takes to meet a given number of itemsets.

An item that few baskets lack says as little as one that few hold: the leverage of its pairs is at
most that share. So an item takes part only if both its presence and its absence reach the support,
which keeps the search in dense data from filling up with what is nearly everywhere.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from shoal.association.baskets import Baskets
from shoal.association.counting import baskets_with
from shoal.association.itemsets.engine import run
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, size_of
from shoal.association.spread.rows import height, item_counts
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.errors import TooLargeError

FEWEST_BASKETS = 10

# A trial gives up at this many times the sets that are wanted.
_SLACK = 20


class Candidates(NamedTuple):
    """Itemsets of two items or more, and the support that was chosen for them."""

    levels: list[Level]
    min_count: int


def candidates(
    baskets: Baskets,
    anchor: tuple[int, ...],
    allowed: Array,
    max_len: int,
    wanted: int,
    threads: Threads,
) -> Candidates:
    """Return about `wanted` of the commonest sets of the `anchor` and some `allowed` items."""
    rows, lacking = baskets_with(baskets.rows, anchor), len(baskets) - baskets.counts
    counts = item_counts(rows, baskets.n_items) if anchor else baskets.counts
    counts = counts * allowed
    counts[list(anchor)] = 0

    def trial(min_count: int, longest: int = max_len) -> list[Level]:
        usable = counts * (np.minimum(counts, lacking) >= min_count)
        limits = Limits(min_count, longest - len(anchor), _SLACK * wanted + len(counts))
        job = Job(rows, usable, baskets.vocabulary.codes, limits, threads)
        return run(job, "auto")[0 if anchor else 1 :]

    too_low, min_count = FEWEST_BASKETS - 1, max(int(counts.max(initial=0)) + 1, FEWEST_BASKETS)
    levels: list[Level] = []
    while min_count - too_low > 1 and size_of(levels) < wanted and max_len > len(anchor):
        guess = max(math.isqrt(too_low * min_count), too_low + 1)
        try:
            levels, min_count = trial(guess), guess
        except TooLargeError:
            too_low = guess
    if size_of(levels) >= wanted:
        levels, min_count = _commonest(levels, lacking, wanted)
    elif too_low >= FEWEST_BASKETS:
        # Very many sets tie at one count, as when many items always come together. Pairs will do.
        with suppress(TooLargeError):
            shortest = trial(too_low, max(len(anchor) + 1, 2))
            levels, min_count = shortest + levels[1:], too_low
    if len(anchor) > 1 and height(rows) >= min_count:
        levels = [Level(np.empty((1, 0), np.uint32), np.array([height(rows)])), *levels]
    return Candidates([_joined(level, anchor) for level in levels], min_count)


def _commonest(levels: list[Level], lacking: Array, wanted: int) -> tuple[list[Level], int]:
    reach = [np.minimum(counts, lacking[sets].min(axis=1)) for sets, counts in levels]
    last = int(np.partition(np.concatenate(reach), -wanted)[-wanted])
    step = 10 ** max(len(str(last)) - 2, 0)
    rounded = -(-last // step) * step
    enough = 2 * sum(np.count_nonzero(own >= rounded) for own in reach) >= wanted
    min_count = rounded if enough else last
    kept = [level.where(own >= min_count) for level, own in zip(levels, reach, strict=True)]
    return kept, min_count


def _joined(level: Level, anchor: tuple[int, ...]) -> Level:
    added = np.tile(np.array(anchor, np.uint32), (len(level.counts), 1))
    return Level(np.sort(np.hstack([level.sets, added]), axis=1), level.counts)
