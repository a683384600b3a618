"""The outcome of `choose_k`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from shoal.compute.arrays import Array
from shoal.tables.wording import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_ROWS = 12


@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """A number of clusters, and the evidence for it.

    Attributes
    ----------
    k : int
        The number chosen.
    clear : bool
        Whether the rows fall into that many distinct groups. If not, `k` is only a reasonable way
        to divide them.
    reason : str
        What decided it, in words.
    scores : polars.DataFrame
        A row for each k: `k`, `sse`, `bend`, `silhouette`, `calinski_harabasz`, `davies_bouldin`,
        and `gap` and `gap_error` if asked for. A score is null where it is not defined.
    picks : dict
        The k that each of "elbow", "silhouette", "calinski_harabasz", "davies_bouldin" and, if
        asked for, "gap" would choose alone, or None if it points to none.
    labels, centers : ndarray
        The clustering for `k`, as `KMeans` gives it in `labels_` and `cluster_centers_`.
    sample_size : int or None
        How many rows the silhouette is the mean of, or None if it is of all.
    ignored : tuple of int
        The places of any columns of noise that hid the groups. The scores and labels are those of
        the other columns, and `centers` are the means of all.
    """

    k: int
    clear: bool
    reason: str
    scores: pl.DataFrame
    picks: dict[str, int | None]
    labels: Array
    centers: Array
    sample_size: int | None
    ignored: tuple[int, ...] = ()

    def plot(self, kind: str = "elbow", *, ax: "Axes | None" = None) -> "Axes":
        """Draw the "elbow" or the "silhouette" against k, on `ax` or a new figure, and mark `k`."""
        from shoal.report.results import plot_choice

        return plot_choice(self, kind, ax)

    def _table(self) -> list[str]:
        """Lay out the rows around the chosen one, and mark it."""
        place = self.scores["k"].to_list().index(self.k)
        first = max(min(place - _SHOWN_ROWS // 2, len(self.scores) - _SHOWN_ROWS), 0)
        rows = self.scores.slice(first, _SHOWN_ROWS).rows()
        cells = [self.scores.columns]
        cells += [["" if value is None else f"{value:.4g}" for value in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in cells]
        lines[1 + place - first] += "  <"
        if len(rows) < len(self.scores):
            lines.append(f"and {len(self.scores) - len(rows)} more in .scores")
        return lines

    def __repr__(self) -> str:
        doubt = "" if self.clear else " No number of clusters stands out clearly."
        picks = (f"{name} {k}" if k else f"no {name}" for name, k in self.picks.items())
        lines = [f"k = {self.k}: {self.reason}.{doubt}", f"Each score alone: {', '.join(picks)}."]
        if self.ignored:
            places = listed(list(map(str, self.ignored)))
            lines.append(f"Columns left out as noise, counting from 0: {places}.")
        if self.sample_size:
            lines.append(
                f"Silhouettes are of a sample: {self.sample_size:,} of {len(self.labels):,} rows."
            )
        return "\n".join([*lines, *self._table()])
