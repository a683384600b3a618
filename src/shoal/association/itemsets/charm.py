"""CHARM: the closed itemsets, from a search over itemsets and their lists of baskets at once.

The members of a class share a prefix, and go from the rarest up. Each X is combined with each later
Y, and their tidsets, the baskets that hold them, decide what follows:

1. They are equal: Y joins X, and leaves the class.
2. That of X is inside that of Y: Y joins X, and stays.
3. That of Y is inside that of X: Y leaves, and XY goes to the class below X.
4. Otherwise Y stays, and XY goes to the class below X.

What X has then become is closed, unless an earlier set subsumes it (`subsumption`). Once they are
shorter, a class keeps diffsets: the baskets of the prefix that a member lacks. Pairs are counted
beforehand (`pairs`), so that only frequent ones get a list. A combination costs a pass over one
list. A set is judged against all earlier ones, so the search has one thread.

Zaki and Hsiao, "CHARM: an efficient algorithm for closed itemset mining", 2002.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.database import Database, build_database
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level, by_length, relabelled
from shoal.association.itemsets.pairs import Pairs, count_pairs
from shoal.association.itemsets.subsumption import (
    Closed,
    add_unless_subsumed,
    has_room_for_one,
    no_closed_sets,
    with_room_for_one,
)
from shoal.association.itemsets.workspace import count_of, grown, packed, slot_of, sort_entries
from shoal.association.thresholds import DEFAULT_MAX_RESULTS
from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report

_STEPS_PER_CALL = 30_000_000
_STEPS_PER_MEMBER = 100

# A tidset's key is the sum of its rows' tokens: a hash in the upper half, the count in the lower.
_COUNT = 0xFFFFFFFF

_MEMBER = np.dtype([(name, np.int64) for name in ("rank", "key", "start", "end")])

_CLASS = np.dtype(
    [
        ("next", np.int64),  # The members still to extend are next..end.
        ("end", np.int64),
        ("top", np.int64),  # Where their lists end.
        ("length", np.int64),  # The number of items in their prefix.
        ("diffsets", np.bool_),
    ],
    align=True,
)

_CURSOR = np.dtype([(name, np.int64) for name in ("depth", "members", "cells")])


class _Stack(NamedTuple):
    """The classes on the current path. `order` has each member's count and place, `packed`.

    A member that has left its class has a key of 0. The first class is the items, whose lists are
    in the database. `tokens` and `marks` go by row, and `places` by item.
    """

    cursor: Array
    classes: Array
    order: Array
    members: Array
    lists: Array
    prefix: Array
    tokens: Array
    marks: Array
    places: Array


def mine(job: Job) -> list[Level]:
    """Return the closed itemsets, of any length."""
    items = job.frequent_items()
    database = build_database(job.baskets, job.counts, items)
    # Frequent pairs can far outnumber the closed sets.
    most_pairs = max(job.limits.max_results, DEFAULT_MAX_RESULTS)
    pairs = count_pairs(job._replace(kind="all").with_limits(max_results=most_pairs), database)
    stack, closed = _first_class(database), no_closed_sets(len(items), job.most_itemsets())
    cursor = stack.cursor[0]
    while cursor["depth"] >= 0:
        report(Progress("Finding itemsets", int(stack.classes["next"][0]), len(items)))
        closed = with_room_for_one(closed, len(stack.prefix))
        stack = stack._replace(
            order=grown(stack.order, int(cursor["members"])),
            members=grown(stack.members, int(cursor["members"])),
            lists=grown(stack.lists, int(cursor["cells"])),
        )
        _search(database, pairs, job.limits.min_count, stack, closed)
        job.check_size(closed.size[0])
    ends = closed.ends[: closed.size[0] + 1]
    levels = by_length(ends, np.diff(ends), closed.items, closed.keys[1 : len(ends)] & _COUNT)
    return relabelled(levels, job.cells[items], job.threads)


def _first_class(database: Database) -> _Stack:
    n_ranks, n_rows, longest = len(database.counts), len(database.starts), database.longest + 1
    tokens = np.random.default_rng(0).integers(1 << 31, size=n_rows) << 32
    members, classes = np.zeros(n_ranks, _MEMBER), np.zeros(longest + 2, _CLASS)
    members["rank"], members["key"] = np.arange(n_ranks), database.counts
    members["start"], members["end"] = database.holders.starts[:-1], database.holders.starts[1:]
    classes["end"][0] = n_ranks
    return _Stack(
        cursor=np.zeros(1, _CURSOR),
        classes=classes,
        order=np.arange(n_ranks)[::-1].copy(),
        members=members,
        lists=np.empty(0, np.uint32),
        prefix=np.empty(longest, np.uint32),
        tokens=tokens + (np.int64(1) << database.shifts),
        marks=np.zeros(n_rows, np.bool_),
        places=np.full(n_ranks, -1, np.int64),
    )


@kernel
def _search(
    database: Database, pairs: Pairs, min_count: int, stack: _Stack, closed: Closed
) -> None:
    """Search for a while, or until the cursor asks for more room. At the end its depth is -1."""
    cursor, steps = stack.cursor[0], 0
    while cursor.depth >= 0 and steps < _STEPS_PER_CALL:
        parent, below = stack.classes[cursor.depth], stack.classes[cursor.depth + 1]
        if parent.next == parent.end:
            cursor.depth -= 1
            continue
        member = stack.members[slot_of(stack.order[parent.next])]
        if member.key != 0:
            steps += _ask_for_room(pairs, stack, parent, member)
            fits = cursor.members <= len(stack.members) and cursor.cells <= len(stack.lists)
            if not (fits and has_room_for_one(closed, len(stack.prefix))):
                return
            stack.prefix[parent.length] = member.rank
            below.next = below.end = parent.end
            below.top, below.length, below.diffsets = parent.top, parent.length + 1, parent.diffsets
            lists = database.holders.codes if cursor.depth == 0 else stack.lists
            own = lists[member.start : member.end]
            if cursor.depth == 0:
                _combine_item(database, pairs, stack, member, own, below)
            else:
                _combine(min_count, stack, parent, member, own, below)
            # All that is below a subsumed set is subsumed too.
            if add_unless_subsumed(closed, stack.prefix[: below.length], member.key):
                sort_entries(stack.order, below.next, below.end)
                if not below.diffsets:
                    _use_diffsets_if_shorter(stack, own, below)
                cursor.depth += 1
        parent.next += 1


@inline
def _ask_for_room(pairs: Pairs, stack: _Stack, parent: Any, member: Any) -> int:
    """Note in the cursor what the class below `member` may need. Return the steps it takes."""
    cursor, cells = stack.cursor[0], 0
    if cursor.depth == 0:
        for entry in pairs.entries[pairs.starts[member.rank] : pairs.starts[member.rank + 1]]:
            cells += min(count_of(entry), member.end - member.start)
    else:
        for entry in stack.order[parent.next + 1 : parent.end]:
            cells += stack.members[slot_of(entry)].end - stack.members[slot_of(entry)].start
    # Tidsets become diffsets in the space after them.
    cursor.members, cursor.cells = 2 * parent.end - parent.next, parent.top + 2 * cells + 1
    return int(cells + member.end - member.start + _STEPS_PER_MEMBER)


@inline
def _apply_properties(stack: _Stack, member: Any, other: Any, count: int, below: Any) -> bool:
    """Act on the `count` of two members together, and say whether they make a member below."""
    if count == other.key & _COUNT:
        other.key = 0
    if count == member.key & _COUNT:
        stack.prefix[below.length] = other.rank
        below.length += 1
        return False
    stack.order[below.end], stack.members[below.end].rank = packed(count, below.end), other.rank
    below.end += 1
    return True


@inline
def _combine_item(
    database: Database, pairs: Pairs, stack: _Stack, member: Any, own: Array, below: Any
) -> None:
    """Combine an item with all its frequent partners at once, by dealing its rows out to them."""
    for entry in pairs.entries[pairs.starts[member.rank] : pairs.starts[member.rank + 1]]:
        other = stack.members[slot_of(entry)]
        if other.key != 0 and _apply_properties(stack, member, other, count_of(entry), below):
            new = stack.members[below.end - 1]
            new.key, new.start, new.end = 0, below.top, below.top
            stack.places[other.rank] = below.end - 1
            below.top += min(count_of(entry), len(own))
    for row in own:
        member.key += stack.tokens[row] & ~_COUNT
        for rank in database.ranks[database.starts[row] :]:
            if rank == member.rank:
                break
            if stack.places[rank] >= 0:
                new = stack.members[stack.places[rank]]
                stack.lists[new.end] = row
                new.key, new.end = new.key + stack.tokens[row], new.end + 1
    for place in range(below.next, below.end):
        stack.places[stack.members[place].rank] = -1


@inline
def _combine(
    min_count: int, stack: _Stack, parent: Any, member: Any, own: Array, below: Any
) -> None:
    """Combine a member with each later one: t(XY) is t(Y) and t(X), and d(XY) is d(Y) less d(X)."""
    lists, diffsets = stack.lists, parent.diffsets
    for row in own:
        stack.marks[row] = True
    for entry in stack.order[parent.next + 1 : parent.end]:
        other = stack.members[slot_of(entry)]
        if other.key == 0:
            continue
        end, key = below.top, 0
        for row in lists[other.start : other.end]:
            # A row that is left out is written too, and then overwritten: that spares a branch.
            lists[unsigned(end)] = row
            end += stack.marks[row] != diffsets
        for row in lists[below.top : end]:
            key += stack.tokens[row]
        key = member.key - key if diffsets else key
        count = key & _COUNT
        if count >= min_count and _apply_properties(stack, member, other, count, below):
            new = stack.members[below.end - 1]
            new.key, new.start, new.end, below.top = key, below.top, end, end
    for row in own:
        stack.marks[row] = False


@inline
def _use_diffsets_if_shorter(stack: _Stack, own: Array, below: Any) -> None:
    """Replace each tidset of a class by the rows of its prefix, `own`, that it lacks."""
    cells = 0
    for place in range(below.next, below.end):
        cells += stack.members[place].end - stack.members[place].start
    below.diffsets = 2 * cells > (below.end - below.next) * len(own)
    for place in range(below.next, below.end if below.diffsets else 0):
        member, top = stack.members[place], below.top
        held = member.start
        for row in own:
            stack.lists[unsigned(top)] = row
            is_held = held < member.end and stack.lists[unsigned(held)] == row
            held, top = held + is_held, top + (not is_held)
        member.start, member.end, below.top = below.top, top, top
