"""Dask's bags, series, data frames and arrays to baskets in parts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from shoal.association.files import Read, Request
from shoal.association.onehot import encode_onehot
from shoal.association.spread.attributes import deal_attributes
from shoal.association.spread.dealing import Lines, as_written, deal, lines_of_rows
from shoal.association.spread.orders import deal_orders
from shoal.association.spread.rows import Allowance
from shoal.association.vocabulary import Encoded
from shoal.compute.parts import Place
from shoal.compute.remote import Remote, has_workers
from shoal.errors import InputError
from shoal.tables.line_columns import LineColumns
from shoal.tables.opening import allowed, dask_table


def _allowance() -> Allowance:
    return Allowance(allowed(None), is_remote=has_workers(), is_given=False)


def from_lists(collection: Any, encode: Callable[[Any], Encoded]) -> Read:
    """Take a bag or a series of baskets, or a data frame with only such a column."""
    if hasattr(collection, "columns"):
        if len(collection.columns) != 1:
            raise InputError(
                "Expected lists of items, but got a table. Use Baskets.from_long for order lines, "
                "Baskets.from_onehot for a column per item, Baskets.from_table for attributes, or "
                "pass the one column that holds lists."
            )
        collection = collection[collection.columns[0]]
    return _from_blocks(collection, encode)


def from_onehot(matrix: Any, items: Sequence[Any] | None) -> Read:
    """Take an array or a data frame with a column for each item."""
    return _from_blocks(matrix, partial(encode_onehot, names=items))


def _from_blocks(collection: Any, encode: Callable[[Any], Encoded]) -> Read:
    if hasattr(collection, "chunks"):
        whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
        blocks = list(np.ravel(whole_rows.to_delayed()))
    else:
        blocks = collection.to_delayed()
    return Read(deal(Remote(blocks), partial(_lines, encode), as_written, _allowance()))


def _lines(encode: Callable[[Any], Encoded], block: Any, place: Place) -> Lines:
    return lines_of_rows(encode(block), None, place)


def from_long(frame: Any, columns: LineColumns, by: str | None) -> Read:
    """Take a data frame of order lines."""
    large = dask_table(frame, names=[*columns.named(), *filter(None, [by])], as_given=True)
    by = None if by is None else large.sample.find(by)
    return deal_orders(large, columns.found_in(large.sample), by, _allowance())


def from_table(frame: Any, request: Request) -> Read:
    """Take a data frame of attributes."""
    return deal_attributes(dask_table(frame), request, _allowance())
