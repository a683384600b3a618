"""Must-link and cannot-link pairs, as a graph to be coloured.

Rows joined by must-links, directly or not, form a *group*, which takes one label. A row that has
only cannot-links is a group of one. Cannot-links are the edges between groups. Rows with no link of
either kind are *free*, and have no place in the graph.
"""

from typing import Any, NamedTuple

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel
from shoal.errors import InputError

FREE = -1


class Graph(NamedTuple):
    """Group g has `weights[g]` rows, and edges numbered from `starts[g]` to `starts[g + 1]`."""

    weights: Array
    starts: Array
    neighbours: Array
    """Where each edge leads. Every cannot-link is there in both directions, once."""
    reverse: Array
    """The number of the edge that leads back."""


class Links(NamedTuple):
    """The caller's pairs of rows, and what they come to."""

    must: Array
    cannot: Array
    groups: Array
    """Each row's group, or `FREE`."""
    graph: Graph

    def hold_in(self, labels: Array) -> bool:
        """Say whether `labels` satisfy every pair."""
        together, apart = labels[self.must.T], labels[self.cannot.T]
        return bool((together[0] == together[1]).all() and (apart[0] != apart[1]).all())


@inline
def edges_of(graph: Graph, group: int) -> slice:
    """Return the edges that lead from `group`."""
    return slice(graph.starts[group], graph.starts[group + 1])


def edge_sources(graph: Graph) -> Array:
    """Return the group that each edge leads from."""
    return np.repeat(np.arange(len(graph.weights)), np.diff(graph.starts))


def checked_pairs(name: str, pairs: Any, n_rows: int) -> Array:
    """Return `pairs`, an array or any iterable of them, as row numbers shaped (pairs, 2)."""
    form = f"`{name}` must be pairs of row numbers, as in [(0, 1), (4, 2)]"
    if pairs is None:
        pairs = ()
    try:
        pairs = np.asarray(pairs if hasattr(pairs, "__array__") else list(pairs))
    except (TypeError, ValueError):
        raise InputError(f"{form}.") from None
    if pairs.shape[:1] == (0,):
        return np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise InputError(f"{form}, but its shape is {pairs.shape}.")
    if pairs.dtype.kind not in "iu":
        raise InputError(f"{form}, but it holds {pairs.dtype}, not integers.")
    outside = ((pairs < 0) | (pairs >= n_rows)).any(axis=1)
    if outside.any():
        raise InputError(
            f"`{name}` holds the pair {tuple(pairs[outside.argmax()].tolist())}, but rows are "
            f"numbered by position, from 0 to {n_rows - 1}."
        )
    return np.array(pairs, np.int64, order="C")


@inline
def _first_of_group(firsts: Array, row: int) -> int:
    while firsts[row] != row:
        firsts[row] = firsts[firsts[row]]
        row = firsts[row]
    return row


@kernel
def _join(must: Array, firsts: Array) -> None:
    """Turn `firsts` from each row's own number into the lowest that it is joined to."""
    for pair in must:
        one, other = _first_of_group(firsts, pair[0]), _first_of_group(firsts, pair[1])
        firsts[max(one, other)] = min(one, other)
    for row in range(len(firsts)):
        firsts[row] = firsts[firsts[row]]


def graph_of(weights: Array, pairs: Array) -> Graph:
    """Return the graph with an edge each way for each of the `pairs` of groups."""
    n_groups = len(weights)
    codes = np.sort(np.concatenate([pairs @ [n_groups, 1], pairs @ [1, n_groups]]))
    sources, neighbours = np.divmod(codes[np.diff(codes, prepend=-1) > 0], n_groups)
    starts = np.searchsorted(sources, np.arange(n_groups + 1))
    return Graph(weights, starts, neighbours, np.argsort(neighbours, kind="stable"))


def checked_links(must_link: Any, cannot_link: Any, n_rows: int) -> Links | None:
    """Return the links among `n_rows`, or None if there are no pairs."""
    must = checked_pairs("must_link", must_link, n_rows)
    cannot = checked_pairs("cannot_link", cannot_link, n_rows)
    if len(must) + len(cannot) == 0:
        return None
    firsts, linked = np.arange(n_rows), np.zeros(n_rows, bool)
    _join(must, firsts)
    linked[must] = linked[cannot] = True
    groups = np.full(n_rows, FREE)
    _, groups[linked], weights = np.unique(firsts[linked], return_inverse=True, return_counts=True)
    return Links(must, cannot, groups, graph_of(weights, groups[cannot]))
