"""Items, sides and measures as a summary and a report both show them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from shoal.association.results import Rules
from shoal.association.rules.negative import DEFAULT_ALPHA
from shoal.association.rules.positive import DEFAULT_CONFIDENCE
from shoal.tables.wording import percent, shortened

_CORRECTED = {"bonferroni": " (Bonferroni)", "bh": " (Benjamini-Hochberg)", "none": ""}
_FORMATS: dict[str, Callable[[float], str]] = {
    "support": percent,
    "confidence": percent,
    "base_rate": percent,
    "lift": "{:,.2f}".format,
}


def item_names(items: Sequence[object]) -> str:
    """Join items with commas, and quote those that have one."""
    names = (shortened(str(item)) for item in items)
    return ", ".join(f'"{name}"' if "," in name else name for name in names)


def negation(row: Mapping[str, Any], name: str) -> str:
    """Return the words, if any, that go before the items of the side `name` of a rule."""
    if not row.get(f"{name}_negated"):
        return ""
    return "not " if len(row[name]) == 1 else "not all of "


def side(row: Mapping[str, Any], name: str) -> str:
    """Write the "antecedent" or the "consequent" of a rule."""
    return negation(row, name) + item_names(row[name])


def figure(name: str, value: float | None) -> str:
    """Write a value of the column `name`."""
    if value is None:
        return ""
    if value == 0 and name in ("p_value", "p_adjusted"):
        return "<1e-300"
    if name in _FORMATS:
        return _FORMATS[name](value)
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.3g}"


def conditions(arguments: Mapping[str, Any], negative: bool) -> str:
    """Write what rules mined with `arguments` had to meet, as clauses that begin with a comma."""
    floors = []
    if confidence := arguments.get("min_confidence", 0 if negative else DEFAULT_CONFIDENCE):
        floors.append(f"confidence at least {100 * float(confidence):g}%")
    if lift := arguments.get("min_lift"):
        floors.append(f"lift at least {float(lift):g}")
    text = f", with {' and '.join(floors)}" if floors else ""
    if (alpha := arguments.get("alpha", DEFAULT_ALPHA if negative else None)) is not None:
        corrected = _CORRECTED[arguments.get("correction", "bonferroni")]
        text += f", significant at {float(alpha):g}{corrected}"
    return text


def rare_pairs(found: Rules) -> pl.DataFrame:
    """Return each pair that tested rules with one side negated describe, the surest first.

    The columns are `first`, `second`, `together`, `expected` and `p_adjusted`.
    """
    n, rules = found.n_baskets, found.with_measures(["antecedent_count", "consequent_count"])
    lacking_x, count = pl.col("antecedent_negated"), pl.col("count")
    x, y = pl.col("antecedent_count"), pl.col("consequent_count")
    left, right = pl.col("antecedent"), pl.col("consequent")
    in_order = left.list.first() < right.list.first()
    return (
        rules.to_polars()
        .select(
            first=pl.when(in_order).then(left).otherwise(right),
            second=pl.when(in_order).then(right).otherwise(left),
            together=pl.when(lacking_x).then(y - count).otherwise(x - count),
            expected=pl.when(lacking_x).then((n - x) * y).otherwise(x * (n - y)) / n,
            p_adjusted="p_adjusted",
        )
        .unique(["first", "second"])
        .sort("p_adjusted", pl.col("together") - pl.col("expected"), "first", "second")
    )
