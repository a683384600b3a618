"""What estimators share: scikit-learn's bookkeeping of the columns that they were fitted on."""

import sys
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from shoal.cluster.checks import stacked
from shoal.compute.parameters import is_frame
from shoal.compute.remote import is_dask
from shoal.distance.coding import MIXED_METRICS


def _holds_numbers(data: Any) -> bool:
    """Say whether `data` is for scikit-learn to make floats of. Long identifiers would merge."""
    kinds = "bfc" if isinstance(data, np.ndarray) and data.ndim == 2 and data.size else "biufc"
    return getattr(getattr(data, "dtype", None), "kind", "O") in kinds


def _has_columns(data: Any, names: list[str]) -> bool:
    return is_frame(data) and hasattr(type(data), "shape") and list(data.columns) == names


def _plain_numbers(data: Any, metric: str | None) -> Any:
    """Return an array that is a table of real numbers as floats, or else None."""
    if type(data) is not np.ndarray or data.ndim != 2 or not data.size:
        return None
    if data.dtype.kind in "biu" and metric not in MIXED_METRICS:
        return data.astype(np.float64, "C")
    return data if data.dtype.kind == "f" else None


def matrix_of(estimator: Any, data: Any, *, fitting: bool) -> Any:
    """Note the columns of `data` if `fitting`, or else compare them. Values are checked later."""
    if fitting:
        # If this fit fails, nothing may be left of the last, which had other columns.
        for name in [name for name in vars(estimator) if name.endswith("_")]:
            delattr(estimator, name)
    elif not hasattr(estimator, "cluster_centers_"):
        check_is_fitted(estimator, "cluster_centers_")
    metric = getattr(estimator, "metric", None)
    if type(data) in (list, tuple) and metric not in MIXED_METRICS:
        data = stacked("The data", data)
    # scikit-learn's checks take longer than labelling a few rows, and find nothing in these.
    if hasattr(estimator, "feature_names_in_"):
        if _has_columns(data, estimator.feature_names_in_.tolist()):
            return data
    elif (plain := _plain_numbers(data, metric)) is not None:
        if fitting:
            estimator.n_features_in_ = plain.shape[1]
        if plain.shape[1] == estimator.n_features_in_:
            return plain
    if is_dask(data) or isinstance(data, np.memmap):
        # Only the columns are looked at, so that no row is read.
        named = hasattr(data, "columns")
        head = sys.modules["pandas"].DataFrame(columns=data.columns) if named else data
        validate_data(estimator, head, reset=fitting, skip_check_array=True)
        return data
    if metric == "precomputed" and fitting and not is_frame(data) and np.asarray(data).ndim == 1:
        return data
    # scikit-learn would turn dates into numbers, drop a mask, and name no column at fault.
    dated = isinstance(data, np.ndarray) and data.dtype.kind in "mM"
    mixed = metric in MIXED_METRICS and not _holds_numbers(data)
    return validate_data(
        estimator,
        data,
        reset=fitting,
        skip_check_array=dated or mixed or is_frame(data) or np.ma.isMaskedArray(data),
        accept_sparse="csr",
        dtype=[np.float64, np.float32, np.float16],
        ensure_all_finite=False,
    )


def with_metric_tags(tags: Any, metric: str) -> Any:
    """Return scikit-learn's `tags`, saying what input a method that takes any `metric` accepts."""
    accepts = tags.input_tags
    accepts.pairwise = accepts.positive_only = metric == "precomputed"
    accepts.sparse = metric not in ("precomputed", "gower")
    accepts.allow_nan = metric == "gower"
    accepts.string = metric in MIXED_METRICS
    return tags
