"""What the page says of frequent itemsets."""

from functools import partial
from typing import Any

import polars as pl

from shoal.association.ranking import best
from shoal.association.results import Mined
from shoal.report import plots
from shoal.report.blocks import Section, support_threshold
from shoal.report.figures import Figure, figure
from shoal.report.glossary import heading
from shoal.report.highlights import HIGHLIGHTS, of_itemset
from shoal.report.listing import (
    MOST_ROWS,
    Column,
    Listing,
    fitting,
    items_cell,
    number_cell,
    what_is_listed,
)
from shoal.report.plots.rules import bars_size
from shoal.report.run import python_call
from shoal.tables.wording import counted

_KINDS = {
    "closed": "Kept the closed sets: those that no item can join without lowering the count.",
    "maximal": "Kept the maximal sets: those that no item can join and still be that common.",
}


def itemsets_page(found: Mined) -> dict[str, Any]:
    """Return the content of the page."""
    noun, kind = found.noun, found.arguments.get("kind", "all")
    table = best(found, "count", MOST_ROWS)
    several = pl.col("itemset").list.len() > 1
    together = best(found, "count", 20, several)
    sets = counted(len(found), "frequent itemset" if kind == "all" else f"{kind} itemset")
    steps = [f"{support_threshold(found, 'sets of items')}."]
    steps += [_KINDS[kind]] if kind in _KINDS else []
    if found.arguments.get("max_len") is not None:
        steps.append(f"Kept the sets of up to {counted(found.arguments['max_len'], 'item')}.")
    if found.arguments.get("top") is not None:
        steps.append(f"Kept the {found.arguments['top']:,} most frequent.")
    lede = "These items are together most often."
    if together.is_empty():
        lede = "Each is a single item." if len(found) else "Nothing is that common."
    return {
        "kind": "Frequent itemsets",
        "headline": f"{sets} in {counted(found.n_baskets, noun)}",
        "lede": lede,
        "highlights": [of_itemset(row, noun) for row in together.head(HIGHLIGHTS).to_dicts()],
        "cautions": [] if len(found) else ["To find more, lower `min_support` or `min_count`."],
        "sections": [_listed(table, found)] if len(found) else [],
        "figures": [
            *_bars("The commonest items", table.filter(~several), noun),
            *_bars("The commonest combinations", together, noun),
        ],
        "steps": steps,
        "command": python_call("frequent_itemsets", "baskets", found.arguments),
    }


def _listed(table: pl.DataFrame, found: Mined) -> Section:
    columns = [
        Column("Set"),
        Column("Items", numeric=True, unit=1),
        Column(heading("count", found.noun), numeric=True),
        Column("Support", numeric=True),
    ]
    rows = fitting(
        [
            items_cell(items),
            number_cell("count", len(items)),
            number_cell("count", count),
            number_cell("support", support),
        ]
        for items, count, support in table.select("itemset", "count", "support").iter_rows()
    )
    return Section(
        "The itemsets",
        what_is_listed(len(rows), len(found), "the most frequent first"),
        Listing("itemsets", columns, rows, "Name an item"),
        [("Support", f"is the share of all {found.noun}s that have every item of the set.")],
    )


def _bars(title: str, table: pl.DataFrame, noun: str) -> list[Figure]:
    if table.is_empty():
        return []
    caption = f"The share of all {noun}s that have each."
    return [figure(title, caption, partial(plots.itemset_bars, table), bars_size(table.height))]
