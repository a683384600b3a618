"""The assignment step of constrained k-means: given centres, cheap labels that break nothing.

With size limits alone it is exact. With links it is NP-hard, and comes in two strengths:

- `afresh` prices the clusters by letting groups split, colours the groups at those prices, mends
  what is broken, and fits the other rows around them. It may find nothing.
- `improve` starts from labels that break nothing, and never makes them dearer.
"""

from collections.abc import Callable

import numpy as np

from shoal.cluster.constrained.beliefs import believed_labels
from shoal.cluster.constrained.chains import swap_chains
from shoal.cluster.constrained.contradictions import refuse_too_few_clusters
from shoal.cluster.constrained.links import FREE, Links, edge_sources
from shoal.cluster.constrained.loads import loads_of
from shoal.cluster.constrained.repair import count_clashes, repair
from shoal.cluster.constrained.saturation import saturation_labels
from shoal.cluster.constrained.sizes import Sizes, rebalanced
from shoal.cluster.constrained.transport import Labelling, Tables, Transport
from shoal.cluster.kmeans.assignment import nearest_centres
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.distance.pairwise import CostTables
from shoal.distance.points import Points
from shoal.errors import SearchFailedError

_CELLS_AT_ONCE = 1 << 20
_SWEEPS = 40
_ATTEMPTS = 16
# The first attempt at a repair may weigh every move this many times.
_REPAIR_PASSES = 30
# A step takes about this many vectorised multiply-adds for each edge and each group's cluster.
_WORK_PER_MOVE = 400


class SizeStep:
    """Labels rows under size limits."""

    def __init__(self, points: Points, sizes: Sizes, threads: Threads) -> None:
        self.points, self.sizes, self.threads = points, sizes, threads
        self._transport = Transport(points, sizes, threads)
        self._other_work = 0

    @property
    def work(self) -> float:
        """About the time spent so far, in vectorised multiply-adds."""
        return self._transport.work + self._other_work

    def _rough(self, centres: Array) -> Labelling:
        nearest = nearest_centres(self.points, centres, self.threads)
        labels = rebalanced(nearest, np.arange(len(nearest)), self.sizes)
        return Labelling(labels, np.zeros(len(centres)))

    def first(self, centres: Array) -> Labelling:
        """Return labels that break nothing, or raise an error that says why not."""
        return self.improve(centres, self._rough(centres))

    def improve(self, centres: Array, start: Labelling) -> Labelling:
        """Return labels that break nothing, and cost no more than those of `start`."""
        return self._transport(CostTables(self.points, centres), start)

    def afresh(self, centres: Array, start: Labelling) -> Labelling | None:
        """Return labels that `improve` may be unable to reach from `start`, if any are found."""
        return None


class LinkStep(SizeStep):
    """Labels rows under links and size limits."""

    def __init__(
        self, points: Points, sizes: Sizes, threads: Threads, links: Links, rng: np.random.Generator
    ) -> None:
        super().__init__(points, sizes, threads)
        self._links, self._graph, self._rng = links, links.graph, rng
        by_group = np.argsort(links.groups, kind="stable")
        self._free, self._linked = np.split(by_group, [np.count_nonzero(links.groups == FREE)])
        self._leaders = self._linked[np.cumsum(self._graph.weights) - 1]
        self._n_moves = len(self._leaders) * sizes.n_clusters + len(self._graph.neighbours)

    def _group_costs(self, tables: Tables) -> Array:
        """Return the cost of all the rows of each group, shaped (groups, clusters)."""
        costs = np.zeros((len(self._leaders), self.sizes.n_clusters))
        for span in spans(len(self._linked), _CELLS_AT_ONCE // self.sizes.n_clusters):
            rows = self._linked[span]
            groups = self._links.groups[rows]
            firsts = np.flatnonzero(np.diff(groups, prepend=FREE))
            table = tables(rows, self.threads)[:, : len(rows)].astype(np.float64)
            costs[groups[0] : groups[-1] + 1] += np.add.reduceat(table, firsts, axis=1).T
        return costs

    def _shared_out(self, tables: Tables, costs: Array) -> Tables:
        """Return `tables` in which each linked row has an equal share of its group's `costs`."""
        shares = costs / self._graph.weights[:, None]

        def table_of(rows: Array, threads: Threads) -> Array:
            table, groups = tables(rows, threads), self._links.groups[rows]
            places = np.flatnonzero(groups != FREE)
            table[:, places] = shares[groups[places]].T
            return table

        return table_of

    def _open_moves(self, costs: Array, colours: Array, prices: Array) -> Array:
        """Return `costs`, infinite but for moves that can be made together and break no link.

        Only groups of one row may move, and of two neighbours, only the one more inclined to.
        """
        graph, own = self._graph, (np.arange(len(colours)), colours)
        closed = count_clashes(graph, colours, len(prices)) > 0
        closed[graph.weights > 1] = closed[own] = True
        moves = np.where(closed, np.inf, costs)
        margins = (moves + prices).min(axis=1) - (costs[own] + prices[colours])
        one, other = edge_sources(graph), graph.neighbours
        yields = (margins[one] > margins[other]) | (
            (margins[one] == margins[other]) & (one > other)
        )
        moves[one[yields]] = np.inf
        moves[own] = costs[own]
        return moves

    def _completed(
        self, tables: Tables, costs: Array, colours: Array, start: Labelling
    ) -> Labelling:
        """Return `start` with its groups in the clusters `colours`, and the rest fitted around."""
        self._other_work += _WORK_PER_MOVE * self._n_moves
        labels = start.labels.copy()
        labels[self._linked] = np.repeat(colours, self._graph.weights)
        start = Labelling(rebalanced(labels, self._free, self.sizes), start.prices)
        moves = self._open_moves(costs, colours, start.prices)
        return self._transport(self._shared_out(tables, moves), start)

    def _colours(self, costs: Array, attempt: int) -> Array | None:
        """Try to colour the groups. Later attempts work harder, and heed the costs less."""
        graph, n_rows = self._graph, len(self.points)
        noise = (attempt // 2) / 4 * (costs.mean() - costs.min(axis=1).mean() or 1)
        blurred = costs + noise * self._rng.random(costs.shape) if noise else costs
        if self.sizes.n_clusters <= 2 or attempt % 2:
            colours = saturation_labels(graph, blurred)
        else:
            colours = believed_labels(graph, blurred, _SWEEPS * (1 + attempt))
        self._other_work += 4 * _WORK_PER_MOVE * self._n_moves
        work = (_REPAIR_PASSES * self._n_moves + 10_000) * (1 + attempt**2)
        # Clashes are easier to mend while no size limit stands in the way.
        for sizes in Sizes(self.sizes.n_clusters, 0, n_rows), self.sizes:
            loads = loads_of(colours, graph.weights, n_rows, sizes)
            if not repair(graph, blurred, loads, colours, work, self._rng):
                self._other_work += _WORK_PER_MOVE * work // 4
                return None
        swap_chains(graph, costs, loads, colours)
        return colours

    def _recoloured(
        self, centres: Array, start: Labelling, colour: Callable[[Array], Array | None]
    ) -> Labelling | None:
        tables = CostTables(self.points, centres)
        costs = self._group_costs(tables)
        split = self._transport(self._shared_out(tables, costs), start)
        colours = colour(costs + np.outer(self._graph.weights, split.prices))
        return None if colours is None else self._completed(tables, costs, colours, split)

    def _insist(self, costs: Array) -> Array | None:
        for attempt in range(_ATTEMPTS):
            colours = self._colours(costs, attempt)
            if colours is not None:
                return colours
            if attempt == 0:
                refuse_too_few_clusters(self._links, self.sizes.n_clusters)
            report(Progress("Satisfying the links", attempt + 1, _ATTEMPTS))
        return None

    def first(self, centres: Array) -> Labelling:
        found = self._recoloured(centres, self._rough(centres), self._insist)
        if found is None:
            limited = self.sizes.least > 1 or self.sizes.most < len(self.points)
            cure = "widen `min_size` and `max_size`" if limited else "raise `n_clusters`"
            raise SearchFailedError(
                "The search found no clustering that satisfies every constraint, and no proof that "
                f"there is none. Remove doubtful pairs, {cure}, or try another `random_state`."
            )
        return found

    def improve(self, centres: Array, start: Labelling) -> Labelling:
        tables = CostTables(self.points, centres)
        costs, colours = self._group_costs(tables), start.labels[self._leaders]
        loads = loads_of(start.labels, None, len(self.points), self.sizes)
        swap_chains(self._graph, costs, loads, colours)
        return self._completed(tables, costs, colours, start)

    def afresh(self, centres: Array, start: Labelling) -> Labelling | None:
        return self._recoloured(centres, start, lambda costs: self._colours(costs, 0))
