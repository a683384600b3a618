"""What the suites of itemsets share: the standard thresholds, and a race on one of them."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import fim
import numpy as np
import polars as pl

import shoal
from benchmarks.baskets import as_lists, same_as_peers
from benchmarks.harness import Case

Peer = Callable[[list[list[Any]], int], Any]

MIN_COUNTS = {
    "chess": 1598,
    "mushroom": 407,
    "retail": 9,
    "T10I4D100K": 20,
    "connect": 54046,
    "adult": 50,
    "online_retail": 50,
    "completejourney": 10,
}


def pyfim(*modes: str, target: str = "s") -> dict[str, Peer]:
    """Return pyfim's miners of those names."""

    def run(mode: str, baskets: list[list[Any]], min_count: int) -> Any:
        return getattr(fim, mode)(baskets, target=target, supp=-min_count)

    return {f"pyfim {mode}": partial(run, mode) for mode in modes}


def race_on(
    data: Path, name: str, peers: dict[str, Peer], text: bool = False, **settings: str
) -> Case:
    """Mine one set, from Python lists to the finished table. `settings` go to Shoal."""
    baskets, min_count = cache(partial(as_lists, data, name, text)), MIN_COUNTS[name]
    return Case(
        ", ".join([name, str(min_count), *settings.values(), *(["as text"] if text else [])]),
        lambda _: shoal.frequent_itemsets(baskets(), min_count=min_count, **settings).to_polars(),
        {label: lambda _, peer=peer: peer(baskets(), min_count) for label, peer in peers.items()},
        partial(same_as_peers, noun="sets"),
        lambda result: _totals(result, len(baskets())),
    )


def _totals(result: Any, n_baskets: int) -> tuple[int, ...]:
    """Sum up any miner's result, but for the sets in every basket, some of which pyfim omits."""
    if isinstance(result, pl.DataFrame):
        lengths, counts = result["itemset"].list.len().to_numpy(), result["count"].to_numpy()
    elif isinstance(result, list):
        lengths = np.array([len(items) for items, _ in result])
        counts = np.array([count for _, count in result])
    else:
        lengths = result["itemsets"].list.len().to_numpy()
        counts = np.rint(result["support"].to_numpy() * n_baskets).astype(np.int64)
    kept = counts < n_baskets
    return int(kept.sum()), int(counts[kept].sum()), int(counts[kept] @ lengths[kept])
