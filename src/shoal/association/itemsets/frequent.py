"""The public door to the itemset miners."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from shoal.association.baskets import Baskets, as_baskets
from shoal.association.itemsets.engine import mine
from shoal.association.itemsets.levels import Level
from shoal.association.results import Itemsets
from shoal.association.thresholds import DEFAULT_MAX_RESULTS, Limits, least_count, optional_limit
from shoal.compute.threads import Threads


def frequent_itemsets(
    baskets: Baskets | Iterable[Iterable[Any]],
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    max_len: int | None = None,
    max_results: int | None = DEFAULT_MAX_RESULTS,
    n_jobs: int | None = None,
) -> Itemsets:
    """Find every set of items that is in enough of the baskets.

    Parameters
    ----------
    baskets
        `Baskets`, or anything that `Baskets.from_lists` takes.
    min_support
        The least share of the baskets that must hold a set, above 0 and at most 1.
    min_count
        The same as a number of baskets. Give exactly one of the two. Both are inclusive.
    max_len
        The most items in a set. By default there is no limit.
    max_results
        The most sets to return. A result is never cut short: a larger one is an error.
    n_jobs
        The number of threads, by default one for each core. It never changes the result.

    Returns
    -------
    Itemsets
        The sets, shorter ones first, each with its items in ascending order.

    Raises
    ------
    TooLargeError
        If there are more than `max_results` sets.

    Examples
    --------
    >>> frequent_itemsets([["bread", "milk"], ["bread", "milk", "tea"], ["bread"]], min_count=2)
    3 itemsets in 3 baskets
    itemset        count  support
    {bread}            3        1
    {milk}             2   0.6667
    {bread, milk}      2   0.6667
    """
    threads = Threads(n_jobs)
    baskets = as_baskets(baskets)
    limits = Limits(
        least_count(len(baskets), min_support, min_count),
        optional_limit("max_len", max_len),
        optional_limit("max_results", max_results),
    )
    vocabulary = baskets.vocabulary
    levels = mine(baskets.rows, baskets.counts, vocabulary.cells, limits, threads)

    def table(level: Level) -> pl.DataFrame:
        sets, support = vocabulary.lists(level.sets), level.counts / len(baskets)
        return pl.DataFrame({"itemset": sets, "count": level.counts, "support": support})

    levels = levels or [Level(vocabulary.cells[:0, None], np.zeros(0, np.int64))]
    tables = Threads(threads.worth(100 * sum(len(level.counts) for level in levels))).map(
        table, levels
    )
    return Itemsets(pl.concat(tables), len(baskets), limits.min_count)
