"""The search for closed and for maximal itemsets, which never lists the others.

Beside its candidates, a prefix has rivals: the items that are frequent with it, but that the search
may not add, because the sets that hold them are found elsewhere. A prefix with its perfect
extensions is closed unless a rival is in all of its rows, and then nothing below it is closed
either. It is maximal if it has neither candidates nor rivals. If a prefix is frequent together with
all its candidates, that is the only set below it that can be maximal.

Each set is judged on its own rows, so no thread needs to know what another has found, and the time
for closed sets is linear in their number.

Uno, Kiyomi and Arima, "LCM ver. 2", 2004. Bayardo, "Efficiently mining long patterns from
databases", 1998, describes the look ahead.
"""

from typing import Any

from shoal.association.itemsets.database import Database
from shoal.association.itemsets.paths import PATH_HEADER, write_path
from shoal.association.itemsets.projection import (
    count_companions,
    fill_bits,
    has_rarer_companion,
    lay_out_rows,
)
from shoal.association.itemsets.search import count_if_sparse, intersect, narrow
from shoal.association.itemsets.workspace import (
    FINISHED,
    NEEDS_ROOM,
    PAUSED,
    VECTOR_WORDS,
    WORK_BETWEEN_PAUSES,
    Workspace,
    back_up,
    count_of,
    has_room,
    packed,
    slot_of,
    sort_entries,
)
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.vector_math import mask_bits
from shoal.compute.vector_moves import load

# Bit sets of this many words in all are cheap, however sparse the rows are.
_FEW_WORDS = 1 << 14

# With no more candidates than this, weeding out the infrequent rivals costs more than it saves.
_FEW_CANDIDATES = 3

# Stands for the slot of the first item, which has no bit set.
_NO_SLOT = -1


@kernel
def search_condensed(
    database: Database, limits: Limits, maximal: bool, space: Workspace, sizes: Array
) -> int:
    """Search on from the workspace's cursor, writing to its tape, and say why that ended."""
    cursor, stack = space.cursor[0], space.stack
    cursor.written = cursor.work = 0
    while cursor.first < cursor.last:
        full = cursor.written + PATH_HEADER + len(space.path) > len(space.tape)
        if full or cursor.work > WORK_BETWEEN_PAUSES:
            return PAUSED
        frame, below = space.frames[cursor.depth], space.frames[cursor.depth + 1]
        cursor.shared = min(cursor.shared, frame.length)
        if cursor.depth == 0:
            count, slot = database.counts[cursor.first], _NO_SLOT
            promising = _project(database, limits, space, below)
            if cursor.words > 0:
                if not has_room(stack, cursor, below.end + 2):
                    return NEEDS_ROOM
                fill_bits(database, space, below.end)
        else:
            if not has_room(stack, cursor, 2 * frame.end - frame.begin + 2):
                return NEEDS_ROOM
            count, slot = count_of(stack.order[frame.next]), slot_of(stack.order[frame.next])
            promising = _extend(database, limits, maximal, space, frame, below)
            frame.next += 1

        wanted = promising and below.length <= limits.max_len
        descend = wanted and below.length < limits.max_len
        if wanted and maximal:
            if below.next == below.end:
                wanted = below.begin == below.next
            else:
                slot, count = _look_ahead(limits, space, below)
                descend = descend and count < limits.min_count
                wanted = count >= limits.min_count and _take_all(limits, space, below, slot)
        if wanted and cursor.stop == cursor.first and slot != _NO_SLOT:
            needed = limits.min_count if maximal else count
            if has_rarer_companion(database, space, slot, count, needed):
                wanted = descend = False
        if wanted:
            write_path(space, below.length, count)
            sizes[below.length] += 1
        back_up(space.frames, cursor, cursor.depth + descend)
    return FINISHED


@inline
def _project(database: Database, limits: Limits, space: Workspace, below: Any) -> bool:
    """List the first item's rivals and candidates, and say whether it starts any closed set.

    Its rivals are the rarer items. In sparse data their bit sets would dwarf the rows, and so they
    are left out: the cursor then stops at the first item, and a set is checked against its rows.
    """
    cursor, stack, waiting = space.cursor[0], space.stack, space.scratch
    lay_out_rows(database, space)
    cursor.stop = len(database.counts)
    found = count_companions(database, space, limits.min_count)
    space.path[0], below.length = cursor.first, 1
    n_rivals = n_candidates = 0
    closed = True
    for index in range(found):
        entry = stack.order[index]
        perfect = count_of(entry) == database.counts[cursor.first]
        if slot_of(entry) > cursor.first:
            closed = closed and not perfect
            stack.order[n_rivals] = entry
            n_rivals += 1
        elif slot_of(entry) < cursor.first and perfect:
            space.path[below.length] = slot_of(entry)
            below.length += 1
        elif slot_of(entry) < cursor.first:
            waiting[n_candidates] = entry
            n_candidates += 1

    n_rows = database.holders.starts[cursor.first + 1] - database.holders.starts[cursor.first]
    if n_candidates == 0 or not closed:
        cursor.words = 0
    elif n_rivals * cursor.words > n_rows * cursor.row_length + _FEW_WORDS:
        n_rivals, cursor.stop = 0, cursor.first
    below.begin, below.next, below.end = 0, n_rivals, n_rivals + n_candidates
    for slot in range(below.end):
        entry = stack.order[slot] if slot < n_rivals else waiting[slot - n_rivals]
        stack.order[slot], stack.ranks[slot] = packed(count_of(entry), slot), slot_of(entry)
    return closed


@inline
def _extend(
    database: Database, limits: Limits, maximal: bool, space: Workspace, frame: Any, below: Any
) -> bool:
    """Add the next candidate to the prefix, and say whether that may lead to a wanted set.

    The candidates that were tried before it are rivals now.
    """
    stack, entry = space.stack, space.stack.order[frame.next]
    if _is_covered(space, entry, frame.begin, frame.next):
        return False
    counted = count_if_sparse(database, space, entry, frame.begin, frame.end)
    space.path[frame.length] = stack.ranks[slot_of(entry)]
    perfect = space.path[frame.length + 1 :]
    below.begin = below.next = frame.end + frame.next - frame.begin
    below.end, n_perfect = narrow(
        limits, space, entry, (frame.next + 1, frame.end), below.next, counted, perfect
    )
    sort_entries(stack.order, below.next, below.end)
    below.length = frame.length + 1 + n_perfect

    begin, end = frame.begin, frame.next
    if below.end == below.next:
        return not (maximal and _meets_rival(limits, space, slot_of(entry), begin, end, below.end))
    if maximal or below.end - below.next > _FEW_CANDIDATES:
        top, _ = narrow(limits, space, entry, (begin, end), frame.end, counted, perfect)
        begin, end = frame.end, top
    below.begin -= end - begin
    for rival in range(end - begin - 1, -1, -1):
        stack.order[unsigned(below.begin + rival)] = stack.order[unsigned(begin + rival)]
    return True


@inline
def _is_covered(space: Workspace, entry: int, begin: int, end: int) -> bool:
    """Say whether one of a range of rivals is in all the rows of `entry`."""
    bits, words = space.stack.bits, space.cursor[0].words
    own = slot_of(entry) * words
    space.cursor[0].work += 2 * (end - begin)
    for rival in space.stack.order[begin:end]:
        word = 0
        while count_of(rival) >= count_of(entry):
            rows = load(bits, own + word, VECTOR_WORDS)
            if mask_bits(rows & load(bits, slot_of(rival) * words + word, VECTOR_WORDS) != rows):
                break
            word += VECTOR_WORDS
            if word == words:
                return True
    return False


@subroutine
def _meets_rival(
    limits: Limits, space: Workspace, slot: int, begin: int, end: int, spare: int
) -> bool:
    """Say whether one of a range of rivals is frequent in the rows at `slot`."""
    for rival in range(end - 1, begin - 1, -1):
        if intersect(space, slot, slot_of(space.stack.order[rival]), spare) >= limits.min_count:
            return True
    return False


@subroutine
def _look_ahead(limits: Limits, space: Workspace, below: Any) -> tuple[int, int]:
    """Intersect all the candidates, for as long as that is frequent. Return its slot and count."""
    order = space.stack.order
    slot, count = slot_of(order[below.next]), count_of(order[below.next])
    for entry in order[below.next + 1 : below.end]:
        slot, count = below.end, intersect(space, slot, slot_of(entry), below.end)
        if count < limits.min_count:
            break
    return slot, count


@subroutine
def _take_all(limits: Limits, space: Workspace, below: Any, slot: int) -> bool:
    """Add all the candidates, whose rows are at `slot`, and say whether that set is wanted."""
    stack = space.stack
    if _meets_rival(limits, space, slot, below.begin, below.next, below.end + 1):
        return False
    for entry in stack.order[below.next : below.end]:
        space.path[below.length] = stack.ranks[slot_of(entry)]
        below.length += 1
    return bool(below.length <= limits.max_len)
