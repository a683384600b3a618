"""A k-d tree of float64 points (Bentley 1975): each node halves its points along one column.

The points are stored in the tree's order, in *slots*, and each leaf is a run of them. Nodes are
numbered as in a heap: the root is 1, and the children of node n are 2n and 2n + 1. The more columns
there are, the less a box can rule out, so the leaves grow until a search is a plain scan.

A point may move or be removed. Boxes then only grow, so a tree that has changed much is built anew.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array, frozen, round_up
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads
from shoal.compute.vector_math import maximum, minimum
from shoal.compute.vector_moves import lanes_in, load, load_spread, repeat, splat
from shoal.distance.leaves import leaves_of, take_note
from shoal.distance.metrics import Metric, add_term
from shoal.distance.tiles import TILE_REGISTERS

ROOT = 1
_LOW, _HIGH = range(2)
# A node's column is the one that varies most in about this many of its points.
_SAMPLE = 32
# Moving one point to its side of a split takes as long as this many vectorised multiply-adds.
_WORK_TO_SPLIT = 300


class Tree(NamedTuple):
    """Points, by slot, and the boxes that hold them."""

    rows: Array
    leaves: Any
    """The same points, as `Leaves`."""
    boxes: Array
    """Shaped (leaves, columns, 2, 2). Node n's low and high are `boxes[n // 2, :, :, n % 2]`."""
    n_leaves: int
    """Also the number of the first node that is a leaf."""
    leaf_size: int
    first_leaf: int
    """The node that holds slot 0: the first of the lowest level."""


@inline
def leaf_holding(tree: Tree, slot: int) -> int:
    """Return the leaf node of a slot."""
    node = tree.first_leaf + slot // tree.leaf_size
    return node if node < 2 * tree.n_leaves else node - tree.n_leaves


@inline
def slots_under(tree: Tree, node: int) -> tuple[int, int]:
    """Return the range of the slots below `node`."""
    first = last = node
    while first < tree.n_leaves:
        first = 2 * first
    while last < tree.n_leaves:
        last = 2 * last + 1
    first += tree.n_leaves * (first < tree.first_leaf) - tree.first_leaf
    last += tree.n_leaves * (last < tree.first_leaf) - tree.first_leaf
    return first * tree.leaf_size, min((last + 1) * tree.leaf_size, len(tree.rows))


@inline
def _widest_column(points: Array, order: Array, sums: Array) -> int:
    """Return the column in which a sample of the points in `order` varies most."""
    sample, origin = order[:: len(order) // _SAMPLE + 1], points[order[0]]
    for column in range(unsigned(len(origin))):
        sums[0, column] = sums[1, column] = 0
    for point in sample:
        for column in range(unsigned(len(origin))):
            gap = points[point, column] - origin[column]
            sums[0, column] += gap
            sums[1, column] += gap * gap
    widest, greatest = 0, 0.0
    for candidate in range(len(origin)):
        spread = sums[1, candidate] * len(sample) - sums[0, candidate] ** 2
        if spread > greatest:
            widest, greatest = candidate, spread
    return widest


@inline
def _put_first(keys: Array, order: Array, pivot: float, with_equals: bool) -> int:
    """Move the keys below `pivot` to the front, with no branch, and count them."""
    count = unsigned(0)
    for place in range(unsigned(len(keys))):
        key, point = keys[place], order[place]
        keys[place], order[place] = keys[count], order[count]
        keys[count], order[count] = key, point
        count += unsigned((key < pivot) | (with_equals & (key == pivot)))
    return np.int64(count)  # type: ignore[return-value]


@inline
def _select(keys: Array, order: Array, wanted: int) -> None:
    """Rearrange both arrays so that the `wanted` least keys come first (Hoare 1961)."""
    luck = len(keys)
    while 0 < wanted < len(keys):
        luck = (luck * 48271 + 1) & 0x7FFFFFFF
        one, two, three = keys[luck * len(keys) >> 31], keys[len(keys) // 2], keys[-1]
        pivot = max(min(one, two), min(max(one, two), three))
        count = _put_first(keys, order, pivot, False)
        if count > wanted:
            keys, order = keys[:count], order[:count]
            continue
        count = count or _put_first(keys, order, pivot, True)
        keys, order, wanted = keys[count:], order[count:], wanted - count


@kernel
def _split_nodes(
    tree: Tree, points: Array, order: Array, keys: Array, sums: Array, start: int, stop: int
) -> None:
    """Put the points of each node from `start` to `stop` in order of its two children."""
    for node in range(start, stop):
        first, last = slots_under(tree, node)
        column = unsigned(_widest_column(points, order[first:last], sums))
        for slot in range(unsigned(first), unsigned(last)):
            keys[slot] = points[order[slot], column]
        _select(keys[first:last], order[first:last], slots_under(tree, 2 * node)[1] - first)


@inline
def _widen(tree: Tree, node: int, column: int, low: float, high: float) -> bool:
    """Make a node's box reach from `low` to `high`, and say whether it had to grow."""
    box = tree.boxes[unsigned(node) >> 1, column, :, unsigned(node) & 1]
    grown = (low < box[_LOW]) | (high > box[_HIGH])
    box[_LOW], box[_HIGH] = minimum(low, box[_LOW]), maximum(high, box[_HIGH])
    return grown  # type: ignore[no-any-return]


@inline
def _put(tree: Tree, leaf: int, slot: int, point: Array) -> bool:
    grown = False
    for column in range(unsigned(len(point))):
        value = tree.rows[unsigned(slot), column] = point[column]
        grown |= _widen(tree, leaf, column, value, value)
    return grown


@inline
def _widen_parent(tree: Tree, node: int) -> bool:
    grown = False
    for column in range(unsigned(tree.rows.shape[1])):
        box = tree.boxes[unsigned(node) >> 1, column, :, unsigned(node) & 1]
        grown |= _widen(tree, node >> 1, column, box[_LOW], box[_HIGH])
    return grown


@inline
def move_point(tree: Tree, slot: int, point: Array) -> None:
    """Put `point` in `slot`, and stretch the boxes above it."""
    node = leaf_holding(tree, slot)
    grown = _put(tree, node, slot, point)
    take_note(tree.leaves, slot)
    while grown and node > ROOT:
        grown, node = _widen_parent(tree, node), node >> 1


@inline
def remove_point(tree: Tree, slot: int) -> None:
    """Make a slot infinitely far from everything."""
    tree.leaves.absent[slot] = np.inf


@kernel
def _fill_leaves(tree: Tree, points: Array, order: Array, start: int, stop: int) -> None:
    for leaf in range(tree.n_leaves + start, tree.n_leaves + stop):
        first, last = slots_under(tree, leaf)
        for slot in range(first, last):
            _put(tree, leaf, slot, points[order[slot]])


@kernel
def _fill_branches(tree: Tree) -> None:
    for node in range(2 * tree.n_leaves - 1, ROOT, -1):
        _widen_parent(tree, node)


def new_tree(points: Array, chosen: Array, threads: Threads) -> tuple[Tree, Array]:
    """Return a tree of the `chosen` rows of float64 `points`, and the row in each slot."""
    points, order = frozen(points), chosen.astype(np.uint32)
    n_points, n_columns = len(order), points.shape[1]
    leaf_size = round_up(min(n_columns * 2, 256), 16)
    n_leaves = -(-n_points // leaf_size)
    boxes = np.empty((n_leaves, n_columns, 2, 2))
    boxes[:, :, _LOW], boxes[:, :, _HIGH] = np.inf, -np.inf
    levels = (n_leaves - 1).bit_length()
    tree = Tree(np.empty((n_points, n_columns)), None, boxes, n_leaves, leaf_size, 1 << levels)
    keys = np.empty(n_points)

    def split(nodes: range) -> None:
        _split_nodes(tree, points, order, keys, np.empty((2, n_columns)), nodes.start, nodes.stop)

    for level in range(levels):
        nodes = range(1 << level, min(2 << level, n_leaves))
        work_each = _WORK_TO_SPLIT * (n_points >> level)
        threads.map(split, [nodes[span] for span in threads.spans(len(nodes), work_each)])
    spans = threads.spans(n_leaves, 64 * leaf_size * n_columns)
    threads.map(lambda span: _fill_leaves(tree, points, order, span.start, span.stop), spans)
    _fill_branches(tree)
    return tree._replace(leaves=leaves_of(tree.rows, threads)), order


@inline
def costs_to_children(metric: Metric, tile: Array, tree: Tree, node: int) -> Any:
    """Return the costs from a tile's rows to the boxes of a node's children, to `split` in two."""
    width = lanes_in(TILE_REGISTERS, tile)
    costs = repeat(splat(0.0, width), 2)
    for column in range(len(tile)):
        rows = repeat(load(tile, (column, 0), width), 2)
        low = load_spread(tree.boxes, (node, column, _LOW, 0), 2, width)
        high = load_spread(tree.boxes, (node, column, _HIGH, 0), 2, width)
        costs = add_term(metric, costs, rows, minimum(maximum(rows, low), high))
    return costs
