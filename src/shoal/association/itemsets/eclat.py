"""Eclat on bit sets, within a projection for each item. This is also what "auto" runs.

Each frequent item's baskets are projected (`projection`) and searched depth first, for all itemsets
(`search`) or straight for the closed or maximal ones (`condensed`). Either search leaves a compact
tape, which is expanded once the result is known to fit.

Projecting takes time in the sum of the squared basket lengths. After that, each prefix that is
visited costs a pass over a bit set for each of its candidates.

Zaki, "Scalable algorithms for association mining", 2000. Borgelt, "Frequent item set mining",
2012, describes perfect extensions.
"""

from contextlib import suppress
from functools import partial

import numpy as np

from shoal.association.itemsets.condensed import search_condensed
from shoal.association.itemsets.database import build_database
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.paths import expand_paths
from shoal.association.itemsets.runs import Search, TooFastError, run_search
from shoal.association.itemsets.search import search_all
from shoal.association.itemsets.tape import Tape, expand
from shoal.association.itemsets.workspace import LONGEST, new_workspace, with_more_room
from shoal.association.spread.rows import item_counts, picked
from shoal.compute.arrays import Array

_FEWEST_ITEMS = 64
_FEWEST_BASKETS = 256


def mine(job: Job) -> list[Level]:
    """Return the itemsets of any kind."""
    items = job.frequent_items()
    if len(items) == 0:
        return []
    if job.wants_baskets:
        from shoal.association.itemsets.kinds import maximal_baskets

        return maximal_baskets(job)
    tapes = _run(job, items, keep=True)
    if job.kind == "all":
        return expand(tapes, job.cells[items], job.threads)
    return expand_paths(tapes, items, job.cells, job.threads)


def refuse_if_too_large(job: Job) -> None:
    """Count the itemsets of a job that has some, in a search that stores none of them."""
    _run(job, job.frequent_items(), keep=False)


def _run(job: Job, items: Array, keep: bool) -> list[Tape]:
    """Search, but if the result looks too large, first try to prove that with fewer items.

    Leaving items out never adds to the number of closed or of maximal sets, and each is then found
    far sooner. It can shorten them, so that says nothing of the number within a `max_len`.
    """
    search = new_search(job, items)
    wary = job.kind != "all" and job.limits.max_len >= search.longest
    with suppress(TooFastError):
        return run_search(job, search, keep, wary and len(items) >= 2 * _FEWEST_ITEMS)
    if job.kind == "closed":
        _count_in_longest(job, search.n_cells)
    n_items = _FEWEST_ITEMS
    while 2 * n_items <= len(items):
        run_search(job, new_search(job, items[:n_items]), keep=False)
        n_items *= 2
    return run_search(job, search, keep)


def _count_in_longest(job: Job, n_cells: int) -> None:
    """Count the closed sets of a few long baskets, each of which is closed among all baskets too.

    Their bit sets are a few words long, and the search is as worthy of threads as one of `n_cells`.
    """
    lengths = np.diff(job.baskets.starts)
    longest = picked(job.baskets, np.argsort(lengths)[-_FEWEST_BASKETS:])
    job = job._replace(baskets=longest, counts=item_counts(longest, len(job.counts)))
    if len(items := job.frequent_items()[:_FEWEST_ITEMS]):
        run_search(job, new_search(job, items)._replace(n_cells=n_cells), keep=False)


def new_search(job: Job, items: Array) -> Search:
    """Prepare a search among ranked `items`, which can be run any number of times."""
    database = build_database(job.baskets, job.counts, items)
    if job.kind == "all":
        longest, resume = LONGEST, partial(search_all, database, job.limits)
    else:
        longest = max(database.longest, 1)
        resume = partial(search_condensed, database, job.limits, job.kind == "maximal")
    workspace = partial(new_workspace, database, longest)
    return Search(
        len(items), len(database.holders.codes), longest, workspace, resume, with_more_room
    )
