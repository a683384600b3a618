"""Single linkage under any metric, as a minimum spanning tree that grows by blocks of rows.

Each distance is worked out once, and nearly all are dropped at once. Take a new row's distances up
the hierarchy so far, as SLINK does (Sibson 1973): where two clusters merge, the shorter of their
edges to the new row goes on, and the longer closes a cycle, so it is of use only if it is shorter
than the merge. The few that are, and those within the block, then join the tree by Kruskal's rule.

Rows are taken in a shuffled order, in which a new row has about two such edges whatever the data.
"""

from typing import NamedTuple

import numpy as np

from shoal.cluster.hierarchy.merges import Merges, add_merge, new_merges, root_of
from shoal.compute.arrays import Array, round_up
from shoal.compute.bits import lowest_bit, signed, without_lowest_bit
from shoal.compute.kernel import inline, kernel
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.compute.vector_math import mask_bits, maximum, minimum, select
from shoal.compute.vector_moves import load, splat, store
from shoal.distance.objects import Objects
from shoal.distance.strips import WIDTH
from shoal.distance.tables import Tables

# A block of this share of the rows before it balances sorting its edges against sorting the tree's.
_BLOCK_SHARE = 1 / 64
_BLOCK_ROWS = 64, 1024


class _Reach(NamedTuple):
    """For each cluster, known by a row, and each of `WIDTH` new rows: its shortest edge."""

    lengths: Array
    ends: Array


@inline
def _keep(reach: _Reach, cluster: int, lanes: int, first: int, found: Merges) -> None:
    while lanes:
        lane, lanes = lowest_bit(lanes), without_lowest_bit(lanes)
        add_merge(found, reach.ends[cluster, lane], first + lane, reach.lengths[cluster, lane])


@kernel
def _find_useful(joins: Merges, reach: _Reach, first: int, stop: int, found: Merges) -> None:
    """List the edges that could enter the tree, for the new rows from `first` to `stop`.

    The tree has the rows up to `len(joins.left)`. Each join puts cluster `right` into `left`.
    """
    in_use = (1 << (stop - first)) - 1
    for row in range(stop):
        store(reach.ends, (row, 0), splat(np.int32(row), WIDTH))
    for row in range(len(joins.left) + 1, stop):
        _keep(reach, row, in_use & (-1 << max(row + 1 - first, 0)), first, found)
    for join, height in enumerate(joins.heights):
        kept, gone = (joins.left[join], 0), (joins.right[join], 0)
        ours, theirs = load(reach.lengths, kept, WIDTH), load(reach.lengths, gone, WIDTH)
        our_ends, their_ends = load(reach.ends, kept, WIDTH), load(reach.ends, gone, WIDTH)
        store(reach.lengths, kept, minimum(theirs, ours))
        store(reach.ends, kept, select(theirs < ours, their_ends, our_ends))
        useful = signed(mask_bits(maximum(theirs, ours) < height)) & in_use
        if useful:
            store(reach.lengths, gone, maximum(theirs, ours))
            store(reach.ends, gone, select(theirs < ours, our_ends, their_ends))
            _keep(reach, gone[0], useful, first, found)
    _keep(reach, 0, in_use, first, found)


@kernel
def _kruskal(edges: Merges, parents: Array, tree: Merges, joins: Merges) -> None:
    """Take the sorted `edges` that join two clusters. A cluster is known by its first row."""
    for edge, length in enumerate(edges.heights):
        roots = root_of(parents, edges.left[edge]), root_of(parents, edges.right[edge])
        if roots[0] != roots[1]:
            parents[max(roots)] = min(roots)
            add_merge(tree, edges.left[edge], edges.right[edge], length)
            add_merge(joins, min(roots), max(roots), length)


def spanning_tree(objects: Objects, threads: Threads) -> Merges:
    """Return the edges of a minimum spanning tree, shortest first."""
    n_rows = len(objects)
    order = np.random.default_rng(0).permutation(n_rows)
    tables, starts = Tables(objects, order, np.float64), np.arange(n_rows) * WIDTH
    tree = joins = new_merges(1)

    def useful_edges(first: int) -> list[Array]:
        stop = min(first + WIDTH, n_rows)
        reach = _Reach(np.empty((stop, WIDTH)), np.empty((stop, WIDTH), np.int32))
        tables.write(reach.lengths, starts - first, range(stop), range(first, stop), Threads(1))
        found = new_merges(stop * WIDTH)
        _find_useful(joins, reach, first, stop, found)
        return [column[: found.made[0]].copy() for column in found[:3]]

    start = 0
    while start < n_rows:
        size = round_up(int(np.clip(start * _BLOCK_SHARE, *_BLOCK_ROWS)), WIDTH)
        stop = min(start + size, n_rows)
        parts = tree[:3], *threads.map(useful_edges, range(start, stop, WIDTH))
        left, right, lengths = map(np.concatenate, zip(*parts, strict=True))
        edges = Merges(left, right, lengths, tree.made).sorted()
        tree, joins, start = new_merges(stop), new_merges(stop), stop
        _kruskal(edges, np.arange(stop), tree, joins)
        report(Progress("Merging clusters", stop**2, n_rows**2))
    return tree._replace(left=order[tree.left], right=order[tree.right])
