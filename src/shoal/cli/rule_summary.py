"""Showing the best rules, or what to change if there are none."""

from collections.abc import Callable
from typing import Any

import polars as pl

from shoal.association.baskets import Baskets
from shoal.association.itemsets.frequent import frequent_itemsets
from shoal.association.results import RISING, Rules
from shoal.association.rules.measures import EXTRA, Measures
from shoal.association.rules.negative import DEFAULT_ALPHA, MIN_EXPECTED
from shoal.association.rules.positive import DEFAULT_CONFIDENCE
from shoal.cli.basket_summary import (
    best_support,
    item_names,
    save_and_take_best,
    say_what_is_hidden,
    threshold,
)
from shoal.cli.screen import Screen, percent
from shoal.compute.parameters import one_of
from shoal.tables.wording import counted

_CORRECTED = {"bonferroni": " (Bonferroni)", "bh": " (Benjamini-Hochberg)", "none": ""}
_NARROWING = ("antecedent", "consequent", "antecedent_has", "consequent_has", "ignore_items")
_UNSHOWN = ("antecedent", "consequent", "antecedent_negated", "consequent_negated")

# Up to this many outcomes, their base rates fit on a line.
_FEW_OUTCOMES = 8


# With any of these, it matters which side of a pair is which.
_ONE_WAY = {"forms", "antecedent", "consequent", "antecedent_has", "consequent_has"}


def sorting_measures(sort: str) -> list[str]:
    """Return the further column, if any, that rules need in order to be sorted by `sort`."""
    one_of("sort", sort, [*Measures._fields, *EXTRA])
    return [sort] if sort in EXTRA else []


def show_rules(
    screen: Screen, baskets: Baskets, found: Rules, show: int, sort: str, settings: dict[str, Any]
) -> None:
    """Save the rules if asked, and print the best by the measure `sort`."""
    best = save_and_take_best(screen, found, [sort, "count", "confidence"], show)
    settings = {"min_confidence": DEFAULT_CONFIDENCE} | settings
    rules = counted(len(found), "non-redundant rule" if settings["drop_redundant"] else "rule")
    screen.say(f"{rules} {threshold(baskets, found)}{_conditions(settings)}.")
    _show_base_rates(screen, baskets, settings.get("consequent", ()))
    if len(found) == 0:
        screen.say(_why_no_rule(baskets, found.min_count, settings))
    subject = "rows with" if baskets.columns else "baskets with"
    _show_table(screen, found, best, [subject, "also have"], sort, settings)


def show_negative_rules(
    screen: Screen, baskets: Baskets, found: Rules, show: int, sort: str, settings: dict[str, Any]
) -> None:
    """Do as `show_rules` does. By default a pair's four rules are shown as one row."""
    best = save_and_take_best(screen, found, [sort, "count", "confidence"], show)
    settings = {"alpha": DEFAULT_ALPHA} | settings
    screen.say(
        f"{counted(len(found), 'negative rule')} in {counted(len(baskets), 'basket')} "
        f"({counted(baskets.n_items, 'item')}){_conditions(settings)}."
    )
    if len(found) == 0:
        screen.say(_why_no_negative_rule(settings))
    elif (
        settings.keys() & _ONE_WAY
        or sort != "p_value"
        or settings["alpha"] is None
        or _extra(settings)
    ):
        _show_table(screen, found, best, ["if", "then"], sort, settings)
    elif show:
        _show_pairs(screen, found, show)


def _conditions(settings: dict[str, Any]) -> str:
    floors = []
    if "min_confidence" in settings:
        floors.append(f"confidence at least {100 * settings['min_confidence']:g}%")
    if "min_lift" in settings:
        floors.append(f"lift at least {settings['min_lift']:g}")
    text = f", with {' and '.join(floors)}" if floors else ""
    if settings.get("alpha") is not None:
        text += f", significant at {settings['alpha']:g}{_CORRECTED[settings['correction']]}"
    return text


def _show_base_rates(screen: Screen, baskets: Baskets, consequent: list[str]) -> None:
    """Say how common each chosen outcome is, which is what a confidence must be compared with."""
    outcomes = [item for name in consequent for item in baskets.columns.get(name, [name])]
    if 0 < len(outcomes) <= _FEW_OUTCOMES:
        counts = baskets.item_counts().filter(pl.col("item").cast(pl.String).is_in(outcomes))
        rates = (f"{item_names([item])} {percent(share)}" for item, _, share in counts.rows())
        screen.say(f"Base rates: {', '.join(rates)}.")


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
        [_side(row, "antecedent"), _side(row, "consequent"), *(figure(n, row[n]) for n in names)]
        for row in best.iter_rows(named=True)
    )
    screen.table([*titles, *names], rows, words=2)
    end = "lowest" if sort in RISING else "highest"
    say_what_is_hidden(screen, found, best, f"with the {end} {sort}")


def _side(row: dict[str, Any], side: str) -> str:
    names = item_names(row[side])
    if not row.get(f"{side}_negated"):
        return names
    return f"not {names}" if len(row[side]) == 1 else f"not all of {names}"


def figure(name: str, value: float | None) -> str:
    """Write a value of the column `name` for a summary."""
    formats: dict[str, Callable[[float], str]] = {
        "support": percent,
        "confidence": percent,
        "lift": "{:,.2f}".format,
    }
    if value is None:
        return ""
    if name in formats:
        return formats[name](value)
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.3g}"


def _show_pairs(screen: Screen, found: Rules, show: int) -> None:
    """Print each pair once, from whichever of its rules comes first."""
    n, rules = found.n_baskets, found.with_measures(["antecedent_count", "consequent_count"])
    lacking_x, count = pl.col("antecedent_negated"), pl.col("count")
    x, y = pl.col("antecedent_count"), pl.col("consequent_count")
    left, right = pl.col("antecedent"), pl.col("consequent")
    in_order = left.list.first() < right.list.first()
    pairs = (
        rules.to_polars()
        .select(
            first=pl.when(in_order).then(left).otherwise(right),
            second=pl.when(in_order).then(right).otherwise(left),
            together=pl.when(lacking_x).then(y - count).otherwise(x - count),
            expected=pl.when(lacking_x).then((n - x) * y).otherwise(x * (n - y)) / n,
            p_adjusted="p_adjusted",
        )
        .unique(["first", "second"])
        .sort("p_adjusted", pl.col("together") - pl.col("expected"), "first", "second")
    )
    verb = "is" if pairs.height == 1 else "are"
    screen.say(f"They describe {counted(pairs.height, 'pair')} that {verb} rarely together.")
    rows = (
        [item_names(first), item_names(second), f"{together:,}", f"{expected:,.1f}", f"{p:.2g}"]
        for first, second, together, expected, p in pairs.head(show).rows()
    )
    screen.table(["baskets with", "seldom have", "together", "by chance", "p_adjusted"], rows, 2)
    say_what_is_hidden(screen, pairs, pairs.head(show), "most significant")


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
