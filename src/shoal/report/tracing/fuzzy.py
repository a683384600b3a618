"""The trace of fuzzy c-means. It takes dozens of rounds, so only the first few are in full."""

import numpy as np

from shoal.cluster.fuzzy.fit import FuzzyFit, FuzzyTask
from shoal.cluster.fuzzy.membership import memberships
from shoal.cluster.fuzzy.rounds import FuzzyRound
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.report.tracing import rows
from shoal.report.tracing.board import loss_figure, number
from shoal.report.tracing.rows import Roster, point
from shoal.tables.wording import counted, listed

_ROUNDS_IN_FULL = 3
_CENTRES_IN_A_LINE = 3


class FuzzyTrace:
    """Follows one fit."""

    def __init__(self, roster: Roster, task: FuzzyTask) -> None:
        self._roster, self._board, self._task = roster, roster.board, task
        self._points = task.points
        self._in_full = not task.in_parts and len(task.points) <= self._board.room()
        self._last: FuzzyRound | None = None

    def __call__(self, event: object) -> None:
        if isinstance(event, FuzzyRound):
            if event.number == 1:
                self._begin(event)
            self._round(event)
            self._last = event._replace(centres=event.centres.copy())
        elif isinstance(event, FuzzyFit):
            self._result(event)

    def _point(self, place: Array) -> str:
        return point(place, self._points.magnitude)

    def _begin(self, first: FuzzyRound) -> None:
        board = self._board
        if self._last is not None:
            board.say(f"Two centres have all but met, so the run begins again at m = {first.m:g}.")
            return
        self._roster.introduce(
            "Fuzzy c-means", self._points, len(first.centres), self._task.in_parts
        )
        cost = "d" if self._points.on_sphere else "d^2"
        board.say(
            f"At distance d from a centre, a row's membership u is (1 / {cost})^(1 / (m - 1)),"
        )
        board.say("divided by the sum of the same for all centres.")
        board.say(f"A centre is sum(u^m x) / sum(u^m), and the objective is sum(u^m {cost}).")
        board.say(f"The start is {'that of k-means' if self._task.from_kmeans else 'given'}.")
        if not (self._in_full or self._task.in_parts):
            board.offer_detail(len(self._points))

    def _round(self, event: FuzzyRound) -> None:
        board, last = self._board, None if event.number == 1 else self._last
        n_in_full = _ROUNDS_IN_FULL if self._in_full else 0
        if event.number <= n_in_full:
            board.heading(f"Round {event.number}, at m = {event.m:g}")
            steps = [""] * len(event.centres) if last is None else self._derivations(last)
            for cluster, (step, centre) in enumerate(zip(steps, event.centres, strict=True)):
                board.say(f"c{cluster} = {step}{self._point(centre)}")
            self._show_rows(event.centres, self._shares(event), event.m, event.objective)
            return
        if event.number == n_in_full + 1:
            board.heading(f"{'Further rounds' if n_in_full else 'Rounds'}, at m = {event.m:g}")
            last_column = "centres" if self._in_full else ""
            board.begin_log({"round": 0, "objective": 14, "longest move": 0, last_column: 0})
        move = ""
        if last is not None:
            move = number(np.linalg.norm(event.centres - last.centres, axis=1).max(), 2)
        centres = list(map(self._point, event.centres)) if self._in_full else []
        objective = loss_figure(event.objective)
        board.log(str(event.number), objective, move, listed(centres, _CENTRES_IN_A_LINE))

    def _shares(self, event: FuzzyRound) -> Array:
        centres = self._points.centres_near(event.centres)
        return memberships(self._points, centres, event.m, Threads(1))[0].astype(np.float64)

    def _derivations(self, last: FuzzyRound) -> list[str]:
        """Write the sums that each centre is the quotient of."""
        places, steps = rows.places_of(self._points), []
        for shares in self._shares(last).T:
            pulls = self._points.weighted(shares**last.m)
            total = self._point(pulls @ places)
            if self._points.on_sphere:
                steps.append(f"direction of {total} = ")
            else:
                steps.append(f"{total} / {number(pulls.sum())} = " if pulls.any() else "")
        return steps

    def _show_rows(self, centres: Array, shares: Array, m: float, objective: float) -> None:
        points = self._points
        distances = rows.to_centres(points, centres)
        names = [f"{word} c{cluster}" for word in ("to", "u in") for cluster in range(len(centres))]
        lines = [
            [*map(number, own), *(f"{share:.4f}" for share in its_shares)]
            for own, its_shares in zip(distances, shares, strict=True)
        ]
        rows.show_by_row(self._roster, points, names, lines, ">" * len(names))
        costs = (shares**m * distances ** (1 if points.on_sphere else 2)).sum(axis=1)
        terms = rows.added_up(costs, points.weights)
        if points.blank_weight:
            terms += " + the rows with no direction"
        self._board.say(f"objective = {terms} = {loss_figure(objective)}")

    def _result(self, fit: FuzzyFit) -> None:
        board = self._board
        if fit.converged:
            board.say("The centres have all but stopped, so the run ends.")
        else:
            board.hint("The run ends at `max_iter`, before it has converged.")
        objective = loss_figure(fit.objective)
        board.heading(f"Result: objective {objective}, after {counted(fit.n_iter, 'round')}")
        if self._task.in_parts:
            return
        if self._task.from_kmeans:
            board.say("The clusters are numbered by size, the largest first.")
        self._roster.outcome(fit.labels, list(map(self._point, fit.centres)))
        if self._in_full:
            self._show_rows(fit.centres, fit.membership, fit.m, fit.objective)
