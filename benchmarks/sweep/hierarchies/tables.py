"""The inputs of this area, each made when it is first used."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from benchmarks.harness import WrongAnswerError
from benchmarks.sweep import inputs


def _untied(matrix: Any) -> Any:
    """Return sparse rows with a little noise, so that they have one right hierarchy."""
    matrix = matrix.copy()
    matrix.data *= np.random.default_rng(0).normal(1, 0.01, matrix.nnz)
    return matrix


_FORMS: dict[str, Callable[[Any], Any]] = {
    **inputs.HOLDERS,
    "sorted": inputs.in_order,
    "duplicates": inputs.repeated,
    "widening gaps": lambda rows: np.arange(float(len(rows)))[:, None] ** 2,
    "flags": lambda rows: rows > np.median(rows, axis=0),
    "whole numbers": np.round,
    "sparse": lambda rows: _untied(inputs.documents(len(rows))),
    "condensed": pdist,
    "square": lambda rows: squareform(pdist(rows)),
}


class Table:
    """Rows of some shape, in the `form` in which a user holds them."""

    def __init__(self, n_rows: int, n_columns: int = 10, form: str = "float64") -> None:
        self.n_rows, self.n_columns, self.form = n_rows, n_columns, form
        self.is_given = form in ("condensed", "square")
        self.metric = "precomputed" if self.is_given else "euclidean"

    @cached_property
    def data(self) -> Any:
        return _FORMS[self.form](inputs.groups(self.n_rows, self.n_columns))

    def __str__(self) -> str:
        shaped = not self.is_given and self.form != "sparse"
        return f"{self.form}, {self.n_rows:,}" + (f" x {self.n_columns:,}" if shaped else " rows")


def other_holders(n_rows: int = 1000) -> Iterator[Table]:
    """Yield the same rows in each dense form but the plain one."""
    return (Table(n_rows, 10, form) for form in inputs.HOLDERS if form != "float64")


def dense(data: Any) -> Any:
    """Return a sparse matrix as an array, and anything else as it is."""
    return data.toarray() if sparse.issparse(data) else data


def _agree(tolerance: float, results: dict[str, list[Any]]) -> str:
    ours = np.asarray(results.pop("shoal")[0], float)
    gap = max(np.abs(ours - theirs[0]).max() for theirs in results.values())
    gap /= np.abs(ours).max() or 1
    if not gap <= tolerance:
        raise WrongAnswerError(f"off by {gap:.0e} of the greatest")
    return f"within {gap:.0e}"


def agreeing(tolerance: float = 1e-6) -> Callable[[dict[str, list[Any]]], str]:
    """Return the check that every peer's numbers are ours, to that share of the greatest."""
    return partial(_agree, tolerance)
