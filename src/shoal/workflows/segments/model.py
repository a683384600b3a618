"""What is needed to put new rows into segments, and no more."""

from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from shoal.cluster.checks import checked_points
from shoal.cluster.distances import checked_objects, new_objects
from shoal.cluster.fuzzy.membership import memberships
from shoal.cluster.kmeans.result import label_rows
from shoal.cluster.medoids.result import nearest_medoids
from shoal.compute.arrays import Array
from shoal.compute.parts import Place
from shoal.compute.threads import Threads
from shoal.distance.coding import MIXED_METRICS
from shoal.distance.compressed import is_sparse
from shoal.errors import InputError
from shoal.tables.large import LargeTable
from shoal.tables.paths import FilePath
from shoal.tables.reading import Reading
from shoal.tables.table import Table
from shoal.tables.wording import counted, listed, warn
from shoal.workflows.segments.centres import are_rows
from shoal.workflows.segments.labelled import LABEL_COLUMN, Assigned
from shoal.workflows.segments.large.cutting import cut_for
from shoal.workflows.segments.large.labels import label_parts, sizes_of
from shoal.workflows.segments.large.opening import Lease, Room
from shoal.workflows.segments.methods import METHODS
from shoal.workflows.segments.notes import Changes, changes_of, notes_of_gaps
from shoal.workflows.segments.preparation import Preparation
from shoal.workflows.segments.profiles import profile
from shoal.workflows.segments.sources import TEXTS, customers_of, read_source, sample_of


def coded(preparation: Preparation, metric: str, columns: dict[str, Any], matrix: Array) -> Array:
    """Return the rows as `metric` compares them. For most, that is the `matrix` of features."""
    return preparation.compared(columns, metric) if metric in MIXED_METRICS else matrix


@dataclass(frozen=True, eq=False, repr=False)
class SegmentModel:
    """A preparation, and centres that each stand for a segment. `load` returns one.

    Attributes
    ----------
    k : int
        The number of segments.
    method, metric : str
        As they were given to `segment`.
    agreement : float
        The share of the rows it was made from that it puts into their own segment.
    """

    preparation: Preparation
    method: str
    metric: str
    p: float
    m: float | None
    centres: Array
    owners: Array
    """The segment of each centre."""
    agreement: float
    sizes: Array
    averages: dict[str, list[Any]]
    missing: tuple[str, ...] = ()
    rfm: dict[str, str] | None = None
    array_width: int | None = None

    @property
    def k(self) -> int:
        return len(self.sizes)

    def profile(self) -> pl.DataFrame:
        """Return what `Segments.profile` gave when the model was made."""
        return profile(self.sizes, self.averages, self.preparation.roles)

    def shares(self, labels: Array) -> pl.DataFrame:
        """Return each segment's `rows` and `share` among `labels`, and its `share_when_saved`."""
        rows = sizes_of(labels, self.k)
        shares = {"share": rows / len(labels), "share_when_saved": self.sizes / self.sizes.sum()}
        return pl.DataFrame({LABEL_COLUMN: np.arange(self.k), "rows": rows, **shares})

    def nearest(self, rows: Array, threads: Threads) -> Array:
        """Return the segment of the centre that is nearest to each of some `coded` rows."""
        if not are_rows(self.method, self.metric):
            points = checked_points(rows, self.metric, None, threads)
            return self.owners[label_rows(points, self.centres, threads)]
        known: Any = self.centres
        if self.metric == "gower":
            # Gower takes its ranges from the rows that it sees first, and ours are from 0 to 1.
            ends = np.repeat([[0.0], [1.0]], self.centres.shape[1], axis=1)
            known, rows = map(self.preparation.mixed, (np.vstack([self.centres, ends]), rows))  # type: ignore[assignment]
        centres = checked_objects(known, self.metric, threads, self.p)[: len(self.centres)]
        objects = new_objects(centres, rows, threads)
        return self.owners[nearest_medoids(objects, centres, threads).labels]

    def _reading(self, reading: Reading) -> Reading:
        # The model matches spellings itself, knowing which of them it told apart.
        exact = reading.case_sensitive or self.rfm is None
        missing = *self.missing, *reading.missing
        return reading._replace(missing=missing, case_sensitive=exact)

    def _table(self, table: Table | LargeTable, as_of: Any) -> Table | LargeTable:
        if self.rfm is not None and self.preparation.lacking(sample_of(table)):
            return customers_of(table, {**self.rfm, "as_of": as_of})
        if as_of is not None:
            raise InputError("`as_of` needs order lines, and a model that was made with `rfm`.")
        return table

    def _named(self, table: Table) -> Table:
        """Return `table` under the model's names. The columns of an array go by their places."""
        names, width = list(self.preparation.roles), table.cells.width
        if table.array is None and width == len(names) == 1 and table.name == TEXTS:
            return table._replace(cells=pl.DataFrame({names[0]: table.cells.to_series()}))
        if table.array is None:
            # For a single one, the table's own error has the better hint.
            if len(lacking := self.preparation.lacking(table)) > 1:
                raise InputError(
                    f"The model needs the columns {listed(lacking)}, which {table.name} lacks. "
                    f"Its columns are: {listed(table.cells.columns)}."
                )
            return table
        is_whole = list(self.preparation.roles.values()) == ["vector"]
        if is_sparse(table.array):
            if is_whole and self.preparation.projection is None:
                return table
            raise InputError("This model needs dense rows. Make them so with toarray().")
        if is_whole:
            return Table(pl.DataFrame({names[0]: table.array}), table.name)
        if width == (self.array_width or len(names)):
            cells = pl.DataFrame(dict(zip(names, table.cells, strict=False)))
            return table if self.array_width else table._replace(cells=cells)
        raise InputError(
            f"The array has {counted(width, 'column')}, but the model was made from "
            f"{self.array_width or len(names):,}."
        )

    def _settled(self, large: LargeTable) -> LargeTable:
        """Return a large table whose parts read the model's columns as the whole would."""
        named = self._named(large.sample)
        roles = {named.find(name): role for name, role in self.preparation.roles.items()}
        return cut_for(large, self.preparation.width, roles).witnessed(list(roles))

    def _label(
        self, table: Table, place: Place
    ) -> tuple[Changes, tuple[Array, Array | None] | None]:
        """Return what is filled in a table or a part, and its labels and any memberships."""
        if table.cells.is_empty():
            return Counter(), None
        named, threads = self._named(table), place.threads
        columns = self.preparation.read(named)
        # Whatever overflows here is refused when it is measured.
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = self.preparation.matrix(named, columns, threads)
        changes = changes_of(self.preparation, columns, self.metric, threads)
        labels = self.nearest(coded(self.preparation, self.metric, columns, matrix), threads)
        if self.m is None:
            return changes, (labels, None)
        points = checked_points(matrix, self.metric, None, threads)
        centres = self.centres.astype(points.dtype)
        return changes, (labels, memberships(points, centres, self.m, threads)[0])

    @cached_property
    def _takes_arrays_whole(self) -> bool:
        names = enumerate(self.preparation.roles, 1)
        in_order = all(name == f"column_{number}" for number, name in names)
        is_whole = in_order and self.array_width == self.preparation.width
        is_plain = self.metric not in MIXED_METRICS and not self.missing
        return is_whole and is_plain and self.preparation.changes_nothing

    def _is_prepared(self, data: Any) -> bool:
        """Say whether `data` is an array that is its own features, and so needs no table."""
        if type(data) is not np.ndarray or not self._takes_arrays_whole:
            return False
        fits = data.dtype.kind == "f" and data.shape[1:] == (self.array_width,) and data.size > 0
        return fits and not np.isnan(data.min())

    def apply(
        self,
        data: Any,
        *,
        as_of: Any = None,
        memory: int | str | None = None,
        scheduler: str | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> Assigned:
        """Do as `assign` does, and keep the rows, for `.to_polars()` or `.write(path)`."""
        threads, reading = Threads(n_jobs), self._reading(Reading.of(options))
        outcome: Any
        with ExitStack() as stack:
            table, collection = read_source(data, reading, Room(memory, scheduler), threads, stack)
            table, lease = self._table(table, as_of), None
            if isinstance(table, LargeTable):
                table = self._settled(table)
                changes, outcome = label_parts(table, self._label, self.k if self.m else None)
                lease = Lease(stack)
            else:
                changes, outcome = self._label(table, Place(0, threads))
        for note in notes_of_gaps(changes):
            warn(note.text)
        return Assigned(table, outcome[0], outcome[1], collection, lease)

    def assign(
        self,
        data: Any,
        *,
        as_of: Any = None,
        memory: int | str | None = None,
        scheduler: str | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> Array:
        """Return the segment of each row of a file, a frame or an array.

        Parameters
        ----------
        data
            Rows with the columns that the model uses, in any order and among any others. Gaps are
            filled as they were at first, and a category that is new favours no known one. A warning
            counts both.
        as_of
            For a model made with `rfm`, the day from which recency is counted.
        memory, scheduler
            As for `segment`. A model of any method can take rows that are beyond memory.
        n_jobs
            How many threads to use. None is every usable core. It never changes the result.
        **options
            How to read a file, as for `read_table`.
        """
        if self._is_prepared(data) and not options and as_of is memory is scheduler is None:
            return self.nearest(data, Threads(n_jobs))
        options |= {"as_of": as_of, "memory": memory, "scheduler": scheduler, "n_jobs": n_jobs}
        with closing(self.apply(data, **options)) as found:
            return found.labels

    def save(self, path: FilePath, *, save_rows: bool = False) -> None:
        """Write the model as one JSON file, as `Segments.save` does."""
        from shoal.workflows.segments.saved import write_model

        write_model(self, path, save_rows=save_rows)

    def __repr__(self) -> str:
        return (
            f"A model of {counted(self.k, 'segment')}, by {METHODS[self.method]} "
            f"on {listed(list(self.preparation.roles), most=8)}."
        )
