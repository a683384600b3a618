"""Sharing a depth-first search among threads, and holding it to its limits.

Runs of first items are the units of parallel work, and their tapes come out in that order whoever
searched them. A kernel pauses every few hundredths of a second, which is when the itemsets found so
far are added up, progress is reported, and Ctrl-C is felt.
"""

import math
import threading
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.job import Job
from shoal.association.itemsets.tape import Tape
from shoal.association.itemsets.workspace import FINISHED, NEEDS_ROOM, TOO_MANY
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report
from shoal.compute.threads import stop_flag

_RUNS_PER_THREAD = 24

# Below this many items in all rows together, a search is seldom long enough to share.
_CELLS_TO_SHARE = 10_000


# The pace of a search is judged once it has found this share of what it may.
_SHARE_TO_JUDGE = 0.005


class TooFastError(Exception):
    """At its pace so far, a search would pass `max_results`."""


class Search(NamedTuple):
    """A search over `n_ranks` first items, in data of `n_cells`, for sets of up to `longest`.

    A workspace has a `tape` and a `cursor`. `resume(space, sizes)` goes on from that cursor, adds
    the number of new itemsets of each length to `sizes`, and says why it stopped.
    """

    n_ranks: int
    n_cells: int
    longest: int
    new_workspace: Callable[[], Any]
    resume: Callable[[Any, Array], int]
    with_more_room: Callable[[Any], Any]


def run_search(job: Job, search: Search, keep: bool = True, wary: bool = False) -> list[Tape]:
    """Search to the end, or refuse the job. Unless told to `keep` them, drop the records.

    A `wary` search may also give up with a `TooFastError`.
    """
    runs = _Runs(job, search, keep, wary)
    if job.threads.count == 1 or search.n_cells < _CELLS_TO_SHARE:
        return [runs.search_run((0, search.n_ranks))]
    # Common items have the larger projections, so their runs are shorter.
    shares = np.linspace(0, 1, _RUNS_PER_THREAD * job.threads.count + 1) ** 1.5
    bounds = dict.fromkeys(np.rint(shares * search.n_ranks).astype(int).tolist())
    return job.threads.map(runs.search_run, list(pairwise(bounds)), runs.stop)


class _Runs:
    """The state that the threads of one search share."""

    def __init__(self, job: Job, search: Search, keep: bool, wary: bool) -> None:
        self.job = job
        self.search = search
        self.keep = keep
        self.wary = wary
        self.stop = stop_flag()
        self.own = threading.local()
        self.lock = threading.Lock()
        self.n_found = self.n_certain = 0.0
        self.n_searched = 0

    def search_run(self, ranks: tuple[int, int]) -> Tape:
        """Search below a range of first items, pausing to see to the limits."""
        search = self.search
        space = getattr(self.own, "space", None) or search.new_workspace()
        cursor = space.cursor[0]
        cursor["first"], cursor["last"] = ranks
        pieces = [space.tape[:0]]
        sizes = np.zeros(search.longest + 1)
        outcome = None
        while outcome != FINISHED and not self.stop[0]:
            first, n_found = cursor["first"], sizes.sum()
            outcome = search.resume(space, sizes)
            with self.lock:
                self.n_found += sizes.sum() - n_found
                self.n_certain += cursor["certain"]
                self.n_searched += int(cursor["first"] - first)
            self.job.check_size(math.inf if outcome == TOO_MANY else self.n_found)
            self.job.check_certain_rules(self.n_certain)
            share = self.n_found / self.job.limits.max_results
            if self.wary and share > max(_SHARE_TO_JUDGE, self.n_searched / search.n_ranks):
                raise TooFastError
            report(Progress("Finding itemsets", self.n_searched, search.n_ranks))
            if self.keep:
                pieces.append(space.tape[: cursor["written"]].copy())
            if outcome == NEEDS_ROOM:
                space = search.with_more_room(space)
        self.own.space = space
        return Tape(np.concatenate(pieces[:1] if self.stop[0] else pieces), sizes)
