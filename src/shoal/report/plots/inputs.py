"""The door of the figures: labels, numbers and tables, checked, and samples that repeat."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from shoal.cluster.checks import MOST_CLUSTERS
from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.wording import listed

_LEAST_PER_CLUSTER = 20


def checked_numbers(name: str, values: Any, dimensions: int, gaps: bool = False) -> Array:
    """Return `values` as a non-empty array of floats, which are finite unless they are `gaps`."""
    try:
        array = np.asarray(values)
        array = array if array.dtype.kind == "f" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must hold numbers only: {error}") from None
    if array.ndim != dimensions or array.size == 0:
        shape = "a sequence of numbers" if dimensions == 1 else "a matrix with rows and columns"
        raise InputError(f"`{name}` must be {shape}, but its shape is {array.shape}.")
    if (np.isinf(array) if gaps else ~np.isfinite(array)).any():
        raise InputError(f"`{name}` holds NaN or an infinity. Leave those rows out.")
    return array


def checked_labels(labels: Any, n_rows: int) -> Array:
    """Return `labels`, which must be a cluster's number for each row."""
    array = np.asarray(labels)
    if array.shape != (n_rows,):
        raise InputError(
            f"`labels` must have one label for each of the {n_rows:,} rows, "
            f"but its shape is {array.shape}."
        )
    if array.dtype.kind not in "iub" or not 0 <= array.min() <= array.max() < MOST_CLUSTERS:
        raise InputError(
            "`labels` must be cluster numbers from 0. To number other labels, use "
            "numpy.unique(labels, return_inverse=True)[1]."
        )
    return array.astype(np.int32, copy=False)


def checked_names(name: str, names: Any, count: int) -> list[str]:
    """Return `count` names as text."""
    texts = [str(each) for each in names]
    if len(texts) != count:
        raise InputError(f"`{name}` must have {count:,} entries, but has {len(texts):,}.")
    return texts


def checked_table(name: str, table: Any, columns: Sequence[str]) -> pl.DataFrame:
    """Return a result, or a frame of Polars or pandas, as a Polars frame that has `columns`."""
    if hasattr(table, "to_polars"):
        table = table.to_polars()
    elif hasattr(table, "__arrow_c_stream__") and not isinstance(table, pl.DataFrame):
        table = pl.DataFrame(table)
    if not isinstance(table, pl.DataFrame) or not set(columns) <= set(table.columns):
        raise InputError(f"`{name}` must be a table with the columns {listed(columns)}.")
    return table


def sample(n_rows: int, most: int) -> Array:
    """Return all row numbers, or `most` of them at random, in order."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def sample_of_every_cluster(labels: Array, most: int) -> Array:
    """Return about `most` row numbers at random, and more where a small cluster would be missed."""
    sizes = np.bincount(labels)
    least = min(_LEAST_PER_CLUSTER, most / np.count_nonzero(sizes))
    chances = np.maximum(most / len(labels), least / np.maximum(sizes, 1)).astype(np.float32)
    draws = np.random.default_rng(0).random(len(labels), np.float32)
    return np.flatnonzero(draws < chances[labels])
