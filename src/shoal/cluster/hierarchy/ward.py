"""Ward linkage of vectors in linear memory, by reciprocal nearest neighbours (Murtagh 1983).

Clusters of sizes a and b, whose means are d apart, merge at a squared height of d² 2ab / (a + b).
No merge brings a third cluster nearer, so two clusters that are each other's nearest may merge at
once, whatever else is nearer still, and a neighbour that has not changed stays the nearest.

Usually many pairs are ready, and they merge in rounds whose searches run side by side. Where nearly
all clusters have the same neighbour, a round would search them all for one merge. Then a chain of
neighbours is followed instead, which never takes more than about three searches a merge.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.hierarchy.centres import (
    GONE,
    Centres,
    is_fresh,
    merge,
    new_centres,
    rebuilt,
    refresh,
    refresh_all,
    tags_of,
)
from shoal.cluster.hierarchy.merges import Merges
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.distance.neighbours import Room, new_room, search_work

# A merge along a chain takes as long as this many searches in a round.
_SEARCHES_PER_LINK = 32
# A round costs one search for this many slots, even if it makes none.
_SLOTS_PER_SEARCH = 32
# Chains take away this share of the clusters before a round is tried again.
_SHARE_BY_CHAINS = 1 / 8


class _BySize(NamedTuple):
    """The rule of Ward's criterion. A tag is -1 / (2 size), which grows with the size."""

    tags: Array
    node_tags: Array

    @staticmethod
    def limit(rule: Any, best: Any, ours: Any, theirs: Any) -> Any:
        return best * (0 - ours - theirs)

    @staticmethod
    def score(rule: Any, cost: Any, ours: Any, theirs: Any) -> Any:
        return cost / (0 - ours - theirs)


@inline
def _merge_if_mutual(rule: _BySize, centres: Centres, slot: int) -> bool:
    """Merge a cluster with its neighbour if that has none nearer. Both must be fresh."""
    other, scores = centres.neighbours.nearest[slot], centres.neighbours.scores
    if scores[other] < scores[slot]:
        return False
    sizes, heights = centres.sizes, centres.heights
    kept, gone = (slot, other) if sizes[slot] >= sizes[other] else (other, slot)
    # Rounding must not put a merge below those that made its parts.
    height = max(scores[slot], heights[kept], heights[gone])
    size = sizes[kept] + sizes[gone]
    merge(rule, centres, kept, gone, sizes[gone] / size, height, -0.5 / size)
    return True


@kernel
def _merge_ready_pairs(rule: _BySize, centres: Centres) -> int:
    """Merge all the pairs of a round. A score that is out of date is only too low to qualify."""
    count = 0
    for slot in range(len(centres.sizes)):
        if is_fresh(centres, slot):
            count += _merge_if_mutual(rule, centres, slot)
    return count


@kernel
def _follow_chains(
    rule: _BySize, centres: Centres, chain: Array, room: Room, searches: int, until: int
) -> None:
    """Merge along chains of ever nearer neighbours. `chain[0]` is the length of what follows it."""
    while searches > 0 and centres.merges.made[0] < until:
        slot = chain[chain[0]]
        if centres.changed[slot] == GONE:
            # The first link moves on to the next slot, and the others are dropped.
            chain[1] = (chain[1] + (chain[0] == 1)) % len(centres.sizes)
            chain[0] = max(chain[0] - 1, 1)
            continue
        wanted = centres.neighbours.nearest[slot] if is_fresh(centres, slot) else slot
        if not is_fresh(centres, wanted):
            refresh(rule, centres, wanted, room)
            searches -= 1
        elif _merge_if_mutual(rule, centres, slot):
            chain[0] = max(chain[0] - 1, 1)
        else:
            chain[0] = min(chain[0] + 1, len(chain) - 1)
            chain[chain[0]] = wanted


def _by_chains(rule: _BySize, centres: Centres, room: Room, left: int) -> None:
    """Follow chains until only so many clusters are `left`."""
    chain = np.zeros(len(centres.sizes) + 2, np.int64)
    chain[0] = 1
    searches = int(WORK_PER_TASK / search_work(centres.tree)) + 1
    until = len(centres.merges.heights) + 1 - left
    while centres.n_left > left:
        _follow_chains(rule, centres, chain, room, searches, until)
        _report(centres.merges)


def _report(merges: Merges) -> None:
    report(Progress("Merging clusters", merges.made[0], len(merges.heights)))


def ward(points: Array, threads: Threads) -> Merges:
    """Return the merges of float64 `points`, in no order, with squared heights."""
    centres = new_centres(points, threads)
    room = new_room(centres.tree)
    while True:
        rule = _BySize(*tags_of(centres.tree, -0.5 / centres.sizes))
        while centres.n_left > centres.fewest:
            effort = refresh_all(rule, centres, room, threads)
            effort += len(centres.sizes) // _SLOTS_PER_SEARCH
            if _merge_ready_pairs(rule, centres) * _SEARCHES_PER_LINK < effort:
                _by_chains(
                    rule, centres, room, max(int(centres.n_left * (1 - _SHARE_BY_CHAINS)), 1)
                )
            _report(centres.merges)
        if centres.n_left == 1:
            return centres.merges
        centres = rebuilt(centres, threads)
