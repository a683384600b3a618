"""The door for methods that need only distances: data of any kind, under any metric."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from shoal.cluster.checks import check_enough_rows, checked_matrix, refuse_parts
from shoal.cluster.precomputed import checked_given
from shoal.compute.arrays import Array, frozen
from shoal.compute.memory import require_memory
from shoal.compute.parameters import is_frame, one_of
from shoal.compute.threads import Threads
from shoal.distance.coding import Coding, columns_of, frame_of
from shoal.distance.compressed import is_sparse, with_values
from shoal.distance.metrics import Chebyshev, Gower, Hamming, Jaccard, Metric, Minkowski
from shoal.distance.objects import METRIC_NAMES, Given, Objects
from shoal.distance.points import CENTRE_METRICS, UNWEIGHTED, Points
from shoal.distance.tables import distance_table, square_table
from shoal.errors import InputError

_NAMED_POWERS = {1.0: "manhattan", 2.0: "euclidean", np.inf: "chebyshev"}


def plain_name(metric: str, p: Any) -> str:
    """Check a `metric` and its `p`, and return its name: Minkowski's has another for some `p`."""
    one_of("metric", metric, METRIC_NAMES)
    if isinstance(p, bool) or not isinstance(p, Real) or not float(p) >= 1:
        raise InputError(f"`p` must be a number of at least 1, not {p!r}.")
    if metric != "minkowski" and p != 2:
        raise InputError("`p` needs `metric='minkowski'`.")
    return _NAMED_POWERS.get(float(p), metric) if metric == "minkowski" else metric


def _mixed_points(data: Any, name: str, coding: Coding | None, threads: Threads) -> Points:
    columns = columns_of(data)
    coding = coding or Coding.of(columns, scaled=name == "gower")
    matrix = coding.apply(columns)
    metric = Gower() if name == "gower" else Hamming(float(len(columns)))
    if name == "hamming":
        checked_matrix("The data", matrix, threads)
    elif (empty := np.isnan(matrix).all(axis=1)).any():
        raise InputError(
            f"Row {empty.argmax()} (counting from 0) has no value in any column. Leave it out."
        )
    return Points(matrix, matrix.dtype, name, metric, 1.0, UNWEIGHTED, coding=coding)


def _points(data: Any, name: str, p: float, threads: Threads, *, precise: bool) -> Points:
    matrix, greatest = checked_matrix("The data", data, threads)
    dtype = matrix.dtype
    # Scaling to unit length, and a root at each column, lose digits that float32 cannot spare.
    if (precise and name in ("cosine", "correlation")) or name == "minkowski":
        matrix = matrix.astype(np.float64, copy=False)
    if name == "jaccard":
        stored = matrix.data if is_sparse(matrix) else matrix
        ones = frozen(stored != 0, dtype)
        matrix, greatest = with_values(matrix, ones) if is_sparse(matrix) else ones, 1.0
    if name in CENTRE_METRICS:
        points = Points.under(name, matrix, greatest, UNWEIGHTED)
        return points if points.dtype == dtype else replace(points, dtype=dtype)
    others: dict[str, Metric] = {
        "chebyshev": Chebyshev(),
        "minkowski": Minkowski(float(p)),
        "hamming": Hamming(float(matrix.shape[1])),
        "jaccard": Jaccard(),
    }
    plain = Points.under("manhattan", matrix, greatest, UNWEIGHTED)
    return replace(plain, dtype=dtype, metric_name=name, metric=others[name])


def checked_objects(
    data: Any, metric: str, threads: Threads, p: float = 2.0, *, precise: bool = False
) -> Objects:
    """Return `data` checked and prepared for `metric`.

    If `precise`, float32 rows are prepared so as to give the distances of float64.
    """
    name = plain_name(metric, p)
    refuse_parts(data)
    if name == "precomputed":
        return checked_given(data, threads)
    if name == "gower" or (name == "hamming" and not is_sparse(data)):
        return _mixed_points(data, name, None, threads)
    points = _points(data, name, p, threads, precise=precise)
    check_enough_rows(points, 1)
    return points


def in_ranges_of(rows: Array, data: Any, threads: Threads) -> Points:
    """Return all of `data` prepared for the Gower metric, by the ranges of only some `rows`."""
    some = {name: values[rows] for name, values in columns_of(data).items()}
    return _mixed_points(data, "gower", Coding.of(some, scaled=True), threads)


def new_objects(like: Objects, data: Any, threads: Threads) -> Points:
    """Return `data` checked and prepared as `like` was, with its ranges and categories."""
    if isinstance(like, Given):
        raise InputError("With `metric='precomputed'` there is no way to measure other rows.")
    if like.coding is not None:
        dense = data.toarray() if is_sparse(data) else data
        return _mixed_points(dense, like.metric_name, like.coding, threads)
    p = getattr(like.metric, "p", 2.0)
    points = _points(data, like.metric_name, p, threads, precise=False)
    if points.n_columns != like.n_columns:
        raise InputError(f"The data has {points.n_columns} columns, not {like.n_columns}.")
    return points


def _in_order_of(first: Any, second: Any) -> Any:
    """Return `second` with its columns in the order of `first`, if both name the same ones."""
    if not (is_frame(first) and is_frame(second)):
        return second
    names, frame = frame_of(first).columns, frame_of(second)
    places = {name: place for place, name in enumerate(frame.columns)}
    if set(names) != set(places):
        return second
    return frame[:, [places[name] for name in names]].to_native()


def pairwise_distances(
    X: Any, Y: Any = None, *, metric: str = "euclidean", p: float = 2.0, n_jobs: int | None = None
) -> Array:
    """Return the distance from each row of `X` to each row of `Y`, or of `X` itself.

    Parameters
    ----------
    X, Y : array, data frame or sparse matrix of shape (n_samples, n_features)
        The rows. Under "gower" and "hamming", columns may hold categories. Two frames with the
        same column names are matched by name.
    metric : str, default="euclidean"
        "euclidean", "manhattan", "minkowski", "chebyshev", "cosine", "correlation", "hamming",
        "jaccard", "gower" or "precomputed". Gower takes its ranges from `X`, and allows gaps.
    p : float, default=2.0
        The power of the Minkowski metric, at least 1.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Returns
    -------
    ndarray of shape (len(X), len(Y))

    Examples
    --------
    >>> from shoal import pairwise_distances
    >>> pairwise_distances([[10, "tea"], [30, "tea"], [50, "jam"]], metric="gower")[0].tolist()
    [0.0, 0.25, 1.0]
    """
    threads = Threads(n_jobs)
    ours = checked_objects(X, metric, threads, p)
    theirs = ours if Y is None else new_objects(ours, _in_order_of(X, Y), threads)
    require_memory(
        len(ours) * len(theirs) * max(ours.dtype.itemsize, theirs.dtype.itemsize),
        f"A table of {len(ours):,} by {len(theirs):,} distances",
        "Ask for some of the rows at a time.",
    )
    return square_table(ours, threads) if Y is None else distance_table(ours, theirs, threads)
