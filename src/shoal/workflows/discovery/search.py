"""The search for significant rules in one set of baskets."""

from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.association.baskets import Baskets
from shoal.association.itemsets.levels import Level, size_of
from shoal.association.rules.constraints import Shape, Side
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.workflows.discovery.evidence import Standards, significant_rules
from shoal.workflows.discovery.support import FEWEST_BASKETS, candidates

_SETS_WANTED = 5_000
_FEWEST_WANTED = 500
# With more items on a side than this, they are searched together.
_MOST_ANCHORS = 100


class Searched(NamedTuple):
    """The rules of one set of baskets, best first, and what it took to find them."""

    rules: pl.DataFrame
    n_sets: int
    min_counts: list[int]
    n_explained: int


def search(
    baskets: Baskets, shape: Shape, narrow: Side | None, standards: Standards, threads: Threads
) -> Searched:
    """Find the rules of `shape`. Each item of a `narrow` side gets a support of its own."""
    anchors, allowed = _starts(baskets, shape, narrow)
    wanted = max(_SETS_WANTED // max(len(anchors), 1), _FEWEST_WANTED)
    found = [candidates(baskets, a, allowed, shape.max_len, wanted, threads) for a in anchors]
    levels = _merged([level for each in found for level in each.levels])
    min_counts = [each.min_count for each in found] or [FEWEST_BASKETS]

    frequent = baskets.counts >= min(min_counts)
    sides = (side._replace(allowed=side.allowed & frequent) for side in shape[:2])
    rules, n_explained = significant_rules(
        baskets, levels, shape.with_sides(*sides), standards, threads
    )
    order = "leverage", "confidence", "antecedent", "consequent"
    rules = rules.sort(order, descending=[True, True, False, False])
    return Searched(rules, size_of(levels), min_counts, n_explained)


def _starts(
    baskets: Baskets, shape: Shape, narrow: Side | None
) -> tuple[list[tuple[int, ...]], Array]:
    """Return the items that each search starts from, and a mask of those that it may add."""
    required, either = shape.left.required, shape.left.allowed | shape.right.allowed
    if narrow is not None:
        items = np.flatnonzero(narrow.allowed & (baskets.counts >= FEWEST_BASKETS)).tolist()
        if len(items) <= _MOST_ANCHORS:
            allowed = shape.left.allowed if narrow is shape.right else either
            return [(*required, item) for item in items], allowed
    return [required], either


def _merged(levels: list[Level]) -> list[Level]:
    """Return one level for each length, with each set once."""
    merged = []
    for length in sorted({level.length for level in levels if len(level.counts)}):
        own = [level for level in levels if level.length == length]
        if len(own) > 1:
            whole = Level(*map(np.concatenate, zip(*own, strict=True)))
            own = [whole.where(np.unique(whole.sets, axis=0, return_index=True)[1])]
        merged += own
    return merged
