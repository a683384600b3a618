"""Categories that have nothing to do with the rest of a table.

Such a column holds no sign of any group. Yet its values are far apart, so a clustering would cut
each true segment along them: men here and women there.
"""

from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.workflows.segments.categories import CategoryCoder
from shoal.workflows.segments.numbers import NumberCoder
from shoal.workflows.segments.preparation import Coder, Preparation

# Fewer rows would hide real relations, and more would show trifling ones.
_FEWEST_ROWS = 50
_MOST_ROWS = 2000
_FALSE_ALARMS = 0.02


def _unit_columns(features: Array) -> Array:
    centred = features - features.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return np.asarray(centred / np.where(np.ptp(features, axis=0) > 0, lengths, np.inf))


def bystanders(coders: list[Coder], columns: dict[str, Any], n_rows: int) -> list[str]:
    """Name the categories, beside numbers, whose levels go with no feature of another column."""
    if n_rows < _FEWEST_ROWS or set(map(type, coders)) != {NumberCoder, CategoryCoder}:
        return []
    if n_rows > _MOST_ROWS:
        rows = pl.Series(np.random.default_rng(0).choice(n_rows, _MOST_ROWS, replace=False))
        n_rows, columns = _MOST_ROWS, {name: it.gather(rows) for name, it in columns.items()}
    features = _unit_columns(Preparation(coders).encode(columns, n_rows, Threads(1)))
    owners, found = np.repeat(np.arange(len(coders)), [coder.width for coder in coders]), []
    for place, coder in enumerate(coders):
        if isinstance(coder, CategoryCoder):
            correlations = (features[:, owners == place].T @ features)[:, owners != place]
            by_chance = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / correlations.size)
            if np.abs(correlations).max() * np.sqrt(n_rows) < by_chance:
                found.append(coder.name)
    return found
