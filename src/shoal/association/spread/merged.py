"""Order lines in parts where only an order's first line names it, as under merged cells.

The rule is that of `first_lines`. An order may run on into later parts, which are told its id.
"""

from collections.abc import Callable
from functools import partial

import polars as pl

from shoal.compute.parts import Place
from shoal.tables.large import LargeTable
from shoal.tables.order_lines import is_named, named_above, warn_of_merged
from shoal.tables.shares import gathered, shares_of
from shoal.tables.table import Table
from shoal.tables.wording import collected

Heads = Callable[[Table], pl.DataFrame]
"""From some lines to the columns of their ids, and then any others that an order's lines share."""


def running_orders(large: LargeTable, heads: Heads, ids: list[str]) -> list[pl.DataFrame] | None:
    """Return the `heads` of the order that runs into each part, or None if no cells are merged."""
    if not large.sample.is_text:
        return None
    with collected():
        sampled, first = (heads(own)[:, : len(ids)] for own in (large.sample, large.first))
    if not all(column.has_nulls() for column in sampled) or not is_named(first).head(1).any():
        return None
    if first.filter(is_named(first)).is_duplicated().any():
        return None
    summaries: list[tuple[pl.DataFrame, int]] = []
    step = partial(_deal_ids, heads, len(ids), len(large.sources))
    hands = large.parts.shuffled(step, summaries.append, "Looking for merged cells")
    n_unnamed = sum(n_lines for _, n_lines in summaries)
    if not n_unnamed or any(hands.map(_has_repeats, "Looking for merged cells")):
        return None
    warn_of_merged(n_unnamed, ids)
    running = [summaries[0][0].clear()]
    for last, _ in summaries:
        running.append(last if last.height else running[-1])
    return running


def filled(heads: pl.DataFrame, n_ids: int, running: pl.DataFrame) -> pl.DataFrame:
    """Give each line the ids of its order's first line, and fill its other gaps from there."""
    lines = pl.concat([running, heads])
    above = lines[named_above(is_named(lines[:, :n_ids]))]
    shared = (own.zip_with(own.is_not_null(), above[own.name]) for own in lines[:, n_ids:])
    return above.with_columns(shared).slice(running.height)


def _deal_ids(
    heads: Heads, n_ids: int, n_hands: int, table: Table, _: Place
) -> tuple[tuple[pl.DataFrame, int], list[bytes]]:
    lines = heads(table)
    firsts = lines.filter(is_named(lines[:, :n_ids]))
    ids = firsts[:, :n_ids]
    shares = shares_of(ids, ids.get_columns(), n_hands)
    return (firsts.tail(1), lines.height - firsts.height), shares


def _has_repeats(shares: list[bytes], _: Place) -> bool:
    ids = gathered(shares)
    return ids is not None and ids.is_duplicated().any()
