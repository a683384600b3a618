"""The public door to the itemset miners."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import polars as pl

from shoal.association.baskets import Baskets, as_baskets
from shoal.association.columns import stacked_frame
from shoal.association.events import Mining
from shoal.association.itemsets.engine import KINDS, check_algorithm, run
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, size_of
from shoal.association.origin import recorded
from shoal.association.results import Itemsets
from shoal.association.thresholds import (
    DEFAULT_MAX_RESULTS,
    Limits,
    least_count,
    no_threshold,
    optional_limit,
    whole_number,
)
from shoal.compute.arrays import Array
from shoal.compute.observer import report
from shoal.compute.parameters import one_of
from shoal.compute.threads import Threads

if TYPE_CHECKING:
    from shoal.association.itemsets.trie import SupportTrie


@recorded
def frequent_itemsets(
    baskets: "Baskets | SupportTrie | Iterable[Iterable[Any]]",
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    kind: str = "all",
    algorithm: str = "auto",
    max_len: int | None = None,
    top: int | None = None,
    max_results: int | None = DEFAULT_MAX_RESULTS,
    n_jobs: int | None = None,
) -> Itemsets:
    """Find every set of items that is in enough of the baskets.

    Parameters
    ----------
    baskets
        `Baskets`, anything that `Baskets.from_lists` takes, or a `SupportTrie`. From that, "auto"
        finds all the sets by "rarm".
    min_support
        The least share of the baskets that must hold a set, above 0 and at most 1.
    min_count
        The same as a number of baskets. Give one of the two, or `top`. Both are inclusive.
    kind : {"all", "closed", "maximal"}
        A set is closed if every item that is added to it lowers its count, and maximal if every
        item that is added takes it below the threshold.
    algorithm
        "auto", "apriori", "fpgrowth", "eclat", "charm", "partition", "rarm", "ais" or "setm". All
        give the same sets. The last two are slow by nature, and refuse work that is too large.
    max_len
        The most items in a set. It only leaves sets out: one that is not closed or maximal does
        not become so by having `max_len` items.
    top
        Return only this many sets, the most frequent first. Among equal counts shorter sets come
        first, and then those with lesser items. Without a threshold, any set that occurs may be
        chosen, and so the maximal ones are the baskets that no other contains.
    max_results
        The most sets to return. A result is never cut short: a larger one is an error.
    n_jobs
        The number of threads, by default one for each core. It never changes the result.

    Returns
    -------
    Itemsets
        The sets, each with its items in ascending order. Without `top`, shorter ones come first.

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
    >>> frequent_itemsets([["bread", "milk"], ["bread", "milk", "tea"]], kind="closed", top=1)
    1 itemset in 2 baskets
    itemset        count  support
    {bread, milk}      2        1
    """
    threads = Threads(n_jobs)
    one_of("kind", kind, KINDS)
    check_algorithm(algorithm)
    top = None if top is None else whole_number("top", top)
    # A trie is known by its pairs, so that RARM is not imported for the sake of this test.
    pairs = getattr(baskets, "pairs", None) if hasattr(baskets, "baskets") else None
    if pairs is not None:
        baskets = cast("SupportTrie", baskets).baskets
        algorithm = "rarm" if (algorithm, kind, top) == ("auto", "all", None) else algorithm
    baskets = as_baskets(cast(Any, baskets))
    if min_support is None and min_count is None:
        if top is None:
            raise no_threshold("Or ask for the `top` few. ")
        min_count = 1
    limits = Limits(
        least_count(len(baskets), min_support, min_count),
        optional_limit("max_len", max_len),
        optional_limit("max_results", max_results),
    )
    job = Job(baskets.rows, baskets.counts, baskets.vocabulary.cells, limits, threads, kind)
    report(Mining(baskets, limits, algorithm, kind, top))
    table = _table(run(job._replace(pairs=pairs), algorithm, top), baskets, threads)
    if top is not None:
        order = "count", pl.col("itemset").list.len(), "itemset"
        table = table.sort(order, descending=[True, False, False])
    # Which sets are maximal depends on the threshold, so theirs is the one that was asked for.
    reached = top is not None and table.height and kind != "maximal"
    found = Itemsets(table, len(baskets), table["count"][-1] if reached else limits.min_count)
    report(found)
    return found


def _table(levels: list[Level], baskets: Baskets, threads: Threads) -> pl.DataFrame:
    vocabulary = baskets.vocabulary

    def columns(level: Level) -> dict[str, Array]:
        return {
            "itemset": level.sets,
            "count": level.counts,
            "support": level.counts / len(baskets),
        }

    levels = [level for level in levels if len(level.counts)]
    levels = levels or [Level(vocabulary.cells[:0, None], np.zeros(0, np.int64))]
    return stacked_frame(vocabulary, levels, columns, size_of(levels), threads)
