"""Turning a column of categories into features that weigh fairly beside numbers."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.categories import spelling_keys
from shoal.workflows.segments.recipe import Recipe

CATEGORY_ROLES = ("category", "code")
MOST_LEVELS = 200
UNKNOWN, GAP = -1, -2

# A cut along a category explains all of its variance, and one along a measurement two thirds at
# best. At full weight the segments would be just the categories.
_WEIGHT = 0.5
# A two-valued column needs only one cut, and both its features reward that cut.
_WEIGHT_OF_A_PAIR = 0.25
# As z-scores, the rows of a rare category would lie far out and make a tiny segment.
_LEAST_SPREAD = 0.3


@lru_cache
def _enum(levels: tuple[str, ...]) -> pl.Enum:
    return pl.Enum(levels)


class CategoryCoder(NamedTuple):
    """A feature for each of the `levels`: its entry in `marks` where a row has it, and else 0.

    A gap becomes the level `fill`, if there is one. Any other gap or value has the features
    `blanks`. A value that is no level matches the first that differs only in case or Unicode form.
    """

    name: str
    role: str
    levels: list[str]
    marks: Array
    blanks: Array
    fill: str | None

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    @property
    def width(self) -> int:
        return len(self.levels)

    def as_levels(self, values: pl.Series) -> pl.Series:
        """Return the values, filled in, as an Enum. One that is not exactly a level is null."""
        values = values if self.fill is None else values.fill_null(self.fill)
        return values.cast(_enum(tuple(self.levels)), strict=False)

    def codes(self, values: pl.Series) -> Array:
        """Return the number of each row's level, or else `GAP` or `UNKNOWN`."""
        exact = self.as_levels(values).to_physical()
        if not exact.null_count():
            return exact.to_numpy().astype(np.intp)
        codes: Array = np.nan_to_num(exact.to_numpy(), nan=GAP).astype(np.intp)
        if exact.null_count() > (values.null_count() if self.fill is None else 0):
            values = values if self.fill is None else values.fill_null(self.fill)
            strays = (exact.is_null() & values.is_not_null()).arg_true()
            keys = spelling_keys(pl.Series(self.levels))
            firsts = keys.arg_unique()
            codes[strays.to_numpy()] = spelling_keys(values.gather(strays)).replace_strict(
                keys.gather(firsts), firsts, default=UNKNOWN, return_dtype=pl.Int64
            )
        return codes

    def encode(self, codes: Array) -> Array:
        """Return the features of rows with those `codes`, shaped (rows, levels)."""
        features = np.zeros((len(codes), self.width))
        places = np.maximum(codes, 0)
        features.reshape(-1)[np.arange(0, features.size, self.width) + places] = self.marks[places]
        features[codes < 0] = self.blanks
        return features


def learn_category(
    name: str, role: str, counts: pl.DataFrame, recipe: Recipe, *, beside_numbers: bool
) -> CategoryCoder:
    """Find the commonest levels of a column, and their weights, from its `counts_of`."""
    fill = str(recipe.fill[name]) if name in recipe.fill else None
    levels = counts["0"] if fill is None else counts["0"].fill_null(fill)
    known = pl.LazyFrame({"level": levels, "count": counts["count"]}).drop_nulls()
    known = known.filter(pl.col("count") > 0).group_by("level").sum()
    counts = known.sort("count", "level", descending=[True, False]).collect()
    if not (total := counts["count"].sum()):
        raise InputError(f"Column {name!r} has no values. Leave it out with `exclude`.")
    counts = counts.head(MOST_LEVELS)
    shares = counts["count"].to_numpy() / total
    if recipe.scale in ("auto", "standard"):
        variances = shares * (1 - shares)
        weight = _WEIGHT_OF_A_PAIR if len(shares) == 2 and beside_numbers else _WEIGHT
        marks = weight / np.maximum(np.sqrt(variances), _LEAST_SPREAD)
        # However many levels it has, a column weighs no more than a number does.
        marks /= max(np.sqrt(variances @ marks**2), 1)
    else:
        # Two rows that differ are then 1 apart.
        marks = np.full(len(shares), np.sqrt(0.5))
    marks *= recipe.weights.get(name, 1.0)
    blanks = marks * shares * (recipe.metric != "jaccard")
    return CategoryCoder(name, role, counts["level"].to_list(), marks, blanks, fill)
