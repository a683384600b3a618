"""Which rules lead a page or a network."""

import polars as pl

from shoal.association.ranking import best
from shoal.association.results import RISING, Rules
from shoal.workflows.discovery.result import Discovery

# Where several are in order, as these two always are together, the earlier names the order.
_ALIKE = {"support": "count", "p_adjusted": "p_value"}


def order_of(found: Rules) -> str:
    """Return the measure by which `found` has been sorted, or else the usual one for its kind."""
    table = found.to_polars()
    for column in table.select(pl.selectors.numeric()):
        rising = column.name in RISING
        ends = column.gather([0, -1]) if len(column) > 2 else column.clear()
        if ends.n_unique() == 2 and column.is_sorted(descending=not rising, nulls_last=True):
            return _ALIKE.get(column.name, column.name)
    return "p_value" if {"antecedent_negated", "p_value"} <= set(table.columns) else "lift"


def leading(found: Rules, by: str, count: int) -> pl.DataFrame:
    """Return the first `count` rules to show. Those of a discovery begin with its shortlist."""
    if not isinstance(found, Discovery):
        return best(found, by, count)
    table = pl.concat([found.shortlist(), found.to_polars().head(count)])
    identity = [name for name in ("group", "antecedent", "consequent") if name in table]
    return table.unique(identity, keep="first", maintain_order=True).head(count)


def distinct(rules: pl.DataFrame) -> pl.DataFrame:
    """Pass over each rule that only rearranges the items of an earlier one."""
    items = pl.concat_list("antecedent", "consequent").list.sort()
    return rules.filter(pl.struct(items, pl.col("^group$")).is_first_distinct())
