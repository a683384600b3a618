"""The fixed steps that turn a table's columns into the matrix that is clustered."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.memory import require_memory
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.table import Table
from shoal.workflows.segments.categories import GAP, CategoryCoder
from shoal.workflows.segments.numbers import NumberCoder, Numbers, row_spans, threads_for
from shoal.workflows.segments.reading import read_columns, with_levels_kept
from shoal.workflows.segments.words import TextCoder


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

    @cached_property
    def roles(self) -> dict[str, str]:
        return {coder.name: coder.role for coder in self.coders}

    @cached_property
    def width(self) -> int:
        """The number of features, before any projection."""
        return sum(coder.width for coder in self.coders)

    @cached_property
    def numbers(self) -> Numbers:
        """All the coders of numbers, side by side."""
        return Numbers([coder for coder in self.coders if isinstance(coder, NumberCoder)])

    @cached_property
    def categories(self) -> list[CategoryCoder]:
        return [coder for coder in self.coders if isinstance(coder, CategoryCoder)]

    @cached_property
    def changes_nothing(self) -> bool:
        """Whether the features are the columns, in their own units."""
        return self.projection is None and all(
            isinstance(coder, NumberCoder) and coder.changes_nothing for coder in self.coders
        )

    @cached_property
    def _runs(self) -> list[tuple[Any, slice]]:
        """The coders with their places in a row. Neighbouring ones of numbers are joined."""
        runs: list[tuple[Any, slice]] = []
        for kind, neighbours in groupby(self.coders, type):
            for coder in [Numbers(list(neighbours))] if kind is NumberCoder else neighbours:  # type: ignore[arg-type]
                start = runs[-1][1].stop if runs else 0
                runs.append((coder, slice(start, start + coder.width)))
        return runs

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
        for coder in self.categories:
            if coder.role == "category":
                name = coder.name
                columns[name] = with_levels_kept(table, name, columns[name], coder.levels)
        return columns

    def matrix(self, table: Table, columns: dict[str, Any], threads: Threads) -> Array:
        """Return a row of features for each row of the table."""
        if table.array is not None and self._leaves_alone(table, columns):
            return np.asarray(table.array, np.float32 if table.array.dtype.char in "ef" else float)
        features = self.encode(columns, table.cells.height, threads)
        return features if self.projection is None else self.projected(features)

    def projected(self, features: Array) -> Array:
        """Return the components of some rows of features."""
        assert self.projection is not None
        # A product of whole matrices rounds a row by its place, which would part equal rows.
        return np.asarray(np.vecmat(features - self.projection.mean, self.projection.axes))

    def encode(self, columns: dict[str, Any], n_rows: int, threads: Threads) -> Array:
        """Return the features, before any projection."""
        whole: dict[str, Any] = {
            coder.name: coder.encode(columns[coder.name])
            for coder, _ in self._runs
            if isinstance(coder, TextCoder | VectorCoder)
        }
        if len(self.coders) == len(whole) == 1:
            return whole[self.coders[0].name]  # type: ignore[no-any-return]
        require_memory(
            8 * n_rows * self.width,
            f"A matrix of {n_rows:,} rows by {self.width:,} features",
            "Use fewer rows, or leave out columns of many categories with `exclude`.",
        )
        threads, matrix = threads_for(n_rows * self.width, threads), np.empty((n_rows, self.width))
        codes = threads.map(lambda it: (it.name, it.codes(columns[it.name])), self.categories)
        whole.update(codes)

        def fill(rows: slice) -> None:
            for coder, places in self._runs:
                if isinstance(coder, Numbers):
                    matrix[rows, places] = coder.encode(coder.stack(columns, rows)).T
                elif isinstance(coder, CategoryCoder):
                    matrix[rows, places] = coder.encode(whole[coder.name][rows])
                else:
                    matrix[rows, places] = whole[coder.name][rows]

        threads.map(fill, row_spans(n_rows, self.width))
        return matrix

    def _leaves_alone(self, table: Table, columns: dict[str, Any]) -> bool:
        is_whole = self.changes_nothing and list(columns) == table.cells.columns
        return is_whole and not any(values.null_count() for values in columns.values())

    def compared(self, columns: dict[str, Any], metric: str) -> Array:
        """Return one number for each cell, for the metrics that compare rows cell by cell.

        A category is the number of its level. Gower leaves gaps out, so for it they stay NaN.
        """
        cells, gaps = {}, {}
        if self.numbers.width:
            stack = self.numbers.stack(columns)
            gaps = dict(zip(self.numbers.names, np.isnan(stack), strict=True))
            cells = dict(zip(self.numbers.names, self.numbers.encode(stack), strict=True))
        for coder in self.categories:
            codes = coder.codes(columns[coder.name])
            gaps[coder.name] = codes == GAP
            cells[coder.name] = np.where(codes == GAP, float(coder.width), codes)
        matrix, missing = (np.column_stack([it[n] for n in self.roles]) for it in (cells, gaps))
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
