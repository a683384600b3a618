"""Showing itemsets, and what the summaries of all the basket commands share."""

from collections.abc import Sized

import polars as pl

from shoal.association import ranking
from shoal.association.baskets import Baskets
from shoal.association.results import Itemsets, Result
from shoal.association.rules.wording import item_names
from shoal.cli.screen import Screen
from shoal.tables.wording import counted, percent


def show_itemsets(
    screen: Screen, baskets: Baskets, found: Itemsets, show: int, kind: str, is_top: bool
) -> None:
    """Save the itemsets if asked, and print the most frequent."""
    if screen.output is not None:
        screen.save(found.sort("count").to_polars())
    best = ranking.best(found, "count", show)
    noun = "itemset" if kind == "all" else f"{kind} itemset"
    which = f"most frequent {noun}" if is_top else noun
    screen.say(f"{counted(len(found), which)} {threshold(baskets, found)}.")
    if len(found) == 0:
        too_long = baskets.counts.max(initial=0) >= found.min_count
        screen.say(f"Every {noun} is longer than --max-len." if too_long else best_support(baskets))
    if best.height:
        screen.table(
            ["itemset", "count", "support"],
            (
                [item_names(row["itemset"]), f"{row['count']:,}", percent(row["support"])]
                for row in best.iter_rows(named=True)
            ),
        )
        say_what_is_hidden(screen, found, best, "most frequent")


def threshold(baskets: Baskets, found: Result) -> str:
    """Say what support the results have."""
    return (
        f"in at least {found.min_count:,} of {counted(len(baskets), 'basket')} "
        f"({counted(baskets.n_items, 'item')})"
    )


def say_what_is_hidden(screen: Screen, found: Sized, best: pl.DataFrame, which: str) -> None:
    """Point out that only the `best` rows were shown, if there are more."""
    if best.height < len(found):
        screen.say()
        more = " Use --show N for more, or -o FILE for all." if screen.output is None else ""
        screen.say(f"These are the {best.height:,} {which}.{more}")


def best_support(baskets: Baskets) -> str:
    """Say how far the threshold must fall for anything to be found."""
    if len(baskets) == 0 or baskets.n_items == 0:
        return "The baskets hold no items."
    item, count, support = baskets.item_counts().row(0)
    return (
        f"The best support is {count:,}/{len(baskets):,} ({percent(support)}), for "
        f"{item_names([item])}. Lower --min-support or --min-count."
    )
