"""Showing the best rules, or what to change if there are none."""

from typing import Any

import numpy as np
import polars as pl

from shoal.association import ranking
from shoal.association.baskets import Baskets
from shoal.association.itemsets.frequent import frequent_itemsets
from shoal.association.results import RISING, Rules
from shoal.association.rules.measures import EXTRA, Measures
from shoal.association.rules.negative import DEFAULT_ALPHA, MIN_EXPECTED
from shoal.association.rules.random_deal import sizes_can_explain
from shoal.association.rules.wording import conditions, figure, item_names, rare_pairs, side
from shoal.association.spread.rows import size_counts
from shoal.cli.basket_summary import best_support, say_what_is_hidden, threshold
from shoal.cli.screen import Screen
from shoal.compute.arrays import Array
from shoal.compute.parameters import one_of
from shoal.errors import InputError
from shoal.tables.wording import counted
from shoal.workflows.discovery.sentences import base_rates_in_words
from shoal.workflows.discovery.shortlist import novel_first

_NARROWING = ("antecedent", "consequent", "antecedent_has", "consequent_has", "ignore_items")
_UNSHOWN = ("antecedent", "consequent", "antecedent_negated", "consequent_negated")

# Sizes, or lifts, that differ by less than this share are alike.
_ALIKE = 0.1

# With any of these, it matters which side of a pair is which.
_ONE_WAY = {"forms", "antecedent", "consequent", "antecedent_has", "consequent_has"}


def sorting_measures(sort: str, is_tested: bool) -> list[str]:
    """Return the further column, if any, that rules need in order to be sorted by `sort`."""
    one_of("sort", sort, [*Measures._fields, *EXTRA, "p_adjusted"])
    if sort == "p_adjusted" and not is_tested:
        raise InputError("Only tested rules have a p_adjusted to `sort` by. Give `alpha=0.05`.")
    return [sort] if sort in EXTRA else []


def show_rules(
    screen: Screen, baskets: Baskets, found: Rules, show: int, sort: str, settings: dict[str, Any]
) -> None:
    """Print the best rules by the measure `sort`."""
    best = ranking.best(found, sort, show)
    rules = counted(len(found), "non-redundant rule" if "drop_redundant" in settings else "rule")
    screen.say(f"{rules} {threshold(baskets, found)}{conditions(settings, negative=False)}.")
    _show_base_rates(screen, baskets, settings.get("consequent", ()))
    if len(found) == 0:
        screen.say(_why_no_rule(baskets, found.min_count, settings))
    _show_table(screen, found, best, [f"{found.noun}s with", "also have"], sort, settings)


def show_negative_rules(
    screen: Screen, baskets: Baskets, found: Rules, show: int, sort: str, settings: dict[str, Any]
) -> None:
    """Do as `show_rules` does. By default a pair's four rules are shown as one row."""
    best = ranking.best(found, sort, show)
    settings = {"alpha": DEFAULT_ALPHA} | settings
    screen.say(
        f"{counted(len(found), 'negative rule')} in {counted(len(baskets), found.noun)} "
        f"({counted(baskets.n_items, 'item')}){conditions(settings, negative=True)}."
    )
    if len(found) == 0:
        _say_if_cramped(screen, baskets, settings)
        screen.say(_why_no_negative_rule(settings))
    elif (
        settings.keys() & _ONE_WAY
        or sort not in RISING
        or settings["alpha"] is None
        or _extra(settings)
    ):
        _show_table(screen, found, best, ["if", "then"], sort, settings)
    elif show:
        _show_pairs(screen, baskets, found, show, settings)


def _show_base_rates(screen: Screen, baskets: Baskets, consequent: list[str]) -> None:
    """Say how common each chosen outcome is, which is what a confidence must be compared with."""
    outcomes = [item for name in consequent for item in baskets.columns.get(name, [name])]
    counts = baskets.item_counts().filter(pl.col("item").cast(pl.String).is_in(outcomes))
    if counts.height:
        screen.say(base_rates_in_words({str(item): share for item, _, share in counts.rows()}))


def _extra(settings: dict[str, Any]) -> bool:
    return any(name != "p_value" for name in settings["measures"])


def _show_table(
    screen: Screen,
    found: Rules,
    best: pl.DataFrame,
    titles: list[str],
    sort: str,
    settings: dict[str, Any],
) -> None:
    if best.is_empty():
        return
    unasked = {"leverage", "p_value"} - {sort, *settings["measures"]}
    if "all" in settings["measures"]:
        unasked = set()
    names = [name for name in best.columns if name not in (*_UNSHOWN, *unasked)]
    rows = (
        [side(row, "antecedent"), side(row, "consequent"), *(figure(n, row[n]) for n in names)]
        for row in best.iter_rows(named=True)
    )
    screen.table([*titles, *names], rows, words=2)
    end = "lowest" if sort in RISING else "highest"
    say_what_is_hidden(screen, found, best, f"with the {end} {sort}")


def _show_pairs(
    screen: Screen, baskets: Baskets, found: Rules, show: int, settings: dict[str, Any]
) -> None:
    """Print each pair once."""
    pairs = rare_pairs(found)
    verb = "is" if pairs.height == 1 else "are"
    screen.say(f"They describe {counted(pairs.height, 'pair')} that {verb} rarely together.")
    mean, square = _mean_and_mean_square(size_counts(baskets.rows))
    are_alike = square - mean**2 < (_ALIKE * mean) ** 2
    never = pairs["together"] == 0
    contenders = pairs
    if not baskets.columns and are_alike and 0 < never.sum() < len(never):
        contenders = pairs.filter(~never)
        screen.say(
            f"Not shown are the {never.sum():,} that never meet. The baskets look like rows of a "
            "table, in which two values of one attribute cannot."
        )
    else:
        _say_if_cramped(screen, baskets, settings)
    items = contenders.select(pl.concat_list("first", "second")).to_series().to_list()
    best = contenders[sorted(novel_first(items)[:show])]
    rows = (
        [item_names(x), item_names(y), f"{both:,}", f"{expected:,.1f}", figure("p_adjusted", p)]
        for x, y, both, expected, p in best.rows()
    )
    titles = [f"{found.noun}s with", "seldom have", "together", "by chance", "p_adjusted"]
    screen.table(titles, rows, words=2)
    say_what_is_hidden(screen, pairs, best, "most significant, chosen for variety")


def _mean_and_mean_square(heights: Array) -> tuple[float, float]:
    shares, sizes = heights / heights.sum(), np.arange(len(heights))
    return float(shares @ sizes), float(shares @ sizes**2)


def _say_if_cramped(screen: Screen, baskets: Baskets, settings: dict[str, Any]) -> None:
    mean, square = _mean_and_mean_square(size_counts(baskets.rows))
    if not (mean and sizes_can_explain(baskets)) or settings["alpha"] is None:
        return
    # The lift of two rare items, if all were dealt at random to baskets of these sizes.
    if (room := (square - mean) / mean**2) < 1 - _ALIKE:
        allowed = " The test allows for that, unless you give --no-size-test."
        screen.say(
            "Baskets this small leave little room: even unrelated items meet only about "
            f"{room:.0%} as often as by chance." + allowed * settings.get("size_test", True)
        )


def _why_no_rule(baskets: Baskets, min_count: int, settings: dict[str, Any]) -> str:
    sets = frequent_itemsets(baskets, min_count=min_count, max_len=2, max_results=None).to_polars()
    if sets.is_empty():
        return best_support(baskets)
    if sets["itemset"].list.len().max() == 1:
        return "No two items are together that often. Lower --min-support or --min-count."
    lower = "--min-confidence" + (" or --min-lift" if "min_lift" in settings else "")
    if "alpha" in settings:
        return (
            "No rule that meets the thresholds can be told from chance. Leave out --alpha to see "
            f"any there are, or lower {lower}."
        )
    if any(name in settings for name in (*_NARROWING, "min_len")):
        return f"Lower --min-support or --min-count, lower {lower}, or allow more items or lengths."
    return f"Some items are together that often, but not that reliably. Lower {lower}."


def _why_no_negative_rule(settings: dict[str, Any]) -> str:
    if settings["alpha"] is None:
        return "Lower the thresholds, or allow more items."
    expected = settings.get("min_expected", MIN_EXPECTED)
    return (
        f"Of the pairs that chance would put in {expected:g} baskets or more, none differs from "
        "that significantly and meets the thresholds. To widen the search, lower --min-expected or "
        "give --correction bh."
    )
