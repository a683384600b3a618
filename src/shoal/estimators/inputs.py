"""What estimators share: scikit-learn's bookkeeping of the columns that they were fitted on."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from shoal.cluster.checks import checked_points
from shoal.compute.threads import Threads
from shoal.distance.points import Points


def matrix_of(estimator: Any, data: Any, *, fitting: bool) -> Any:
    """Return `data` as a matrix. Its columns are noted when `fitting`, and otherwise compared.

    The values themselves are checked in `shoal.cluster.checks`, which names the row at fault.
    """
    if not fitting and not hasattr(estimator, "n_features_in_"):
        check_is_fitted(estimator)
    plain = type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind == "f"
    # scikit-learn's checks take longer than labelling a few rows, and find nothing in these.
    if plain and not hasattr(estimator, "feature_names_in_"):
        if fitting:
            estimator.n_features_in_ = data.shape[1]
        if data.shape[1] == estimator.n_features_in_:
            return data
    if np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(float), np.nan)
    return validate_data(
        estimator,
        data,
        reset=fitting,
        accept_sparse="csr",
        dtype=[np.float64, np.float32, np.float16],
        ensure_all_finite=False,
    )


def new_points(estimator: Any, data: Any, sample_weight: Any = None) -> tuple[Points, Threads]:
    """Return rows for a fitted estimator, checked and under its metric, and its threads."""
    threads = Threads(estimator.n_jobs)
    matrix = matrix_of(estimator, data, fitting=False)
    return checked_points(matrix, estimator.metric, sample_weight, threads), threads
