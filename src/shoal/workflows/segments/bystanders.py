"""Columns that have nothing to do with the rest of a table.

Such a column holds no sign of any group. Yet it varies as much as any, so a clustering would cut
each true segment along it: men here and women there.
"""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

from shoal.cluster.choosing.noise import FEWEST_ROWS, MOST_ROWS, noise_columns
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.workflows.segments.categories import CategoryCoder
from shoal.workflows.segments.numbers import NumberCoder
from shoal.workflows.segments.preparation import Coder, Preparation

_FALSE_ALARMS = 0.02


def _unit_columns(features: Array) -> Array:
    centred = features - features.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return np.asarray(centred / np.where(np.ptp(features, axis=0) > 0, lengths, np.inf))


def _unrelated(coders: list[Coder], features: Array, owners: Array) -> Iterator[int]:
    """Yield the places of the categories whose levels go with no feature of another column."""
    units = _unit_columns(features)
    for place, coder in enumerate(coders):
        if isinstance(coder, CategoryCoder):
            correlations = (units[:, owners == place].T @ units)[:, owners != place]
            by_chance = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / correlations.size)
            if np.abs(correlations).max() * np.sqrt(len(units)) < by_chance:
                yield place


def without_bystanders(
    coders: list[Coder], columns: dict[str, Any], n_rows: int, wanted: set[str], threads: Threads
) -> list[Coder]:
    """Give no weight to unrelated categories and to numbers that are noise, unless `wanted`."""
    kinds = set(map(type, coders))
    if n_rows < FEWEST_ROWS or kinds - {CategoryCoder} != {NumberCoder}:
        return coders
    if n_rows > MOST_ROWS:
        rows = np.random.default_rng(0).choice(n_rows, MOST_ROWS, replace=False)
        n_rows, columns = MOST_ROWS, pl.DataFrame(columns)[rows].to_dict()
    features = Preparation(coders).encode(columns, n_rows, threads)
    owners = np.repeat(np.arange(len(coders)), [coder.width for coder in coders])
    weighed: list[Any] = list(coders)
    for place in list(_unrelated(coders, features, owners)) if CategoryCoder in kinds else ():
        if (it := weighed[place]).name not in wanted:
            weighed[place] = it._replace(marks=it.marks * 0, blanks=it.blanks * 0)
            features[:, owners == place] = 0
    for feature in noise_columns(features, threads):
        it = weighed[place := owners[feature]]
        if isinstance(it, NumberCoder) and it.name not in wanted:
            weighed[place] = it._replace(factor=0.0)
    return weighed
