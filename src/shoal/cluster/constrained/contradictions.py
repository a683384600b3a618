"""Proofs that no clustering can satisfy the links, each naming the rows at fault.

Whether any can is NP-complete from three clusters on (Davidson and Ravi 2005), so these are only
the proofs that are short enough to print. With two clusters and no size limits they are complete.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from shoal.cluster.constrained.links import FREE, Graph, Links, edges_of, graph_of
from shoal.cluster.constrained.sizes import Sizes
from shoal.errors import ContradictionError

_MOST_NAMED = 20
_CLIQUE_EFFORT = 3_000_000


def _listed(items: Iterable[object], joint: str = ", ") -> str:
    words = [str(item) for item in items]
    if len(words) > _MOST_NAMED:
        words[_MOST_NAMED - 2 : -1] = [f"({len(words) - _MOST_NAMED + 1:,} more)"]
    return joint.join(words)


def _breadth_first(graph: Graph, root: int, parents: dict[int, int]) -> Iterator[int]:
    """Yield the nodes that `root` leads to, nearest first, and note the `parents` of the next."""
    parents[root] = root
    queue = deque([root])
    while queue:
        node = queue.popleft()
        yield node
        for neighbour in graph.neighbours[edges_of(graph, node)].tolist():
            if neighbour not in parents:
                parents[neighbour] = node
                queue.append(neighbour)


def _path_to_root(parents: dict[int, int], node: int) -> list[int]:
    path = [node]
    while parents[path[-1]] != path[-1]:
        path.append(parents[path[-1]])
    return path


def _refuse_link_within_group(links: Links) -> None:
    within = np.equal(*links.groups[links.cannot.T])
    if not within.any():
        return
    one, other = links.cannot[within.argmax()].tolist()
    if one == other:
        raise ContradictionError(f"`cannot_link` parts row {one} from itself. Remove that pair.")
    parents: dict[int, int] = {}
    for row in _breadth_first(graph_of(np.ones_like(links.groups), links.must), other, parents):
        if row == one:
            break
    raise ContradictionError(
        f"`cannot_link` parts rows {one} and {other}, but `must_link` joins them: "
        f"{_listed(_path_to_root(parents, one), ' - ')}. Remove one of those pairs."
    )


def _rows_of(links: Links, group: int) -> list[int]:
    return np.flatnonzero(links.groups == group).tolist()


def _refuse_heavy_groups(links: Links, sizes: Sizes) -> None:
    weights = links.graph.weights
    if weights.max() > sizes.most:
        raise ContradictionError(
            f"`must_link` joins {weights.max():,} rows, but `max_size` is {sizes.most:,}. They are "
            f"rows {_listed(_rows_of(links, int(weights.argmax())))}. Raise it or remove pairs."
        )
    n_pieces = len(weights) + np.count_nonzero(links.groups == FREE)
    if n_pieces < sizes.n_clusters:
        raise ContradictionError(
            f"`must_link` leaves rows for at most {n_pieces:,} of the {sizes.n_clusters:,} "
            "clusters. Lower `n_clusters` or remove pairs."
        )
    large = np.flatnonzero(weights > sizes.least)
    left = len(links.groups) - int(weights[large].sum())
    if left < (sizes.n_clusters - len(large)) * sizes.least:
        raise ContradictionError(
            f"`must_link` joins so many rows to {_named(links, large)} that the other {left:,} "
            f"cannot bring every other cluster up to `min_size`, {sizes.least:,}. "
            "Lower it or remove pairs."
        )


def _named(links: Links, groups: Iterable[int]) -> str:
    """Name each of `groups` by its first row."""
    numbers, firsts = np.unique(links.groups, return_index=True)
    rows = firsts[np.searchsorted(numbers, list(groups))]
    return f"row{'s' * (len(rows) > 1)} {_listed(rows)}"


def _odd_cycle(graph: Graph) -> list[int]:
    """Return the groups around a cycle of odd length, if there is one."""
    parents: dict[int, int] = {}
    sides: dict[int, bool] = {}
    for root in range(len(graph.weights)):
        for group in () if root in parents else _breadth_first(graph, root, parents):
            sides[group] = not sides.get(parents[group])
            for neighbour in graph.neighbours[edges_of(graph, group)].tolist():
                if sides.get(neighbour) == sides[group]:
                    ours, theirs = _path_to_root(parents, group), _path_to_root(parents, neighbour)
                    depth = sum(one != other for one, other in zip(ours, theirs, strict=True))
                    return ours[: depth + 1] + theirs[:depth][::-1]
    return []


def _clique(graph: Graph, size: int) -> list[int]:
    """Return `size` groups that are all neighbours, if a search of bounded effort finds some."""
    degrees = np.diff(graph.starts)
    able = degrees >= size - 1
    around = {}
    for group in np.flatnonzero(able).tolist():
        neighbours = graph.neighbours[edges_of(graph, group)]
        around[group] = set(neighbours[able[neighbours]].tolist())
    effort = _CLIQUE_EFFORT + len(graph.neighbours)
    for first in sorted(around, key=lambda group: -degrees[group]):
        # Each start has its own share, so that one dense patch cannot use up all the effort.
        stop = max(effort - _CLIQUE_EFFORT // 20, 0)
        members, choices = [first], [set(around[first])]
        while members and effort > stop:
            if len(members) == size:
                return sorted(members)
            if len(members) + len(choices[-1]) < size:
                del members[-1], choices[-1]
                continue
            members.append(choices[-1].pop())
            effort -= 1 + len(choices[-1]) // 8
            choices.append(choices[-1] & around[members[-1]])
    return []


def refuse_plain_contradictions(links: Links, sizes: Sizes) -> None:
    """Raise `ContradictionError` for the faults that take no search to find."""
    _refuse_link_within_group(links)
    _refuse_heavy_groups(links, sizes)


def refuse_too_few_clusters(links: Links, n_clusters: int) -> None:
    """Raise `ContradictionError` if the cannot-links can be shown to need more clusters."""
    graph = links.graph
    groups = _odd_cycle(graph) if n_clusters == 2 else _clique(graph, n_clusters + 1)
    if not groups:
        return
    how = "from the next, in a ring of odd length" if n_clusters == 2 else "from all the others"
    joined = " (or a row that `must_link` joins to it)" if graph.weights[groups].max() > 1 else ""
    raise ContradictionError(
        f"`cannot_link` parts each of {_named(links, groups)}{joined} {how}. That takes "
        f"{n_clusters + 1} clusters, but `n_clusters` is {n_clusters}. Raise it or remove a pair."
    )
