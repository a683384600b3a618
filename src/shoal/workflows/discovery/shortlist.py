"""A few rules that are strong and unlike each other, where the very best are on one subject."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl

from shoal.workflows.discovery.evidence import is_clear_gain

# The rules of the list in which an item may be, while there are others to show.
_MOST_MENTIONS = 3
_CONTENDERS_PER_PLACE = 100


def varied(rules: pl.DataFrame, n: int, by_outcome: bool) -> pl.DataFrame:
    """Return up to `n` of the `rules`, in their order, shared equally among groups and outcomes."""
    keys = [pl.col("group")] if "group" in rules.columns else []
    keys += [pl.col("consequent").list.first()] if by_outcome else []
    parts = rules.with_row_index().group_by(keys or pl.lit(0), maintain_order=True)
    items = pl.col("antecedent") if by_outcome else pl.concat_list("antecedent", "consequent")
    turns: list[tuple[int, int]] = []
    for _, part in parts:
        contenders = _contenders(part, n)
        order = novel_first(contenders.select(items).to_series().to_list())
        turns += enumerate(contenders["index"].gather(order))
    return rules[sorted(row for _, row in sorted(turns)[:n])]


def novel_first(itemsets: Sequence[Sequence[Any]]) -> list[int]:
    """List first the places of the sets that each bring a new item, and repeat none too often."""
    mentions: Counter[Any] = Counter()
    novel, others = [], []
    for place, items in enumerate(itemsets):
        earlier = [mentions[item] for item in items]
        if min(earlier) == 0 and max(earlier) < _MOST_MENTIONS:
            novel.append(place)
            mentions.update(items)
        else:
            others.append(place)
    return novel + others


def _contenders(rules: pl.DataFrame, n: int) -> pl.DataFrame:
    """Return the first rules, without those that barely beat the base rate if there are others."""
    clear = rules.filter(is_clear_gain(pl.col("confidence"), pl.col("base_rate")))
    return (clear if clear.height else rules).head(_CONTENDERS_PER_PLACE * n)
