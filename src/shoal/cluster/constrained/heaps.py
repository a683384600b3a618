"""For each two clusters, the row that is cheapest to move from the one to the other.

Each ordered pair has a pairing heap (Fredman and others 1986), which takes a row in constant time
and sorts nothing until rows leave it: most never do. A row holds one *ticket*, which is its node in
all the heaps of its cluster. When it moves it gets a new ticket, and the old is dropped wherever it
comes to the top.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, subroutine

_NONE = -1


class Heaps(NamedTuple):
    """The moves open to the rows of `table`."""

    table: Array
    """Costs shaped (clusters, rows). An infinite one forbids the move."""
    labels: Array
    tickets: Array
    """Each row's present ticket."""
    holders: Array
    """The row that each ticket was given to."""
    paid: Array
    """For each ticket, its holder's cost in the cluster that it was given for."""
    children: Array
    """Shaped (target cluster, tickets), as is `siblings`."""
    siblings: Array
    tops: Array
    """Shaped (source, target): the ticket of the cheapest move."""
    gaps: Array
    """Shaped (source, target): what that move adds to the cost. Infinite if there is none."""


def new_heaps(table: Array, labels: Array) -> Heaps:
    """Return room for `fill`, with spare tickets for at least a few moves through every cluster."""
    n_clusters = len(table)
    n_tickets = len(labels) + len(labels) // 2 + 4 * n_clusters
    return Heaps(
        table,
        labels,
        np.empty(len(labels), np.int32),
        np.empty(n_tickets, np.int32),
        np.empty(n_tickets),
        np.empty((n_clusters, n_tickets), np.int32),
        np.empty((n_clusters, n_tickets), np.int32),
        np.empty((n_clusters, n_clusters), np.int32),
        np.empty((n_clusters, n_clusters)),
    )


@inline
def _gap(heaps: Heaps, target: int, ticket: int) -> float:
    return heaps.table[target, heaps.holders[ticket]] - heaps.paid[ticket]  # type: ignore[no-any-return]


@inline
def _adopt(heaps: Heaps, target: int, parent: int, child: int) -> int:
    heaps.siblings[target, child] = heaps.children[target, parent]
    heaps.children[target, parent] = child
    return parent


@subroutine
def _meld(heaps: Heaps, target: int, one: int, other: int) -> int:
    if other == _NONE:
        return one
    if _gap(heaps, target, other) < _gap(heaps, target, one):
        one, other = other, one
    return _adopt(heaps, target, one, other)


@inline
def _push(heaps: Heaps, source: int, target: int, ticket: int) -> None:
    gap, top = _gap(heaps, target, ticket), heaps.tops[source, target]
    if gap < heaps.gaps[source, target]:
        heaps.children[target, ticket], heaps.gaps[source, target] = top, gap
        heaps.tops[source, target] = ticket
        if top != _NONE:
            heaps.siblings[target, top] = _NONE
    elif gap < np.inf:
        heaps.children[target, ticket] = _NONE
        _adopt(heaps, target, top, ticket)


@subroutine
def _pop(heaps: Heaps, target: int, top: int) -> int:
    """Meld the children of `top` two by two, then those pairs last to first. Return the new top."""
    siblings = heaps.siblings[target]
    pairs, one = np.int64(_NONE), np.int64(heaps.children[target, top])
    while one != _NONE:
        other = np.int64(siblings[one])
        rest = _NONE if other == _NONE else siblings[other]
        pair = _meld(heaps, target, one, other)
        siblings[pair], pairs, one = pairs, pair, rest
    top = np.int64(_NONE)
    while pairs != _NONE:
        rest = siblings[pairs]
        top, pairs = _meld(heaps, target, pairs, top), rest
    return top


@inline
def _issue(heaps: Heaps, row: int, ticket: int) -> None:
    heaps.tickets[row], heaps.holders[ticket] = ticket, row
    heaps.paid[ticket] = heaps.table[heaps.labels[row], row]


@subroutine
def fill(heaps: Heaps) -> int:
    """Make the heaps afresh from `heaps.labels`, and return the first ticket not given out."""
    for row in range(len(heaps.labels)):
        _issue(heaps, row, row)
    for target in range(len(heaps.table)):
        for source in range(len(heaps.table)):
            heaps.tops[source, target], heaps.gaps[source, target] = _NONE, np.inf
        for row in range(len(heaps.labels)):
            _push(heaps, np.int64(heaps.labels[row]), target, row)
    return len(heaps.labels)


@subroutine
def move_cheapest(heaps: Heaps, source: int, target: int, ticket: int) -> None:
    """Move the row that is cheapest to move from `source` to `target`, and give it `ticket`."""
    old = heaps.tops[source, target]
    row = np.int64(heaps.holders[old])
    heaps.labels[row] = target
    _issue(heaps, row, ticket)
    for other in range(len(heaps.table)):
        _push(heaps, target, other, ticket)
        top = np.int64(heaps.tops[source, other])
        if top == old and other != source:
            while top != _NONE and heaps.tickets[heaps.holders[top]] != top:
                top = _pop(heaps, other, top)
            heaps.tops[source, other] = top
            heaps.gaps[source, other] = np.inf if top == _NONE else _gap(heaps, other, top)
