"""The best few rows of a result, found without sorting the rest."""

import numpy as np
import polars as pl

from shoal.association.results import RISING, Result, Rules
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


def best(found: Result, by: str, count: int, where: pl.Expr | None = None) -> pl.DataFrame:
    """Return the best `count` rows `where` holds, by `by` and then by count and confidence."""
    table = found.to_polars()
    keys = [name for name in dict.fromkeys([by, "count", "confidence"]) if name in table]
    sure, tied = np.arange(0), np.arange(table.height)
    if where is not None:
        tied = np.flatnonzero(table.select(where).to_series().to_numpy())
    for key in keys:
        places = count - len(sure)
        if len(tied) <= places:
            break
        merit = (table[key] * (-1.0 if key in RISING else 1.0)).fill_null(-np.inf)
        merit = merit if len(tied) == len(merit) else merit.gather(tied)
        bar = merit.top_k(places).min()
        sure = np.concatenate([sure, tied[(merit > bar).to_numpy()]])
        tied = tied[(merit == bar).to_numpy()]
    # Taking rows by number would first copy all the lists of items into one chunk.
    chosen = np.zeros(table.height, bool)
    chosen[sure] = chosen[tied[: count - len(sure)]] = True
    return found.with_frame(table.filter(chosen)).sort(keys).to_polars()
