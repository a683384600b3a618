"""The one way in to the itemset miners, each of which is imported only when it is asked for."""

from collections.abc import Callable
from importlib import import_module

from shoal.association.itemsets.levels import Level
from shoal.association.rows import Rows
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.errors import InputError

ALGORITHMS = ("auto", "eclat")


def mine(
    baskets: Rows,
    counts: Array,
    cells: Array,
    limits: Limits,
    threads: Threads,
    check_certain_rules: Callable[[float], None] = lambda _: None,
    *,
    algorithm: str = "auto",
) -> list[Level]:
    """Return all frequent itemsets, by length from 1 up.

    Item i is in `counts[i]` of the baskets, and is written as `cells[i]`. From time to time,
    `check_certain_rules` may get a lower bound on the number of rules with one consequent and a
    confidence of 1. It may raise an error, and so refuse them before any itemset is stored.
    """
    if algorithm not in ALGORITHMS:
        raise InputError(f"`algorithm` must be one of {', '.join(ALGORITHMS)}, not {algorithm!r}.")
    miner = import_module("shoal.association.itemsets.eclat")
    levels: list[Level] = miner.mine(baskets, counts, cells, limits, threads, check_certain_rules)
    return levels
