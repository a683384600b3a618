"""All frequent itemsets, from Python lists to the finished table, against pyfim and rusket."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import fim
import numpy as np
import polars as pl

import shoal
from benchmarks.baskets import FIMI, as_lists, rusket_itemsets, same_as_peers
from benchmarks.harness import Case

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


def _case(data: Path, name: str, text: bool) -> Case:
    baskets = cache(partial(as_lists, data, name, text))
    min_count = MIN_COUNTS[name]
    peers = {
        f"pyfim {mode}": lambda _, mode=mode: getattr(fim, mode)(baskets(), supp=-min_count)
        for mode in ("eclat", "fpgrowth", "relim")
    }
    return Case(
        f"{name}, {min_count}, {'text' if text else 'integers'}",
        lambda _: shoal.frequent_itemsets(baskets(), min_count=min_count).to_polars(),
        {**peers, "rusket": lambda _: rusket_itemsets(baskets(), min_count)},
        partial(same_as_peers, noun="sets"),
        lambda result: _totals(result, len(baskets())),
    )


def cases(data: Path) -> Iterator[Case]:
    for name in MIN_COUNTS:
        for text in (False, True) if name in FIMI else (name != "completejourney",):
            yield _case(data, name, text)
