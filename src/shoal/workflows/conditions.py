"""The condition on one column that best tells some rows from others, as a person would write it.

Merit is the phi coefficient of meeting the condition and being inside. It is 0 for a condition that
all rows meet, however large the group, and near the geometric mean of precision and coverage for a
small group. A gap meets no condition.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.tables.wording import shortened

# The merit that a further bound or name must add, and that a rounder threshold may lose. In a small
# sample it is more, so that no bound is there for the sake of one row.
_DETAIL_COST, _MOST_DETAIL_COST = 0.01, 0.02

# Where among the inside rows a lower bound is tried. Upper bounds mirror them.
_LOWER_PLACES = np.concatenate([[0, 0.005, 0.01, 0.02, 0.035], np.arange(0.05, 0.8, 0.025)])

_MOST_NAMED = 3
_MOST_DIGITS = 15


class Contrast(NamedTuple):
    """How many rows are inside and outside, and how many of them a sampled row stands for."""

    n_inside: float | Array
    n_outside: float | Array
    inside_weight: float = 1.0
    outside_weight: float = 1.0

    def merit(self, inside: Any, outside: Any) -> Any:
        """Return phi for a condition that so many sampled rows meet."""
        hits, strays = inside * self.inside_weight, outside * self.outside_weight
        met = hits + strays
        spread = met * (self.n_inside + self.n_outside - met) * self.n_inside * self.n_outside
        return (hits * self.n_outside - strays * self.n_inside) / np.sqrt(np.maximum(spread, 1))


class Column(NamedTuple):
    """Sampled `values`, with NaN for a gap. Those of a category are places among its `names`."""

    name: str
    values: Array
    names: list[str] | None


class Range(NamedTuple):
    """The numbers above `low` and up to `high`, either of which may be infinite."""

    low: float
    high: float

    def holds(self, values: Array) -> Array:
        """Mark the sampled values that meet the condition."""
        return (values > self.low) & (values <= self.high)

    def test(self, cells: pl.Expr) -> pl.Expr:
        """Do the same for a whole column."""
        if self.high == math.inf:
            # To Polars, NaN is the greatest number.
            return (cells > _plain(self.low)) & cells.is_not_nan()
        below = cells <= _plain(self.high)
        return below if self.low == -math.inf else below & (cells > _plain(self.low))

    def text(self, name: str) -> str:
        """Write the condition down."""
        if self.high == math.inf:
            return f"{name} > {_plain(self.low):,}"
        start = "" if self.low == -math.inf else f"{_plain(self.low):,} < "
        return f"{start}{name} <= {_plain(self.high):,}"


class Choice(NamedTuple):
    """The categories with certain `codes` and `names`, or all the others."""

    codes: tuple[int, ...]
    names: tuple[str, ...]
    negated: bool

    def holds(self, values: Array) -> Array:
        """Mark the sampled values that meet the condition."""
        held: Array = (np.isin(values, self.codes) != self.negated) & ~np.isnan(values)
        return held

    def test(self, cells: pl.Expr) -> pl.Expr:
        """Do the same for a whole column of text."""
        return cells.is_in(self.names) != self.negated

    def text(self, name: str) -> str:
        """Write the condition down."""
        verb = "is not" if self.negated else "is"
        return f"{name} {verb} {' or '.join(map(shortened, self.names))}"


Condition = Range | Choice


def as_column(cells: pl.Series) -> Column:
    """Take a sample of numbers or of categories."""
    if cells.dtype.is_numeric():
        wide = cells if cells.dtype == pl.Float64 else cells.alias("").cast(pl.Float64)
        # Widened as it is, the float32 0.3 would be above the threshold 0.3.
        values = (wide.round_sig_figs(7) if cells.dtype == pl.Float32 else wide).to_numpy()
        return Column(cells.name, np.where(np.isfinite(values), values, np.nan), None)
    text = cells.alias("").cast(pl.String)
    places = text.rank("dense").cast(pl.Float64).to_numpy() - 1
    return Column(cells.name, places, text.drop_nulls().unique().sort().to_list())


def best_condition(
    column: Column, inside: Array, outside: Array, contrast: Contrast
) -> Condition | None:
    """Return the condition that best parts two lists of sampled rows, if any helps."""
    ours, theirs = (_known(column.values[rows]) for rows in (inside, outside))
    if len(ours) == 0:
        return None
    if column.names is not None:
        return _best_choice(column.names, ours, theirs, contrast)
    return _best_range(ours, theirs, contrast)


def _known(values: Array) -> Array:
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def _best_choice(names: list[str], ours: Array, theirs: Array, contrast: Contrast) -> Choice | None:
    inside, outside = (np.bincount(v.astype(np.intp), minlength=len(names)) for v in (ours, theirs))
    order = np.argsort(-contrast.merit(inside, outside), kind="stable")
    best, best_merit = None, 0.0
    for size in range(1, min(_MOST_NAMED, len(names) - 1) + 1):
        for negated in (False, True):
            codes = np.sort(order[-size:] if negated else order[:size])
            hits, strays = inside[codes].sum(), outside[codes].sum()
            met = (len(ours) - hits, len(theirs) - strays) if negated else (hits, strays)
            # "Is not" says less than "is", so it must do better.
            merit = contrast.merit(*met) - _DETAIL_COST * (size + 1.5 * negated)
            if merit > best_merit:
                named = tuple(names[code] for code in codes)
                best, best_merit = Choice(tuple(codes.tolist()), named, negated), merit
    return best


def _best_range(ours: Array, theirs: Array, contrast: Contrast) -> Range | None:
    def merit(low: Any, high: Any) -> Any:
        ends = [[side.searchsorted(end, "right") for end in (low, high)] for side in (ours, theirs)]
        return contrast.merit(*(np.maximum(stop - start, 0) for start, stop in ends))

    cost = min(_DETAIL_COST + 1 / len(ours), _MOST_DETAIL_COST)
    places = (_LOWER_PLACES * len(ours)).astype(np.intp)
    lows = np.append(-np.inf, np.nextafter(ours[places], -np.inf))[:, None]
    highs = np.append(np.inf, ours[-1 - places])
    merits = merit(lows, highs) - cost * (1.0 * np.isfinite(lows) + np.isfinite(highs))
    row, column = np.unravel_index(merits.argmax(), merits.shape)
    low, high = float(lows[row, 0]), float(highs[column])
    if row > 0:
        tried = _round_numbers(low, ours, theirs)
        low = _roundest(tried, merit(tried, high), cost)
    if column > 0:
        tried = _round_numbers(high, ours, theirs)
        high = _roundest(tried, merit(low, tried), cost)
    return Range(low, high) if row or column else None


def _round_numbers(cut: float, *samples: Array) -> Array:
    """Return the numbers on both sides of the gap at `cut`, for ever finer steps: 10, 5, 1, 0.5."""
    places = [(values, values.searchsorted(cut, "right")) for values in samples]
    before = max((values[at - 1] for values, at in places if at > 0), default=cut)
    after = min((values[at] for values, at in places if at < len(values)), default=cut)
    middle = before / 2 + after / 2
    top = math.floor(math.log10(min(max(abs(before), abs(after), 1e-280), 1e300)))
    exponents = np.repeat(np.arange(top, top - _MOST_DIGITS, -1), 2)
    digits = np.tile([10, 5], _MOST_DIGITS)
    steps = digits * 10.0**exponents
    nearest = np.round(middle / steps)
    other = nearest + np.where(nearest * steps > middle, -1, 1)
    wholes = np.stack([nearest, other], axis=1) * digits[:, None]
    scales = 10.0 ** np.abs(exponents)[:, None]
    numbers: Array = np.where(exponents[:, None] < 0, wholes / scales, wholes * scales)
    return numbers


def _roundest(tried: Array, merits: Array, cost: float) -> float:
    """Return the better number of the coarsest step that is nearly as good as any."""
    best = merits.max(axis=1)
    # A threshold that parts the rows perfectly is worth a further digit.
    allowed = min(cost, max(1 - best.max(), 0) / 2)
    step = np.argmax(best >= best.max() - allowed)
    return float(f"{tried[step, merits[step].argmax()]:.{_MOST_DIGITS}g}")


def _plain(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
