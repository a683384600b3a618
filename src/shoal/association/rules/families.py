"""Pushing constraints into the search, by choosing the baskets and items that a miner sees.

Rules that must have certain items are mined in the baskets that hold those, among the other items
that either side allows. Where a side must be drawn from a list, the rules fall into a family for
each of its items: those whose side has that item, and no earlier one. So the search meets only
itemsets that hold a wanted item, however many others there are. The counts that confidence and
lift need from the other baskets are then taken for just those sets.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from shoal.association.baskets import Baskets
from shoal.association.counting import baskets_with, count_sets, without_items
from shoal.association.events import Narrowed
from shoal.association.itemsets.levels import Level
from shoal.association.rules.batches import Batches, RuleJob, mine_batches
from shoal.association.rules.constraints import Shape, Side
from shoal.association.rules.lookup import Lookup, build_lookup
from shoal.association.rules.splits import Criteria, Plan, Share
from shoal.association.spread.rows import height
from shoal.association.thresholds import Limits
from shoal.compute.observer import report
from shoal.compute.threads import Threads
from shoal.errors import TooLargeError

# With more families than this, which overlap, one search for all of them is tried first.
_FEW_FAMILIES = 4


class Search(NamedTuple):
    """What all the families of one request share."""

    baskets: Baskets
    criteria: Criteria
    limits: Limits
    algorithm: str
    threads: Threads
    check_certain_rules: Callable[[float], None]


class Family(NamedTuple):
    """Rules of one shape, and the itemsets that they add to the required items.

    `wanted_left` is what the caller requires of an antecedent, which may be one item fewer.
    """

    shape: Shape
    wanted_left: tuple[int, ...]
    sets: Batches


def families(shape: Shape, search: Search) -> Iterator[Family]:
    """Mine families that have each rule of `shape` exactly once among them."""
    if not shape.is_possible:
        return
    n_frequent = np.count_nonzero(search.baskets.counts >= search.limits.min_count)
    limited = [
        side
        for side in (shape.right, shape.left)
        if not side.required and np.count_nonzero(side.allowed) < n_frequent - shape.n_required
    ]
    counts = search.baskets.counts
    narrow = min(limited, key=lambda side: counts[side.allowed].sum(), default=None)
    if narrow is None or np.count_nonzero(narrow.allowed) > _FEW_FAMILIES:
        try:
            whole = _mine(shape, search)
        except TooLargeError:
            # Where a side may have any item that the other may, the families are no smaller.
            if narrow is None or (narrow.allowed == shape.left.allowed | shape.right.allowed).all():
                raise
        else:
            yield Family(shape, shape.left.required, whole)
            return
    for part in _by_first_item(shape, narrow):
        if part.is_possible:
            yield Family(part, shape.left.required, _mine(part, search))


def _by_first_item(shape: Shape, narrow: Side) -> Iterator[Shape]:
    side = narrow
    for item in np.flatnonzero(narrow.allowed).tolist():
        side = side.without([item])
        anchored = side._replace(required=(item,))
        sides = (anchored, shape.right) if narrow is shape.left else (shape.left, anchored)
        yield shape.with_sides(*sides)


def _mine(shape: Shape, search: Search) -> Batches:
    baskets, min_count = search.baskets, search.limits.min_count
    rows, counts = baskets.rows, baskets.counts
    if shape.n_required:
        rows = baskets_with(rows, shape.left.required)
        if shape.left.most == 0:
            # With the antecedent fixed, the confidence is a threshold of support.
            confident = int(search.criteria.min_confidence * height(rows))
            min_count = max(min_count, confident)
        rows = baskets_with(rows, shape.right.required)
        report(Narrowed(shape.left.required + shape.right.required, height(rows)))
    unwanted = ~(shape.left.allowed | shape.right.allowed)
    if shape.n_required or (counts[unwanted] >= min_count).any():
        rows, counts = without_items(rows, unwanted)
    limits = Limits(min_count, shape.longest - shape.n_required, search.limits.max_results)
    job = RuleJob(rows, counts, baskets.vocabulary.codes, limits, search.threads)
    return mine_batches(
        job._replace(check_certain_rules=search.check_certain_rules), search.algorithm
    )


def prepare(family: Family, search: Search, threads: Threads) -> tuple[Plan, Lookup]:
    """Count all that the family's rules are measured against, and say where each count is."""
    shape, sizes = family.shape, family.sets.sizes
    left, right, longest = shape.left, shape.right, len(sizes) - 1
    # A table counts sets within the baskets that hold some items, and up to some length.
    depths: dict[frozenset[int], int] = {}

    def table(items: tuple[int, ...], depth: int) -> int:
        depths[frozenset(items)] = max(depth, depths.get(frozenset(items), 0))
        return list(depths).index(frozenset(items))

    left_depth = min(longest - right.fewest, int(np.count_nonzero(left.allowed)))
    left_table = table(left.required, left_depth)
    right_table = table(right.required, min(longest - left.fewest, right.most))
    simpler = dict.fromkeys([left.required, family.wanted_left])
    rivals = [
        (table(kept + right.required, longest), table(kept, left_depth), int(not kept))
        for kept in (simpler if search.criteria.drop_redundant else ())
    ]
    plan = Plan(
        Share(left.allowed, left.fewest, left.most, left_table),
        Share(right.allowed, right.fewest, right.most, right_table),
        not np.array_equal(left.allowed, right.allowed),
        np.array(rivals, np.int64).reshape(-1, 3),
    )
    return plan, _tables(family, depths, search.baskets, threads)


def _tables(
    family: Family, depths: dict[frozenset[int], int], baskets: Baskets, threads: Threads
) -> Lookup:
    mined_with = {*family.shape.left.required, *family.shape.right.required}
    holders = {items: baskets_with(baskets.rows, items) for items in depths if items != mined_with}

    def batches() -> Iterator[list[tuple[int, Level]]]:
        for levels in family.sets.walk():
            entries = []
            for number, (items, depth) in enumerate(depths.items()):
                own = [level for level in levels if level.length <= depth]
                if items in holders:
                    groups = [level.sets for level in own]
                    counts = count_sets(holders[items], baskets.n_items, groups, threads)
                    own = list(map(Level, groups, counts))
                entries += [(number, level) for level in own]
            yield sorted(entries, key=lambda entry: -entry[1].sets.size)

    lengths = np.arange(len(family.sets.sizes))
    sizes = np.array([family.sets.sizes * (lengths <= depth) for depth in depths.values()])
    return build_lookup(sizes, batches, baskets.n_items, threads)
