"""The rows of a table with their segments beside them."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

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
_ADDED = rf"{LABEL_COLUMN}|{_MEMBERSHIP_PREFIX}\d+"


def is_earlier_result(name: str) -> bool:
    """Say whether a column is one that a result adds or keeps."""
    return re.fullmatch(rf"(?:{_ADDED})(?:_previous(?:_\d+)?)?", name) is not None


def _with_labels(cells: pl.DataFrame, labels: Array, membership: Array | None) -> pl.DataFrame:
    added = [pl.Series(LABEL_COLUMN, labels, pl.Int64)]
    if membership is not None:
        added += [
            pl.Series(f"{_MEMBERSHIP_PREFIX}{c}", part) for c, part in enumerate(membership.T)
        ]
    for name in cells.columns:
        if re.fullmatch(_ADDED, name):
            kept_as = unused_name(f"{name}_previous", cells.columns)
            warn(f"The input's own {name!r} column is kept as {kept_as!r}.")
            cells = cells.rename({name: kept_as})
    return cells.hstack(added)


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
