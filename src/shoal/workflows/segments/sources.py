"""The table that is segmented: the caller's own, or a row for each customer or each picture."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from shoal.cluster.checks import checked_matrix
from shoal.compute.threads import Threads
from shoal.distance.coding import MIXED_METRICS
from shoal.distance.compressed import is_sparse
from shoal.errors import InputError
from shoal.tables.folders import holds_pictures
from shoal.tables.frames import library_of
from shoal.tables.large import LargeTable
from shoal.tables.paths import resolved
from shoal.tables.reading import Reading
from shoal.tables.table import Table
from shoal.workflows.segments.large.opening import Room, open_table
from shoal.workflows.segments.recipe import MATCHING_METRICS

if TYPE_CHECKING:
    from shoal.workflows.pictures.collection import Collection

TEXTS = "the texts"
"""The name of the table that is made of a list of texts."""

RFM_COLUMNS = ("customer", "date", "order", "amount", "quantity", "price")


def _check_can_group(data: Any, metric: str) -> None:
    """Refuse pictures that cannot be grouped as asked, before any is read."""
    if resolved(data).is_file():
        raise InputError(
            f"{data} is one picture. Name a folder of them, or find the colours of this one with "
            "shoal image, which is segment_image in Python."
        )
    if metric in (*MATCHING_METRICS, "precomputed"):
        raise InputError(f"`metric={metric!r}` cannot compare pictures. Leave it out.")


def check_sparse(data: Any, metric: str, preparing: list[str]) -> None:
    """Refuse the `metric`, or the parameters for `preparing`, that a sparse matrix cannot take."""
    wrong = [f"metric={metric!r}"] if metric in (*MIXED_METRICS, "precomputed") else preparing
    if wrong and is_sparse(data):
        raise InputError(
            f"`{wrong[0]}` does not go with a sparse matrix, whose rows are clustered as they are. "
            "Leave it out, or make the matrix dense with toarray()."
        )


def _as_rows(data: Any, threads: Threads) -> Any:
    """Make a table of a sparse matrix, which has no cells but the rows' numbers, or of texts."""
    if is_sparse(data):
        matrix = checked_matrix("The data", data, threads)[0]
        return Table(pl.DataFrame({"row": range(matrix.shape[0])}), "the data", array=matrix)
    if isinstance(data, pl.Series) or (library_of(data) == "pandas" and data.ndim == 1):
        is_text = str(data.dtype) in ("String", "str", "string", "object")
        return data.to_frame(data.name or "text") if is_text else data
    is_list = isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and data.ndim == 1)
    if is_list and len(data) and all(isinstance(cell, str | None) for cell in data):
        return Table(pl.DataFrame({"text": list(data)}, {"text": pl.String}), TEXTS)
    return data


def read_source(
    data: Any,
    reading: Reading,
    room: Room,
    threads: Threads,
    stack: ExitStack,
    grouping_by: str | None = None,
) -> "tuple[Table | LargeTable, Collection | None]":
    """Return the table in `data`, and the pictures that it describes if `data` is some.

    `grouping_by` is the metric, unless the rows are only to be assigned.
    """
    if not holds_pictures(data):
        return open_table(_as_rows(data, threads), reading, room, threads, stack), None
    if grouping_by is not None:
        _check_can_group(data, grouping_by)
    if room.scheduler is not None:
        raise InputError("Pictures are grouped in this process. Leave out `scheduler`.")
    from shoal.workflows.pictures.collection import read_collection

    collection = read_collection(data, threads)
    return collection.table, collection


def checked_rfm(rfm: Any) -> dict[str, Any] | None:
    """Return the arguments for `shoal.rfm`, or None if the table is not one of order lines."""
    if rfm is None or isinstance(rfm, bool):
        return {} if rfm else None
    known = (*RFM_COLUMNS, "as_of")
    if not isinstance(rfm, Mapping) or not set(rfm) <= set(known):
        raise InputError(f"`rfm` must be True, or a dict with some of the keys {', '.join(known)}.")
    return {name: value for name, value in rfm.items() if value is not None}


def sample_of(table: Table | LargeTable) -> Table:
    """Return a table, or some rows of a large one, which have its name, path and columns."""
    return table.sample if isinstance(table, LargeTable) else table


def with_every_column(lines: Table | LargeTable, arguments: dict[str, Any]) -> dict[str, Any]:
    """Add to the arguments of `rfm` the columns that it would recognise, for a model to keep."""
    from shoal.workflows.rfm import rfm_columns

    named = {role: name for role, name in arguments.items() if role in RFM_COLUMNS}
    return arguments | rfm_columns(sample_of(lines), named)


def customers_of(lines: Table | LargeTable, arguments: Mapping[str, Any]) -> Table:
    """Return each customer's name, recency, frequency and spend."""
    from shoal.workflows.rfm import rfm

    return Table(rfm(lines, **arguments), sample_of(lines).name, sample_of(lines).path)
