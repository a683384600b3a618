"""What the miners return: tables of itemsets and of rules."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import polars as pl

from shoal.association.display import as_html, as_text
from shoal.association.rules.measures import measure_names, with_measures
from shoal.association.thresholds import whole_number
from shoal.compute.threads import Threads
from shoal.errors import InputError, ShoalError
from shoal.tables.paths import FilePath
from shoal.tables.wording import counted, listed
from shoal.tables.write import write_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The columns in which the least value is the best, or the first.
RISING = ("p_value", "p_adjusted", "rank")


class Result:
    """A table with a row for each thing found.

    Attributes
    ----------
    n_baskets
        The number of baskets that were mined.
    min_count
        The threshold of support, as a number of baskets.
    source
        The file that the baskets were read from, if any.
    """

    _noun: ClassVar[str]
    _item_columns: ClassVar[tuple[str, ...]]

    def __init__(self, frame: pl.DataFrame, n_baskets: int, min_count: int) -> None:
        self._frame = frame
        self.n_baskets = n_baskets
        self.min_count = min_count
        self.source: FilePath | None = None
        self.arguments: dict[str, Any] = {}
        self.noun = "basket"

    def __len__(self) -> int:
        return self._frame.height

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Yield each row as a dictionary."""
        return self._frame.iter_rows(named=True)

    def with_frame(self, frame: pl.DataFrame) -> Self:
        """Return the same kind of result with other rows, such as a filter of `to_polars()`."""
        other = copy.copy(self)
        other._frame = frame
        return other

    def to_polars(self) -> pl.DataFrame:
        """Return the table as a Polars frame. Nothing is copied."""
        return self._frame.clone()

    def to_pandas(self) -> Any:
        """Return the table as a pandas frame, whose lists of items are backed by Arrow."""
        try:
            import pandas as pd
            import pyarrow as pa
        except ImportError as error:
            raise ShoalError(
                "to_pandas needs pandas and PyArrow. Install them, or use to_polars."
            ) from error
        # Each chunk would get its own copy of the items' names.
        table = self._frame.rechunk().to_arrow()
        return table.to_pandas(
            types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_nested(kind) else None
        )

    def sort(self, by: str | Sequence[str] = "count", *, descending: bool | None = None) -> Self:
        """Return the rows in order of one column or several, with ties broken by the items.

        Parameters
        ----------
        by
            The columns to sort by.
        descending
            Their direction. By default numbers go from the largest down, but p-values and
            items upward. Nulls come last.
        """
        names = list(dict.fromkeys(by)) if isinstance(by, list | tuple) else [by]
        for name in names:
            if name not in self._frame.columns:
                raise InputError(
                    f"Cannot sort by {name!r}. The columns are: {listed(self._frame.columns)}."
                )
        rising = (*self._item_columns, *RISING)
        falling = [name not in rising if descending is None else descending for name in names]
        ties = [name for name in self._item_columns if name in self._frame and name not in names]
        frame = self._frame.sort(
            [*names, *ties], descending=falling + [False] * len(ties), nulls_last=True
        )
        return self.with_frame(frame)

    def head(self, n: int = 10) -> Self:
        """Return the first `n` rows."""
        frame = self._frame.head(whole_number("n", n, least=0))
        return self.with_frame(frame)

    def save(self, path: FilePath) -> None:
        """Write .csv, .csv.gz, .xlsx, .parquet or .json. In a cell, a list is a JSON array."""
        write_table(self._frame, path, [self.source])

    def _title(self) -> str:
        return f"{counted(len(self), self._noun)} in {counted(self.n_baskets, 'basket')}"

    def __repr__(self) -> str:
        return as_text(self._title(), self._frame)

    def _repr_html_(self) -> str:
        return as_html(self._title(), self._frame)


class Mined(Result):
    """What a miner returns."""

    def report(self, path: FilePath, *, title: str | None = None) -> None:
        """Write a self-contained HTML page, with figures and a table that sorts and filters."""
        from shoal.report.pages import write_report

        write_report(self, path, title=title)


class Itemsets(Mined):
    """Frequent itemsets, with the columns `itemset`, `count` and `support`.

    `n_baskets` were mined, at the threshold `min_count`, from the file `source` if there was one.
    """

    _noun = "itemset"
    _item_columns = ("itemset",)


class Rules(Mined):
    """Association rules.

    The columns are `antecedent`, `consequent`, `count`, `support`, `confidence`, `lift` and
    `leverage`, and then any that were asked for. Negative rules also have `antecedent_negated` and
    `consequent_negated`.

    `n_baskets` were mined, at the threshold `min_count`, from the file `source` if there was one.
    """

    _noun = "rule"
    _item_columns = (
        "group",
        "antecedent",
        "consequent",
        "antecedent_negated",
        "consequent_negated",
    )

    def with_measures(self, measures: str | Iterable[str] = "all") -> Self:
        """Return the rules with further columns, named as in `association_rules`."""
        frame = with_measures(self._frame, self.n_baskets, measure_names(measures), Threads(1))
        return self.with_frame(frame)

    def plot(self, kind: str = "scatter", *, ax: "Axes | None" = None) -> "Axes":
        """Draw a "scatter" of support, confidence and lift, or a "network" of the first rules."""
        from shoal.report.results import plot_rules

        return plot_rules(self, kind, ax)


class Recommendations(Result):
    """Ranked items, each with its `score` and the strongest rule that leads to it.

    The rules come from `n_baskets`, and each holds in at least `min_count` of them.
    """

    _noun = "recommendation"
    _item_columns = ("cart", "item")

    def _title(self) -> str:
        return f"{counted(len(self), self._noun)} from {counted(self.n_baskets, 'basket')}"
