"""The first few rows of a result in some order, found without sorting the rest."""

import numpy as np
import polars as pl

from shoal.association.results import RISING, Result

TIES = ("count", "confidence")
"""What decides between rows that are equal by the measure to sort by. After that, their items."""


def best(found: Result, by: str, count: int, where: pl.Expr | None = None) -> pl.DataFrame:
    """Return the first `count` rows `where` holds, as a sort by `by` and `TIES` would."""
    table = found.to_polars()
    if count == 0:
        return table.clear()
    keys = [name for name in dict.fromkeys([by, *TIES]) if name in table]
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
    chosen[sure] = chosen[tied] = True
    return found.with_frame(table.filter(chosen)).sort(keys).head(count).to_polars()
