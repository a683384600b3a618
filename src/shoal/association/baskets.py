"""Baskets of items, encoded once so that they can be mined many times."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from shoal.association.cells import encode_cells
from shoal.association.frames import (
    encode_lines,
    encode_list_column,
    line_columns,
    list_column,
    polars_columns,
    with_named_categories,
)
from shoal.association.onehot import encode_onehot
from shoal.association.python_lists import encode_lists
from shoal.association.rows import as_sets
from shoal.association.vocabulary import Encoded, as_list
from shoal.compute.parameters import is_frame
from shoal.errors import InputError, TooLargeError
from shoal.tables.attributes import DEFAULT_BINS, Binning, categories
from shoal.tables.paths import FilePath
from shoal.tables.read import read_basket_lines, read_rows, read_table
from shoal.tables.table import Table
from shoal.tables.wording import counted

_MOST_BASKETS = 2**31 - 1


class Baskets:
    """Sets of items: orders, visits, documents or whatever else holds things together.

    Make them with `from_lists`, `from_long`, `from_onehot`, `from_table` or `read`. An item counts
    once in a basket, and a missing value is no item. An empty basket counts in `len(baskets)`, and
    so in every support.

    Attributes
    ----------
    columns
        The items that each column gave, if the baskets are the rows of a table.

    Examples
    --------
    >>> Baskets.from_lists([["bread", "milk"], ["bread"], []])
    <Baskets: 3 baskets, 2 items>
    """

    def __init__(self, encoded: Encoded, columns: dict[str, list[str]] | None = None) -> None:
        if not isinstance(encoded, Encoded):
            raise InputError(
                "Make baskets with Baskets.from_lists, from_long, from_onehot, from_table or read."
            )
        n_baskets = len(encoded.rows.starts) - 1
        if n_baskets > _MOST_BASKETS:
            raise TooLargeError(f"There are {n_baskets:,} baskets. The limit is {_MOST_BASKETS:,}.")
        self.columns = columns or {}
        self.vocabulary = encoded.vocabulary
        self.rows, self.counts = as_sets(encoded.rows, encoded.items, len(self.vocabulary))

    @classmethod
    def from_lists(cls, baskets: Iterable[Iterable[Any]]) -> Self:
        """Take an iterable of iterables of items, or a column with a list in each row.

        Parameters
        ----------
        baskets
            Lists, tuples or sets of items, which are all text or all numbers. A pandas, Polars or
            Arrow column of lists will do too.
        """
        if cure := _other_door(baskets):
            raise InputError(f"Expected lists of items, but got {cure}")
        column = list_column(baskets)
        return cls(encode_lists(baskets) if column is None else encode_list_column(column))

    @classmethod
    def from_long(
        cls, frame: Any, basket: str | Sequence[str] = "order", item: str = "product"
    ) -> Self:
        """Take order lines: a table with a row for each item of each basket, in any order.

        Parameters
        ----------
        frame
            A pandas, Polars or Arrow table.
        basket
            The column that identifies the basket, or several that do so together, such as customer
            and date. Lines that lack a value here are left out, with a warning.
        item
            The column that names the item.
        """
        *ids, items = polars_columns(frame, line_columns(basket, item))
        return cls(encode_lines(ids, items))

    @classmethod
    def from_onehot(cls, matrix: Any, items: Sequence[Any] | None = None) -> Self:
        """Take a table with a row for each basket and a column for each item.

        Parameters
        ----------
        matrix
            A NumPy array, a SciPy sparse matrix, or a pandas, Polars or Arrow table. True or 1
            means present, and False, 0 or a gap absent. Other positive numbers count as 1, with a
            warning.
        items
            The item of each column. By default it is the column's name, or else its number.
        """
        return cls(encode_onehot(matrix, items))

    @classmethod
    def from_table(
        cls,
        frame: Any,
        bins: Binning | Mapping[Any, Binning] = DEFAULT_BINS,
        *,
        columns: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        keep_gaps: bool = False,
    ) -> Self:
        """Take each row of a table as a basket, in which each cell is the item "column=value".

        To make a column the outcome of all rules, give its name as their `consequent`.

        Parameters
        ----------
        frame
            A pandas, Polars or Arrow table.
        bins
            How to cut numeric columns: into at most so many ranges of about equal numbers of rows,
            at a list of edges, each of which starts a range, or not at all if None. A mapping gives
            this by column, and its key None for the others.
        columns, exclude
            The columns to use, and not to use. By default all are used but identifiers.
        keep_gaps
            Make a gap the item "column=missing". By default it is no item.

        Examples
        --------
        >>> frame = pl.DataFrame({"age": [12, 30, 45, 70], "pet": ["cat", "dog", "cat", None]})
        >>> Baskets.from_table(frame, bins={"age": [18, 65]}).columns
        {'age': ['age=18 to 64', 'age=65 or more', 'age=under 18'], 'pet': ['pet=cat', 'pet=dog']}
        """
        wanted, unwanted = _names(columns), _names(exclude)
        frame = with_named_categories(frame)
        given = polars_columns(frame, None if wanted is None or unwanted else wanted)
        table = Table(pl.DataFrame({column.name: column for column in given}))
        return cls(*encode_cells(categories(table, bins, wanted, unwanted), keep_gaps))

    @classmethod
    def read(
        cls,
        path: FilePath,
        *,
        basket: str | Sequence[str] | None = None,
        item: str | None = None,
        table: bool = False,
        bins: Binning | Mapping[Any, Binning] = DEFAULT_BINS,
        columns: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        keep_gaps: bool = False,
        separator: str | None = None,
        header: bool | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Read a file with a basket on each line, of order lines, or of a `table` of attributes.

        Items and ids in a text file stay text, so 007 and 7 differ. A blank line is no basket.

        Parameters
        ----------
        path
            A text or Parquet file, gzipped or not. In Parquet, baskets are a column of lists.
        basket, item
            The columns of a file of order lines, as for `from_long`.
        table, bins, columns, exclude, keep_gaps
            With `table=True`, each row is a basket, as for `from_table`.
        separator
            The character between items or cells. By default it is found from the first lines.
        header
            Whether the first line holds names and not data. By default it is judged by its look.
        decimal
            The decimal mark in a `table`, "." or ",". By default it is found from the numbers.
        encoding
            The encoding of a text file.
        """
        form: dict[str, Any] = {"separator": separator, "header": header, "encoding": encoding}
        has_lines = basket is not None or item is not None
        if table and has_lines:
            raise InputError("Give `table=True`, or `basket` and `item` for order lines, not both.")
        if table:
            cells = categories(
                read_rows(path, **form), bins, _names(columns), _names(exclude), decimal
            )
            return cls(*encode_cells(cells, keep_gaps))
        if bins is not DEFAULT_BINS or columns or exclude or keep_gaps or decimal:
            raise InputError(
                "`bins`, `columns`, `exclude`, `keep_gaps` and `decimal` are for a table of "
                "attributes. If the file is one, give `table=True`."
            )
        if not has_lines:
            return cls(encode_list_column(read_basket_lines(path, **form)))
        lines = read_table(path, columns=line_columns(basket, item), text=True, **form)
        *ids, items = lines.get_columns()
        return cls(encode_lines(ids, items))

    def __len__(self) -> int:
        return len(self.rows.starts) - 1

    @property
    def n_items(self) -> int:
        """The number of distinct items."""
        return len(self.vocabulary)

    def item_counts(self) -> pl.DataFrame:
        """Return each `item` with its `count` of baskets and its `support`, the commonest first."""
        order = np.argsort(-self.counts, kind="stable")
        counts = self.counts[order]
        items = self.vocabulary.column(self.vocabulary.cells[order])
        return pl.DataFrame({"item": items, "count": counts, "support": counts / max(len(self), 1)})

    def __repr__(self) -> str:
        return f"<Baskets: {counted(len(self), 'basket')}, {counted(self.n_items, 'item')}>"


def as_baskets(baskets: Baskets | Iterable[Iterable[Any]]) -> Baskets:
    """Accept what a miner may be given."""
    return baskets if isinstance(baskets, Baskets) else Baskets.from_lists(baskets)


def _names(columns: Any) -> list[str] | None:
    return None if columns is None else list(map(str, as_list(columns)))


def _other_door(value: Any) -> str | None:
    """Say what `value` is and what to do with it, if to iterate over it would give nonsense."""
    if isinstance(value, str | bytes | os.PathLike):
        return "text or a path. To read a file, use Baskets.read."
    if is_frame(value):
        return (
            "a table. Use Baskets.from_long for order lines, Baskets.from_onehot for a column per "
            "item, Baskets.from_table for attributes, or pass the one column that holds lists."
        )
    if hasattr(value, "tocsr") or _looks_onehot(value):
        return "a one-hot matrix. Use Baskets.from_onehot."
    if isinstance(value, Mapping):
        return "a mapping. If its values are the baskets, pass .values()."
    if not isinstance(value, Iterable):
        return f"{type(value).__name__}. Pass baskets such as [['bread', 'milk'], ['tea']]."
    return None


def _looks_onehot(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.ndim != 2 or value.dtype.kind not in "biuf":
        return False
    return not ((value < 0) | (value > 1)).any()
