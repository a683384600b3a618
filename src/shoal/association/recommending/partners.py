"""Each item's strongest rules to another single item: all that a recommender remembers.

A basket of a thousand items says less about any two of them than a basket of three, so in a rule's
strength a basket weighs the inverse of its length. The strength is the confidence under those
weights, shrunk toward zero where the antecedent is rare. Time is in the sum of the squared basket
lengths, and memory in the number of rules that are kept.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.recommending.ranking import offer, sort_best
from shoal.association.rows import Rows, starts_of, transposed
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads

# A rule's strength is as if so many more baskets of the mean length had held its antecedent alone.
DOUBT = 10.0

_WORK_PER_VISIT = 30

_TALLY = np.dtype([("weight", np.float64), ("count", np.int64)])


class Partners(NamedTuple):
    """Item i has the rules from `starts[i]` to `starts[i + 1]`, the strongest first."""

    starts: Array
    items: Array
    counts: Array
    strengths: Array


class _Sources(NamedTuple):
    """The baskets, the weight of each, and the baskets of each item."""

    baskets: Rows
    weights: Array
    holders: Rows


def find_partners(
    baskets: Rows, counts: Array, min_count: int, most: int, threads: Threads
) -> Partners:
    """Find for each item its `most` strongest rules that hold in at least `min_count` baskets."""
    lengths, n_items = np.diff(baskets.starts), len(counts)
    weights = 1 / np.maximum(lengths, 1)
    weights *= len(baskets.codes) / max(int(np.count_nonzero(lengths)), 1)
    sources = _Sources(baskets, weights, transposed(baskets, n_items))
    # No item has more partners than it meets, which keeps a long tail of rare items cheap.
    meetings = np.bincount(baskets.codes, np.repeat(lengths - 1, lengths), n_items)
    starts = starts_of(np.minimum(meetings // min_count, min(most, n_items)).astype(np.int64))
    room = Partners(starts, *(np.zeros(starts[-1], kind) for kind in (np.uint32, np.uint32, float)))

    def find(items: slice) -> None:
        tally, met = np.zeros(n_items, _TALLY), np.empty(n_items + 1, np.uint32)
        _find(sources, items.start, items.stop, min_count, DOUBT, tally, met, room)
        report(Progress("Finding rules", items.stop, n_items))

    work_each = 1 + _WORK_PER_VISIT * meetings.sum() / max(n_items, 1)
    threads.map(find, threads.spans(n_items, work_each, n_items // 16 + 1))
    filled = room.counts > 0
    return Partners(starts_of(filled)[starts], *(column[filled] for column in room[1:]))


@kernel
def _find(
    sources: _Sources,
    first: int,
    last: int,
    min_count: int,
    doubt: float,
    tally: Array,
    met: Array,
    room: Partners,
) -> None:
    """Fill the places of a range of items in `room`. `tally` is all zeros before and after."""
    baskets, holders = sources.baskets, sources.holders
    for item in range(first, last):
        n_met = 0
        for basket in holders.codes[holders.starts[item] : holders.starts[item + 1]]:
            weight = sources.weights[basket]
            for other in baskets.codes[baskets.starts[basket] : baskets.starts[basket + 1]]:
                # An item that was met before is written too, and overwritten: that spares a branch.
                met[np.uint64(n_met)] = other
                n_met += tally[other].count == 0
                tally[other].count += 1
                tally[other].weight += weight
        start, end = room.starts[item], room.starts[item + 1]
        items, strengths = room.items[start:end], room.strengths[start:end]
        n_kept = 0
        for other in met[:n_met]:
            if other != item and tally[other].count >= min_count:
                strength = tally[other].weight / (tally[item].weight + doubt)
                n_kept = offer(items, strengths, n_kept, other, strength)
        sort_best(items, strengths, n_kept)
        for place in range(n_kept):
            room.counts[start + place] = tally[items[place]].count
        for other in met[:n_met]:
            tally[other].count = tally[other].weight = 0
