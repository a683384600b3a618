"""The frames of pandas, Polars and Arrow as Polars columns."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import polars as pl

from shoal.compute.forks import require_polars
from shoal.compute.parameters import is_frame
from shoal.errors import InputError
from shoal.tables.table import Table


def library_of(value: Any) -> str:
    """Name the package that the type of `value` comes from, without importing any."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return "pandas" if "pandas" in packages else packages[0]


def polars_columns(
    frame: Any, names: Sequence[Any] | None = None, as_given: bool = True
) -> list[pl.Series]:
    """Return the named columns of any library's frame, or all of them. No others are converted."""
    if library_of(frame) == "pandas" and is_frame(frame):
        wanted = _wanted(list(frame.columns), names)
        columns = dict(frame.items()) if names is None else frame
        return [_from_pandas(columns[name], as_given).alias(str(name)) for name in wanted]
    if isinstance(frame, pl.DataFrame):
        return [frame.get_column(name) for name in _wanted(frame.columns, names)]
    import narwhals as nw

    try:
        table = nw.from_native(frame)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise InputError(
            "Expected a pandas, Polars or Arrow table whose columns have distinct names, "
            f"not this {type(frame).__name__}."
        ) from error
    wanted = _wanted(table.collect_schema().names(), names)
    if isinstance(table, nw.LazyFrame):
        table = table.select(*dict.fromkeys(wanted)).collect()
    return [table.get_column(name).to_polars().alias(str(name)) for name in wanted]


def _wanted(own: list[Any], names: Sequence[Any] | None) -> list[Any]:
    """Return a frame's `own` names for those that a caller gave."""
    present = {str(name): name for name in own}
    if len(present) < len(own):
        raise InputError("The columns must have distinct names, but two read the same. Rename one.")
    if names is None:
        return own
    if any(str(name) not in present for name in names):
        names = list(map(Table(pl.DataFrame(schema=list(present))).find, map(str, names)))
    return [present[str(name)] for name in names]


def _from_pandas(column: Any, as_given: bool) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype in (np.float64, np.float32, np.int64, np.int32):
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if dtype.name.startswith("period"):
        column = column.dt.to_timestamp()
    elif dtype.name.startswith("interval"):
        column = column.map(str, na_action="ignore").astype(object)
    elif dtype.name == "category" and not as_given:
        # Polars would take the category 94110 for a number.
        column = column.cat.rename_categories(str)
    try:
        return cast(pl.Series, pl.from_pandas(column))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The column {column.name!r} holds values of several types. Make them all text, "
            "as with .astype(str)."
        ) from error


def frame_table(frame: Any, names: Sequence[Any] | None = None, as_given: bool = False) -> Table:
    """Return the named columns of any library's frame, or all of them, as a table.

    Categories that are numbers become text, unless they are wanted `as_given`.
    """
    require_polars()
    if isinstance(frame, pl.DataFrame) and names is None:
        return Table(frame.clone())
    columns = {column.name: column for column in polars_columns(frame, names, as_given)}
    return Table(pl.DataFrame(columns))
