"""The public door to rules of the form "baskets with X also have Y"."""

from collections.abc import Iterable
from typing import Any

from shoal.association.baskets import Baskets, as_baskets
from shoal.association.events import Mining
from shoal.association.itemsets.engine import check_algorithm
from shoal.association.origin import recorded
from shoal.association.results import Rules
from shoal.association.rules.constraints import Items, read_shape, read_side
from shoal.association.rules.families import Search
from shoal.association.rules.generate import check_size, find_rules
from shoal.association.rules.measures import measure_names, with_measures
from shoal.association.rules.significance import read_significance, significant
from shoal.association.rules.splits import Criteria
from shoal.association.rules.table import rules_table
from shoal.association.thresholds import (
    DEFAULT_MAX_RESULTS,
    Limits,
    least_count,
    optional_limit,
    ratio,
)
from shoal.compute.observer import report
from shoal.compute.threads import Threads

DEFAULT_CONFIDENCE = 0.5


@recorded
def association_rules(
    baskets: Baskets | Iterable[Iterable[Any]],
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float = DEFAULT_CONFIDENCE,
    min_lift: float | None = None,
    min_len: int = 2,
    max_len: int | None = None,
    max_antecedent: int | None = None,
    max_consequent: int | None = None,
    antecedent: Items = None,
    consequent: Items = None,
    antecedent_has: Items = None,
    consequent_has: Items = None,
    ignore_items: Items = None,
    drop_redundant: bool = False,
    alpha: float | None = None,
    correction: str = "bonferroni",
    measures: str | Iterable[str] | None = None,
    algorithm: str = "auto",
    max_results: int | None = DEFAULT_MAX_RESULTS,
    n_jobs: int | None = None,
) -> Rules:
    """Find every rule X => Y that meets the thresholds, all of which are inclusive.

    Limits on items and lengths narrow the search itself, so a request that has them can succeed
    where one without them is too large.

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
    min_len, max_len
        The fewest and the most items in X and Y together.
    max_antecedent, max_consequent
        The most items in X, and in Y. By default there is no limit.
    antecedent, consequent
        The item or items that X, or Y, may be made of. For baskets from a table, the name of a
        column stands for all its items.
    antecedent_has, consequent_has
        The item or items that X, or Y, must all have, beside any others that it may.
    ignore_items
        Items that no rule may have.
    drop_redundant
        Leave out a rule if one with the same Y and only a part of X is at least as confident.
    alpha
        Keep only the rules that are significant at this level, such as 0.05, by Fisher's one-sided
        test. It adds the columns `p_value` and `p_adjusted`.
    correction
        "bonferroni", "bh" (Benjamini-Hochberg) or "none". The number of tests is that of all the
        rules that the request allows among the frequent items, not of those that were found.
    measures
        Further columns, or "all": "antecedent_count", "consequent_count", "conviction", "jaccard",
        "cosine", "kulczynski", "certainty", "phi", "chi_squared", "odds_ratio", "zhang", "p_value".
    algorithm
        The miner of itemsets, as for `frequent_itemsets`. All give the same rules.
    max_results
        The most rules to find, before any test of significance, and the most itemsets to make them
        from. A result is never cut short: a larger one is an error.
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
    check_algorithm(algorithm)
    test = read_significance(alpha, correction)
    columns = measure_names(measures) + ([] if test is None else ["p_value"])
    baskets = as_baskets(baskets)
    least = least_count(len(baskets), min_support, min_count)
    left = read_side(baskets, "antecedent", antecedent, antecedent_has, max_antecedent)
    right = read_side(baskets, "consequent", consequent, consequent_has, max_consequent)
    shape = read_shape(baskets, left, right, least, ignore_items, (min_len, max_len))
    limits = Limits(least, shape.max_len, optional_limit("max_results", max_results))
    criteria = Criteria(
        len(baskets),
        ratio("min_confidence", min_confidence, most=1),
        0.0 if min_lift is None else ratio("min_lift", min_lift),
        bool(drop_redundant),
    )
    constraints = antecedent, consequent, antecedent_has, consequent_has, max_antecedent
    unconstrained = all(given is None for given in constraints) and shape.min_len == 2

    def check_certain_rules(n_rules: float) -> None:
        # A rule that always holds has a lift of at least 1.
        if unconstrained and criteria.min_lift <= 1 and not drop_redundant:
            check_size(n_rules, limits.max_results)

    report(Mining(baskets, limits, algorithm))
    report(criteria)
    search = Search(baskets, criteria, limits, algorithm, threads, check_certain_rules)
    table = rules_table(find_rules(shape, search), baskets.vocabulary, len(baskets), threads)
    table = with_measures(table, len(baskets), columns, threads)
    if test is not None:
        table = significant(table, shape, test)
    found = Rules(table, len(baskets), least)
    report(found)
    return found
