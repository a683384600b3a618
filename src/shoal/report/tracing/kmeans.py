"""The trace of k-means: its start, what refining did to that, and each round of Lloyd's algorithm.

Refining runs hundreds of partial rounds, so only the trials that it keeps are told.
"""

import numpy as np

from shoal.cluster.constrained.fit import Constrained
from shoal.cluster.kmeans.fit import KMeansTask, Seeded
from shoal.cluster.kmeans.lloyd import Refill, Round, Run, is_perfect
from shoal.cluster.kmeans.refine import Trial
from shoal.cluster.kmeans.result import KMeansFit, as_inertia
from shoal.compute.arrays import Array
from shoal.distance.points import Points
from shoal.report.tracing import rows
from shoal.report.tracing.board import loss_figure, number
from shoal.report.tracing.rows import Roster, point
from shoal.tables.wording import counted

_SOURCES = {
    "k-means++": "k-means++ draws rows that are far apart",
    "random": "rows drawn at random",
    "maxmin": "each centre is the row farthest from those before it",
    "pca-part": "the means of parts cut across their principal axes",
    "given": "the centres given",
    "line": "the best cuts of a single column, found by dynamic programming",
}
_MOVES = {"swap": "moves centres to where they are needed more", "restart": "draws a new start"}


def _loss_name(points: Points) -> str:
    return "SSE" if points.metric_name == "euclidean" else "loss"


class KMeansTrace:
    """Follows one fit."""

    def __init__(self, roster: Roster, task: KMeansTask) -> None:
        self._roster, self._board, self._task = roster, roster.board, task
        self._in_full = len(task.points) <= self._board.room()
        self._loss_name = _loss_name(task.points)
        self._n_starts = self._n_trials = self._n_failed = 0
        self._refining = False
        self._refills: set[int] = set()
        self._labels: Array | None = None
        self._centres = np.empty(0)
        self._reason = ""
        roster.introduce("k-means", task.points, task.n_clusters)
        if not self._in_full:
            self._board.offer_detail(len(task.points))

    def __call__(self, event: object) -> None:
        match event:
            case Seeded():
                self._start(event)
            case Trial():
                self._trial(event)
            case Refill():
                self._refills.update(event.clusters.tolist())
            case Round():
                self._round(event)
            case Run(converged=True):
                self._board.say(f"{self._reason}, so the run ends.")
            case Run():
                self._board.hint("The run ends at `max_iter`, before it has converged.")
            case KMeansFit():
                self._result(event)

    def _loss(self, raw: float) -> str:
        return loss_figure(as_inertia(self._task.points, raw))

    def _point(self, place: Array) -> str:
        return point(place, self._task.points.magnitude)

    def _start(self, start: Seeded) -> None:
        board, task = self._board, self._task
        self._n_starts += 1
        self._n_trials = self._n_failed = 0
        self._labels, self._refining = None, start.refine
        which = f" {self._n_starts} of {task.n_starts}" if task.n_starts > 1 else ""
        board.heading(f"Start{which}: {_SOURCES[start.source]}")
        if start.n_rows < len(task.points):
            board.say(f"Until round 1, a weighted sample of {start.n_rows:,} rows stands for all.")
        for cluster, centre in enumerate(start.centres if self._in_full else ()):
            board.say(f"c{cluster} = {self._point(centre)}")

    def _trial(self, trial: Trial) -> None:
        board, loss = self._board, f"{self._loss_name} {self._loss(trial.loss)}"
        self._refills.clear()
        self._n_trials += trial.move in _MOVES
        if trial.move == "settle":
            board.heading("Refining: a search for better centres than that start leads to")
            board.say(f"Left to settle, the centres give {loss}.")
        elif not trial.kept:
            self._n_failed += trial.move in _MOVES
        elif trial.move == "transfer":
            board.say(f"Moving single rows to other clusters gives {loss}.")
        else:
            board.say(f"Trial {self._n_trials} {_MOVES[trial.move]}, and is kept: {loss}.")

    def _round(self, event: Round) -> None:
        board, partition = self._board, event.partition
        if event.number == 1 and self._refining:
            if self._n_failed:
                board.say(f"Undone, as no better: {counted(self._n_failed, 'trial')}.")
            board.hint("The rounds begin from there. To see them do all the work, give `init`.")
        labels, before = partition.labels.copy(), self._labels
        moved = None if before is None else np.count_nonzero(labels != before)
        loss = self._loss(partition.loss)
        if self._in_full:
            board.heading(f"Round {event.number}")
            self._show_centres(partition.centres, before)
            _show_rows(self._roster, self._task.points, partition.centres, labels, before, loss)
        else:
            if event.number == 1:
                board.heading("Rounds: each labels the rows, and the next moves the centres")
                board.begin_log({"round": 0, self._loss_name: 14, "rows moved": 0, "sizes": 0})
            sizes = rows.sizes_in_words(np.bincount(labels, minlength=len(partition.centres)))
            board.log(str(event.number), loss, "" if moved is None else f"{moved:,}", sizes)
        self._labels, self._centres = labels, partition.centres
        self._refills.clear()
        if moved == 0:
            self._reason = "No row changed cluster"
        elif is_perfect(partition):
            self._reason = "Every row lies on its centre"
        else:
            self._reason = f"The {self._loss_name} fell by less than the tolerance"

    def _show_centres(self, centres: Array, labels: Array | None) -> None:
        """Say how each centre follows from the `labels` of the round before, if there was one."""
        for cluster, centre in enumerate(centres):
            place = self._point(centre)
            if cluster in self._refills:
                self._board.say(f"c{cluster} was left empty, so it moves onto a far row: {place}")
            elif labels is not None:
                self._board.say(f"c{cluster} = {self._derivation(labels == cluster)}{place}")
            elif self._refining:
                self._board.say(f"c{cluster} = {place}")

    def _derivation(self, members: Array) -> str:
        points = self._task.points
        weights = points.weighted(members.astype(np.float64))
        if not weights.any():
            return ""
        group = self._roster.group(np.flatnonzero(weights))
        weighted = "" if set(weights) <= {0, 1} else "weighted "
        if points.metric_name != "euclidean":
            return f"{weighted}{'mean direction' if points.on_sphere else 'median'} of {group} = "
        total = self._point(weights @ rows.places_of(points))
        return f"{weighted}mean of {group} = {total} / {number(weights.sum())} = "

    def _result(self, fit: KMeansFit) -> None:
        best = f", the best of {self._n_starts} starts" if self._n_starts > 1 else ""
        self._board.heading(f"Result: {self._loss_name} {loss_figure(fit.inertia)}{best}")
        if not best:
            self._roster.say_if_renumbered(self._centres, fit.centres)
        self._roster.outcome(fit.labels, list(map(self._point, fit.centres)))


def _show_rows(
    roster: Roster, points: Points, centres: Array, labels: Array, before: Array | None, loss: str
) -> None:
    distances = rows.to_centres(points, centres)
    rows.show_assignment(roster, distances, labels, before, points)
    own = distances[np.arange(len(labels)), labels]
    terms = rows.added_up(own**2 if points.metric_name == "euclidean" else own, points.weights)
    if points.blank_weight:
        terms += f" + {number(points.blank_weight)} for rows with no direction"
    roster.board.say(f"{_loss_name(points)} = {terms} = {loss}")


def show_pass(roster: Roster, event: Round) -> None:
    """Show a round over rows that are in parts, whose labels are not kept."""
    board, partition = roster.board, event.partition
    if event.number == 1:
        roster.introduce("k-means", partition.points, len(partition.centres), in_parts=True)
        board.begin_log({"round": 0, _loss_name(partition.points): 14, "sizes": 0})
    loss = loss_figure(as_inertia(partition.points, partition.loss))
    board.log(str(event.number), loss, rows.sizes_in_words(partition.weights))


def show_constrained(roster: Roster, event: Constrained) -> None:
    """Show where constrained k-means ended. Its labels come from a solver, not from a table."""
    points, fit = event
    roster.introduce("Constrained k-means", points, len(fit.centres))
    roster.board.say(
        "Rows are assigned all at once, to keep to the constraints. Only the end shows."
    )
    loss = loss_figure(fit.inertia)
    roster.board.heading(f"Result: {_loss_name(points)} {loss}")
    roster.outcome(fit.labels, [point(centre, points.magnitude) for centre in fit.centres])
    if len(points) <= roster.board.room():
        _show_rows(roster, points, fit.centres, fit.labels, None, loss)
