"""Splitting itemsets into rules: the kernel.

Moving an item from the antecedent to the consequent can only lower the confidence, so consequents
grow depth first, and only while the rule holds (Agrawal and Srikant, "Fast algorithms for mining
association rules", 1994). A rule is noted in four numbers, and spelled out once all are known.

The items that every rule must have are not in the sets. They are accounted for by the tables of
the lookup, each of which counts within the baskets that hold some of them.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.levels import Level
from shoal.association.rules.lookup import Lookup, announce, count_by_key, key_of_row
from shoal.association.rules.measures import lift
from shoal.compute.arrays import Array
from shoal.compute.atomic import atomic_read
from shoal.compute.bits import lowest_bit, popcount, unsigned, without_lowest_bit
from shoal.compute.kernel import inline, kernel, subroutine

NOTE = np.dtype(
    [
        ("row", np.uint32),  # The itemset.
        ("chosen", np.uint32),  # A bit for each of its positions that is in the consequent.
        ("antecedent", np.uint32),  # The number of baskets that hold each side.
        ("consequent", np.uint32),
    ]
)

_SPLIT = np.dtype(
    [
        ("chosen", np.int64),
        ("key", np.int64),  # The key of the consequent.
        ("antecedent", np.int64),
        ("untried", np.int64),  # A bit for each position that may yet join the consequent.
    ]
)

_LONGEST = 32
_SETS_AHEAD = 2


class Criteria(NamedTuple):
    """What a rule must meet. A `min_lift` of 0 is none."""

    n_baskets: int
    min_confidence: float
    min_lift: float
    drop_redundant: bool


class Share(NamedTuple):
    """What one side may take from an itemset, and the table that then has the side's count."""

    allowed: Array
    fewest: int
    most: int
    table: int


class Plan(NamedTuple):
    """How to split. `limited` is false if every item is allowed on both sides.

    Each row of `rivals` describes simpler rules that may make one redundant: the tables of their
    counts and of their antecedents' counts, and the fewest items that those take from the set.
    The rules of a second row lack one of the items that are outside the sets.
    """

    left: Share
    right: Share
    limited: bool
    rivals: Array


class Scratch(NamedTuple):
    """The confident splits that wait for a visit, and the key of each item of the current set."""

    stack: Array
    item_keys: Array


def new_scratch() -> Scratch:
    """Allocate what one call of `split_sets` works in."""
    return Scratch(np.empty(_LONGEST**2, _SPLIT), np.empty(_LONGEST, np.int64))


@kernel
def split_sets(
    level: Level,
    lookup: Lookup,
    plan: Plan,
    criteria: Criteria,
    scratch: Scratch,
    notes: Array,
    sizes: Array,
    room: int,
    stop: Array,
) -> int:
    """Note the rules of a level while `notes` has space, and return how many there are.

    `sizes[j]` grows by the number that take j items for the consequent. It gives up past `room`.
    """
    n_sets, length = level.sets.shape
    smallest = max(plan.right.fewest, length - plan.left.most)
    largest = min(plan.right.most, length - plan.left.fewest)
    found = 0
    for row in range(n_sets):
        if found > room or atomic_read(stop):
            break
        if largest > 0 and row + _SETS_AHEAD < n_sets:
            _announce_antecedents(lookup, plan, level.sets, row + _SETS_AHEAD)
        count, key = level.counts[row], key_of_row(lookup, level.sets, row)
        waiting = _first_split(level, row, key, largest, lookup, plan, criteria, scratch)
        while waiting > 0:
            waiting -= 1
            split = scratch.stack[unsigned(waiting)]
            chosen, antecedent, size = split.chosen, split.antecedent, popcount(split.chosen)
            if size >= smallest:
                consequent = count_by_key(lookup, plan.right.table, size, split.key)
                strong = criteria.min_lift == 0 or (
                    lift(criteria.n_baskets, count, antecedent, consequent) >= criteria.min_lift
                )
                if strong and not (
                    criteria.drop_redundant
                    and _is_redundant(lookup, plan, scratch, waiting, length, count)
                ):
                    if found < len(notes):
                        note = notes[unsigned(found)]
                        note.row, note.chosen = row, chosen
                        note.antecedent, note.consequent = antecedent, consequent
                    sizes[unsigned(size)] += 1
                    found += 1
            if size < largest:
                left = length - size - 1
                waiting = _grow(lookup, plan, criteria, scratch, waiting, left, key, count)
    return found


@inline
def _announce_antecedents(lookup: Lookup, plan: Plan, sets: Array, row: int) -> None:
    key = key_of_row(lookup, sets, row)
    for position in range(sets.shape[1]):
        rest = key - lookup.item_keys[sets[unsigned(row), position]]
        announce(lookup, plan.left.table, sets.shape[1] - 1, rest)


@inline
def _key_of(scratch: Scratch, positions: int) -> int:
    key = 0
    while positions != 0:
        key += scratch.item_keys[unsigned(lowest_bit(positions))]
        positions = without_lowest_bit(positions)
    return key


@inline
def _first_split(
    level: Level,
    row: int,
    key: int,
    largest: int,
    lookup: Lookup,
    plan: Plan,
    criteria: Criteria,
    scratch: Scratch,
) -> int:
    """Stack the split whose consequent has only what it must. Return 1 if it holds, or else 0."""
    length, count = level.sets.shape[1], level.counts[row]
    forced, free = 0, (1 << length) - 1
    for position in range(length):
        item = level.sets[row, position]
        scratch.item_keys[position] = lookup.item_keys[item]
        if plan.limited:
            forced |= (not plan.left.allowed[item]) << position
            free ^= (not (plan.left.allowed[item] and plan.right.allowed[item])) << position
    size = popcount(forced)
    if size > largest:
        return 0
    split = scratch.stack[0]
    split.chosen, split.key, split.untried = forced, _key_of(scratch, forced), free
    split.antecedent = count
    if size >= plan.right.fewest:
        split.antecedent = count_by_key(lookup, plan.left.table, length - size, key - split.key)
    return 1 if count / split.antecedent >= criteria.min_confidence else 0


@inline
def _grow(
    lookup: Lookup,
    plan: Plan,
    criteria: Criteria,
    scratch: Scratch,
    top: int,
    left: int,
    key: int,
    count: int,
) -> int:
    """Replace the split at `top` by the confident ones that have only `left` items on the left.

    Returns the new height of the stack. An item that fails here is not tried further down.
    """
    parent = scratch.stack[unsigned(top)]
    chosen, parent_key, untried = parent.chosen, parent.key, parent.untried
    passed = 0
    while untried != 0:
        position = lowest_bit(untried)
        untried = without_lowest_bit(untried)
        child_key = parent_key + scratch.item_keys[unsigned(position)]
        antecedent = count_by_key(lookup, plan.left.table, left, key - child_key)
        # A split that fails is written too, and then overwritten: that spares a branch.
        child = scratch.stack[unsigned(top)]
        child.chosen, child.key = chosen | 1 << position, child_key
        child.antecedent, child.untried = antecedent, passed
        holds = count / antecedent >= criteria.min_confidence
        passed |= holds << position
        top += holds
    return top


@subroutine
def _is_redundant(
    lookup: Lookup, plan: Plan, scratch: Scratch, top: int, length: int, count: int
) -> bool:
    """Say whether some part of the antecedent of the split at `top` is at least as confident."""
    split = scratch.stack[top]
    whole, size = ((1 << length) - 1) ^ split.chosen, popcount(split.chosen)
    for rival in range(len(plan.rivals)):
        joint_table, left_table = plan.rivals[rival, 0], plan.rivals[rival, 1]
        # Leaving out a single item settles it for most rules, so all of those are tried first.
        singles, part = whole, whole + 1
        while part > 0:
            if singles != 0:
                kept = whole ^ (1 << lowest_bit(singles))
                singles = without_lowest_bit(singles)
            else:
                kept = part = (part - 1) & whole
            n_kept, key = popcount(kept), _key_of(scratch, kept)
            if n_kept >= plan.rivals[rival, 2] and (rival > 0 or kept != whole):
                joint = count_by_key(lookup, joint_table, n_kept + size, key + split.key)
                antecedent = count_by_key(lookup, left_table, n_kept, key)
                if joint * split.antecedent >= count * antecedent:
                    return True
    return False
