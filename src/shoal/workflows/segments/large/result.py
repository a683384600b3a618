"""The segments of a large table: found and counted on all rows, and judged on a sample."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.workflows.segments.counting import check_can_choose, choose_for_means, with_outcome
from shoal.workflows.segments.labelled import Assigned
from shoal.workflows.segments.large.census import Census, Centres, take_census
from shoal.workflows.segments.large.opening import Lease
from shoal.workflows.segments.large.preparing import PreparedParts
from shoal.workflows.segments.methods import Clustering, Method, fit_means
from shoal.workflows.segments.profiles import Sums
from shoal.workflows.segments.recipe import Note
from shoal.workflows.segments.result import Segments
from shoal.workflows.segments.typical import Example


@dataclass(frozen=True, eq=False, repr=False)
class LargeSegments(Segments):
    """Segments whose `prepared` table, and what was `found` in it, are those of a sample."""

    census: Census
    sample_rows: Array
    labelled: Assigned

    @property
    def rows(self) -> Array:
        return self.sample_rows

    @property
    def assigned(self) -> Assigned:
        return self.labelled

    @cached_property
    def sizes(self) -> Array:
        return self.census.sizes

    @cached_property
    def _sums(self) -> Sums:
        return self.census.sums

    @cached_property
    def _examples(self) -> list[Example]:
        return self.census.examples

    @cached_property
    def _rules(self) -> pl.DataFrame:
        return self.census.rules


def _note_of_sample(prepared: PreparedParts, has_chosen: bool) -> list[Note]:
    n_rows, n_sampled = prepared.table.n_rows, len(prepared.rows)
    if n_sampled == n_rows:
        return []
    estimated = ", ".join(["k"] * has_chosen + ["separation", "stability", *prepared.estimated])
    text = (
        f"Segments, sizes, means, shares and the figures of rules are those of all {n_rows:,} "
        f"rows. From a sample of {n_sampled:,} come {estimated}, and plots of rows."
    )
    return [Note(text)]


def _fitted(prepared: PreparedParts, how: Method, k: int) -> tuple[Centres, float]:
    # The census labels the rows as it describes them.
    fit = fit_means(how, prepared.matrices, k, memory=prepared.table.memory, labelled=False)
    if how.name == "fuzzy":
        return Centres(fit.centres, how.metric, fit.m), fit.objective
    return Centres(fit.centres, how.metric, None), fit.inertia


def segment_parts(
    prepared: PreparedParts, how: Method, k: int | None, arguments: dict[str, Any], stack: ExitStack
) -> LargeSegments:
    """Choose any missing `k` on the sample, and cluster and describe all the rows."""
    sample, rows, choice = prepared.sample, prepared.rows, None
    if k is None:
        check_can_choose(len(rows))
        choice = choose_for_means(how, sample.matrix)
        k = choice.k
    centres, loss = _fitted(prepared, how, k)
    census = take_census(prepared, centres, Threads(how.n_jobs))
    labels, membership, centres = census.labels, census.membership, census.centres
    sampled = None if membership is None else membership[rows]
    found = Clustering(labels[rows], centres.places, None, loss, sampled, centres.m)
    choice = choice and with_outcome(choice, found._replace(labels=labels))
    sample = sample._replace(notes=[*sample.notes, *_note_of_sample(prepared, choice is not None)])
    labelled = Assigned(prepared.table, labels, membership, None, Lease(stack))
    described = sample, how, sample.matrix, found, choice, arguments, None, None, None
    return LargeSegments(*described, census, rows, labelled)
