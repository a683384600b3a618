"""Putting a column of numbers on a common scale, so that neither units nor outliers dominate."""

from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.cluster.checks import LEAST_VALUE
from shoal.cluster.choosing.rule import TINY_SHARE
from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.workflows.segments.extent import Extent
from shoal.workflows.segments.recipe import Recipe, checked_fill

_GREAT_SKEW = 2.0
_FEWEST_IN_A_TAIL = 3
_ROUNDS_OF_CLIPPING = 8
# The shape of a longer column is judged on a sample of this many values.
_SAMPLE = 50_000


class NumberCoder(NamedTuple):
    """A gap becomes `fill`. A value x then becomes asinh(x / `knee`), if there is a knee.

    That is kept from `low` to `high`, and its feature is (it - `offset`) * `factor`.
    """

    name: str
    role: str
    fill: float
    knee: float | None = None
    low: float | None = None
    high: float | None = None
    offset: float = 0.0
    factor: float = 1.0

    @property
    def features(self) -> list[str]:
        return [self.name]

    @property
    def changes_nothing(self) -> bool:
        """Whether each value is its own feature."""
        return self == NumberCoder(self.name, "number", self.fill)

    def bent(self, values: pl.Series) -> Array:
        """Return the values filled in, and past the knee."""
        numbers = values.fill_null(self.fill).to_numpy()
        return numbers if self.knee is None else np.arcsinh(numbers / self.knee)

    def encode(self, values: pl.Series) -> Array:
        """Return the features, shaped (rows, 1)."""
        numbers = self.bent(values)
        if self.low is not None:
            numbers = np.clip(numbers, self.low, self.high)
        return ((numbers - self.offset) * self.factor)[:, None]


def _skew(numbers: Array) -> float:
    gaps = numbers - numbers.mean()
    spread = gaps.std()
    return abs(float(np.mean(np.square(gaps / spread) * gaps) / spread)) if spread else 0.0


def _knee(numbers: Array, *, forced: bool) -> float | None:
    """Return the typical magnitude, if compressing the values beyond it shortens a long tail."""
    if not numbers.any() or not (forced or _skew(numbers) > _GREAT_SKEW):
        return None
    knee = max(float(np.median(np.abs(numbers[numbers != 0]))), LEAST_VALUE)
    return knee if forced or _skew(np.arcsinh(numbers / knee)) < _skew(numbers) else None


def _limits(numbers: Array, deviations: float) -> tuple[float, float, Array]:
    """Return limits so many `deviations` from the mean of the values within them, and the values.

    A wild value inflates the deviation that it is judged by, hence the rounds. A tail with rows
    enough to be a segment is never cut.
    """
    ordered = np.sort(numbers)
    tail = min(max(int(TINY_SHARE * len(ordered)), _FEWEST_IN_A_TAIL), len(ordered)) - 1
    kept = ordered
    for _ in range(_ROUNDS_OF_CLIPPING):
        mean, reach = kept.mean(), deviations * kept.std()
        low, high = min(mean - reach, ordered[tail]), max(mean + reach, ordered[-1 - tail])
        kept = np.clip(ordered, low, high)
    return float(low), float(high), kept


def _fill(name: str, values: pl.Series, recipe: Recipe) -> float:
    how = checked_fill(recipe.fill.get(name, recipe.fill[None]))
    if not isinstance(how, str):
        return how
    if not values.count():
        raise InputError(f"Column {name!r} has no values. Leave it out with `exclude`.")
    known = values.drop_nulls().to_numpy()
    return float(np.median(known) if how == "median" else known.mean())


def learn_number(name: str, role: str, values: pl.Series, recipe: Recipe) -> NumberCoder:
    """Decide how a column of numbers is filled, bent, clipped and scaled."""
    coder = NumberCoder(name, role, _fill(name, values, recipe))
    if recipe.scale == "auto" and len(values) > _SAMPLE:
        drawn = values.gather(np.random.default_rng(0).integers(len(values), size=_SAMPLE))
        values = values if drawn.min() == drawn.max() else drawn
    if role == "number" and (recipe.log is None or name in recipe.log):
        coder = coder._replace(knee=_knee(coder.bent(values), forced=recipe.log is not None))
    if not recipe.clip and recipe.scale == "none":
        return scaled(coder, Extent(), recipe)
    numbers = coder.bent(values)
    if recipe.clip:
        low, high, numbers = _limits(numbers, recipe.clip)
        coder = coder._replace(low=low, high=high)
    return scaled(coder, Extent.of(numbers), recipe)


def scaled(coder: NumberCoder, extent: Extent, recipe: Recipe) -> NumberCoder:
    """Give a coder its scale, from the `extent` of the values once they are bent and clipped."""
    offset, spread = 0.0, 1.0
    if recipe.scale == "range":
        offset, spread = extent.least, extent.greatest - extent.least
    elif recipe.scale != "none":
        offset, spread = extent.mean, extent.deviation
    # Rounding gives a constant column a spread that is not quite zero.
    spread = max(spread, LEAST_VALUE) if extent.least < extent.greatest else 1.0
    return coder._replace(offset=offset, factor=recipe.weights.get(coder.name, 1.0) / spread)
