"""Centroid and median linkage of vectors, in linear memory (Müllner 2011).

Here a merge can bring clusters nearer, so only the nearest pair of all may merge. Each cluster
answers for its distances to the clusters that are no newer than itself. That set only shrinks, so
an old distance is a lower bound, and is searched for again only when it is the least of all.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.cluster.hierarchy.centres import (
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
from shoal.cluster.hierarchy.tournament import FINAL, new_tournament, replay
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import WORK_PER_TASK, Threads
from shoal.compute.vector_math import select
from shoal.distance.neighbours import Room, new_room, search_work


class _NoNewer(NamedTuple):
    """The rule that a neighbour is no newer. A tag is when the cluster was made."""

    tags: Array
    node_tags: Array

    @staticmethod
    def limit(rule: Any, best: Any, ours: Any, theirs: Any) -> Any:
        return select(theirs <= ours, best, 0)

    @staticmethod
    def score(rule: Any, cost: Any, ours: Any, theirs: Any) -> Any:
        return cost


@kernel
def _merge_nearest(
    rule: _NoNewer,
    centres: Centres,
    by_size: bool,
    winners: Array,
    room: Room,
    searches: int,
    until: int,
) -> None:
    scores, sizes = centres.neighbours.scores, centres.sizes
    for _ in range(searches):
        if centres.merges.made[0] == until:
            return
        slot = winners[FINAL]
        if is_fresh(centres, slot):
            other = centres.neighbours.nearest[slot]
            slot, gone = (slot, other) if sizes[slot] >= sizes[other] else (other, slot)
            share = sizes[gone] / (sizes[slot] + sizes[gone]) if by_size else 0.5
            now = centres.merges.made[0] + 1.0
            merge(rule, centres, slot, gone, share, scores[winners[FINAL]], now)
            scores[gone] = np.inf
            replay(winners, scores, gone)
        refresh(rule, centres, slot, room)
        replay(winners, scores, slot)


def centroid(points: Array, threads: Threads, *, by_size: bool) -> Merges:
    """Return the merges of float64 `points`, in order, with squared heights.

    A merged cluster lies at the mean of its rows if `by_size`, and else midway between its parts.
    """
    centres, n_merges = new_centres(points, threads), len(points) - 1
    room = new_room(centres.tree)
    while True:
        rule = _NoNewer(*tags_of(centres.tree, centres.changed))
        refresh_all(rule, centres, room, threads)
        winners = new_tournament(centres.neighbours.scores)
        searches = int(WORK_PER_TASK / search_work(centres.tree)) + 1
        until = n_merges + 1 - centres.fewest
        while centres.n_left > centres.fewest:
            _merge_nearest(rule, centres, by_size, winners, room, searches, until)
            report(Progress("Merging clusters", centres.merges.made[0], n_merges))
        if centres.n_left == 1:
            return centres.merges
        centres = rebuilt(centres, threads)
