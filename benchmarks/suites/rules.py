"""Rules, from Python lists to the finished table, against pyfim, R's arules and rusket.

pyfim and arules make only rules with one consequent, and rusket only rules with any number, so they
have their own cases. Wherever arules was timed it took over three times as long as pyfim, so it
races only on the smallest case, and only if Rscript is on the PATH. It is timed inside R, from a
list of baskets. On the larger cases only pyfim's FP-Growth races: its Eclat was slower on each.
"""

import shutil
import subprocess
import tempfile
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
from benchmarks.harness import Case, SelfTimed

# A set, its minimum count, and a confidence. That is just off a round number, because the peers
# may round a rule that is exactly on the threshold either way.
ONE_CONSEQUENT = [
    ("groceries", 3, 0.499999),
    ("chess", 1918, 0.899999),
    ("chess", 1598, 0.899999),
    ("mushroom", 813, 0.899999),
    ("retail", 9, 0.499999),
    ("T10I4D100K", 20, 0.499999),
    ("connect", 54046, 0.989999),
    ("adult", 50, 0.899999),
    ("online_retail", 50, 0.899999),
    ("completejourney", 12, 0.499999),
]
WITH_ARULES = {"groceries"}
WITH_ECLAT = {"groceries", "retail", "T10I4D100K", "adult"}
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
    if isinstance(result, tuple):
        return result
    if isinstance(result, list):
        return len(result), sum(rule[2] for rule in result)
    return len(result), int(np.rint(result["support"].to_numpy() * n_baskets).sum())


def _with_arules(baskets: list[list[Any]], min_count: int, confidence: float) -> SelfTimed:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "baskets.tsv")
        path.write_text("".join("\t".join(map(str, basket)) + "\n" for basket in baskets))
        script = Path(__file__).parents[1] / "arules.R"
        command = ["Rscript", script, path, str(min_count), str(confidence)]
        seconds, *totals = subprocess.check_output(command, text=True).split()
    return SelfTimed(float(seconds), tuple(map(int, totals)))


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

    modes = ("eclat", "fpgrowth") if name in WITH_ECLAT else ("fpgrowth",)
    peers = {f"pyfim {mode}": partial(with_pyfim, getattr(fim, mode)) for mode in modes}
    if name in WITH_ARULES and shutil.which("Rscript"):
        peers["arules"] = lambda _: _with_arules(baskets(), min_count, confidence)
    return Case(
        f"{name}, {min_count}, {confidence:.2g}, {'one' if single else 'any'} consequent",
        ours,
        peers if single else {"rusket": with_rusket},
        partial(same_as_peers, noun="rules"),
        lambda result: _totals(result, len(baskets())),
    )


def cases(data: Path) -> Iterator[Case]:
    for settings in ONE_CONSEQUENT:
        yield _case(data, *settings, single=True)
    for settings in ANY_CONSEQUENT:
        yield _case(data, *settings, single=False)
