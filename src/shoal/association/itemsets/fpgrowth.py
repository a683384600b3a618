"""FP-Growth: frequent itemsets from conditional trees, with no candidates.

The baskets are merged into a prefix tree, commonest items first (`fptree`). The paths above the
nodes of an item are its baskets. Their frequent items make its conditional tree, which keeps their
order and is mined in the same way. A tree that is a single path needs no more trees: any choice of
its nodes has the count of the deepest. An item that is on all the paths stays out of the tree, as a
perfect extension (`tape`).

An itemset costs two walks up the paths of its last item. Threads share the first tree, and each has
a stack of conditional ones.

Han, Pei and Yin, "Mining frequent patterns without candidate generation", 2000.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from shoal.association.itemsets.fptree import (
    ENTRY,
    NODE,
    NONE,
    Trees,
    check_nodes,
    insert,
    whole_tree,
)
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.runs import Search, run_search
from shoal.association.itemsets.tape import HEADER, count_sets, expand, write_header
from shoal.association.itemsets.workspace import (
    CURSOR,
    FINISHED,
    LONGEST,
    NEEDS_ROOM,
    PAUSED,
    TOO_MANY,
    WORK_BETWEEN_PAUSES,
    back_up,
    grown,
    new_tape,
)
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel

_FRAME = np.dtype(
    [
        ("begin", np.int64),  # The tree's header is begin..end, and is mined from `next` on.
        ("next", np.int64),
        ("end", np.int64),
        ("top", np.int64),  # Where its nodes end.
        ("perfect", np.int64),  # The number of the prefix's perfect extensions.
        ("single", np.int64),  # Whether the tree is a single path.
    ]
)


class _Workspace(NamedTuple):
    """`tally` goes by the items of one tree: first their counts, then their places in the next."""

    cursor: Array
    frames: Array
    trees: Trees
    tally: Array
    path: Array
    branches: Array
    tape: Array


def mine(job: Job) -> list[Level]:
    """Return all frequent itemsets."""
    items = job.frequent_items()
    tree = whole_tree(job, items)
    workspace, resume = partial(_new_workspace, tree), partial(_grow_patterns, tree, job.limits)
    search = Search(len(items), len(tree.nodes), LONGEST, workspace, resume, _with_more_room)
    return expand(run_search(job, search), job.cells[items], job.threads)


def _new_workspace(tree: Trees) -> _Workspace:
    n_ranks = len(tree.headers)
    return _Workspace(
        cursor=np.zeros(1, CURSOR),
        frames=np.zeros(LONGEST + 2, _FRAME),
        trees=Trees(np.empty(1 << 12, NODE), np.empty((LONGEST + 1) * n_ranks, ENTRY)),
        tally=np.empty(n_ranks, np.int32),
        path=np.empty(n_ranks, np.uint32),
        # No item has more nodes in a conditional tree than in the first.
        branches=np.empty(2 * tree.headers["nodes"].max() + 1, np.int32),
        tape=new_tape(n_ranks),
    )


def _with_more_room(space: _Workspace) -> _Workspace:
    wanted = int(space.cursor["wanted"][0])
    # The array grows to half as much again.
    check_nodes(wanted + wanted // 2)
    nodes = grown(space.trees.nodes, wanted)
    return space._replace(trees=space.trees._replace(nodes=nodes))


@kernel
def _grow_patterns(whole: Trees, limits: Limits, space: _Workspace, sizes: Array) -> int:
    """Mine on from the workspace's cursor, writing to its tape, and say why that ended."""
    cursor = space.cursor[0]
    cursor.written = cursor.work = cursor.certain = 0
    while cursor.first < cursor.last:
        full = cursor.written + HEADER + cursor.first > len(space.tape)
        if full or cursor.work > WORK_BETWEEN_PAUSES:
            return PAUSED
        length = cursor.depth + 1
        frame, below = space.frames[cursor.depth], space.frames[length]
        trees = whole if length == 1 else space.trees
        tree = Trees(trees.nodes, trees.headers[frame.begin :])
        item = cursor.first if length == 1 else frame.next - frame.begin
        below.begin = below.next = below.end = frame.end
        below.top, n_perfect = frame.top, 0
        if frame.single:
            for above in range(item):
                space.tape[cursor.written + HEADER + above] = tree.headers[above].rank
            n_perfect = item
        elif length < limits.max_len:
            n_perfect = _count_paths(tree, item, limits.min_count, space, below)
            below.single = below.end - below.begin == 1
            if below.end - below.begin > 1 and length + 1 < limits.max_len:
                if cursor.wanted > len(space.trees.nodes):
                    return NEEDS_ROOM
                _build_conditional(tree, item, space, below)
        frame.next += length > 1

        below.perfect = frame.perfect + n_perfect
        extensions = count_sets(sizes, length, below.perfect, limits)
        if extensions < 0:
            return TOO_MANY
        cursor.certain += extensions
        entry = tree.headers[item]
        write_header(space.tape, cursor.written, length, entry.rank, entry.count, n_perfect)
        cursor.written += HEADER + n_perfect
        back_up(space.frames, cursor, length)
    return FINISHED


@inline
def _count_paths(tree: Trees, item: int, min_count: int, space: _Workspace, below: Any) -> int:
    """Count the items above `item`, and give the frequent ones a header below.

    Those on all the paths go to the tape instead, and their number is returned.
    """
    cursor, nodes, tally = space.cursor[0], tree.nodes, space.tally
    for above in range(item):
        tally[above] = 0
    link, steps = tree.headers[item].link, 0
    while link != NONE:
        node = nodes[unsigned(link)]
        link, parent, count = node.link, node.parent, node.count
        while parent != NONE:
            tally[unsigned(nodes[unsigned(parent)].item)] += count
            parent = nodes[unsigned(parent)].parent
            steps += 1
    cursor.work += 10 * steps + item
    cursor.wanted = below.top + steps

    n_perfect = 0
    for above in range(item):
        count, tally[above] = tally[above], NONE
        if count < min_count:
            continue
        if count == tree.headers[item].count:
            space.tape[cursor.written + HEADER + n_perfect] = tree.headers[above].rank
            n_perfect += 1
        else:
            entry = space.trees.headers[below.end]
            entry.rank, entry.count = tree.headers[above].rank, count
            entry.link, entry.nodes = NONE, 0
            tally[above] = below.end - below.begin
            below.end += 1
    return n_perfect


@inline
def _build_conditional(tree: Trees, item: int, space: _Workspace, below: Any) -> None:
    """Make a tree of the paths above `item`, with only the items that have a header below."""
    nodes, path, top = tree.nodes, space.path, below.top
    conditional = Trees(space.trees.nodes, space.trees.headers[below.begin :])
    branches = space.branches[: 2 * tree.headers[item].nodes + 1]
    for slot in range(len(branches)):
        branches[slot] = NONE
    link = tree.headers[item].link
    while link != NONE:
        node = nodes[unsigned(link)]
        link, parent, start = node.link, node.parent, len(path)
        while parent != NONE:
            # An item that is left out is written too, and then overwritten: that spares a branch.
            place = space.tally[unsigned(nodes[unsigned(parent)].item)]
            path[unsigned(start - 1)] = place
            start -= place != NONE
            parent = nodes[unsigned(parent)].parent
        top = insert(conditional, top, branches, path[start:], node.count)
    # Each item has a node. They form one path if there is no other, and each follows the last.
    below.single = top - below.top == below.end - below.begin
    for number in range(below.top + 1, top if below.single else 0):
        below.single &= conditional.nodes[number].parent == number - 1
    below.top = top
