"""The trace of a hierarchy and its cut. One built from above shows its splits, highest first."""

from collections.abc import Iterable

import numpy as np

from shoal.cluster.hierarchy.bisecting import Halved
from shoal.cluster.hierarchy.cut import Cut
from shoal.cluster.hierarchy.diana import Splinter
from shoal.cluster.hierarchy.linkage import Linked
from shoal.compute.arrays import Array
from shoal.distance.objects import Objects
from shoal.report.tracing import rows
from shoal.report.tracing.board import USUAL_SQUARE, number
from shoal.report.tracing.merges import lines_for, show_merges, sides_of
from shoal.report.tracing.rows import Roster
from shoal.tables.wording import counted


class HierarchyTrace:
    """Follows any number of hierarchies, and their cuts."""

    def __init__(self, roster: Roster) -> None:
        self._roster, self._board = roster, roster.board
        self._splinters: list[Splinter] = []
        self._n_halved = 0

    def __call__(self, event: object) -> None:
        match event:
            case Splinter() if len(self._splinters) < lines_for(self._roster):
                self._splinters.append(event._replace(rows=np.sort(event.rows)))
            case Linked(method="diana"):
                self._show_diana(event.objects)
            case Linked(method="bisecting"):
                self._show_bisection(event)
            case Linked():
                show_merges(self._roster, event)
            case Halved():
                self._halved(event)
            case Cut():
                self._say_how_many_more(self._n_halved)
                self._n_halved = 0
                self._board.heading(f"Cut into {counted(int(event.labels.max()) + 1, 'cluster')}")
                self._roster.outcome(event.labels)

    def _say_how_many_more(self, n_splits: int) -> None:
        if (more := n_splits - lines_for(self._roster)) > 0:
            self._board.say(f"Not listed: {counted(more, 'lower split')}.")

    def _log(self, split: int, height: float, halves: Iterable[str]) -> None:
        if split == 1:
            self._board.begin_log({"split": 0, "height": 9, "into": 0})
        self._board.log(str(split), number(height), " and ".join(halves))

    def _named(self, *halves: Array) -> list[str]:
        return list(map(self._roster.cluster, sorted(halves, key=np.min)))

    def _introduce_bisection(self, objects: Objects) -> None:
        self._roster.introduce("Bisecting k-means", objects)
        self._board.say("2-means splits the cluster whose split saves the most SSE. The height is")
        self._board.say("the root of twice that saving, but no more than that of the split above.")

    def _halved(self, event: Halved) -> None:
        self._n_halved += 1
        if self._n_halved == 1:
            self._introduce_bisection(event.points)
        if self._n_halved <= lines_for(self._roster):
            self._log(self._n_halved, event.height, self._named(event.first, event.second))

    def _show_bisection(self, event: Linked) -> None:
        objects, _, matrix = event
        self._introduce_bisection(objects)
        for split, merge in enumerate(range(len(matrix))[::-1][: lines_for(self._roster)], 1):
            self._log(split, matrix[merge, 2], sides_of(self._roster, matrix, merge))
        self._say_how_many_more(len(matrix))

    def _show_diana(self, objects: Objects) -> None:
        roster, board, n_rows = self._roster, self._board, len(objects)
        splinters, self._splinters = self._splinters, []
        roster.introduce("DIANA", objects)
        board.say("The widest cluster is split, at the height of its diameter. The row that is on")
        board.say("average farthest from the others leaves first. Then, while any row is nearer to")
        board.say("those that left than to the rest, the one that gains most by it follows them.")
        if n_rows <= board.room(USUAL_SQUARE):
            table = rows.between(objects)
            rows.show_triangle(board, roster.names(range(n_rows)), table)
            for split, splinter in enumerate(splinters, 1):
                self._show_splinter(split, splinter, table)
            return
        board.offer_detail(n_rows)
        for split, (own, diameter, moved, _) in enumerate(splinters, 1):
            self._log(split, diameter, self._named(np.setdiff1d(own, moved), moved))
        self._say_how_many_more(n_rows - 1)

    def _show_splinter(self, split: int, splinter: Splinter, table: Array) -> None:
        roster, board = self._roster, self._board
        own, diameter, moved, _ = splinter
        board.heading(f"Split {split}: {roster.group(own)}, of diameter {number(diameter)}")
        for n_left in range(len(moved) + 1 if len(own) > 2 else 0):
            left, rest = moved[:n_left], np.setdiff1d(own, moved[:n_left])
            if len(rest) == 1:
                break
            to_rest = table[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1)
            columns = {"mean to the rest": to_rest}
            if n_left:
                to_left = table[np.ix_(rest, left)].mean(axis=1)
                gains = np.where(np.isclose(to_rest, to_left, 1e-12, 0), 0, to_rest - to_left)
                columns |= {f"to {roster.group(left)}": to_left, "gain": gains}
            lines = [
                [roster.name(row), *map(number, values)]
                for row, *values in zip(rest, *columns.values(), strict=True)
            ]
            board.table(["row", *columns], lines, "<" + ">" * len(columns))
            board.say(
                f"{roster.name(moved[n_left])} leaves." if n_left < len(moved) else "None gains."
            )
        board.say(f"It parts into {' and '.join(self._named(np.setdiff1d(own, moved), moved))}.")
