"""Baskets of items, encoded once so that they can be mined many times."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from shoal.association.any_lists import encode_any_lists
from shoal.association.collection import Collection
from shoal.association.files import Request, from_attributes, from_lines
from shoal.association.onehot import encode_onehot
from shoal.association.opening import read_path
from shoal.association.rows import Rows
from shoal.association.spread import from_dask
from shoal.association.vocabulary import as_list
from shoal.compute.forks import require_polars
from shoal.compute.remote import is_dask
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.attributes import DEFAULT_BINS, Binning
from shoal.tables.frames import frame_table
from shoal.tables.line_columns import LineColumns
from shoal.tables.paths import STANDARD_STREAM, FilePath, resolved
from shoal.tables.reading import Reading


class Baskets(Collection):
    """Sets of items: orders, visits, documents or whatever else holds things together.

    Make them with `from_lists`, `from_long`, `from_onehot`, `from_table` or `read`. An item counts
    once in a basket, and a missing value is no item. An empty basket counts in `len(baskets)`, and
    so in every support.

    The baskets of a large file, or of a Dask collection, stay in parts: on disk or on the workers.
    They give the same itemsets and rules, but have no order.

    Attributes
    ----------
    columns
        The items that each column gave, if the baskets are the rows of a table.
    groups
        The value that each basket has in the column `by`, if one was named. For baskets in parts,
        each of those values once.
    item_of
        The item that each code stands for, if order lines were given `names`.
    any_case
        Whether an item may be named in any case, as those of a file may.
    path
        The file that the baskets were read from. No result of theirs is saved over it.

    Examples
    --------
    >>> Baskets.from_lists([["bread", "milk"], ["bread"], []])
    <Baskets: 3 baskets, 2 items>
    """

    @classmethod
    def from_lists(cls, baskets: Iterable[Iterable[Any]]) -> Self:
        """Take an iterable of iterables of items, or a column with a list in each row.

        Parameters
        ----------
        baskets
            Lists, tuples or sets of items, which are all text or all numbers. A pandas, Polars or
            Arrow column of lists will do too, and so will a Dask bag or series.
        """
        require_polars()
        if is_dask(baskets):
            return cls(*from_dask.from_lists(baskets, encode_any_lists))
        return cls(encode_any_lists(baskets))

    @classmethod
    def from_long(
        cls,
        frame: Any,
        basket: str | Sequence[str] = "order",
        item: str = "product",
        *,
        names: str | None = None,
        quantity: str | None = None,
        by: str | None = None,
    ) -> Self:
        """Take order lines: a table with a row for each item of each basket, in any order.

        Parameters
        ----------
        frame
            A pandas, Polars, Arrow or Dask table.
        basket
            The column that identifies the basket, or several that do so together, such as customer
            and date. Lines that lack a value here are left out, with a warning.
        item
            The column that identifies the item.
        names
            A column of descriptions. Each item is shown as its commonest one.
        quantity
            A column of numbers. Lines in which it is zero or less are returns, and are left out.
        by
            A column that puts the baskets in `groups`. A basket in several groups is divided.
        """
        columns = LineColumns.of(basket, item, names, quantity)
        if not columns.basket or item is None:
            raise InputError("Order lines need both columns named: `basket` and `item`.")
        if is_dask(frame):
            return cls(*from_dask.from_long(frame, columns, _name(by)))
        table = frame_table(frame, [*columns.named(), *([] if by is None else [by])], as_given=True)
        return cls(*from_lines(table, columns.found_in(table), _name(by)))

    @classmethod
    def from_onehot(cls, matrix: Any, items: Sequence[Any] | None = None) -> Self:
        """Take a table with a row for each basket and a column for each item.

        Parameters
        ----------
        matrix
            A NumPy or Dask array, a SciPy sparse matrix, or a pandas, Polars, Arrow or Dask table.
            True or 1 means present, and False, 0 or a gap absent. Other positive numbers count as
            1, with a warning.
        items
            The item of each column. By default it is the column's name, or else its number.
        """
        require_polars()
        if is_dask(matrix):
            return cls(*from_dask.from_onehot(matrix, items))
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
        by: str | None = None,
    ) -> Self:
        """Take each row of a table as a basket, in which each cell is the item "column=value".

        To make a column the outcome of all rules, give its name as their `consequent`.

        Parameters
        ----------
        frame
            A pandas, Polars, Arrow or Dask table.
        bins
            How to cut numeric columns: into at most so many ranges of about equal numbers of rows,
            at a list of edges, each of which starts a range, or not at all if None. A mapping gives
            this by column, and its key None for the others.
        columns, exclude
            The columns to use, and not to use. By default all are used but identifiers.
        keep_gaps
            Make a gap the item "column=missing". By default it is no item.
        by
            A column that puts the rows in `groups`. It gives no items.

        Examples
        --------
        >>> import polars as pl
        >>> frame = pl.DataFrame({"age": [12, 30, 45, 70], "pet": ["cat", "dog", "cat", None]})
        >>> Baskets.from_table(frame, bins={"age": [18, 65]}).columns
        {'age': ['age=18 to 64', 'age=65 or more', 'age=under 18'], 'pet': ['pet=cat', 'pet=dog']}
        """
        request = Request(
            "table", LineColumns(), _name(by), bins, _names(columns), _names(exclude), keep_gaps
        )
        if is_dask(frame):
            return cls(*from_dask.from_table(frame, request))
        needed = None if exclude or by is not None else request.columns
        return cls(*from_attributes(frame_table(frame, needed), request))

    @classmethod
    def read(
        cls,
        path: FilePath,
        *,
        layout: str | None = None,
        basket: str | Sequence[str] | None = None,
        item: str | None = None,
        names: str | None = None,
        quantity: str | None = None,
        ignore_items: Any = None,
        by: str | None = None,
        bins: Binning | Mapping[Any, Binning] = DEFAULT_BINS,
        columns: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        keep_gaps: bool = False,
        memory: str | int | None = None,
        scheduler: str | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> Self:
        """Read baskets from a file of any format that `read_table` takes.

        Items and ids in a text file stay text, so 007 and 7 differ. Items that differ only in case,
        outer spaces or Unicode form are one. A blank line is no basket.

        Parameters
        ----------
        path
            The file, a folder of files with the same columns, or "-" for standard input.
        layout
            "baskets" for a basket on each line or in each cell of a column, "orders" for order
            lines, "onehot" for a column per item, or "table" for attributes. By default it is
            recognised, and a warning says how the file was read.
        basket, item, names, quantity
            The columns of order lines, as for `from_long`. Unless `basket` and `item` are both
            given, the others are found by their names. `item` may also name a column of lists.
        ignore_items
            Items to take out of every basket, such as fees and placeholders.
        by
            A column that puts the baskets in `groups`.
        bins, columns, exclude, keep_gaps
            As for `from_table`. `columns` and `exclude` serve one-hot tables too.
        memory
            A size such as "500MB", by default 2GB. A file that would take more is read in parts.
        scheduler
            The address of a Dask scheduler, whose workers are to read the file and keep its parts.
        n_jobs
            The number of parts that are worked on at once, by default one for each core.
        **options
            `separator`, `header`, `encoding`, `sheet`, `array`, `decimal`, `date_order`, `missing`
            and `case_sensitive`, as for `read_table`.

        Examples
        --------
        >>> len(Baskets.read("examples/baskets.csv"))
        5000
        """
        reading, lines = Reading.of(options), LineColumns.of(basket, item, names, quantity)
        request = Request(
            layout, lines, _name(by), bins, _names(columns), _names(exclude), keep_gaps
        )
        read, connection = read_path(path, request, reading, memory, scheduler, Threads(n_jobs))
        baskets = cls(*read)
        baskets._connection = connection
        baskets.any_case = not reading.case_sensitive
        baskets.path = None if path == STANDARD_STREAM else resolved(path)
        return baskets if ignore_items is None else baskets.without(ignore_items)


def as_baskets(baskets: Baskets | Iterable[Iterable[Any]]) -> Baskets:
    """Accept what a miner may be given."""
    require_polars()
    return baskets if isinstance(baskets, Baskets) else Baskets.from_lists(baskets)


def held_rows(baskets: Baskets, what: str) -> Rows:
    """Return all the rows in memory, for `what` cannot work on parts."""
    if isinstance(baskets.rows, Rows):
        return baskets.rows
    return baskets.rows.held(what, "Itemsets and rules can be found in parts.")


def _name(column: Any) -> str | None:
    return None if column is None else str(column)


def _names(columns: Any) -> list[str] | None:
    return None if columns is None else list(map(str, as_list(columns)))
