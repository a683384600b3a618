"""The outcome of `segment`. Whatever is not needed for the labels is worked out on first use."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from shoal.cluster.choosing.result import KChoice
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.tables.paths import FilePath
from shoal.workflows.segment_rules import segment_rules
from shoal.workflows.segments import narration, profiles, soundness, typical
from shoal.workflows.segments.centres import centres_of
from shoal.workflows.segments.labelled import Assigned, pandas_with_labels
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.methods import WITH_MEANS, Clustering, Method
from shoal.workflows.segments.model import SegmentModel, coded
from shoal.workflows.segments.portraits import Portrait, portraits
from shoal.workflows.segments.recipe import Note
from shoal.workflows.segments.saved import write_model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from shoal.workflows.pictures.collection import Collection

# No summary or page describes more segments than this.
_RULED_FIRST = 30


@dataclass(frozen=True, eq=False, repr=False)
class Segments:
    """The segments of a table. Print it for a summary.

    Attributes
    ----------
    k : int
        The number of segments.
    method, metric, name : str
        As they were given, and the name of the file or table.
    labels, sizes : ndarray
        Each row's segment, numbered from 0 with the largest first, and the rows in each.
    portraits : list of Portrait
        For each segment, what sets it apart, its telling words and a typical row.
    notes : list of Note
        What was done to the data, each with the parameter that changes it.
    cautions : list of str
        Whether segments are tiny, weak or unstable.
    choice : KChoice or None
        The evidence for `k`, unless it was given.
    silhouette, stability : float or None
        How well parted the segments are, up to 1, and how well they recur in samples, from 0 to 1.
    matrix, feature_names
        The prepared numbers, and the names of their columns.
    rows : slice or ndarray
        The rows that are in `matrix` and `values`: all, or a sample of a table beyond memory.
    membership, linkage_matrix : ndarray or None
        Those of the fuzzy method, and of a hierarchy.
    """

    prepared: Prepared
    how: Method
    data: Any
    """The rows as the method took them."""
    found: Clustering
    choice: KChoice | None
    arguments: dict[str, Any]
    """Those that `segment` was given, apart from the data."""
    rfm: dict[str, Any] | None
    collection: "Collection | None"
    pandas_frame: Any
    """The rows as they were given, if that was in pandas."""

    @property
    def noun(self) -> str:
        """What is being grouped."""
        return "picture" if self.collection else "row" if self.rfm is None else "customer"

    @property
    def name(self) -> str:
        return Path(self.prepared.table.name).name

    @property
    def method(self) -> str:
        return self.how.name

    @property
    def metric(self) -> str:
        return self.how.metric

    @property
    def assigned(self) -> Assigned:
        """All the rows, with their segments."""
        found = self.found
        return Assigned(self.prepared.table, found.labels, found.membership, self.collection)

    @property
    def rows(self) -> slice | Array:
        return slice(None)

    @property
    def labels(self) -> Array:
        return self.assigned.labels

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.labels)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def matrix(self) -> Array:
        return self.prepared.matrix

    @property
    def feature_names(self) -> list[str]:
        return self.prepared.preparation.features

    @property
    def membership(self) -> Array | None:
        return self.assigned.membership

    @property
    def linkage_matrix(self) -> Array | None:
        return None if self.found.linkage is None else self.found.linkage()

    @property
    def notes(self) -> list[Note]:
        return self.prepared.notes

    @property
    def _threads(self) -> Threads:
        return Threads(self.how.n_jobs)

    @cached_property
    def values(self) -> pl.DataFrame:
        """The numbers, dates and categories that were used, in their own units and with gaps."""
        return profiles.original_values(self.prepared)

    @cached_property
    def _sums(self) -> profiles.Sums:
        return profiles.sums_of(self.prepared, self.labels, self.k, self._threads)

    @cached_property
    def contrasts(self) -> pl.DataFrame:
        """Each segment's mean or share, the `value`, beside the `overall` one."""
        return profiles.contrasts(self.prepared.preparation, self._sums)

    @cached_property
    def telling_columns(self) -> list[str]:
        """The columns in order of how much the segments differ in them."""
        return profiles.telling_columns(self.contrasts, self.sizes)

    @cached_property
    def separation(self) -> soundness.Separation | None:
        """The silhouettes of a sample of the rows, and whether they are weak."""
        return soundness.separation(self.how, self.how.objects(self.data), self.found.labels)

    @property
    def row_silhouettes(self) -> tuple[Array, Array] | None:
        """The rows behind `silhouette`, and the value of each."""
        if self.separation is None:
            return None
        rows, values, _ = self.separation
        return (rows if isinstance(self.rows, slice) else self.rows[rows]), values

    @property
    def silhouette(self) -> float | None:
        return None if self.separation is None else float(self.separation.values.mean())

    @cached_property
    def _stabilities(self) -> Array | None:
        return soundness.stability(self.how, self.data, self.found.labels, self.k)

    @property
    def stability(self) -> float | None:
        each = self._stabilities
        return None if each is None else float(np.average(each, weights=self.sizes))

    @cached_property
    def _examples(self) -> list[typical.Example]:
        if self.found.medoids is not None:
            return typical.examples_at(self.prepared, self.found.medoids)
        labels, how = self.labels, (self.metric, self._threads)
        means = typical.moments_of(self.matrix, labels, self.k, *how).means
        return list(typical.nearest_examples(self.prepared, labels, means, *how).values())

    @cached_property
    def portraits(self) -> list[Portrait]:
        described = self.sizes, self._examples, self.contrasts, self._stabilities
        return portraits(self.prepared, self.found.labels, *described)

    @property
    def cautions(self) -> list[str]:
        return narration.cautions(self)

    def profile(self) -> pl.DataFrame:
        """Return a row for each segment: its size, and each column's mean or commonest category."""
        preparation = self.prepared.preparation
        averages = profiles.averages(preparation, self._sums)
        return profiles.profile(self.sizes, averages, preparation.roles)

    @cached_property
    def _rules(self) -> pl.DataFrame:
        return segment_rules(self.values, self.labels, self._threads)

    @cached_property
    def _first_rules(self) -> pl.DataFrame:
        if self.k <= _RULED_FIRST or not isinstance(self.rows, slice):
            return self._rules
        return segment_rules(self.values, self.labels, self._threads, below=_RULED_FIRST)

    def rules_of(self, number: int) -> pl.DataFrame:
        """Return the `rules` of one segment. Those of the first few do not wait for the rest."""
        rules = self._first_rules if number < _RULED_FIRST else self._rules
        return rules.filter(pl.col("cluster") == number)

    def rules(self) -> pl.DataFrame:
        """Return up to two short rules for each segment, in the data's own units.

        Of the rows `matched` by a `rule`, `count` are in its `cluster`. That is their `precision`,
        and the share of the segment that they make up is the `coverage`.
        """
        return self._rules.clone()

    def to_polars(self, *, types: bool = True) -> pl.DataFrame:
        """Return every row with its `cluster`. Without `types`, a text file's cells stay text."""
        return self.assigned.to_polars(types=types)

    def write(self, path: FilePath) -> None:
        """Write every row with its `cluster`, as `-o` does, without holding a large table."""
        self.assigned.write(path)

    def close(self) -> None:
        """Remove any temporary copy of a large table and leave its scheduler, now and not later."""
        self.assigned.close()

    def to_pandas(self) -> Any:
        """Return `to_polars` as a pandas frame: with its own index and types, if it came as one."""
        if self.pandas_frame is None:
            return self.to_polars().to_pandas()
        return pandas_with_labels(self.pandas_frame, self.labels, self.membership)

    @cached_property
    def model(self) -> SegmentModel:
        """What `save` writes and `assign` uses."""
        table, preparation = self.prepared.table, self.prepared.preparation
        rows = coded(preparation, self.metric, self.prepared.columns, self.matrix)
        model = SegmentModel(
            preparation,
            self.method,
            self.metric,
            self.how.p,
            self.found.m,
            *centres_of(self.how, self.found, self.data, rows),
            agreement=1.0,
            sizes=self.sizes,
            averages=profiles.averages(preparation, self._sums),
            missing=table.reading.missing,
            rfm=self.rfm and {role: name for role, name in self.rfm.items() if role != "as_of"},
            array_width=None if table.array is None else table.cells.width,
        )
        if self.method in WITH_MEANS and not self.how.has_limits:
            return model
        agreement = np.mean(model.nearest(rows, self._threads) == self.found.labels)
        return replace(model, agreement=float(agreement))

    def assign(self, data: Any, **options: Any) -> Array:
        """Return the segment of each of some new rows. See `SegmentModel.assign`."""
        return self.model.assign(data, **{"n_jobs": self.how.n_jobs, **options})

    def save(self, path: FilePath, *, save_rows: bool = False) -> None:
        """Write the model as one JSON file, for `load` and `shoal assign`.

        A model whose centres are real rows, as medoids are, is refused without `save_rows`.
        """
        pictures = self.collection.files if self.collection else []
        write_model(self.model, path, [self.prepared.table.path, *pictures], save_rows=save_rows)

    def report(self, path: FilePath, *, title: str | None = None) -> None:
        """Write a self-contained HTML page: the finding, figures, and each segment."""
        from shoal.report.pages import write_report

        write_report(self, path, title=title)

    def plot(self, kind: str = "clusters", *, ax: "Axes | None" = None) -> "Axes":
        """Draw the segments.

        The kinds are "clusters", "profiles", "silhouettes", "choice", "elbow", "dendrogram" and
        "memberships".
        """
        from shoal.report.results import plot_segments

        return plot_segments(self, kind, ax)

    def __repr__(self) -> str:
        return narration.summary(self)
