"""For each two clusters, the row that is cheapest to move from the one to the other.

Each ordered pair has a pairing heap (Fredman and others 1986), which takes a row in constant time
and sorts nothing until rows leave it: most never do. A row holds one *ticket*, which is its node in
all the heaps of its cluster. When it moves it gets a new ticket, and the old is dropped wherever it
comes to the top.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import signed
from shoal.compute.blocks import spans
from shoal.compute.kernel import inline, subroutine

_NONE = -1
_CLUSTERS_IN_CACHE = 32


class Heaps(NamedTuple):
    """The moves open to the rows of `table`."""

    table: Array
    """Costs shaped (rows, clusters). An infinite one forbids the move."""
    labels: Array
    tickets: Array
    """Each row's present ticket."""
    holders: Array
    """The row that each ticket was given to."""
    paid: Array
    """For each ticket, its holder's cost in the cluster that it was given for."""
    children: Array
    """Shaped (tickets, target cluster), as is `siblings`."""
    siblings: Array
    tops: Array
    """Shaped (source, target): the ticket of the cheapest move."""
    gaps: Array
    """Shaped (source, target): what that move adds to the cost. Infinite if there is none."""
    n_given: Array
    """One cell: how many tickets have been given out."""


def new_heaps(table: Array, labels: Array) -> Heaps:
    """Return room for the heaps of a `table` shaped (clusters, rows), with tickets to spare."""
    n_clusters = len(table)
    by_row = np.empty((len(labels), n_clusters))
    for some in spans(n_clusters, _CLUSTERS_IN_CACHE):
        by_row[:, some] = table[some, : len(labels)].T
    n_tickets = len(labels) + len(labels) // 2 + 4 * n_clusters
    return Heaps(
        by_row,
        labels,
        np.empty(len(labels), np.int32),
        np.empty(n_tickets, np.int32),
        np.empty(n_tickets),
        np.empty((n_tickets, n_clusters), np.int32),
        np.empty((n_tickets, n_clusters), np.int32),
        np.empty((n_clusters, n_clusters), np.int32),
        np.empty((n_clusters, n_clusters)),
        np.zeros(1, np.int64),
    )


@inline
def _has_tickets(heaps: Heaps) -> Any:
    """Say whether enough are left for the longest path."""
    return heaps.n_given[0] + len(heaps.tops) <= len(heaps.holders)


@inline
def _gap(heaps: Heaps, target: int, ticket: int) -> float:
    return heaps.table[heaps.holders[ticket], target] - heaps.paid[ticket]  # type: ignore[no-any-return]


@inline
def _adopt(heaps: Heaps, target: int, parent: int, child: int) -> int:
    heaps.siblings[child, target] = heaps.children[parent, target]
    heaps.children[parent, target] = child
    return parent


@subroutine
def _meld(heaps: Heaps, target: int, one: int, other: int) -> int:
    if other == _NONE:
        return one
    if _gap(heaps, target, other) < _gap(heaps, target, one):
        one, other = other, one
    return _adopt(heaps, target, one, other)


@inline
def _push(heaps: Heaps, source: int, target: int, ticket: int, gap: float) -> None:
    top = heaps.tops[source, target]
    if gap < heaps.gaps[source, target]:
        heaps.children[ticket, target], heaps.gaps[source, target] = top, gap
        heaps.tops[source, target] = ticket
        if top != _NONE:
            heaps.siblings[top, target] = _NONE
    elif gap < np.inf:
        heaps.children[ticket, target] = _NONE
        _adopt(heaps, target, top, ticket)


@subroutine
def _pop(heaps: Heaps, target: int, top: int) -> int:
    """Meld the children of `top` two by two, then those pairs last to first. Return the new top."""
    siblings = heaps.siblings[:, target]
    pairs, one = signed(_NONE), signed(heaps.children[top, target])
    while one != _NONE:
        other = signed(siblings[one])
        rest = _NONE if other == _NONE else siblings[other]
        pair = _meld(heaps, target, one, other)
        siblings[pair], pairs, one = pairs, pair, rest
    top = signed(_NONE)
    while pairs != _NONE:
        rest = siblings[pairs]
        top, pairs = _meld(heaps, target, pairs, top), rest
    return top


@subroutine
def _enter(heaps: Heaps, row: int, source: int) -> None:
    """Put a row in the cluster `source`, with a new ticket."""
    ticket = heaps.n_given[0]
    heaps.n_given[0] += 1
    heaps.labels[row], heaps.tickets[row], heaps.holders[ticket] = source, ticket, row
    heaps.paid[ticket] = heaps.table[row, source]
    for target in range(len(heaps.tops)):
        _push(heaps, source, target, ticket, heaps.table[row, target] - heaps.table[row, source])


@inline
def get_ready(heaps: Heaps) -> bool:
    """Make the heaps afresh if there are none, or too few tickets are left. Say whether it did."""
    if heaps.n_given[0] and _has_tickets(heaps):
        return False
    heaps.n_given[0] = 0
    for source in range(len(heaps.tops)):
        for target in range(len(heaps.tops)):
            heaps.tops[source, target], heaps.gaps[source, target] = _NONE, np.inf
    for row in range(len(heaps.labels)):
        _enter(heaps, row, signed(heaps.labels[row]))
    return True


@inline
def can_move(heaps: Heaps, ticket: int) -> Any:
    """Say whether the holder of `ticket` has not moved since, and can be given another."""
    return _has_tickets(heaps) and heaps.tickets[heaps.holders[ticket]] == ticket


@subroutine
def move(heaps: Heaps, ticket: int, source: int, target: int) -> None:
    """Move the holder of `ticket` from `source` to `target`."""
    _enter(heaps, signed(heaps.holders[ticket]), target)
    for other in range(len(heaps.tops)):
        top = signed(heaps.tops[source, other])
        if top == ticket and other != source:
            while top != _NONE and heaps.tickets[heaps.holders[top]] != top:
                top = _pop(heaps, other, top)
            heaps.tops[source, other] = top
            heaps.gaps[source, other] = np.inf if top == _NONE else _gap(heaps, other, top)
