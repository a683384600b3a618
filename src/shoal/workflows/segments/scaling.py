"""Choosing a common scale for columns of numbers, so that neither units nor outliers dominate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from shoal.cluster.checks import LEAST_VALUE
from shoal.cluster.choosing.rule import TINY_SHARE
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.workflows.segments.extent import Extent
from shoal.workflows.segments.numbers import (
    NumberCoder,
    Numbers,
    column_spans,
    stacked,
    threads_for,
)
from shoal.workflows.segments.recipe import Recipe, checked_fill

_GREAT_SKEW = 2.0
_FEWEST_IN_A_TAIL = 3
_ROUNDS_OF_CLIPPING = 8
# The shape of a longer column is judged on a sample of this many values.
_SAMPLE = 50_000


def _skews(stack: Array) -> Any:
    gaps = stack - stack.mean(axis=-1, keepdims=True)
    spreads = np.sqrt(np.einsum("...i,...i", gaps, gaps) / gaps.shape[-1])
    gaps /= np.where(spreads > 0, spreads, 1)[..., None]
    return np.abs(np.einsum("...i,...i", gaps * gaps, gaps)) / gaps.shape[-1]


def _middle(ordered: Array) -> float:
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def _knee(numbers: Array, skew: float, *, forced: bool) -> float | None:
    """Return the typical magnitude, if compressing the values beyond it shortens a long tail."""
    if not (forced or skew > _GREAT_SKEW) or not numbers.any():
        return None
    knee = max(_middle(np.sort(np.abs(numbers[numbers != 0]))), LEAST_VALUE)
    return knee if forced or _skews(np.arcsinh(numbers / knee)) < skew else None


def _limits(ordered: Array, deviations: float) -> tuple[Array, Array, Extent]:
    """Return limits so many `deviations` from the mean of the values within them, and the extent.

    A wild value inflates the deviation that it is judged by, hence the rounds. A tail with rows
    enough to be a segment is never cut, so only the ends of a sorted stack change.
    """
    n_rows = ordered.shape[1]
    tail = min(max(int(TINY_SHARE * n_rows), _FEWEST_IN_A_TAIL), n_rows) - 1
    middle = Extent.of(ordered[:, tail : n_rows - tail])
    ends = np.hstack([ordered[:, :tail], ordered[:, max(n_rows - tail, tail) :]])
    kept = middle + Extent.of(ends)
    for _ in range(_ROUNDS_OF_CLIPPING):
        reach = deviations * kept.deviation
        low = np.minimum(kept.mean - reach, ordered[:, tail])
        high = np.maximum(kept.mean + reach, ordered[:, -1 - tail])
        kept = middle + Extent.of(ends.clip(low[:, None], high[:, None]))
    return low, high, kept


def _fill(name: str, values: pl.Series, ordered: Array, recipe: Recipe) -> float:
    """Return what fills gaps. Where only new rows can have any, a sample gives the median."""
    how = checked_fill(recipe.fill.get(name, recipe.fill[None]))
    if not isinstance(how, str):
        return how
    if how == "median" and not values.null_count():
        return _middle(ordered)
    if not len(known := stacked([values.drop_nulls()])[0]):
        raise InputError(f"Column {name!r} has no values. Leave it out with `exclude`.")
    return _middle(np.sort(known)) if how == "median" else float(known.mean())


def _only_fills(recipe: Recipe) -> bool:
    return recipe.scale == "none" and not recipe.clip and not recipe.log


def _learn(
    roles: Sequence[tuple[str, str]], columns: dict[str, Any], rows: Array | None, recipe: Recipe
) -> list[NumberCoder]:
    stack = stacked([columns[name] for name, _ in roles], rows)
    stack.sort()
    coders = [
        NumberCoder(name, role, _fill(name, columns[name], ordered, recipe))
        for (name, role), ordered in zip(roles, stack, strict=True)
    ]
    if _only_fills(recipe):
        return scaled(coders, Extent(), recipe)
    for place in np.flatnonzero(np.isnan(stack[:, -1])).tolist():
        stack[place] = np.sort(np.where(np.isnan(stack[place]), coders[place].fill, stack[place]))
    if recipe.log != []:
        for place, skew in enumerate(_skews(stack).tolist()):
            name, role = roles[place]
            may_bend = role == "number" and (recipe.log is None or name in recipe.log)
            if may_bend and (knee := _knee(stack[place], skew, forced=recipe.log is not None)):
                coders[place] = coders[place]._replace(knee=knee)
        Numbers(coders).bend(stack)
    if recipe.clip:
        lows, highs, extent = _limits(stack, recipe.clip)
        limits = zip(coders, lows.tolist(), highs.tolist(), strict=True)
        coders = [coder._replace(low=low, high=high) for coder, low, high in limits]
    coders = scaled(coders, extent if recipe.clip else Extent.of(stack), recipe)
    # A sample may have missed the few values that differ.
    for place in np.flatnonzero(stack[:, 0] == stack[:, -1]).tolist() if rows is not None else ():
        [coders[place]] = _learn([roles[place]], columns, None, recipe)
    return coders


def learn_numbers(
    roles: dict[str, str], columns: dict[str, Any], n_rows: int, recipe: Recipe, threads: Threads
) -> list[NumberCoder]:
    """Decide how each column in `roles` is filled, bent, clipped and scaled."""
    pairs, rows = list(roles.items()), None
    if n_rows > _SAMPLE and (recipe.scale == "auto" or _only_fills(recipe)):
        n_rows, rows = _SAMPLE, np.sort(np.random.default_rng(0).integers(n_rows, size=_SAMPLE))
    found = threads_for(n_rows * len(pairs), threads).map(
        lambda some: _learn(pairs[some], columns, rows, recipe), column_spans(n_rows, len(pairs))
    )
    return [coder for coders in found for coder in coders]


def scaled(coders: list[NumberCoder], extent: Extent, recipe: Recipe) -> list[NumberCoder]:
    """Give coders their scales, from the `extent` of the values once they are bent and clipped."""
    offsets, spreads = np.zeros(len(coders)), np.ones(len(coders))
    if recipe.scale == "range":
        offsets, spreads = extent.least, extent.greatest - extent.least
    elif recipe.scale != "none":
        offsets, spreads = extent.mean, extent.deviation
    # Rounding gives a constant column a spread that is not quite zero.
    spreads = np.where(extent.least < extent.greatest, np.maximum(spreads, LEAST_VALUE), 1)
    return [
        coder._replace(offset=offset, factor=recipe.weights.get(coder.name, 1.0) / spread)
        for coder, offset, spread in zip(coders, offsets.tolist(), spreads.tolist(), strict=True)
    ]
