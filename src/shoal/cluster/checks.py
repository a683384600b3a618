"""The public door of the clustering layer: data and parameters are checked here, once."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.parameters import is_frame, whole_number
from shoal.compute.remote import is_dask
from shoal.compute.threads import Threads
from shoal.distance.coding import frame_of
from shoal.distance.compressed import compressed_rows, is_sparse
from shoal.distance.magnitude import magnitude
from shoal.distance.points import UNWEIGHTED, Points
from shoal.errors import GREATEST_VALUE, InputError, TooLargeError

LEAST_VALUE = 1e-100
MOST_ROWS = 2**31 - 1
# The search for the nearest centre keeps its number in the last bits of a float32.
MOST_CLUSTERS = 1_000_000

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_NO_WEIGHT = "`sample_weight` is zero for every row. At least one must be above zero."


def real_number(name: str, value: Any, least: float = 0) -> float:
    """Return `value`, which must be finite and at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) < np.inf:
        raise InputError(f"`{name}` must be a number of at least {least}, not {value!r}.")
    return float(value)


def random_generator(random_state: Any) -> np.random.Generator:
    """Return a generator for a seed, a NumPy generator of either kind, or None for a fresh one."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        random_state = whole_number("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def refuse_parts(data: Any) -> None:
    """Refuse a Dask collection, which would otherwise be gathered whole into this process."""
    if is_dask(data):
        raise InputError(
            "This needs all the rows in one process, so it takes no Dask collection. KMeans and "
            "FuzzyCMeans do. If the rows fit in memory, call compute() first."
        )


def _frame_values(name: str, data: Any) -> Any:
    """Return a frame's numbers, with NaN for gaps. Dates would pass for numbers, so look first."""
    import narwhals as nw

    is_pandas = nw.dependencies.is_pandas_dataframe(data)
    if is_pandas and data.columns.is_unique:
        types = set(data.dtypes.tolist())
        if types == {np.dtype(np.float64)}:
            return data.to_numpy()
        if all(each.kind in "biuf" for each in types):
            return data.to_numpy(_float_type_of(types), na_value=np.nan)
    frame = frame_of(data)
    schema = frame.schema
    for column, kind in schema.items():
        if not (kind.is_numeric() or kind in (nw.Boolean, nw.Object)):
            raise InputError(
                f"{name} has a column {column!r} of type {kind}. "
                "Turn it into numbers, or leave it out."
            )
    if is_pandas:
        return data.to_numpy(np.float64, na_value=np.nan)
    if set(map(type, schema.values())) not in ({nw.Float32}, {nw.Float64}):
        frame = frame.select(nw.all().cast(nw.Float64))
    return frame.to_numpy()


def _float_type_of(types: Iterable[Any]) -> np.dtype[Any]:
    for each in types:
        if each.kind != "f" or getattr(each, "subtype", each).itemsize > 4:
            return _FLOAT64
    return _FLOAT32


def float_type(data: Any) -> np.dtype[Any]:
    """Return the type that the numbers of an array or a Dask frame have once they are checked."""
    return _float_type_of(data.dtypes if is_frame(data) else [data.dtype])


def stacked(name: str, rows: Any) -> Any:
    """Return lists or the like as an array, which is masked if the rows are."""
    masked = type(rows) in (list, tuple) and rows and isinstance(rows[0], np.ma.MaskedArray)
    try:
        return np.ma.array(rows) if masked else np.asarray(rows)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths. Fill in the short ones.") from None


def as_floats(name: str, data: Any) -> Any:
    """Return `data` as a frozen array or a CSR array, of float32 or else float64."""
    try:
        if not isinstance(data, np.ndarray) and not is_sparse(data):
            refuse_parts(data)
            data = _frame_values(name, data) if is_frame(data) else stacked(name, data)
        if data.dtype.kind in "cmM":
            raise TypeError(f"its type is {data.dtype}")
        if data.ndim == 2 and max(data.shape) > MOST_ROWS:
            raise TooLargeError(
                f"{name} has shape {data.shape}. The limit is {MOST_ROWS:,} each way."
            )
        if isinstance(data, np.ma.MaskedArray):
            data = np.ma.filled(data.astype(float), np.nan)
        if isinstance(data, np.ndarray):
            return frozen(data, float_type(data))
        return compressed_rows(data, float_type(data)) if data.ndim == 2 else data
    except (InputError, TooLargeError):
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers only: {error}") from None


def _refuse_first_bad_value(name: str, matrix: Any, first_row: int) -> None:
    values = matrix.data if is_sparse(matrix) else matrix.reshape(-1)
    place = int(np.argmin(np.abs(values) <= np.float64(GREATEST_VALUE)))
    if is_sparse(matrix):
        row, column = np.searchsorted(matrix.indptr, place, "right") - 1, matrix.indices[place]
    else:
        row, column = divmod(place, matrix.shape[1])
    value = values[place]
    where = f"at row {first_row + row}, column {column} (counting from 0)"
    if np.isfinite(value):
        raise TooLargeError(f"{name} holds {value:g} {where}. The limit is {GREATEST_VALUE:g}.")
    what = "NaN" if np.isnan(value) else "an infinity"
    raise InputError(f"{name} holds {what} {where}. Fill it in or leave the row out.")


def checked_matrix(name: str, data: Any, threads: Threads, first_row: int = 0) -> tuple[Any, float]:
    """Return `data` as a finite float matrix, dense or CSR, and its greatest magnitude."""
    matrix = as_floats(name, data)
    if matrix.ndim != 2 or 0 in matrix.shape:
        cure = " For a single column, use reshape(-1, 1)." if matrix.ndim == 1 else ""
        raise InputError(
            f"{name} must have rows and columns, but its shape is {matrix.shape}.{cure}"
        )
    greatest = magnitude(matrix if isinstance(matrix, np.ndarray) else matrix.data, threads)
    if greatest > GREATEST_VALUE:
        _refuse_first_bad_value(name, matrix, first_row)
    return matrix, greatest


def checked_weights(sample_weight: Any, n_rows: int, first_row: int = 0) -> Array:
    """Return a weight for each of `n_rows`, or `UNWEIGHTED` for None."""
    if sample_weight is None:
        return UNWEIGHTED
    if is_dask(sample_weight):
        raise InputError("`sample_weight` is a Dask collection, but the data is not. Compute it.")
    weights = as_floats("`sample_weight`", sample_weight)
    if weights.shape not in ((), (n_rows,)):
        raise InputError(
            f"`sample_weight` must have one weight for each of the {n_rows:,} rows, "
            f"but its shape is {weights.shape}."
        )
    weights = frozen(np.broadcast_to(weights, n_rows), np.float64)
    usable = (weights >= 0) & (weights <= np.sqrt(GREATEST_VALUE))
    if not usable.all():
        row = int(np.argmin(usable))
        raise InputError(
            f"`sample_weight` must be from 0 to {np.sqrt(GREATEST_VALUE):g}, "
            f"but row {first_row + row} has {weights[row]}."
        )
    return weights


def check_some_weight(weights: Array) -> None:
    """Refuse checked `weights` that are all zero."""
    if len(weights) and not weights.any():
        raise InputError(_NO_WEIGHT)


def checked_points(data: Any, metric: str, sample_weight: Any, threads: Threads) -> Points:
    """Return `data`, a matrix of any kind, checked and prepared for `metric`."""
    matrix, greatest = checked_matrix("The data", data, threads)
    weights = checked_weights(sample_weight, matrix.shape[0])
    check_some_weight(weights)
    return Points.under(metric, matrix, greatest, weights)


def checked_count(n_clusters: Any, n_rows: int) -> int:
    """Return `n_clusters`, which must be a whole number from 1 to `n_rows`."""
    count = whole_number("n_clusters", n_clusters)
    if not n_rows:
        raise InputError("The data has no rows.")
    if count > n_rows:
        there = "is only one sample" if n_rows == 1 else f"are only {n_rows:,} rows"
        raise InputError(f"`n_clusters` is {count:,}, but there {there}. Ask for fewer.")
    return count


def check_row_count(n_rows: int, n_clusters: int) -> None:
    """Refuse more centres than the limit, or than there are rows."""
    if n_clusters > MOST_CLUSTERS:
        raise TooLargeError(f"`n_clusters` is {n_clusters:,}. The limit is {MOST_CLUSTERS:,}.")
    checked_count(n_clusters, n_rows)


def check_enough_rows(points: Points, n_clusters: int) -> None:
    """Refuse data that cannot be cut into `n_clusters`."""
    check_row_count(len(points), n_clusters)
    if len(points.weights) and not points.weights.any():
        if not points.blank_weight:
            raise InputError(_NO_WEIGHT)
        raise InputError(
            f"No row has a direction under the {points.metric_name} metric: each is "
            f"{'all zeros' if points.metric_name == 'cosine' else 'constant'}. Change `metric`."
        )
    check_magnitude(points.magnitude)


def check_magnitude(greatest: float) -> None:
    """Refuse data whose `greatest` number is too small to square."""
    if 0 < greatest < LEAST_VALUE:
        raise InputError(
            f"Every number is below {LEAST_VALUE:g}, which is too small to square. Scale them up."
        )
