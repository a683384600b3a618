"""What `Baskets` hold, however they were made, and the ways to pick some of it."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polars as pl

from shoal.association.columns import frame_of
from shoal.association.naming import codes_named
from shoal.association.numbering import rows_at
from shoal.association.opening import Connection
from shoal.association.rows import MISSING, as_sets
from shoal.association.spread.dealing import Dealt
from shoal.association.spread.rows import (
    AnyRows,
    Hand,
    SpreadRows,
    height,
    item_counts,
    picked,
    recoded,
)
from shoal.association.vocabulary import Encoded, Vocabulary
from shoal.compute.arrays import Array, frozen
from shoal.errors import InputError, TooLargeError
from shoal.tables.paths import FilePath
from shoal.tables.wording import counted

MOST_BASKETS = 2**31 - 1


class Collection:
    """Rows of codes, the items that those stand for, and the count of each."""

    def __init__(
        self,
        encoded: Encoded | Dealt,
        columns: dict[str, list[str]] | None = None,
        groups: pl.Series | None = None,
        item_of: dict[str, str] | None = None,
    ) -> None:
        if not isinstance(encoded, Encoded | Dealt):
            raise InputError(
                "Make baskets with Baskets.from_lists, from_long, from_onehot, from_table or read."
            )
        n_baskets = height(encoded.rows)
        if n_baskets > MOST_BASKETS:
            raise TooLargeError(f"There are {n_baskets:,} baskets. The limit is {MOST_BASKETS:,}.")
        self.columns = columns or {}
        self.groups = groups
        self.item_of = item_of or {}
        self.any_case = False
        self._connection: Connection | None = None
        self.path: FilePath | None = None
        self.vocabulary = encoded.vocabulary
        self.rows: AnyRows
        if isinstance(encoded, Dealt):
            self.rows, self.counts, self.groups = encoded.rows, encoded.rows.counts, encoded.groups
        else:
            self.rows, self.counts = as_sets(encoded.rows, encoded.items, len(self.vocabulary))

    def without(self, items: Any) -> Self:
        """Return the baskets less some items. A basket that is left empty still counts.

        Examples
        --------
        >>> from shoal import Baskets
        >>> Baskets.from_lists([["tea", "postage"], ["postage"]]).without("postage")
        <Baskets: 2 baskets, 1 item>
        """
        kept = np.ones(self.n_items, bool)
        kept[codes_named(self, "ignore_items", items)] = False
        codes = np.where(kept, np.cumsum(kept) - 1, MISSING)
        fewer = copy.copy(self)
        fewer.vocabulary = Vocabulary(rows_at(self.vocabulary.labels, np.flatnonzero(kept)))
        fewer.rows, fewer.counts = recoded(self.rows, codes, fewer.n_items)
        gone = set(rows_at(self.vocabulary.labels, np.flatnonzero(~kept)))
        fewer.columns = {
            column: [item for item in own if item not in gone]
            for column, own in self.columns.items()
        }
        return fewer

    def take(self, rows: Any) -> Self:
        """Return the baskets at the given places. They keep every item, if only with a count of 0.

        Examples
        --------
        >>> from shoal import Baskets
        >>> Baskets.from_lists([["tea"], ["jam"], ["tea"]]).take([0, 2]).counts
        array([0, 2])
        """
        if isinstance(self.rows, SpreadRows):
            raise InputError(
                "Baskets in parts have no order, so none can be taken by its place. Raise `memory` "
                "to hold the file, or pick the rows before the baskets are made."
            )
        try:
            places = np.arange(len(self))[rows].ravel()
        except IndexError as error:
            raise InputError(
                f"`rows` must be a slice, a mask, or places among {counted(len(self), 'basket')}."
            ) from error
        return self.where(lambda _: places)

    def where(self, choose: Callable[[Hand], Array]) -> Self:
        """Do as `take` does, with the places that `choose` gives, within each part if any."""
        some = copy.copy(self)
        if isinstance(self.rows, SpreadRows):
            some.rows = self.rows.where(choose)
        else:
            places = choose(Hand(self.rows))
            some.rows = picked(self.rows, places)
            some.groups = None if self.groups is None else self.groups.gather(places)
        some.counts = frozen(item_counts(some.rows, self.n_items))
        return some

    def __len__(self) -> int:
        return height(self.rows)

    @property
    def n_items(self) -> int:
        """The number of distinct items."""
        return len(self.vocabulary)

    def item_counts(self) -> pl.DataFrame:
        """Return each `item` with its `count` of baskets and its `support`, the commonest first."""
        order = np.argsort(-self.counts, kind="stable")
        counts = self.counts[order]
        items = self.vocabulary.column(self.vocabulary.cells[order])
        return frame_of({"item": items, "count": counts, "support": counts / max(len(self), 1)})

    def __repr__(self) -> str:
        return f"<Baskets: {counted(len(self), 'basket')}, {counted(self.n_items, 'item')}>"
