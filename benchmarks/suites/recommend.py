"""How often a recommender's top five holds the item that was hidden from a later cart.

It learns from the first 80% of the invoices of online_retail by date. The rival ranks each item by
the most confident rule from one item of the cart, among pairs in at least 10 baskets. Shoal's
constants were chosen on the "tuning" split, which lies wholly inside that first 80%.
"""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

import shoal
from benchmarks.harness import Case, WrongAnswerError

TOP = 5
PAIR_MIN_COUNT = 10


class Split(NamedTuple):
    """Earlier baskets, and later carts with the item that was taken out of each."""

    earlier: list[list[str]]
    carts: list[list[str]]
    hidden: list[str]


def split_by_date(data: Path, cancellations: bool, tuning: bool) -> Split:
    """Hide one item, chosen at random, in each later invoice that has at least two."""
    lines = pl.read_csv(data / "baskets/online_retail.csv.gz", infer_schema=False)
    if not cancellations:
        lines = lines.filter(~pl.col("InvoiceNo").str.starts_with("C"))
    invoices = lines.group_by("InvoiceNo").agg(
        pl.col("InvoiceDate").min(), pl.col("StockCode").unique().sort()
    )
    baskets = invoices.sort("InvoiceDate", "InvoiceNo")["StockCode"].to_list()
    if tuning:
        baskets = baskets[: len(baskets) * 4 // 5]
    cut, random = len(baskets) * 4 // 5, np.random.default_rng(0)
    carts = [cart for cart in baskets[cut:] if len(cart) > 1]
    hidden = [cart.pop(random.integers(len(cart))) for cart in carts]
    known = set().union(*baskets[:cut])
    return Split(baskets[:cut], [[item for item in c if item in known] for c in carts], hidden)


def with_shoal(split: Split) -> list[tuple[int, str]]:
    picks = shoal.Recommender().fit(split.earlier).recommend_many(split.carts, TOP)
    return picks.to_polars().select("cart", "item").rows()


def with_confident_pairs(split: Split) -> list[tuple[int, str]]:
    items, columns = np.unique(np.concatenate(split.earlier), return_inverse=True)
    starts = np.cumsum([0, *map(len, split.earlier)])
    onehot = sparse.csr_array((np.ones(len(columns), np.int32), columns, starts))
    together = (onehot.T @ onehot).toarray()
    confidence = np.where(together >= PAIR_MIN_COUNT, together / together.diagonal()[:, None], 0)
    picks = []
    for number, cart in enumerate(split.carts):
        held = np.searchsorted(items, np.array(cart, items.dtype))
        scores = confidence[held].max(axis=0, initial=0)
        scores[held] = 0
        best = np.argpartition(-scores, TOP)[:TOP]
        picks += [(number, item) for item in items[best[scores[best] > 0]]]
    return picks


def hit_rate(split: Split, picks: list[tuple[int, str]]) -> float:
    return sum(item == split.hidden[cart] for cart, item in picks) / len(split.hidden)


def _case(data: Path, name: str, cancellations: bool, tuning: bool) -> Case:
    split = cache(partial(split_by_date, data, cancellations, tuning))

    def check(results: dict[str, list[float]]) -> str:
        ours, theirs = results["shoal"][0], results["confident pairs"][0]
        remark = f"hit rate {ours:.1%} against {theirs:.1%}, in {len(split().carts):,} carts"
        if ours <= theirs:
            raise WrongAnswerError(remark)
        return remark

    return Case(
        f"online_retail, {name}",
        lambda _: with_shoal(split()),
        {"confident pairs": lambda _: with_confident_pairs(split())},
        check,
        lambda picks: hit_rate(split(), picks),
    )


def cases(data: Path) -> Iterator[Case]:
    yield _case(data, "as it lies", cancellations=True, tuning=False)
    yield _case(data, "without cancellations", cancellations=False, tuning=False)
    yield _case(data, "tuning", cancellations=True, tuning=True)
