"""Counting candidates in one scan of the baskets.

The candidates form a prefix tree. Baskets go down it 512 at a time, as a bit mask that each node
narrows to those that hold its item, and a branch is left as soon as none does. So a block costs at
most a vector operation for each node, and in sparse data far less.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.database import Database
from shoal.association.rows import MISSING
from shoal.compute.arrays import Array, aligned, frozen
from shoal.compute.bits import signed, unsigned
from shoal.compute.blocks import spans
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads, stop_flag
from shoal.compute.vector_math import mask_bits, popcounts, total
from shoal.compute.vector_moves import load, store

_WORDS = 8
_BLOCK = 64 * _WORDS

_STEPS_PER_CALL = 30_000_000
_CELLS_PER_TASK = 1 << 21


class _Tree(NamedTuple):
    """The inner nodes in depth-first order, and then the last item of each candidate.

    A node's branch ends before node `skips[node]`, and starts at the candidate `leaves[node]`.
    """

    ranks: Array
    depths: Array
    skips: Array
    leaves: Array
    last_items: Array


def count_candidates(database: Database, sets: Array, stop: Array) -> Array:
    """Count sets of two or more ranks, soonest if rare items come first and like sets together."""
    counts = np.zeros(len(sets), np.int64)
    if len(sets) == 0:
        return counts
    ranks, depths, skips, leaves = np.empty((4, sets.size - len(sets) + 1), np.uint32)
    tree = _Tree(ranks, depths, skips, leaves, sets[:, -1].copy())
    n_nodes = _plant(frozen(sets), tree, np.empty(sets.shape[1], np.int64))
    columns = aligned((len(database.counts), _WORDS), np.int64)
    masks = aligned((sets.shape[1], _WORDS), np.int64)
    masks[0] = -1
    blocks = _STEPS_PER_CALL // (n_nodes + len(sets) + _BLOCK * database.longest) + 1
    for first in range(0, len(database.starts), blocks * _BLOCK):
        if not stop[0]:
            rows = first, min(first + blocks * _BLOCK, len(database.starts))
            _scan(database, rows, tree, n_nodes, columns, masks, counts)
    return counts


def count_any(database: Database, sets: Array, threads: Threads) -> Array:
    """Count sets of two or more ascending ranks, which may be many and come in any order."""
    order = np.argsort(sets[:, -1].astype(np.int64) << 32 | sets[:, -2], kind="stable")
    counts, stop = np.empty(len(sets), np.int64), stop_flag()

    def count_some(span: slice) -> None:
        counts[order[span]] = count_candidates(database, sets[order[span], ::-1], stop)

    tasks = spans(len(sets), _CELLS_PER_TASK // sets.shape[1])
    # A lone task needs no thread: it feels Ctrl-C between its calls of the kernel.
    threads.map(count_some, tasks, stop if len(tasks) > 1 else None)
    return counts


@kernel
def _plant(sets: Array, tree: _Tree, path: Array) -> int:
    """Fill in the inner nodes, and count them. `path` gets the latest node of each depth."""
    n_nodes, height = 0, sets.shape[1] - 1
    for row in range(len(sets)):
        shared = 0
        while row > 0 and shared < height and sets[row, shared] == sets[row - 1, shared]:
            shared += 1
        branch = n_nodes
        for depth in range(shared, height):
            if row > 0:
                tree.skips[path[depth]] = branch
            path[depth] = n_nodes
            tree.ranks[n_nodes], tree.depths[n_nodes] = sets[row, depth], depth
            tree.leaves[n_nodes] = row
            n_nodes += 1
    for node in path[:height]:
        tree.skips[node] = n_nodes
    tree.leaves[n_nodes] = len(sets)
    return n_nodes


@kernel
def _scan(
    database: Database,
    rows: tuple[int, int],
    tree: _Tree,
    n_nodes: int,
    columns: Array,
    masks: Array,
    counts: Array,
) -> None:
    """Add a range of rows to `counts`. `columns`, which has each item's bits, is left as zeros."""
    first = rows[0]
    while first < rows[1]:
        last, shift = min(first + _BLOCK, rows[1]), database.shifts[first]
        while database.shifts[last - 1] != shift:
            last -= 1
        _flip_bits(database, first, last, columns)
        node = 0
        while node < n_nodes:
            at = unsigned(node)
            depth = tree.depths[at]
            mask = load(masks, (depth, 0), _WORDS) & load(columns, (tree.ranks[at], 0), _WORDS)
            if mask_bits(mask != 0) == 0:
                node = signed(tree.skips[at])
                continue
            node += 1
            store(masks, (depth + 1, 0), mask)
            for leaf in range(tree.leaves[at], tree.leaves[unsigned(node)]):
                holders = mask & load(columns, (tree.last_items[unsigned(leaf)], 0), _WORDS)
                counts[unsigned(leaf)] += total(popcounts(holders)) << shift
        _flip_bits(database, first, last, columns)
        first = last


@inline
def _flip_bits(database: Database, first: int, last: int, columns: Array) -> None:
    for bit in range(last - first):
        for rank in database.ranks[database.starts[first + bit] :]:
            if rank == MISSING:
                break
            columns[rank, unsigned(bit >> 6)] ^= 1 << (bit & 63)
