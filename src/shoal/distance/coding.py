"""Columns of numbers, dates and categories, with gaps, as one matrix of numbers."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.parameters import is_frame
from shoal.distance.compressed import is_sparse
from shoal.errors import GREATEST_VALUE, InputError

MIXED_METRICS = ("gower", "hamming")
"""The metrics under which columns may hold categories."""

_UNSEEN = -1.0
_EPOCH = datetime(1970, 1, 1)
_AMOUNTS = date, time, timedelta, np.datetime64, np.timedelta64, Decimal
_GREATEST_EXACT_FLOAT = 2**53


def is_missing(value: Any) -> bool:
    """Say whether `value` is None, a NaN or one of their kin."""
    try:
        return value is None or bool(value != value)
    except TypeError:
        # The NA of pandas is neither equal nor unequal to itself.
        return True


def _seconds(times: Any) -> Array:
    """Return NumPy's dates, counted from 1970, or its durations, in seconds."""
    if np.datetime_data(times.dtype)[0] in ("Y", "M"):
        times = times.astype(f"{times.dtype.kind}8[s]")
    return np.asarray((times - np.zeros((), times.dtype)) / np.timedelta64(1, "s"))


def _plain(cell: Any) -> Any:
    """Return a decimal as a float, a time of any kind in seconds, and anything else as it is."""
    if not isinstance(cell, _AMOUNTS) or is_missing(cell):
        return cell
    if isinstance(cell, datetime):
        return cell.timestamp() if cell.tzinfo else (cell - _EPOCH).total_seconds()
    if isinstance(cell, date):
        return (cell - _EPOCH.date()).total_seconds()
    if isinstance(cell, time):
        return _plain(datetime.combine(_EPOCH, cell))
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return float(cell if isinstance(cell, Decimal) else _seconds(cell))


def _objects(cells: Any) -> Array:
    has_amounts = any(issubclass(kind, _AMOUNTS) for kind in set(map(type, cells)))
    return np.fromiter(map(_plain, cells) if has_amounts else cells, object)


def _typed(cells: Array) -> Array:
    """Return numbers and times as integers or as floats with NaN for gaps, or else as objects."""
    if cells.dtype.kind in "mM":
        return _seconds(cells)
    if cells.dtype.kind not in "biuf":
        cells = _objects(cells.tolist())
        if not all(isinstance(cell, Real) or is_missing(cell) for cell in cells):
            return cells
        cells = np.array([np.nan if is_missing(cell) else cell for cell in cells])
    return cells if cells.dtype.kind in "iu" else cells.astype(np.float64)


def frame_of(data: Any) -> Any:
    """Return a frame of any library as one of Narwhals."""
    import narwhals as nw

    try:
        frame = nw.from_native(data)
    except nw.exceptions.DuplicateError:
        raise InputError("Two columns of the data have the same name. Rename one.") from None
    if isinstance(frame, nw.LazyFrame):
        raise InputError("The data is a lazy frame, which has no rows yet. Collect it first.")
    return frame


def _frame_columns(data: Any) -> dict[Any, Array]:
    import narwhals as nw

    columns = {}
    for column in frame_of(data).iter_columns():
        if column.dtype in (nw.Categorical, nw.Enum):
            columns[column.name] = _objects(column.to_list())
        elif column.dtype == nw.Decimal:
            columns[column.name] = _typed(column.cast(nw.Float64).to_numpy())
        elif column.dtype == nw.Datetime:
            columns[column.name] = _typed(column.dt.timestamp("us").to_numpy()) / 1e6
        else:
            columns[column.name] = _typed(column.to_numpy())
    return columns


def columns_of(data: Any) -> dict[Any, Array]:
    """Return each column of a frame, an array or a list of rows, under its name or number."""
    if is_sparse(data):
        raise InputError("The Gower metric does not take sparse data. Use toarray().")
    if is_frame(data):
        columns, shape = _frame_columns(data), data.shape
    else:
        # NumPy would turn the numbers of a list with text in it into text.
        cells = np.asarray(data) if hasattr(data, "__array__") else np.array(data, object)
        if np.ma.is_masked(data):
            cells = np.where(data.mask, np.array(None), cells)
        columns = dict(enumerate(map(_typed, cells.T))) if cells.ndim == 2 else {}
        shape = cells.shape
    if not columns or not shape[0]:
        raise InputError(f"The data must have rows and columns, but its shape is {shape}.")
    for name, values in columns.items():
        if values.dtype != object and (beyond := np.abs(values) > GREATEST_VALUE).any():
            row = int(beyond.argmax())
            raise InputError(
                f"The data holds {values[row]:g} at row {row} (counting from 0), column {name!r}. "
                f"The limit is {GREATEST_VALUE:g}."
            )
    return columns


class _Scale(NamedTuple):
    low: float = 0.0
    span: float = 1.0


def _scale_of(values: Array) -> _Scale:
    known = values[values == values].astype(np.float64)
    return _Scale(known.min(), np.ptp(known) or 1.0) if len(known) else _Scale()


def _codes_of(name: Any, values: Array) -> dict[Any, float]:
    try:
        kinds = [kind for kind in dict.fromkeys(values) if not is_missing(kind)]
    except TypeError as error:
        raise InputError(
            f"Column {name!r} holds neither numbers nor categories: {error}."
        ) from None
    return {kind: float(code) for code, kind in enumerate(kinds)}


def _rule_of(name: Any, values: Array, scaled: bool) -> _Scale | dict[Any, float]:
    if values.dtype == object:
        return _codes_of(name, values)
    if scaled:
        return _scale_of(values)
    # As floats, long identifiers that differ in their last digits would be equal.
    long = values.dtype.kind in "iu" and (np.abs(values) > _GREATEST_EXACT_FLOAT).any()
    return _codes_of(name, values) if long else _Scale()


class Coding(NamedTuple):
    """For each column: how its numbers are scaled, or the whole number of each category."""

    columns: list[_Scale | dict[Any, float]]

    @classmethod
    def of(cls, columns: dict[Any, Array], *, scaled: bool) -> Self:
        """Learn the categories of `columns`, and if `scaled` the range of each numeric one."""
        return cls([_rule_of(name, values, scaled) for name, values in columns.items()])

    def apply(self, columns: dict[Any, Array]) -> Array:
        """Return `columns` as a matrix, with NaN for gaps. A new category matches no old one."""
        if len(columns) != len(self.columns):
            raise InputError(f"The data has {len(columns)} columns, not {len(self.columns)}.")
        coded = []
        for (name, values), rule in zip(columns.items(), self.columns, strict=True):
            if isinstance(rule, dict):
                codes = {kind: rule.get(kind, _UNSEEN) for kind in _codes_of(name, values)}
                coded.append(np.array([codes.get(value, np.nan) for value in values]))
            elif values.dtype == object:
                raise InputError(f"Column {name!r} must hold numbers, as it did before.")
            else:
                coded.append((values - rule.low) / rule.span)
        return frozen(np.column_stack(coded))
