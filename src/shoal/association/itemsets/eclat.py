"""Eclat on bit sets, within a projection for each item.

Each frequent item's baskets are projected (`projection`) and searched depth first (`search`). The
search leaves a compact tape, which is expanded once the result is known to fit (`tape`). Runs of
first items are the units of parallel work, and rows come out in their order whoever searched them.

Projecting takes time in the sum of the squared basket lengths. After that, each prefix that is
visited costs a pass over a bit set for each of its candidates.

Zaki, "Scalable algorithms for association mining", 2000. Borgelt, "Frequent item set mining",
2012, describes perfect extensions.
"""

import threading
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from shoal.association.itemsets.database import Database, build_database, ranked_items
from shoal.association.itemsets.levels import Level, too_many_itemsets
from shoal.association.itemsets.search import FINISHED, NEEDS_ROOM, TOO_MANY, search
from shoal.association.itemsets.tape import Tape, expand
from shoal.association.itemsets.workspace import LONGEST, new_workspace, with_more_room
from shoal.association.rows import Rows
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads, stop_flag

_RUNS_PER_THREAD = 24

# Below this many items in all rows together, a search is seldom long enough to share.
_CELLS_TO_SHARE = 10_000


def mine(
    baskets: Rows,
    counts: Array,
    cells: Array,
    limits: Limits,
    threads: Threads,
    check_certain_rules: Callable[[float], None],
) -> list[Level]:
    """Return all frequent itemsets, by length from 1 up.

    Item i is in `counts[i]` of the baskets, and is written as `cells[i]`. From time to time,
    `check_certain_rules` gets a lower bound on the number of rules with one consequent and a
    confidence of 1. It may raise an error, and so refuse them before any itemset is stored.
    """
    items = ranked_items(counts, limits.min_count)
    if len(items) == 0:
        return []
    database = build_database(baskets, counts, items)
    tapes = _Search(database, limits, check_certain_rules).run(threads)
    return expand(tapes, cells[items], threads)


class _Search:
    """The state that the threads of one search share."""

    def __init__(
        self, database: Database, limits: Limits, check_certain_rules: Callable[[float], None]
    ) -> None:
        self.database = database
        self.limits = limits
        self.check_certain_rules = check_certain_rules
        self.stop = stop_flag()
        self.own = threading.local()
        self.lock = threading.Lock()
        self.n_found = self.n_certain = 0.0
        self.n_searched = 0

    def run(self, threads: Threads) -> list[Tape]:
        n_ranks = len(self.database.counts)
        if threads.count == 1 or len(self.database.holders.codes) < _CELLS_TO_SHARE:
            return [self.search_run((0, n_ranks))]
        # Common items have the larger projections, so their runs are shorter.
        shares = np.linspace(0, 1, _RUNS_PER_THREAD * threads.count + 1) ** 1.5
        bounds = dict.fromkeys(np.rint(shares * n_ranks).astype(int).tolist())
        return threads.map(self.search_run, list(pairwise(bounds)), self.stop)

    def search_run(self, ranks: tuple[int, int]) -> Tape:
        """Search the projections of a range of first items, pausing to see to the limits."""
        space = getattr(self.own, "space", None) or new_workspace(self.database)
        cursor = space.cursor[0]
        cursor["first"], cursor["last"] = ranks
        pieces = [space.tape[:0]]
        sizes = np.zeros(LONGEST + 1)
        outcome = None
        while outcome != FINISHED and not self.stop[0]:
            first, n_found = cursor["first"], sizes.sum()
            outcome = search(self.database, self.limits, space, sizes)
            with self.lock:
                self.n_found += sizes.sum() - n_found
                self.n_certain += cursor["certain"]
                self.n_searched += int(cursor["first"] - first)
            if outcome == TOO_MANY or self.n_found > self.limits.max_results:
                raise too_many_itemsets(self.limits)
            self.check_certain_rules(self.n_certain)
            report(Progress("Finding itemsets", self.n_searched, len(self.database.counts)))
            pieces.append(space.tape[: cursor["written"]].copy())
            if outcome == NEEDS_ROOM:
                space = with_more_room(space)
        self.own.space = space
        return Tape(np.concatenate(pieces), sizes)
