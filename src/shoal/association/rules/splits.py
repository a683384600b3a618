"""Splitting itemsets into rules: the kernel.

Moving an item from the antecedent to the consequent can only lower the confidence, so consequents
grow depth first, and only while the rule holds (Agrawal and Srikant, "Fast algorithms for mining
association rules", 1994). The same walk first counts the rules and then writes them.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.association.rules.lookup import Lookup, count_by_key, item_key
from shoal.compute.arrays import Array
from shoal.compute.atomic import atomic_read
from shoal.compute.bits import lowest_bit, without_lowest_bit
from shoal.compute.kernel import inline, kernel


class Criteria(NamedTuple):
    """What a rule must meet. A `min_lift` of 0 is none."""

    n_baskets: int
    min_confidence: float
    min_lift: float
    max_consequent: int


class Path(NamedTuple):
    """Scratch space. `item_keys` goes by position in the itemset, and the rest by consequent size.

    `chosen` has a bit for each position in the consequent, and `untried` for each that may join it.
    """

    item_keys: Array
    keys: Array
    chosen: Array
    untried: Array


class Measures(NamedTuple):
    """The numeric columns of a table of rules."""

    count: Array  # type: ignore[assignment]
    support: Array
    confidence: Array
    lift: Array
    leverage: Array


class Output(NamedTuple):
    """Where rules go. An item i is written as `cells[i]`.

    The next rule with a consequent of size j goes to row `next_row[j]` of the measures, and its
    sides start at `next_antecedent[j]` and `next_consequent[j]`.
    """

    cells: Array
    antecedents: Array
    consequents: Array
    measures: Measures
    next_row: Array
    next_antecedent: Array
    next_consequent: Array


@kernel
def split_sets(
    level: Level,
    fruitful: Array,
    lookup: Lookup,
    criteria: Criteria,
    path: Path,
    output: Output,
    room: int,
    stop: Array,
) -> None:
    """Write the rules of the sets marked `fruitful`, and unmark those that have none.

    If `output` has no rows, only `next_row` advances. It gives up after more than `room` rules.
    """
    n_sets, length = level.sets.shape
    largest = min(criteria.max_consequent, length - 1)
    writing = len(output.measures.lift) > 0
    for row in range(n_sets):
        if room < 0 or atomic_read(stop):
            return
        if not fruitful[row]:
            continue
        count, key, room_before = level.counts[row], 0, room
        for position in range(length):
            path.item_keys[position] = item_key(lookup, level.sets[row, position])
            key += path.item_keys[position]
        path.untried[0] = _confident_singles(lookup, criteria, path, length, key, count)

        size = 0
        while size >= 0:
            untried = path.untried[size]
            if untried == 0:
                size -= 1
                continue
            position = lowest_bit(untried)
            path.untried[size] = without_lowest_bit(untried)
            chosen = path.chosen[size] | 1 << position
            consequent_key = path.keys[size] + path.item_keys[position]
            antecedent = count_by_key(lookup, length - size - 1, key - consequent_key)
            if count / antecedent < criteria.min_confidence:
                continue
            size += 1
            path.chosen[size], path.keys[size] = chosen, consequent_key
            path.untried[size] = path.untried[size - 1] if size < largest else 0

            if writing or criteria.min_lift > 0:
                consequent = count_by_key(lookup, size, consequent_key)
                if _lift(criteria.n_baskets, count, antecedent, consequent) < criteria.min_lift:
                    continue
                if writing:
                    _write_sides(output, level.sets, row, chosen, size)
                    _write_measures(output, size, criteria.n_baskets, count, antecedent, consequent)
            output.next_row[size] += 1
            room -= 1
        fruitful[row] = room < room_before


@inline
def _confident_singles(
    lookup: Lookup, criteria: Criteria, path: Path, length: int, key: int, count: int
) -> int:
    """Mark the items that make a confident consequent alone. No other can be part of one."""
    marks = 0
    for position in range(length):
        antecedent = count_by_key(lookup, length - 1, key - path.item_keys[position])
        marks |= (count / antecedent >= criteria.min_confidence) << position
    return marks


@inline
def _lift(n_baskets: int, count: int, antecedent: int, consequent: int) -> float:
    return (count * n_baskets) / (antecedent * consequent)


@inline
def _write_sides(output: Output, sets: Array, row: int, chosen: int, size: int) -> None:
    left, right = output.next_antecedent[size], output.next_consequent[size]
    rest = ((1 << sets.shape[1]) - 1) ^ chosen
    output.next_antecedent[size] = _write_side(output.antecedents, left, output, sets, row, rest)
    output.next_consequent[size] = _write_side(output.consequents, right, output, sets, row, chosen)


@inline
def _write_side(side: Array, at: int, output: Output, sets: Array, row: int, marks: int) -> int:
    while marks != 0:
        side[np.uint64(at)] = output.cells[sets[np.uint64(row), np.uint64(lowest_bit(marks))]]
        marks = without_lowest_bit(marks)
        at += 1
    return at


@inline
def _write_measures(
    output: Output, size: int, n_baskets: int, count: int, antecedent: int, consequent: int
) -> None:
    """Each measure is one division of exact integers."""
    measures, row = output.measures, np.uint64(output.next_row[size])
    measures.count[row] = count
    measures.support[row] = count / n_baskets
    measures.confidence[row] = count / antecedent
    measures.lift[row] = _lift(n_baskets, count, antecedent, consequent)
    measures.leverage[row] = (count * n_baskets - antecedent * consequent) / (n_baskets * n_baskets)
