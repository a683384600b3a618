"""Baskets split into groups, such as segments, shops or months."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from shoal.association.baskets import Baskets
from shoal.association.rows import MISSING
from shoal.association.spread.rows import Hand, SpreadRows
from shoal.association.vocabulary import encode_values
from shoal.compute.arrays import Array
from shoal.errors import InputError, TooLargeError
from shoal.tables.wording import counted, warn

MOST_GROUPS = 1_000


def labelled(baskets: Baskets, by: Iterable[Any] | None) -> Baskets:
    """Return the baskets with a label each from `by` as their `groups`, if that is given."""
    if by is None:
        return baskets
    if isinstance(by, str | bytes) or not isinstance(by, Iterable):
        raise InputError(
            "Here `by` takes a label for each basket. To group by a column, give `by` to "
            "Baskets.read, from_long or from_table."
        )
    if isinstance(baskets.rows, SpreadRows):
        raise InputError(
            "Baskets in parts have no order, so `by` cannot label them. Give a column as `by` to "
            "Baskets.read, from_long or from_table."
        )
    codes, names = encode_values(list(by))
    if len(codes) != len(baskets):
        raise InputError(
            f"`by` has {counted(len(codes), 'label')} for {counted(len(baskets), 'basket')}. "
            "Give one for each."
        )
    places = pl.Series(codes).replace(MISSING, None)
    baskets = copy(baskets)
    baskets.groups = names.labels.cast(pl.String).gather(places)
    return baskets


def split(baskets: Baskets) -> dict[str | None, Baskets]:
    """Return the baskets of each group, the largest first, or all under None if there are none."""
    if baskets.groups is None:
        return {None: baskets}
    members = pl.DataFrame({"group": baskets.groups}).with_row_index().drop_nulls()
    groups = members.group_by("group").agg("index")
    if groups.is_empty():
        raise InputError("`by` puts no basket in a group: it has only gaps.")
    if groups.height > MOST_GROUPS:
        raise TooLargeError(
            f"`by` makes {groups.height:,} groups, and the limit is {MOST_GROUPS:,}. "
            "Group by something that has fewer values."
        )
    if isinstance(baskets.rows, SpreadRows):
        found = {
            name: baskets.where(partial(_in_group, n)) for n, name in enumerate(baskets.groups)
        }
    else:
        found = {name: baskets.take(own.to_numpy()) for name, own in zip(*groups, strict=True)}
    if n_left_out := len(baskets) - sum(map(len, found.values())):
        warn(f"Left out {counted(n_left_out, 'basket')} with no value for `by`.")
    names = sorted(found, key=lambda name: (-len(found[name]), name))
    return {name: found[name] for name in names if len(found[name])}


def _in_group(number: int, hand: Hand) -> Array:
    return np.flatnonzero(hand.groups == number)


def stacked(tables: dict[str | None, pl.DataFrame]) -> pl.DataFrame:
    """Join the rules of each group, with its name in a first column `group`."""
    if None in tables:
        return tables[None]
    return pl.concat(
        table.select(pl.repeat(name, table.height, dtype=pl.String).alias("group"), pl.all())
        for name, table in tables.items()
    )
