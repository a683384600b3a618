"""The public door to rules with no threshold to choose."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from shoal.association.baskets import Baskets, as_baskets
from shoal.association.naming import codes_named
from shoal.association.origin import recorded
from shoal.association.rules.constraints import Items, read_shape, read_side
from shoal.association.rules.random_deal import sizes_can_explain
from shoal.association.spread.rows import Hand
from shoal.association.thresholds import ratio, whole_number
from shoal.compute.arrays import Array
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.workflows.discovery.account import account_of
from shoal.workflows.discovery.evidence import Standards
from shoal.workflows.discovery.groups import labelled, split, stacked
from shoal.workflows.discovery.result import Discovery
from shoal.workflows.discovery.search import Searched, search
from shoal.workflows.discovery.sentences import giants_dominate, giants_left_out
from shoal.workflows.discovery.sizes import dominant_giants
from shoal.workflows.discovery.support import FEWEST_BASKETS


@recorded
def discover_rules(
    baskets: Baskets | Iterable[Iterable[Any]],
    *,
    consequent: Items = None,
    antecedent: Items = None,
    antecedent_has: Items = None,
    ignore_items: Items = None,
    by: Iterable[Any] | None = None,
    max_len: int = 3,
    min_confidence: float = 0,
    min_lift: float = 0,
    alpha: float = 0.05,
    size_test: bool = True,
    max_basket: int | None = None,
    n_jobs: int | None = None,
) -> Discovery:
    """Find the rules X => y that chance does not explain, with no threshold to choose.

    The support is lowered until there are about 5,000 itemsets, but never under 10 baskets. A rule
    is kept if each item of X adds significantly to the rest, corrected for all the rules that there
    could have been. Of the rules made of the same items, only the most confident is kept.

    Parameters
    ----------
    baskets
        `Baskets`, or anything that `Baskets.from_lists` takes.
    consequent
        The outcome: an item, several, or a column of a table. Each gets a support of its own.
    antecedent, antecedent_has, ignore_items
        The items that X may be made of, that it must have, and that no rule may have.
    by
        A label for each basket, such as its segment, to find rules within each group. Baskets that
        were read with `by` have their labels already.
    max_len
        The most items in X and y together.
    min_confidence, min_lift
        The least confidence and lift of a rule. By default there are none.
    alpha
        The most chance there may be that any of the rules is a fluke.
    size_test
        Whether items must meet more often than they would if all were dealt at random to baskets
        of the same sizes. Otherwise they need only meet more often than independent items.
    max_basket
        Leave out the baskets with more items than this.
    n_jobs
        The number of threads, by default one for each core. It never changes the result.

    Returns
    -------
    Discovery
        The rules, those with the most leverage first, and the settings that were chosen.

    Examples
    --------
    >>> baskets = [["tea", "scone"]] * 40 + [["tea"]] * 20 + [["coffee"]] * 60
    >>> found = discover_rules(baskets)
    >>> found.headline
    '1 significant rule in 120 baskets (3 items).'
    >>> found.shortlist().select("antecedent", "consequent", "confidence", "base_rate").rows()
    [(['scone'], ['tea'], 1.0, 0.5)]
    """
    threads, max_len = Threads(n_jobs), whole_number("max_len", max_len, least=2)
    baskets = labelled(as_baskets(baskets), by)
    standards = Standards(
        ratio("alpha", alpha, most=1),
        ratio("min_confidence", min_confidence, most=1),
        ratio("min_lift", min_lift),
        bool(size_test) and sizes_can_explain(baskets),
    )
    n_given = len(baskets)
    if max_basket is not None:
        baskets = baskets.where(partial(_within, whole_number("max_basket", max_basket, least=2)))
        if len(baskets) == 0:
            raise InputError(f"No basket has as few as {max_basket} items. Raise `max_basket`.")
    left = read_side(baskets, "antecedent", antecedent, antecedent_has, None)
    right = read_side(baskets, "consequent", consequent, None, 1)
    shape = read_shape(baskets, left, right, FEWEST_BASKETS, ignore_items, (2, max_len))
    narrow = shape.left if antecedent is not None and not left.required else None
    narrow = narrow if consequent is None else shape.right
    outcomes = [] if consequent is None else codes_named(baskets, "consequent", consequent)

    groups = split(baskets)
    standards = standards._replace(n_groups=len(groups))
    found: dict[str | None, Searched] = {}
    for name, own in groups.items():
        found[name] = search(own, shape, narrow, standards, threads)
        report(Progress("Searching groups", len(found), len(groups)))

    rules = stacked({name: searched.rules for name, searched in found.items()})
    account = account_of(baskets, groups, found, outcomes, max_len, standards)
    if max_basket is not None:
        account.settings.insert(0, giants_left_out(n_given - len(baskets), max_basket))
    elif giants := dominant_giants(baskets):
        account.cautions.append(giants_dominate(giants))
    discovery = Discovery(rules, account)
    discovery.source = baskets.path
    report(discovery)
    return discovery


def _within(size: int, hand: Hand) -> Array:
    return np.flatnonzero(np.diff(hand.rows.starts) <= size)
