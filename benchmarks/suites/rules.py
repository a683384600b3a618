"""Rules, from Python lists to the finished table, against pyfim and rusket.

pyfim makes only rules with one consequent, and rusket only rules with any number, so each has its
own cases.
"""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import fim
import numpy as np
import polars as pl
import rusket

import shoal
from benchmarks.baskets import as_lists, rusket_itemsets, same_as_peers
from benchmarks.harness import Case

# A set, its minimum count, and a confidence. That is just off a round number, because the peers
# may round a rule that is exactly on the threshold either way.
ONE_CONSEQUENT = [
    ("groceries", 3, 0.499999),
    ("chess", 1918, 0.899999),
    ("mushroom", 813, 0.899999),
    ("retail", 9, 0.499999),
    ("T10I4D100K", 20, 0.499999),
    ("connect", 54046, 0.989999),
    ("adult", 50, 0.899999),
    ("online_retail", 50, 0.899999),
    ("completejourney", 12, 0.499999),
]
ANY_CONSEQUENT = [
    ("groceries", 3, 0.499999),
    ("chess", 2557, 0.899999),
    ("retail", 18, 0.499999),
    ("T10I4D100K", 100, 0.499999),
]


def _totals(result: Any, n_baskets: int) -> tuple[int, ...]:
    """Return the number of rules, and the sum of their counts."""
    if isinstance(result, pl.DataFrame):
        return len(result), int(result["count"].sum())
    if isinstance(result, list):
        return len(result), sum(rule[2] for rule in result)
    return len(result), int(np.rint(result["support"].to_numpy() * n_baskets).sum())


def _case(data: Path, name: str, min_count: int, confidence: float, single: bool) -> Case:
    baskets = cache(partial(as_lists, data, name))

    def ours(_: int) -> pl.DataFrame:
        return shoal.association_rules(
            baskets(),
            min_count=min_count,
            min_confidence=confidence,
            max_consequent=1 if single else None,
        ).to_polars()

    def with_pyfim(miner: Any, _: int) -> Any:
        # Mode "o" takes a rule's support to be that of both sides together.
        settings = {"supp": -min_count, "conf": 100 * confidence, "zmin": 2, "mode": "o"}
        return miner(baskets(), target="r", report="ascl", **settings)

    def with_rusket(_: int) -> Any:
        return rusket.association_rules(
            rusket_itemsets(baskets(), min_count),
            num_itemsets=len(baskets()),
            min_threshold=confidence,
            return_metrics=["support", "confidence", "lift", "leverage"],
        )

    pyfim = {
        f"pyfim {mode}": partial(with_pyfim, getattr(fim, mode)) for mode in ("eclat", "fpgrowth")
    }
    return Case(
        f"{name}, {min_count}, {confidence:.2g}, {'one' if single else 'any'} consequent",
        ours,
        pyfim if single else {"rusket": with_rusket},
        partial(same_as_peers, noun="rules"),
        lambda result: _totals(result, len(baskets())),
    )


def cases(data: Path) -> Iterator[Case]:
    for settings in ONE_CONSEQUENT:
        yield _case(data, *settings, single=True)
    for settings in ANY_CONSEQUENT:
        yield _case(data, *settings, single=False)
