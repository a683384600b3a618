"""The fixed steps that turn a table's columns into the matrix that is clustered."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.memory import require_memory
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.table import Table
from shoal.workflows.segments.categories import CategoryCoder
from shoal.workflows.segments.numbers import NumberCoder
from shoal.workflows.segments.reading import read_columns, with_levels_kept
from shoal.workflows.segments.words import TextCoder

# Columns are turned into rows a block at a time, so that both stay in the cache.
_ROWS_AT_ONCE = 1 << 15


class VectorCoder(NamedTuple):
    """An embedding of `width` numbers, whose features are those times `factor`."""

    name: str
    role: str
    width: int
    factor: float = 1.0

    @property
    def features(self) -> list[str]:
        return [f"{self.name} {number + 1}" for number in range(self.width)]

    def encode(self, vectors: Array) -> Array:
        """Return the features."""
        if vectors.shape[1] != self.width:
            raise InputError(
                f"Column {self.name!r} holds lists of {vectors.shape[1]:,} numbers, "
                f"but the model was made from lists of {self.width:,}."
            )
        return vectors if self.factor == 1 else vectors * self.factor


Coder: TypeAlias = NumberCoder | CategoryCoder | TextCoder | VectorCoder


class Projection(NamedTuple):
    """Features less their `mean`, times `axes`, which is shaped (features, components)."""

    mean: Array
    axes: Array


@dataclass(frozen=True, eq=False)
class Preparation:
    """A coder for each column that is used, and then perhaps a projection.

    Its methods take `columns` as `read_columns` gives them from `table`.
    """

    coders: list[Coder]
    projection: Projection | None = None

    @property
    def roles(self) -> dict[str, str]:
        return {coder.name: coder.role for coder in self.coders}

    @property
    def features(self) -> list[str]:
        """The names of the matrix's columns."""
        if self.projection is not None:
            return [f"component {number + 1}" for number in range(self.projection.axes.shape[1])]
        return [feature for coder in self.coders for feature in coder.features]

    def lacking(self, table: Table) -> list[str]:
        """Return the columns in use that `table` does not have, under any spelling."""
        names = []
        for name in self.roles:
            try:
                table.find(name)
            except InputError:
                names.append(name)
        return names

    def read(self, table: Table) -> dict[str, Any]:
        """Return the `columns` of a table other than the one that this was learnt from."""
        columns = read_columns(table, self.roles)
        for coder in self.coders:
            if isinstance(coder, CategoryCoder) and coder.role == "category":
                name = coder.name
                columns[name] = with_levels_kept(table, name, columns[name], coder.levels)
        return columns

    def matrix(self, table: Table, columns: dict[str, Any], threads: Threads) -> Array:
        """Return a row of features for each row of the table."""
        features = self._features(table, columns, threads)
        return features if self.projection is None else self.projected(features)

    def projected(self, features: Array) -> Array:
        """Return the components of some rows of features."""
        assert self.projection is not None
        # A product of whole matrices rounds a row by its place, which would part equal rows.
        return np.asarray(np.vecmat(features - self.projection.mean, self.projection.axes))

    def _features(self, table: Table, columns: dict[str, Any], threads: Threads) -> Array:
        n_rows, first = table.cells.height, self.coders[0]
        if table.array is not None and self._leaves_alone(table, columns):
            return np.asarray(table.array, np.float32 if table.array.dtype.char in "ef" else float)
        if len(self.coders) == 1:
            return first.encode(columns[first.name])
        ends = np.cumsum([len(coder.features) for coder in self.coders])
        require_memory(
            8 * n_rows * int(ends[-1]),
            f"A matrix of {n_rows:,} rows by {ends[-1]:,} features",
            "Use fewer rows, or leave out columns of many categories with `exclude`.",
        )
        whole = {
            coder.name: coder.encode(columns[coder.name])
            for coder in self.coders
            if not isinstance(columns[coder.name], pl.Series)
        }
        matrix = np.empty((n_rows, ends[-1]))

        def fill(rows: slice) -> None:
            blocks = [
                whole[c.name][rows] if c.name in whole else c.encode(columns[c.name][rows])
                for c in self.coders
            ]
            matrix[rows] = np.concatenate([block.T for block in blocks]).T

        threads.map(fill, spans(n_rows, _ROWS_AT_ONCE))
        return matrix

    def _leaves_alone(self, table: Table, columns: dict[str, Any]) -> bool:
        return list(columns) == table.cells.columns and all(
            isinstance(coder, NumberCoder)
            and coder.changes_nothing
            and not columns[coder.name].has_nulls()
            for coder in self.coders
        )

    def compared(self, columns: dict[str, Any], metric: str) -> Array:
        """Return one number for each cell, for the metrics that compare rows cell by cell.

        A category is the number of its level. Gower leaves gaps out, so for it they stay NaN.
        """
        cells, gaps = [], []
        for coder in self.coders:
            values = columns[coder.name]
            if isinstance(coder, CategoryCoder):
                values = coder.codes(values)
                cells.append(values.fill_null(len(coder.levels)).to_numpy())
            else:
                cells.append(coder.encode(values)[:, 0])
            gaps.append(values.is_null().to_numpy())
        matrix, missing = np.column_stack(cells).astype(float), np.column_stack(gaps)
        if metric == "gower":
            # A row with nothing at all to compare keeps what was filled in.
            matrix[missing & ~missing.all(axis=1, keepdims=True)] = np.nan
        return matrix

    def mixed(self, cells: Array) -> pl.DataFrame:
        """Return rows from `compared` as a frame, in which Gower tells categories from numbers."""
        columns = [
            pl.Series(str(place), row, nan_to_null=True) for place, row in enumerate(cells.T)
        ]
        return pl.DataFrame(
            column.cast(pl.String) if isinstance(coder, CategoryCoder) else column
            for coder, column in zip(self.coders, columns, strict=True)
        )
