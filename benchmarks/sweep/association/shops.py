"""Baskets for the sweep, in each form that a user may hold, and the totals that are compared."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import fim
import numpy as np
import pandas as pd
import polars as pl

from benchmarks.baskets import same_as_peers
from benchmarks.harness import Case


class Shop(NamedTuple):
    """So many baskets of about `length` items each, and the count that they are mined at."""

    n_baskets: int
    n_items: int
    length: int
    min_count: int
    skew: float = 1.3
    n_distinct: int | None = None
    in_order: bool = False


SHOPS = {
    "5 baskets": Shop(5, 6, 5, 2),
    "150 baskets": Shop(150, 25, 5, 5),
    "usual": Shop(30_000, 2_000, 9, 15),
    "ten times": Shop(300_000, 2_000, 9, 150),
    "a million items": Shop(200_000, 5_000_000, 10, 20, skew=1.0),
    "baskets of 1,000": Shop(600, 30_000, 1_000, 12, skew=0.6),
    "sorted": Shop(30_000, 2_000, 9, 15, in_order=True),
    "duplicated": Shop(100_000, 2_000, 6, 300, n_distinct=1_000),
    "narrow": Shop(50_000, 200, 8, 100),
}

_RECIPES, _RECIPE_LENGTH, _RECIPE_SHARE = 400, 5, 0.35


@lru_cache(2)
def lines(name: str, kind: str) -> pl.DataFrame:
    """Return order lines. A line is from its basket's recipe, or else by log-normal popularity."""
    shop = SHOPS[name]
    rng = np.random.default_rng(shop[:3])
    popularity = rng.lognormal(0, shop.skew, shop.n_items)
    draw = partial(rng.choice, shop.n_items, p=popularity / popularity.sum())
    n_drawn = shop.n_distinct or shop.n_baskets
    sizes = 1 + rng.negative_binomial(3 + shop.length // 50, _odds(shop.length), n_drawn)
    orders = np.repeat(np.arange(n_drawn), sizes)
    recipes = draw((_RECIPES, _RECIPE_LENGTH))[rng.zipf(1.2, n_drawn) % _RECIPES]
    cooked = recipes[orders, rng.integers(_RECIPE_LENGTH, size=len(orders))]
    is_cooked = rng.random(len(orders)) < min(_RECIPE_SHARE, _RECIPE_LENGTH / shop.length)
    products = 1000 + 7 * np.where(is_cooked, cooked, draw(len(orders)))
    frame = pl.DataFrame({"order": orders, "product": products}).unique(maintain_order=True)
    baskets = frame.group_by("order", maintain_order=True).agg("product").drop("order")
    if shop.n_distinct:
        baskets = baskets[rng.integers(n_drawn, size=shop.n_baskets)]
    if shop.in_order:
        baskets = baskets.select(pl.col("product").list.sort()).sort("product")
    frame = baskets.with_columns(order=500_000 + 3 * pl.int_range(pl.len())).explode("product")
    product = pl.format("article {}", "product") if kind == "text" else "product"
    return frame.select("order", product=product)


def _odds(length: int) -> float:
    successes = 3 + length // 50
    return successes / (successes + length - 1)


def list_column(frame: pl.DataFrame) -> pl.Series:
    """Return the baskets of order lines."""
    return frame.group_by("order", maintain_order=True).agg("product")["product"]


@lru_cache(2)
def lists(name: str, kind: str) -> list[list[Any]]:
    """Return baskets of "text" or of "integers"."""
    return list_column(lines(name, kind)).to_list()


def pyfim_itemsets(
    baskets: Any, min_count: int, mode: str = "eclat", target: str = "s"
) -> pd.DataFrame:
    """Mine with pyfim. Of its tuples, pandas makes a frame sooner than Polars does."""
    found = getattr(fim, mode)(baskets, target=target, supp=-min_count, report="as")
    return pd.DataFrame(found, columns=["itemset", "count", "support"])


def totals(n_baskets: int, frame: Any) -> tuple[int, int]:
    """Count the rows and add up their counts, but for what is in every basket: pyfim omits some."""
    counts = np.rint(frame["support"].to_numpy() * n_baskets).astype(np.int64)
    return int((counts < n_baskets).sum()), int(counts[counts < n_baskets].sum())


def race(
    name: str,
    given: Callable[[], Any],
    ours: Callable[[Any], Any],
    peers: dict[str, Callable[[Any], Any]],
    summarise: Callable[[Any], tuple[Any, ...]],
    expected: Callable[[], tuple[Any, ...]] | None = None,
) -> Case:
    """Race functions of what is `given`. All must agree, also with what is `expected`."""
    given = lru_cache(given)

    def check(results: dict[str, list[Any]]) -> str:
        return same_as_peers(results | ({"the oracle": [expected()]} if expected else {}), "rows")

    runners = {label: lambda _, run=run: run(given()) for label, run in peers.items()}
    return Case(name, lambda _: ours(given()), runners, check, summarise)
