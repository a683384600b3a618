"""Keeping the rules that chance does not explain, given how many could have turned up.

The rules that pass the thresholds were picked for looking strong, so to correct for their number
alone would let flukes through. The tests are all the rules that the search could have returned.
Long ones far outnumber short ones, so each length has its own share of `alpha`: half that of the
length before (Webb, "Layered critical values", 2008). Under Benjamini-Hochberg the shares act as
weights (Genovese, Roeder and Wasserman, "False discovery control with p-value weighting", 2006).
"""

from math import comb
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.rules.constraints import Shape
from shoal.association.thresholds import ratio
from shoal.compute.arrays import Array
from shoal.compute.parameters import one_of
from shoal.errors import InputError

CORRECTIONS = ("bonferroni", "bh", "none")


class Significance(NamedTuple):
    """The level of a test, and how it allows for being one of many."""

    alpha: float
    correction: str

    def adjusted(self, p_values: Array, n_tests: Array | float) -> Array:
        """Return adjusted p-values. The tests that are not among them are taken to have failed."""
        if self.correction == "none":
            return p_values
        scaled = p_values * n_tests
        if self.correction == "bh":
            order = np.argsort(scaled)
            by_rank = scaled[order] / np.arange(1, len(order) + 1)
            scaled[order] = np.minimum.accumulate(by_rank[::-1])[::-1]
        bounded: Array = np.minimum(scaled, 1)
        return bounded


def read_significance(alpha: Any, correction: Any) -> Significance | None:
    """Check the two parameters. There is no test if `alpha` is None."""
    one_of("correction", correction, CORRECTIONS)
    if alpha is not None:
        return Significance(ratio("alpha", alpha, most=1), correction)
    if correction != CORRECTIONS[0]:
        raise InputError("`correction` applies to a test. Give its level too, as `alpha=0.05`.")
    return None


def count_candidates(shape: Shape, length: int) -> int:
    """Count the rules of one length that `shape` allows, whether or not any basket holds them."""
    left, right = shape.left, shape.right
    n_either = int((left.allowed & right.allowed).sum())
    n_left_only, n_right = int(left.allowed.sum()) - n_either, int(right.allowed.sum())
    n_free = length - shape.n_required
    sizes = range(max(left.fewest, n_free - right.most), min(left.most, n_free - right.fewest) + 1)
    return sum(
        comb(n_left_only, size - taken)
        * comb(n_either, taken)
        * comb(n_right - taken, n_free - size)
        for size in sizes
        for taken in range(min(size, n_either) + 1)
    )


def layered_tests(shape: Shape, length: int) -> float:
    """Return the factor on the p-value of a rule of one length: its rivals, over their share."""
    all_shares = 1 - 0.5 ** max(shape.longest - shape.shortest + 1, 1)
    return count_candidates(shape, length) * all_shares / 0.5 ** (length - shape.shortest + 1)


def significant(rules: pl.DataFrame, shape: Shape, test: Significance) -> pl.DataFrame:
    """Add `p_adjusted` to a table that has `p_value`, and keep the rows that pass."""
    lengths = (rules["antecedent"].list.len() + rules["consequent"].list.len()).to_numpy()
    n_tests = np.zeros(lengths.max(initial=0) + 1)
    for length in range(shape.shortest, len(n_tests)):
        n_tests[length] = layered_tests(shape, length)
    adjusted = test.adjusted(rules["p_value"].to_numpy(), n_tests[lengths])
    return rules.with_columns(p_adjusted=adjusted).filter(adjusted <= test.alpha)
