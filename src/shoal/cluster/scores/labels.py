"""The door of the scores: rows, and labels of any hashable kind, checked and numbered."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from shoal.cluster.checks import check_enough_rows, checked_points
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.coding import is_missing
from shoal.distance.points import Points
from shoal.errors import InputError


def _as_array(labels: Any) -> Array:
    if hasattr(labels, "__array__"):
        labels = labels.to_numpy() if hasattr(labels, "to_numpy") else labels
        return np.asarray(labels)
    if isinstance(labels, str | bytes | Set | Mapping) or not isinstance(labels, Iterable):
        raise InputError(f"`labels` must be a sequence, not of type {type(labels).__name__}.")
    # NumPy would take tuples for rows, and turn the number 1 into the text "1".
    return np.fromiter(labels, object)


def _numbered(labels: Array) -> tuple[Array, Array]:
    """Return each label's number, and which of the numbers stand for a missing label."""
    if labels.dtype.kind in "iu" and labels.min() >= 0 and labels.max() < len(labels):
        is_used = np.bincount(labels.astype(np.intp, copy=False)) > 0
        return (np.cumsum(is_used) - 1)[labels], np.zeros(is_used.sum(), bool)
    if labels.dtype.kind not in "OU":
        kinds, numbers = np.unique(labels, return_inverse=True)
        return numbers, kinds != kinds
    listed = labels.tolist()
    try:
        seen = {label: number for number, label in enumerate(dict.fromkeys(listed))}
    except TypeError as error:
        raise InputError(f"`labels` must be hashable, like numbers or text: {error}.") from None
    numbers = np.fromiter(map(seen.__getitem__, listed), np.int32, len(listed))
    return numbers, np.array([is_missing(label) for label in seen])


def checked_labels(labels: Any, n_rows: int) -> Array:
    """Return the labels of `n_rows`, numbered from 0 with no number unused."""
    labels = _as_array(labels)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"`labels` must have one label for each of the {n_rows:,} rows, "
            f"but its shape is {labels.shape}."
        )
    numbers, missing = _numbered(labels.reshape(-1))
    if missing.any():
        raise InputError(
            f"`labels` has no value at row {np.argmax(missing[numbers])} (counting from 0). "
            "Give the row a label or leave it out."
        )
    if not 1 < len(missing) < n_rows:
        raise InputError(
            f"A score needs at least 2 clusters, and fewer clusters than rows, but `labels` has "
            f"{len(missing):,} for {n_rows:,} rows."
        )
    return numbers.astype(np.int32)


def labelled_points(data: Any, labels: Any, threads: Threads) -> tuple[Points, Array]:
    """Return checked rows under the Euclidean metric, and their checked labels."""
    points = checked_points(data, "euclidean", None, threads)
    check_enough_rows(points, 1)
    return points, checked_labels(labels, len(points))
