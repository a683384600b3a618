"""What `shoal itemsets` and `shoal rules` share: reading baskets, and showing the best results."""

from collections.abc import Sequence

import polars as pl

from shoal.association.baskets import Baskets
from shoal.association.itemsets.frequent import frequent_itemsets
from shoal.association.results import Itemsets, Result, Rules
from shoal.cli.options import split_names
from shoal.cli.screen import Screen, percent
from shoal.tables.spelling import warn_of_lookalikes
from shoal.tables.wording import counted, shortened


def read_baskets(
    file: str, basket: list[str] | None, item: str | None, separator: str | None, encoding: str
) -> Baskets:
    """Read the file as the flags describe it."""
    baskets = Baskets.read(
        file, basket=split_names(basket), item=item, separator=separator, encoding=encoding
    )
    warn_of_lookalikes(baskets.item_counts()["item"])
    return baskets


def show_itemsets(screen: Screen, baskets: Baskets, found: Itemsets, show: int) -> None:
    """Save the itemsets if asked, and print the most frequent."""
    best = _save_and_take_best(screen, found, ["count"], show)
    screen.say(f"{counted(len(found), 'itemset')} {_threshold(baskets, found)}.")
    if len(found) == 0:
        screen.say(_best_support(baskets))
    if best.height:
        screen.table(
            ["itemset", "count", "support"],
            (
                [_items(row["itemset"]), f"{row['count']:,}", percent(row["support"])]
                for row in best.iter_rows(named=True)
            ),
        )
        _say_what_is_hidden(screen, found, best, "most frequent")


def show_rules(
    screen: Screen,
    baskets: Baskets,
    found: Rules,
    show: int,
    sort: str,
    min_confidence: float,
    min_lift: float | None,
) -> None:
    """Save the rules if asked, and print those that are highest by the measure `sort`."""
    best = _save_and_take_best(screen, found, [sort, "count", "confidence"], show)
    lift = "" if min_lift is None else f" and lift at least {min_lift:g}"
    screen.say(
        f"{counted(len(found), 'rule')} {_threshold(baskets, found)}, "
        f"with confidence at least {100 * min_confidence:g}%{lift}."
    )
    if len(found) == 0:
        screen.say(_why_no_rule(baskets, found.min_count, min_lift))
    if best.height:
        screen.table(
            ["baskets with", "also have", "count", "support", "confidence", "lift"],
            (
                [
                    _items(row["antecedent"]),
                    _items(row["consequent"]),
                    f"{row['count']:,}",
                    percent(row["support"]),
                    percent(row["confidence"]),
                    f"{row['lift']:,.2f}",
                ]
                for row in best.iter_rows(named=True)
            ),
            words=2,
        )
        _say_what_is_hidden(screen, found, best, f"with the highest {sort}")


def _save_and_take_best(screen: Screen, found: Result, by: list[str], show: int) -> pl.DataFrame:
    if screen.output is not None:
        ordered = found.sort(by).to_polars()
        screen.save(ordered)
        return ordered.head(show)
    # Sorting millions of rows to show twenty would take longer than finding them.
    frame = found.to_polars()
    contenders = frame.filter(pl.col(by[0]) >= pl.col(by[0]).top_k(min(show, len(found))).min())
    return type(found)(contenders, found.n_baskets, found.min_count).sort(by).to_polars().head(show)


def _threshold(baskets: Baskets, found: Result) -> str:
    return (
        f"in at least {found.min_count:,} of {counted(len(baskets), 'basket')} "
        f"({counted(baskets.n_items, 'item')})"
    )


def _items(items: Sequence[object]) -> str:
    names = (shortened(str(item)) for item in items)
    return ", ".join(f'"{name}"' if "," in name else name for name in names)


def _say_what_is_hidden(screen: Screen, found: Result, best: pl.DataFrame, which: str) -> None:
    if best.height < len(found):
        screen.say()
        more = " Use --show N for more, or -o FILE for all." if screen.output is None else ""
        screen.say(f"These are the {best.height:,} {which}.{more}")


def _best_support(baskets: Baskets) -> str:
    if len(baskets) == 0 or baskets.n_items == 0:
        return "The baskets hold no items."
    item, count, support = baskets.item_counts().row(0)
    return (
        f"The best support is {count:,}/{len(baskets):,} ({percent(support)}), for "
        f"{_items([item])}. Lower --min-support or --min-count."
    )


def _why_no_rule(baskets: Baskets, min_count: int, min_lift: float | None) -> str:
    sets = frequent_itemsets(baskets, min_count=min_count, max_len=2, max_results=None).to_polars()
    if sets.is_empty():
        return _best_support(baskets)
    if sets["itemset"].list.len().max() == 1:
        return "No two items are together that often. Lower --min-support or --min-count."
    lift = "" if min_lift is None else " or --min-lift"
    return (
        f"Some items are together that often, but not that reliably. Lower --min-confidence{lift}."
    )
