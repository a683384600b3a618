"""The rows of a table with their segments beside them."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.tables.large import LargeTable
from shoal.tables.numbers import typed_cells
from shoal.tables.paths import FilePath
from shoal.tables.table import Table, unused_name
from shoal.tables.wording import collected, warn
from shoal.tables.write import holds_types, write_table
from shoal.workflows.segments.large.opening import Lease
from shoal.workflows.segments.large.output import frames_of
from shoal.workflows.segments.sources import sample_of

if TYPE_CHECKING:
    from shoal.workflows.pictures.collection import Collection

LABEL_COLUMN = "cluster"
_MEMBERSHIP_PREFIX = "membership_in_"
_ADDED = re.compile(rf"{LABEL_COLUMN}|{_MEMBERSHIP_PREFIX}\d+")
_ADDED_OR_KEPT = re.compile(rf"(?:{_ADDED.pattern})(?:_previous(?:_\d+)?)?")


def is_earlier_result(name: str) -> bool:
    """Say whether a column is one that a result adds or keeps."""
    return _ADDED_OR_KEPT.fullmatch(name) is not None


def _added(labels: Array, membership: Array | None) -> dict[str, Array]:
    shares = () if membership is None else enumerate(membership.T)
    added = {f"{_MEMBERSHIP_PREFIX}{number}": part for number, part in shares}
    return {LABEL_COLUMN: np.asarray(labels, np.int64)} | added


def _out_of_the_way(names: list[Any]) -> dict[str, str]:
    """Return new names for the columns that an earlier result added."""
    earlier = [name for name in names if isinstance(name, str) and _ADDED.fullmatch(name)]
    renamed = {name: unused_name(f"{name}_previous", names) for name in earlier}
    for name, kept_as in renamed.items():
        warn(f"The input's own {name!r} column is kept as {kept_as!r}.")
    return renamed


def _with_labels(cells: pl.DataFrame, labels: Array, membership: Array | None) -> pl.DataFrame:
    if renamed := _out_of_the_way(cells.columns):
        cells = cells.rename(renamed)
    return cells.hstack([pl.Series(*added) for added in _added(labels, membership).items()])


def pandas_with_labels(frame: Any, labels: Array, membership: Array | None) -> Any:
    """Return a pandas frame with the segments beside its rows. It keeps its index and types."""
    if renamed := _out_of_the_way(frame.columns.tolist()):
        frame = frame.rename(columns=renamed)
    return frame.assign(**_added(labels, membership))


class Assigned(NamedTuple):
    """The rows of a table, the segment of each, and under the fuzzy method their memberships."""

    table: Table | LargeTable
    labels: Array
    membership: Array | None
    collection: "Collection | None"
    lease: Lease | None = None

    def frames(self, *, types: bool = True) -> Iterator[pl.DataFrame]:
        """Yield the rows of `to_polars`: those of a large table, a part at a time."""
        if not isinstance(self.table, LargeTable):
            cells = typed_cells(self.table) if types else self.table.cells
            rows = _with_labels(cells, self.labels, self.membership)
            yield rows if self.collection is None else self.collection.listing(rows)
            return
        if self.lease is not None:
            self.lease.check()
        start = 0
        for cells in frames_of(self.table, types=types):
            own = slice(start, start + cells.height)
            membership = None if self.membership is None else self.membership[own]
            with collected() if start else nullcontext():
                rows = _with_labels(cells, self.labels[own], membership)
            start = own.stop
            yield rows

    def to_polars(self, *, types: bool = True) -> pl.DataFrame:
        """Return every row with its `cluster`. Without `types`, a text file's cells stay text."""
        return pl.concat(self.frames(types=types), how="vertical_relaxed")

    def write(self, path: FilePath) -> None:
        """Write every row with its `cluster`, as `-o` does, without holding a large table."""
        pictures = self.collection.files if self.collection else []
        write_table(
            self.frames(types=holds_types(path)), path, [sample_of(self.table).path, *pictures]
        )

    def close(self) -> None:
        """Remove any temporary copy of a large table, and leave its scheduler."""
        if self.lease is not None:
            self.lease.close()
