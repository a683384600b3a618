"""What the traces of all clusterings share: the names of rows, their distances, and the outcome."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from shoal.cluster.distances import new_objects
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects
from shoal.distance.points import Points
from shoal.distance.tables import distance_table, square_table
from shoal.report.tracing.board import Board, number
from shoal.tables.wording import counted, listed, shortened

_MOST_COORDINATES = 6
_MOST_NAMED = 4
_MOST_SIZES = 10
_LONGEST_NAME = 24
# Beside the greatest number of the data, a coordinate this small is what rounding left of zero.
_NOISE = 1e-13


class Roster:
    """The names of the rows: those that were given if there is one for each, or else x0, x1, ..."""

    def __init__(self, board: Board, given: Sequence[object] | None) -> None:
        self.board = board
        self.given = given
        self.in_table: Callable[[int], str] | None = None
        """While a table is being segmented, a function from a row's number to its name."""
        self._n_rows = 0

    def introduce(
        self, method: str, objects: Objects, n_clusters: int | None = None, in_parts: bool = False
    ) -> None:
        """Begin the trace of a `method`, whose rows the names are then for."""
        self._n_rows = len(objects)
        into = "" if n_clusters is None else f" into {counted(n_clusters, 'cluster')}"
        size = "rows in parts" if in_parts else counted(len(objects), "row")
        self.board.heading(f"{method}: {size}{into}, {_by(objects)}")

    def name(self, row: int) -> str:
        """Return the name of one row."""
        if self.given is not None and len(self.given) == self._n_rows:
            return shortened(str(self.given[row]), _LONGEST_NAME)
        return shortened(self.in_table(int(row)), _LONGEST_NAME) if self.in_table else f"x{row}"

    def names(self, rows: Iterable[int]) -> list[str]:
        """Return the name of each."""
        return [self.name(row) for row in rows]

    def group(self, rows: Any) -> str:
        """Write some rows as a set, in their order in the data."""
        return "{" + ", ".join(self.names(sorted(rows))) + "}"

    def can_list(self, size: int) -> bool:
        """Say whether a cluster of that size goes by its rows, and not by their number."""
        return size <= _MOST_NAMED or self._n_rows <= self.board.room()

    def cluster(self, rows: Any) -> str:
        """Write a cluster of a hierarchy."""
        if not self.can_list(len(rows)):
            return counted(len(rows), "row")
        return self.name(rows[0]) if len(rows) == 1 else self.group(rows)

    def outcome(self, labels: Array, middles: Sequence[str] | None = None) -> None:
        """List each cluster with its middle, if it has one, and its rows or their number."""
        sizes = np.bincount(labels, minlength=len(middles or ()))
        in_full = len(labels) <= self.board.room()
        shown = len(sizes) if in_full else min(len(sizes), _MOST_SIZES)
        for cluster in range(shown):
            middle = "" if middles is None else f" = {middles[cluster]}"
            rows = np.flatnonzero(labels == cluster)
            holds = self.group(rows) if in_full else counted(len(rows), "row")
            self.board.say(f"c{cluster}{middle} holds {holds}")
        if shown < len(sizes):
            self.board.say(f"and {counted(len(sizes) - shown, 'more cluster')}")

    def say_if_renumbered(self, before: Array, after: Array) -> None:
        """Explain how a result's centres, or medoids, differ from those of the last step."""
        if len(after) < len(before):
            self.board.say("Clusters with no rows are dropped, and the rest are numbered anew.")
        elif not np.array_equal(before, after):
            self.board.say("The clusters are numbered anew, the largest first.")


def _by(objects: Objects) -> str:
    name = objects.metric_name
    if name == "precomputed":
        return "by the distances given"
    return f"by {name if objects.on_sphere else name.capitalize()} distance"


def point(values: Array, magnitude: float) -> str:
    """Write a place among data of that `magnitude`, or its first few coordinates."""
    shown = values[:_MOST_COORDINATES].astype(np.float64)
    shown[np.abs(shown) < _NOISE * magnitude] = 0
    if len(values) == 1:
        return number(shown[0], 6)
    return f"({', '.join(map(number, shown))}{', ...' if len(values) > len(shown) else ''})"


def places_of(points: Points) -> Array:
    """Return the rows as they are clustered, dense."""
    places = points.centres_at(np.arange(len(points))).astype(np.float64)
    return places if points.blank is None else places * ~points.blank[:, None]


def sizes_in_words(sizes: Array) -> str:
    """List the sizes of the first few clusters."""
    return listed(list(map(number, sizes)), _MOST_SIZES)


def to_centres(points: Points, centres: Array) -> Array:
    """Return the distance from each row to each centre."""
    threads = Threads(1)
    return distance_table(points, new_objects(points, centres, threads), threads, np.float64)


def between(objects: Objects) -> Array:
    """Return the distance between each two rows."""
    return square_table(objects, Threads(1), np.float64)


def show_triangle(board: Board, names: Sequence[str], distances: Array) -> None:
    """Write the part of a square table of distances that is below its diagonal."""
    last = len(names) - 1
    lines = [
        [names[row], *map(number, distances[row, :row]), *[""] * (last - row)]
        for row in range(1, len(names))
    ]
    if lines:
        board.table(["", *names[:last]], lines, "<" + ">" * last)


def added_up(costs: Array, weights: Array) -> str:
    """Write a sum of a cost for each row, with its weight if that is not 1."""
    weights = weights if len(weights) else np.ones(len(costs))
    return " + ".join(
        number(cost) if weight == 1 else f"{number(weight)}*{number(cost)}"
        for cost, weight in zip(costs, weights, strict=True)
        if weight
    )


def show_assignment(
    roster: Roster,
    distances: Array,
    labels: Array,
    before: Array | None = None,
    points: Points | None = None,
) -> None:
    """Write each row's distances to the clusters, and its own, which may differ from `before`."""
    lines = []
    for row, (own, label) in enumerate(zip(distances, labels, strict=True)):
        remarks = [] if before is None or before[row] == label else [f"was c{before[row]}"]
        as_near = np.isclose(own, own.min(), rtol=1e-12, atol=0)
        if as_near[label] and as_near.sum() > 1:
            remarks.append("a tie")
        elif not np.isclose(own[label], own.min(), rtol=1e-5):
            remarks.append("not the nearest")
        remark = f" ({', '.join(remarks)})" if remarks else ""
        lines.append([*map(number, own), f"c{label}{remark}"])
    names = [f"to c{cluster}" for cluster in range(distances.shape[1])]
    show_by_row(roster, points, [*names, "cluster"], lines, ">" * len(names) + "<")


def show_by_row(
    roster: Roster, points: Points | None, names: list[str], lines: list[list[str]], sides: str
) -> None:
    """Write a table whose lines each begin with a row's name, and its place among any `points`."""
    starts = [[name] for name in roster.names(range(len(lines)))]
    if points is not None:
        for start, place in zip(starts, places_of(points), strict=True):
            start.append(point(place, points.magnitude))
    first = ["row"] if points is None else ["row", "direction" if points.on_sphere else "point"]
    whole = [start + line for start, line in zip(starts, lines, strict=True)]
    roster.board.table(first + names, whole, "<" * len(first) + sides)
