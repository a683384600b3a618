"""The frames of pandas, Polars and Arrow as Polars columns."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from shoal.compute.parameters import is_frame
from shoal.errors import InputError
from shoal.tables.table import Table


def library_of(value: Any) -> str:
    """Name the package that the type of `value` comes from, without importing any."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return "pandas" if "pandas" in packages else packages[0]


def polars_columns(frame: Any, names: Sequence[Any] | None = None) -> list[pl.Series]:
    """Return the named columns of any library's frame, or all of them. No others are converted."""
    import narwhals as nw

    try:
        table = nw.from_native(frame)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise InputError(
            "Expected a pandas, Polars or Arrow table whose columns have distinct names, "
            f"not this {type(frame).__name__}."
        ) from error
    wanted = table.collect_schema().names()
    present = {str(name): name for name in wanted}
    if len(present) < len(wanted):
        raise InputError("Two columns have names that read the same. Rename one of them.")
    if names is not None:
        header = Table(pl.DataFrame(schema=list(present)))
        wanted = [present[header.find(str(name))] for name in names]
    if isinstance(table, nw.LazyFrame):
        table = table.select(*dict.fromkeys(wanted)).collect()
    columns = []
    for name in wanted:
        try:
            columns.append(table.get_column(name).to_polars().alias(str(name)))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The column {name!r} holds values of several types. Make them all text, "
                "as with .astype(str)."
            ) from error
    return columns


def _with_named_categories(frame: Any) -> Any:
    """Spell a pandas frame's categories as text. Polars would take 94110 for a number."""
    if library_of(frame) != "pandas" or not is_frame(frame):
        return frame
    frame = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.name == "category":
            frame.isetitem(place, frame.iloc[:, place].cat.rename_categories(str))
    return frame


def frame_table(frame: Any, names: Sequence[Any] | None = None, as_given: bool = False) -> Table:
    """Return the named columns of any library's frame, or all of them, as a table.

    Categories that are numbers become text, unless they are wanted `as_given`.
    """
    columns = polars_columns(frame if as_given else _with_named_categories(frame), names)
    return Table(pl.DataFrame({column.name: column for column in columns}))
