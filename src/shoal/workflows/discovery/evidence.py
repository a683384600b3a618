"""From itemsets to the rules in which every condition earns its place, one for each set.

A condition x of the rule X => y is tested among the baskets that hold the rest of X: is y commoner
there with x than without? So a rule cannot pass on the strength of a simpler one (Webb,
"Discovering significant patterns", 2007). If the sizes of baskets alone give x and y a lift of L
there, the test is Fisher's on 1 / L of those baskets, in which chance gives them just that lift.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.baskets import Baskets
from shoal.association.counting import count_sets
from shoal.association.itemsets.levels import Level
from shoal.association.rules.constraints import Shape
from shoal.association.rules.fisher import fisher_tail
from shoal.association.rules.measures import Measures, ratios
from shoal.association.rules.random_deal import RandomDeal
from shoal.association.rules.significance import layered_tests
from shoal.association.rules.table import rules_frame
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads

# In large data a trifle is significant. A condition matters if it multiplies the odds by this.
_LEAST_GAIN = 1.2

# A figure for each set of a level and for some of its subsets, by the places that those keep.
_Figures = dict[tuple[int, ...], Array]


class Standards(NamedTuple):
    """What a rule must meet. Its tests are corrected for those in all `n_groups`."""

    alpha: float
    min_confidence: float
    min_lift: float
    size_test: bool
    n_groups: int = 1


class Tested(NamedTuple):
    """Significant rules, and how many more would be so if the sizes of baskets were ignored."""

    rules: pl.DataFrame
    n_explained: int


def significant_rules(
    baskets: Baskets, levels: list[Level], shape: Shape, standards: Standards, threads: Threads
) -> Tested:
    """Return the most confident significant rule of each itemset that has one."""
    levels = levels or [Level(np.empty((0, 2), np.uint32), np.empty(0, np.int64))]
    items = np.unique(np.concatenate([level.sets.ravel() for level in levels]))
    deal = RandomDeal(baskets, items) if standards.size_test and len(items) else None
    groups = [level.sets[:, places] for level in levels for places in _subsets(level.length)]
    counted = iter(count_sets(baskets.rows, baskets.n_items, groups, threads))
    tested = []
    for level in levels:
        counts = {places: next(counted) for places in _subsets(level.length)}
        counts[tuple(range(level.length))] = level.counts
        dealt = {places: deal.counts(level.sets[:, places]) for places in counts} if deal else None
        tested.append(_best_of_each(baskets, level, counts, dealt, shape, standards))
    return Tested(pl.concat(t.rules for t in tested), sum(t.n_explained for t in tested))


def _subsets(length: int) -> Iterator[tuple[int, ...]]:
    for size in sorted({1, length - 2, length - 1}):
        yield from combinations(range(length), size)


def _best_of_each(
    baskets: Baskets,
    level: Level,
    counts: _Figures,
    dealt: _Figures | None,
    shape: Shape,
    standards: Standards,
) -> Tested:
    n, both, places = len(baskets), level.counts, range(level.length)
    rests = [tuple(other for other in places if other != place) for place in places]
    x, y = np.array([counts[rest] for rest in rests]), np.array([counts[(p,)] for p in places])
    _, confidence, lift, _ = ratios(n, both, x, y)
    eligible = (confidence >= standards.min_confidence) & (lift >= standards.min_lift) & (lift > 1)
    for place, rest in enumerate(rests):
        eligible[place] &= shape.left.admits(level.sets[:, rest])
        eligible[place] &= shape.right.admits(level.sets[:, [place]])
        eligible[place] &= _improves(confidence[place], rest, place, counts)

    p_value = np.array([fisher_tail(n, both, *sides) for sides in zip(x, y, strict=True)])
    n_tests = layered_tests(shape, level.length) * standards.n_groups
    p_plain, p_adjusted = (
        np.minimum(np.maximum(p_value, _weakest(level.length, counts, chance)) * n_tests, 1)
        for chance in (None, dealt)
    )
    passed = eligible & (p_adjusted <= standards.alpha)
    n_plain = (eligible & (p_plain <= standards.alpha)).any(axis=0).sum()

    rows = np.flatnonzero(passed.any(axis=0))
    chosen = np.where(passed, confidence, 0).argmax(axis=0)[rows], rows
    cells = baskets.vocabulary.cells[level.sets[rows]]
    is_consequent = chosen[0][:, None] == places
    rules = rules_frame(
        baskets.vocabulary,
        cells[~is_consequent].reshape(-1, level.length - 1),
        cells[is_consequent].reshape(-1, 1),
        Measures(both[rows], *ratios(n, both[rows], x[chosen], y[chosen])),
    ).with_columns(
        antecedent_count=x[chosen],
        base_rate=y[chosen] / n,
        p_value=p_value[chosen],
        p_adjusted=p_adjusted[chosen],
    )
    return Tested(rules, int(n_plain) - len(rows))


def is_clear_gain(confidence: Any, without: Any) -> Any:
    """Say whether a confidence is above that `without` a condition by more than a trifle."""
    return confidence * (1 - without) >= _LEAST_GAIN * without * (1 - confidence)


def _improves(confidence: Array, rest: tuple[int, ...], place: int, counts: _Figures) -> Array:
    """Mark the rules that are clearly better than each with one condition fewer."""
    better = np.ones(len(confidence), np.bool_)
    for fewer in filter(None, combinations(rest, len(rest) - 1)):
        simpler = counts[tuple(sorted((*fewer, place)))] / counts[fewer]
        better &= is_clear_gain(confidence, simpler)
    return better


def _weakest(length: int, counts: _Figures, dealt: _Figures | None) -> Array:
    """With each place as the consequent, return the largest p-value of the rule's conditions."""
    whole = tuple(range(length))
    weakest = np.zeros((length, len(counts[whole])))
    for pair in combinations(whole, 2):
        rest = tuple(place for place in whole if place not in pair)
        table = rest, whole, *(tuple(sorted((*rest, place))) for place in pair)
        n, both, x, y = (counts[places] for places in table)
        if dealt is not None:
            chance_n, chance_both, chance_x, chance_y = (dealt[places] for places in table)
            lift = np.maximum(chance_n * chance_both / (chance_x * chance_y), 1)
            n = np.maximum(np.rint(n / lift), x + y - both)
        # The test is the same whichever of the two is the consequent.
        weakest[list(pair)] = np.maximum(weakest[list(pair)], fisher_tail(n, both, x, y))
    return weakest
