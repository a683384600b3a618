"""Exact medians of columns that are in parts.

A sample offers pivots near the middle. One pass finds the two between which the median lies, and a
second brings back the few values there.
"""

from functools import partial

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.parts import Parts, Place
from shoal.tables.tally import Tally, counts_of
from shoal.workflows.segments.large.survey import Read

_PIVOTS = 256
# Pivots reach so many standard errors to each side of the sample's median.
_REACH = 5
_STAGE = "Finding medians"


def _pivots(sample: pl.Series) -> Array:
    known = np.sort(sample.drop_nulls().to_numpy())
    shares = 0.5 + np.linspace(-_REACH, _REACH, _PIVOTS) * 0.5 / np.sqrt(max(len(known), 1))
    places = (shares[(shares >= 0) & (shares < 1)] * len(known)).astype(np.intp)
    return np.array([-np.inf, *known[places if len(known) else []], np.inf])


def _ranks(pivots: dict[str, Array], read: Read | None, _: Place) -> Array | None:
    """Count the values up to each pivot, of one column after another."""
    if read is None:
        return None
    ordered = (np.sort(read.columns[name].drop_nulls().to_numpy()) for name in pivots)
    pairs = zip(ordered, pivots.values(), strict=True)
    return np.concatenate([values.searchsorted(own, "right") for values, own in pairs])


def _between(
    bounds: dict[str, tuple[float, float]], read: Read | None, _: Place
) -> dict[str, pl.DataFrame]:
    columns = {name: read.columns[name] for name in bounds} if read else {}
    return {
        name: counts_of(values.filter(values.is_between(*bounds[name], closed="right")))
        for name, values in columns.items()
    }


def medians(parts: Parts, samples: dict[str, pl.Series]) -> dict[str, float]:
    """Return the median of each column of which there are `samples`. None may be all gaps."""
    if not samples:
        return {}
    pivots = {name: _pivots(sample) for name, sample in samples.items()}
    ends = np.cumsum([len(own) for own in pivots.values()])
    ranks = np.split(parts.total(partial(_ranks, pivots), _STAGE), ends[:-1])
    bounds, places = {}, {}
    for (name, own), below in zip(pivots.items(), ranks, strict=True):
        middle = np.array([below[-1] - 1, below[-1]]) // 2
        low, high = below.searchsorted(middle, "right") - [1, 0]
        bounds[name], places[name] = (own[low], own[high]), middle - below[low]
    tallies = {name: Tally() for name in samples}
    for found in parts.map(partial(_between, bounds), _STAGE):
        for name, counts in found.items():
            tallies[name].add(counts)
    return {name: _mean_at(tallies[name].total(), places[name]) for name in samples}


def _mean_at(counts: pl.DataFrame, places: Array) -> float:
    values, sizes = (column.to_numpy() for column in counts.sort("0"))
    return float(values[np.cumsum(sizes).searchsorted(places, "right")].mean(dtype=float))
