"""The door for rows that are never all in memory: a mapped array, a Dask collection, or `Parts`.

One pass checks and counts the rows, and brings back a weighted sample of each part. Together those
stand in for the whole while a start is chosen, however the rows are sorted.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from shoal.cluster import checks
from shoal.cluster.kmeans.sample import usual_size, weighted_sample
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.memory import memory_bytes
from shoal.compute.parts import BLOCKS_IN_MEMORY, Parts, Place, Streamed
from shoal.compute.remote import Remote, is_dask
from shoal.compute.threads import Threads
from shoal.distance.points import UNWEIGHTED, Points
from shoal.errors import InputError

# A fit in memory holds about this many times the bytes of its rows.
_HELD_BY_A_FIT = 2.5
_BYTES_BESIDE_A_ROW = 24
_SAMPLE_SHARE = 1 / 16
_LEAST_SAMPLED_PER_CLUSTER = 20


def _row_bytes(matrix: Any) -> int:
    return int(matrix.shape[1] * checks.float_type(matrix).itemsize + _BYTES_BESIDE_A_ROW)


class _Block(NamedTuple):
    rows: Any
    weights: Any = None
    first_row: int | None = None


def _slice_of(data: Array, weights: Any, rows: slice, _: Place) -> _Block:
    return _Block(data[rows], None if weights is None else weights[rows], rows.start)


def _mapped_parts(data: Array, weights: Any, memory: int, threads: Threads) -> Parts:
    if weights is not None:
        if np.shape(weights) not in ((), (len(data),)):
            checks.checked_weights(weights, len(data))
        weights = np.broadcast_to(weights, len(data))
    blocks = spans(len(data), memory // BLOCKS_IN_MEMORY // _row_bytes(data))
    return Streamed(blocks, partial(_slice_of, data, weights), memory, threads)


def _dask_weights(data: Any, weights: Any) -> Any:
    """Return `weights` as a Dask collection in the same parts as `data`."""
    import dask.array

    if isinstance(data, dask.array.Array) and not np.isnan(data.shape[0]):
        if not is_dask(weights):
            weights = dask.array.from_array(checks.checked_weights(weights, len(data)))
        if isinstance(weights, dask.array.Array) and weights.shape == data.shape[:1]:
            return weights.rechunk(data.chunks[:1])
    if not is_dask(weights) or weights.ndim != 1 or weights.npartitions != data.npartitions:
        raise InputError(
            "`sample_weight` must be a Dask series or array with one weight for each row, in the "
            "same parts as the data."
        )
    return weights


def _dask_parts(data: Any, weights: Any) -> Parts:
    import dask.array

    if getattr(data, "ndim", None) != 2:
        raise InputError("A Dask collection to cluster must be a 2-D array or a data frame.")
    if isinstance(data, dask.array.Array):
        data = data.rechunk({1: -1})
    blocks = list(data.to_delayed().flat if hasattr(data, "chunks") else data.to_delayed())
    if weights is None:
        return Remote(blocks)
    pairs = zip(blocks, _dask_weights(data, weights).to_delayed(), strict=True)
    return Remote([dask.delayed(pair) for pair in pairs])


def parts_of(data: Any, sample_weight: Any, memory: Any, threads: Threads) -> Parts | None:
    """Return `data` as parts, each a matrix or a matrix and its weights, or None if it is held."""
    most = memory_bytes(memory)
    if isinstance(data, Parts):
        return data
    if is_dask(data):
        return _dask_parts(data, sample_weight)
    mapped = isinstance(data, np.memmap) and data.ndim == 2
    if mapped and _HELD_BY_A_FIT * len(data) * _row_bytes(data) > most:
        return _mapped_parts(data, sample_weight, most, threads)
    return None


def _checked(block: Any, place: Place) -> tuple[Any, float, Array] | None:
    data, weights, first_row = _Block(*block) if isinstance(block, tuple) else _Block(block)
    if data.shape[0] == 0:
        return None
    name = f"Part {place.number} of the data" if first_row is None else "The data"
    matrix, greatest = checks.checked_matrix(name, data, place.threads, first_row or 0)
    return matrix, greatest, checks.checked_weights(weights, data.shape[0], first_row or 0)


def _on_points(
    function: Callable[..., Any], metric: str, if_empty: Any, block: Any, place: Place
) -> Any:
    return if_empty if block is None else function(Points.under(metric, *block), place)


class Spread:
    """Rows in parts, under a metric. Functions of them take a part's `Points` and its `Place`."""

    def __init__(self, parts: Parts, metric: str, lengths: Sequence[int] = ()) -> None:
        self._metric = metric
        self._source = self._parts = parts.then(_checked)
        self._lengths = lengths

    def each(self, function: Callable[..., Any], stage: str) -> list[Any]:
        """Return what `function` gives for each part that has rows."""
        results = self._parts.map(partial(_on_points, function, self._metric, None), stage)
        return [result for result in results if result is not None]

    def total(self, function: Callable[..., Any], stage: str) -> Any:
        """Add up what `function` gives for each part."""
        return self._parts.total(partial(_on_points, function, self._metric, None), stage)

    def rows(self, function: Callable[..., Any], like: Array, stage: str) -> Any:
        """Return the arrays that `function` gives, end to end. `like` is one of no rows."""
        step = partial(_on_points, function, self._metric, like)
        # A Dask array that is still to be worked out must not keep the rows on the workers.
        return self._source.rows(step, like, stage, self._lengths)

    def sample(self, n_clusters: int, memory: Any, seed: int | None) -> Points:
        """Check all the rows, and return a stand-in for them: with no `seed`, just a few."""
        self._parts = self._source.kept()
        budget = memory_bytes(memory) * _SAMPLE_SHARE
        survey = partial(_survey, n_clusters, budget, len(self._parts), seed)
        step = partial(_on_points, survey, self._metric, None)
        found = list(self._parts.map(step, "Sampling"))
        self._lengths = [part.n_rows if part else 0 for part in found]
        checks.check_row_count(sum(self._lengths), n_clusters)
        _, magnitudes, blank_weights, rows, weights = zip(*filter(None, found), strict=True)
        if len({part.shape[1] for part in rows}) > 1:
            raise InputError("The parts of the data differ in their number of columns.")
        sample = Points.under(self._metric, np.concatenate(rows), max(magnitudes), UNWEIGHTED)
        sample = replace(
            sample.reweighted(np.concatenate(weights)), blank_weight=sum(blank_weights)
        )
        checks.check_enough_rows(sample, 1)
        return sample


class _Survey(NamedTuple):
    n_rows: int
    magnitude: float
    blank_weight: float
    rows: Array
    weights: Array


def _survey(
    n_clusters: int, budget: float, n_parts: int, seed: int | None, points: Points, place: Place
) -> _Survey:
    if points.is_sparse:
        raise InputError("Data in parts must be dense. A sparse matrix is clustered in memory.")
    weights = points.weighted(np.ones(len(points)))
    if seed is None or not weights.any():
        some = points[np.array([weights.argmax()])]
    else:
        size = min(usual_size(np.inf, n_clusters), budget / _row_bytes(points.matrix))
        size = max(size, _LEAST_SAMPLED_PER_CLUSTER * n_clusters) / n_parts
        rng = np.random.default_rng([seed, place.number])
        some = weighted_sample(points, n_clusters, max(size, 8), rng, place.threads)
    weights = some.weighted(np.ones(len(some)))
    return _Survey(len(points), points.magnitude, points.blank_weight, some.matrix, weights)
