"""The public door to rules of the form "baskets with X also have Y"."""

from collections.abc import Iterable
from typing import Any

from shoal.association.baskets import Baskets, as_baskets
from shoal.association.itemsets.engine import mine
from shoal.association.results import Rules
from shoal.association.rules.generate import check_size, rules_table
from shoal.association.rules.splits import Criteria
from shoal.association.thresholds import (
    DEFAULT_MAX_RESULTS,
    Limits,
    least_count,
    optional_limit,
    ratio,
)
from shoal.compute.threads import Threads


def association_rules(
    baskets: Baskets | Iterable[Iterable[Any]],
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float = 0.5,
    min_lift: float | None = None,
    max_len: int | None = None,
    max_consequent: int | None = None,
    max_results: int | None = DEFAULT_MAX_RESULTS,
    n_jobs: int | None = None,
) -> Rules:
    """Find every rule X => Y that meets the thresholds, all of which are inclusive.

    Parameters
    ----------
    baskets
        `Baskets`, or anything that `Baskets.from_lists` takes.
    min_support
        The least share of the baskets that must hold X and Y together, above 0 and at most 1.
    min_count
        The same as a number of baskets. Give exactly one of the two.
    min_confidence
        The least share of the baskets with X that must also hold Y.
    min_lift
        The least ratio of the confidence to the support of Y. At 1, X and Y are independent.
    max_len
        The most items in X and Y together. By default there is no limit.
    max_consequent
        The most items in Y. By default there is no limit.
    max_results
        The most rules to return, and the most itemsets to make them from. A result is never cut
        short: a larger one is an error.
    n_jobs
        The number of threads, by default one for each core. It never changes the result.

    Returns
    -------
    Rules
        The rules, shorter ones first, with the items of each side in ascending order.

    Raises
    ------
    TooLargeError
        If there are more than `max_results` rules or itemsets.

    Examples
    --------
    >>> baskets = [["bread", "milk"], ["bread", "milk"], ["bread"], ["tea"]]
    >>> association_rules(baskets, min_count=2, min_confidence=0.9)
    1 rule in 4 baskets
    antecedent  consequent  count  support  confidence   lift  leverage
    {milk}      {bread}         2      0.5           1  1.333     0.125
    """
    threads = Threads(n_jobs)
    baskets = as_baskets(baskets)
    limits = Limits(
        least_count(len(baskets), min_support, min_count),
        optional_limit("max_len", max_len, least=2),
        optional_limit("max_results", max_results),
    )
    criteria = Criteria(
        len(baskets),
        ratio("min_confidence", min_confidence, most=1),
        0.0 if min_lift is None else ratio("min_lift", min_lift),
        optional_limit("max_consequent", max_consequent),
    )

    def check_certain_rules(n_rules: float) -> None:
        # A rule that always holds has a lift of at least 1.
        if criteria.min_lift <= 1:
            check_size(n_rules, limits.max_results)

    codes = baskets.vocabulary.codes
    levels = mine(baskets.rows, baskets.counts, codes, limits, threads, check_certain_rules)
    table = rules_table(levels, baskets.vocabulary, criteria, limits.max_results, threads)
    return Rules(table, len(baskets), limits.min_count)
