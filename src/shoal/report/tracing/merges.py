"""The trace of a hierarchy that is built from below: each merge, and the table that it leaves.

The merges and their heights are the run's. The tables between them come from the very rules that
the run applies to its stored matrix.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shoal.cluster.hierarchy.agglomerative import GEOMETRIC
from shoal.cluster.hierarchy.linkage import Linked
from shoal.cluster.hierarchy.stored import RULES, Pair, merged_distance
from shoal.compute.arrays import Array
from shoal.compute.kernel import kernel
from shoal.report.tracing import rows
from shoal.report.tracing.board import USUAL_ROWS, USUAL_SQUARE, number
from shoal.report.tracing.rows import Roster
from shoal.tables.wording import counted

_MEANINGS = {
    "single": "their two nearest rows",
    "complete": "their two farthest rows",
    "average": "a row of one and a row of the other, on average",
    "weighted": "the two parts of the newer one are from the other, on average",
    "ward": "the root of twice what merging them adds to the SSE",
    "centroid": "their means",
    "median": "their middles, a middle being halfway between those of its two parts",
}
# How the distances a and b, to clusters of m and n rows, give the distance to the two merged.
_WORKINGS = {
    "single": "min({a}, {b})",
    "complete": "max({a}, {b})",
    "average": "({m}*{a} + {n}*{b}) / ({m} + {n})",
    "weighted": "({a} + {b}) / 2",
}


def _members(matrix: Array, node: int) -> list[int]:
    """Return the rows under a node of a linkage matrix."""
    n_rows, found, waiting = len(matrix) + 1, [], [node]
    while waiting:
        node = waiting.pop()
        if node < n_rows:
            found.append(node)
        else:
            waiting += map(int, matrix[node - n_rows, :2])
    return sorted(found)


def sides_of(roster: Roster, matrix: Array, merge: int) -> Iterator[str]:
    """Write the two clusters of a merge. The rows of a large one are not looked for."""
    for node in map(int, matrix[merge, :2]):
        size = 1 if node <= len(matrix) else int(matrix[node - len(matrix) - 1, 3])
        yield (
            roster.cluster(_members(matrix, node))
            if roster.can_list(size)
            else counted(size, "row")
        )


def lines_for(roster: Roster) -> int:
    """Return how many merges or splits are listed, at the top of a hierarchy."""
    return max(roster.board.room(), USUAL_ROWS)


def show_merges(roster: Roster, event: Linked) -> None:
    """Write the trace of an agglomerative hierarchy."""
    objects, method, matrix = event
    board = roster.board
    roster.introduce(f"{method.capitalize()} linkage", objects)
    board.say(f"Two clusters are as far apart as {_MEANINGS[method]}.")
    if len(objects) <= board.room(USUAL_SQUARE):
        _show_tables(roster, event)
        return
    board.offer_detail(len(objects))
    first = max(len(matrix) - lines_for(roster), 0)
    if first:
        highest = number(matrix[:first, 2].max())
        board.say(f"Not listed: the first {counted(first, 'merge')}, at heights up to {highest}.")
    lines = [
        [f"{merge + 1:,}", number(matrix[merge, 2]), *sides_of(roster, matrix, merge)]
        for merge in range(first, len(matrix))
    ]
    board.table(["merge", "height", "joins", "and"], lines, ">><<")


@kernel
def _merge_lines(rule: Any, pair: Pair, sizes: Array, near: Array, far: Array) -> None:
    """Turn `near` into each cluster's distance to the merged `pair`."""
    for other in range(len(sizes)):
        near[other] = merged_distance(rule, pair, sizes[other], near[other], far[other])


def _show_tables(roster: Roster, event: Linked) -> None:
    objects, method, matrix = event
    board, n_rows = roster.board, len(objects)
    power = 2 if method in GEOMETRIC else 1
    table, sizes = rows.between(objects) ** power, np.ones(n_rows)
    # A cluster has the line of its first row.
    clusters = {row: [row] for row in range(n_rows)}

    def show_table() -> None:
        names = [roster.cluster(own) for own in clusters.values()]
        left = table[np.ix_(list(clusters), list(clusters))]
        rows.show_triangle(board, names, np.maximum(left, 0) ** (1 / power))

    show_table()
    for merge, (*sides, height, _) in enumerate(matrix):
        one, other = sorted(_members(matrix, int(side))[0] for side in sides)
        both = " and ".join(roster.cluster(clusters[side]) for side in (one, other))
        added = f", which adds {number(height**2 / 2)} to the SSE" if method == "ward" else ""
        board.heading(f"Merge {merge + 1}: {both}, at {number(height)}{added}")
        pair = Pair(sizes[one], sizes[other], table[one, other])
        near, far = table[one].copy(), table[other]
        _merge_lines(RULES[method], pair, sizes, table[one], far)
        table[:, one] = table[one]
        sizes[one] += sizes[other]
        clusters[one] += clusters.pop(other)
        for row in (row for row in clusters if row != one and method in _WORKINGS):
            a, b, m, n = map(number, (near[row], far[row], pair.first, pair.second))
            working = _WORKINGS[method].format(a=a, b=b, m=m, n=n)
            board.say(f"to {roster.cluster(clusters[row])}: {working} = {number(table[one, row])}")
        show_table()
