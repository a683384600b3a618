"""FP-trees in flat arrays: prefix trees of baskets, with a chain through the nodes of each item.

A path that is put in makes its new nodes one after another, so a node's first child is the next
node. Only the other children, of which a path makes at most one, need a hash table to be found.
"""

from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.database import distinct_baskets, span_of
from shoal.association.itemsets.job import Job
from shoal.association.rows import Rows
from shoal.compute.arrays import Array
from shoal.compute.bits import signed, unsigned
from shoal.compute.hashing import home_slot, next_slot
from shoal.compute.kernel import inline, kernel
from shoal.errors import TooLargeError

MOST_NODES = 2**31 - 1

NONE = -1
"""The parent of a node below the root, and the end of a chain."""

NODE = np.dtype(
    [
        ("item", np.int32),  # A place in the tree's header.
        ("parent", np.int32),
        ("count", np.int32),
        ("link", np.int32),  # The next node of the same item.
    ]
)

ENTRY = np.dtype([("rank", np.int32), ("count", np.int32), ("link", np.int32), ("nodes", np.int32)])


class Trees(NamedTuple):
    """The nodes of one tree or several, and their headers, which have an `ENTRY` for each item."""

    nodes: Array
    headers: Array


def check_nodes(n_nodes: int) -> None:
    """Refuse trees whose nodes could not all have a number."""
    if n_nodes > MOST_NODES:
        raise TooLargeError(
            f"FP-Growth may need more than {MOST_NODES:,} nodes. Use `algorithm='auto'`."
        )


def whole_tree(job: Job, items: Array) -> Trees:
    """Build the tree of all baskets. Its header has the frequent `items` in their order."""
    baskets, weights = distinct_baskets(job.baskets, job.counts, items)
    check_nodes(baskets.starts[-1])
    tree = Trees(np.empty(baskets.starts[-1], NODE), np.zeros(len(items), ENTRY))
    tree.headers["rank"], tree.headers["count"] = np.arange(len(items)), job.counts[items]
    tree.headers["link"] = NONE
    n_nodes = _insert_all(baskets, weights, tree, np.full(2 * len(weights) + 1, NONE, np.int32))
    return tree._replace(nodes=tree.nodes[:n_nodes])


@kernel
def _insert_all(baskets: Rows, weights: Array, tree: Trees, branches: Array) -> int:
    top = 0
    for basket, weight in enumerate(weights):
        top = insert(tree, top, branches, baskets.codes[span_of(baskets, basket)], weight)
    return top


@inline
def insert(tree: Trees, top: int, branches: Array, path: Array, count: int) -> int:
    """Add a path of ascending items to a tree whose nodes end at `top`, and return the new top.

    `branches` is the tree's hash table, with more slots than it will have paths.
    """
    nodes, parent, shared = tree.nodes, NONE, 0
    while shared < len(path):
        item, child = path[unsigned(shared)], parent + 1
        if parent == NONE or child == top or not _is_child(nodes, child, parent, item):
            slot = home_slot(parent << 32 | item, len(branches))
            while branches[slot] != NONE and not _is_child(nodes, branches[slot], parent, item):
                slot = next_slot(slot, len(branches))
            if branches[slot] == NONE:
                branches[slot] = top
                break
            child = signed(branches[slot])
        nodes[unsigned(child)].count += count
        parent, shared = child, shared + 1
    for item in path[shared:]:
        node, entry = nodes[unsigned(top)], tree.headers[item]
        node.item, node.parent, node.count, node.link = item, parent, count, entry.link
        entry.link, entry.nodes = top, entry.nodes + 1
        parent, top = top, top + 1
    return top


@inline
def _is_child(nodes: Array, child: int, parent: int, item: int) -> bool:
    node = nodes[unsigned(child)]
    return bool(node.parent == parent and node.item == item)
