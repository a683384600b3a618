"""Tables of numbers for the sweep, drawn unlike those of the suites that Shoal was tuned on."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from shoal.compute.arrays import Array

HOLDERS: dict[str, Callable[[Array], Any]] = {
    "float64": np.ascontiguousarray,
    "float32": lambda rows: rows.astype(np.float32),
    "float64 Fortran": np.asfortranarray,
    "float32 Fortran": lambda rows: np.asfortranarray(rows, np.float32),
    "pandas": lambda rows: pd.DataFrame(rows).add_prefix("x"),
    "Polars": lambda rows: pl.DataFrame(rows),
    "lists": lambda rows: rows.tolist(),
}
"""Each way that a user may hold the same dense rows."""


@lru_cache(4)
def groups(n_rows: int, n_columns: int, n_groups: int = 12) -> Array:
    """Return float64 groups of unequal size and spread, with heavy tails, away from the origin."""
    rng = np.random.default_rng([n_rows, n_columns, n_groups])
    group = rng.choice(n_groups, n_rows, p=rng.dirichlet(np.full(n_groups, 3.0)))
    centres = rng.normal(20, 8 / n_columns**0.4, (n_groups, n_columns))
    spreads = rng.lognormal(0, 0.3, (n_groups, n_columns))
    return centres[group] + spreads[group] * rng.standard_t(6, (n_rows, n_columns))


def in_order(rows: Array) -> Array:
    """Return the rows sorted by their first column."""
    return rows[np.argsort(rows[:, 0])]


def repeated(rows: Array, n_distinct: int = 200) -> Array:
    """Return as many rows, all copies of the first `n_distinct`."""
    return rows[np.random.default_rng(0).integers(n_distinct, size=len(rows))]


@lru_cache(2)
def documents(n_rows: int, n_words: int = 20_000, length: int = 60) -> Any:
    """Return sparse rows of unit length, like the word counts of texts on twelve topics."""
    rng = np.random.default_rng([n_rows, n_words])
    topics = np.array([rng.permutation(n_words) for _ in range(12)])
    ranks = (n_words ** rng.random((n_rows, length))).astype(np.int64) - 1
    on_topic = topics[rng.integers(len(topics), size=(n_rows, 1)), ranks]
    words = np.where(rng.random(ranks.shape) < 0.5, ranks, on_topic).astype(np.int32)
    starts = np.arange(0, words.size + 1, length, dtype=np.int32)
    counts = sparse.csr_matrix((np.ones(words.size), words.ravel(), starts), (n_rows, n_words))
    counts.sum_duplicates()
    counts.data /= np.repeat(sparse.linalg.norm(counts, axis=1), np.diff(counts.indptr))
    return counts
