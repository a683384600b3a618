"""From a request to notes of all its rules.

A note is a fraction of the size of a finished rule, so too many are refused at little cost in
memory, and the tables of counts are gone before the result is written.
"""

import threading
from collections.abc import Iterator
from functools import partial

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.association.rules.constraints import Shape
from shoal.association.rules.families import Family, Search, families, prepare
from shoal.association.rules.lookup import Lookup
from shoal.association.rules.splits import NOTE, Plan, new_scratch, split_sets
from shoal.association.rules.table import Find
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads, stop_flag
from shoal.errors import TooLargeError

_SETS_PER_TASK = 16_384
_FIRST_NOTES = 1 << 18

# With no more possible rules than this, the work is over before another thread could wake.
_RULES_TO_SHARE = 50_000


def find_rules(shape: Shape, search: Search) -> list[Find]:
    """Return the rules of `shape` that meet the criteria of `search`."""
    splitter = _Splitter(search)
    finds = [find for family in families(shape, search) for find in splitter.split(family)]
    report(Progress("Listing the rules", 0))
    return finds


def check_size(n_rules: float, max_results: int) -> None:
    """Refuse a result that is known to have at least `n_rules` rules, if that is too many."""
    if n_rules > max_results:
        raise TooLargeError(
            f"There are more than {max_results:,} rules. Raise `min_support`, `min_count`, "
            "`min_confidence` or `min_lift`, limit their length with `max_len` or "
            "`max_consequent`, or allow fewer items with `consequent`. If memory allows, raise "
            "`max_results`."
        )


class _Splitter:
    """Runs the kernel over the itemsets of one family after another, and counts all their rules."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.stop = stop_flag()
        self.own = threading.local()
        self.lock = threading.Lock()
        self.n_rules = self.n_sets = 0

    def split(self, family: Family) -> Iterator[Find]:
        report(family)
        shape, sizes = family.shape, family.sets.sizes
        if not sizes.any():
            return
        shared = sizes @ 2.0 ** np.arange(len(sizes)) > _RULES_TO_SHARE
        threads = self.search.threads if shared else Threads(1)
        split_task = partial(self._split_task, family, *prepare(family, self.search, threads))
        self.n_sets = 0
        for levels in family.sets.walk():
            tasks = [
                Level(sets[span], counts[span])
                for sets, counts in levels
                if sets.shape[1] + shape.n_required >= shape.shortest
                for span in spans(len(counts), _SETS_PER_TASK)
            ]
            finds = threads.map(split_task, tasks, self.stop if shared else None)
            yield from (find for find in finds if len(find.notes))

    def _split_task(self, family: Family, plan: Plan, lookup: Lookup, level: Level) -> Find:
        notes, sizes = self._note_rules(level, plan, lookup)
        with self.lock:
            self.n_sets += len(level.counts)
        report(Progress("Finding rules", self.n_sets, int(family.sets.sizes.sum())))
        if len(notes) < len(level.counts):
            # Most of these sets have no rule, and need not stay in memory.
            level = Level(level.sets.take(notes["row"], axis=0), level.counts[notes["row"]])
            notes["row"] = np.arange(len(notes))
        return Find(level, notes, sizes, family.shape.left.required, family.shape.right.required)

    def _note_rules(self, level: Level, plan: Plan, lookup: Lookup) -> tuple[Array, Array]:
        criteria, most = self.search.criteria, self.search.limits.max_results

        def run(notes: Array) -> tuple[int, Array]:
            sizes, room = np.zeros(level.length + 1, np.int64), most - self.n_rules
            work = new_scratch(), notes, sizes, room, self.stop
            return split_sets(level, lookup, plan, criteria, *work), sizes

        if not hasattr(self.own, "notes"):
            self.own.notes = np.empty(_FIRST_NOTES, NOTE)
        found, sizes = run(self.own.notes)
        if found > len(self.own.notes):
            check_size(self.n_rules + found, most)
            self.own.notes = np.empty(found + found // 2, NOTE)
            found, sizes = run(self.own.notes)
        with self.lock:
            self.n_rules += found
        check_size(self.n_rules, most)
        # NumPy would copy records a field at a time.
        return self.own.notes[:found].view(np.uint32).copy().view(NOTE), sizes
