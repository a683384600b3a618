"""The trace of k-medoids. Each choice is the search's own, shown beside the loss of all others."""

import numpy as np

from shoal.cluster.medoids.result import MedoidsFit, nearest_in
from shoal.cluster.medoids.search import MedoidsTask, Step
from shoal.compute.arrays import Array
from shoal.report.tracing import rows
from shoal.report.tracing.board import USUAL_SQUARE, loss_figure
from shoal.report.tracing.rows import Roster
from shoal.tables.wording import listed

_METHODS = {"pam": "PAM", "fasterpam": "FasterPAM", "sampled": "sampled FasterPAM"}
_STARTS = {"build": "BUILD", "random": "rows drawn at random", "given": "the medoids given"}
_MOST_NAMED = 5


class MedoidsTrace:
    """Follows one fit."""

    def __init__(self, roster: Roster, task: MedoidsTask) -> None:
        self._roster, self._board, self._task = roster, roster.board, task
        self._is_classic = task.method == "pam" and not task.refine
        self._last: Step | None = None
        self._n_starts = 0
        self._blank_loss = 0.0
        board, n_rows = roster.board, len(task.objects)
        roster.introduce(f"k-medoids ({_METHODS[task.method]})", task.objects, task.n_clusters)
        board.say("The loss is the sum of the distances from each row to its nearest medoid.")
        if task.method == "fasterpam":
            classic = "method='pam'" if roster.in_table is None else "init='build'"
            board.hint(f"A step may make several swaps. For BUILD and SWAP, give `{classic}`.")
        self._in_full = n_rows <= board.room()
        self._table = rows.between(task.objects) if self._in_full else np.empty((0, 0))
        if n_rows <= board.room(USUAL_SQUARE):
            rows.show_triangle(board, roster.names(range(n_rows)), self._table)
        if not self._in_full:
            board.offer_detail(n_rows)

    def __call__(self, event: object) -> None:
        if isinstance(event, Step):
            self._step(event)
            self._last = event._replace(medoids=event.medoids.copy())
        elif isinstance(event, MedoidsFit):
            self._result(event)

    def _named(self, medoids: Array) -> str:
        return listed(self._roster.names(medoids), len(medoids) if self._in_full else _MOST_NAMED)

    def _step(self, step: Step) -> None:
        board, task = self._board, self._task
        last = None if step.number == 0 else self._last
        if last is None:
            self._n_starts += 1
            if self._in_full and task.objects.blank is not None:
                self._blank_loss += step.loss - self._loss_with(step.medoids.tolist())
            if self._in_full and task.start == "build" and task.method != "sampled":
                self._show_build(step.medoids)
            sampled = task.method == "sampled" and task.start != "given"
            again = f" {self._n_starts}" if self._n_starts > 1 else ""
            board.heading(
                f"Start{again}: {'FasterPAM on a sample' if sampled else _STARTS[task.start]}"
            )
            change = self._named(step.medoids)
        else:
            left, came = (
                self._named(ours[~np.isin(ours, theirs)])
                for ours, theirs in ((last.medoids, step.medoids), (step.medoids, last.medoids))
            )
            change = f"{came} in place of {left}"
        if not self._in_full:
            if last is None:
                board.begin_log({"step": 0, "loss": 14, "medoids": 0})
            board.log(str(step.number), loss_figure(step.loss), change)
            return
        if last is not None:
            board.heading(f"{'Swap' if self._is_classic else 'Step'} {step.number}: {change}")
        self._show_rows(step, last)
        if self._is_classic:
            self._show_swaps(step.medoids)

    def _loss_with(self, medoids: list[int]) -> float:
        weights = self._task.weights
        return float(self._table[medoids].min(axis=0) @ weights) + self._blank_loss

    def _candidates(self) -> list[int]:
        return np.flatnonzero(self._task.weights).tolist()

    def _show_build(self, medoids: Array) -> None:
        self._board.heading("BUILD: add the row that leaves the lowest loss, or the last of equals")
        chosen = medoids.tolist()

        def cell(row: int, turn: int) -> str:
            if row in chosen[:turn]:
                return ""
            mark = "*" if row == chosen[turn] else " "
            return f"{loss_figure(self._loss_with([*chosen[:turn], row]))} {mark}"

        turns = range(len(chosen))
        names = [f"with {self._named(medoids[:turn])}  " if turn else "alone  " for turn in turns]
        lines = [
            [self._roster.name(row), *(cell(row, turn) for turn in turns)]
            for row in self._candidates()
        ]
        self._board.table(["row", *names], lines, "<" + ">" * len(names))

    def _show_rows(self, step: Step, last: Step | None) -> None:
        names = self._roster.names(step.medoids)
        self._board.say(", ".join(f"c{slot} = {name}" for slot, name in enumerate(names)))
        nearest = nearest_in(self._table[step.medoids])
        before = None if last is None else nearest_in(self._table[last.medoids]).labels
        rows.show_assignment(self._roster, self._table[step.medoids].T, nearest.labels, before)
        terms = rows.added_up(nearest.distances, self._task.weights)
        if self._blank_loss:
            terms += " + the rows with no direction"
        self._board.say(f"loss = {terms} = {loss_figure(step.loss)}")

    def _show_swaps(self, medoids: Array) -> None:
        chosen = medoids.tolist()
        lines = [
            [
                self._roster.name(row),
                *(
                    loss_figure(self._loss_with([row, *(kept for kept in chosen if kept != out)]))
                    for out in chosen
                ),
            ]
            for row in self._candidates()
            if row not in chosen
        ]
        if lines:
            self._board.heading("SWAP: the loss if a row took the place of a medoid")
            names = [f"for {name}" for name in self._roster.names(chosen)]
            self._board.table(["row", *names], lines, "<" + ">" * len(names))

    def _result(self, fit: MedoidsFit) -> None:
        board = self._board
        if self._n_starts == 1 and not fit.converged:
            board.hint("The search ends at `max_iter`, before it has converged.")
        elif self._n_starts == 1:
            ending = "The last round gained little" if fit.method == "sampled" else None
            board.say(f"{ending or 'No swap lowers the loss'}, so the search ends.")
        best = f", the best of {self._n_starts} starts" if self._n_starts > 1 else ""
        board.heading(f"Result: loss {loss_figure(fit.inertia)}{best}")
        if not best and self._last:
            self._roster.say_if_renumbered(self._last.medoids, fit.medoids)
        self._roster.outcome(fit.labels, self._roster.names(fit.medoids))
