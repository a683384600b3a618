"""Means, shares and cells in the data's own units, as text."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from shoal.tables.wording import shortened
from shoal.workflows.segments.reading import as_dates

_LONGEST_LEVEL = 24


def figures(values: Sequence[float | None], role: str = "number") -> list[str]:
    """Show three figures of the largest value, and more if it takes that to tell them apart."""
    if role == "date":
        dates = as_dates(pl.Series(values, dtype=pl.Float64))
        return dates.dt.date().cast(pl.String).fill_null("").to_list()
    known = [value for value in values if value is not None] or [0]
    largest, gap = max(map(abs, known)), max(known) - min(known)
    form = "zg" if largest == 0 else ".3g"
    if 1e-5 <= largest < 1e12:
        decimals = 2 - math.floor(math.log10(largest))
        # A small mean beside a large one still needs a figure after its first.
        if largest < 1000 and min(map(abs, known)) < 10:
            decimals = max(decimals, 1)
        if gap > largest * 1e-9:
            decimals = max(decimals, 1 - math.floor(math.log10(gap)))
        form = f"z,.{max(decimals, 0)}f"
    return ["" if value is None else format(value, form) for value in values]


def share(part: float) -> str:
    """Show a share in whole percent. Only all is 100%, and only none is 0%."""
    if 0 < part < 0.005:
        return "<1%"
    return f"{part if part == 1 else min(part, 0.99):.0%}"


def cell(value: Any) -> str:
    """Show one value of a row."""
    if isinstance(value, float):
        if 1000 <= abs(value) < 1e15:
            return f"{value:,.0f}"
        return f"{value:z.4g}"
    return shortened(str(value).removesuffix(" 00:00:00"), _LONGEST_LEVEL)
