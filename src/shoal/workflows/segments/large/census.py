"""The segments of all the rows of a large table, described in two passes.

The first labels the rows, adds up their columns, and draws some of each segment on which to find
rules. The second counts the rows that meet those rules, and finds the most typical ones.
"""

from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.cluster.checks import checked_points
from shoal.cluster.fuzzy.membership import memberships
from shoal.cluster.kmeans.result import label_rows
from shoal.cluster.kmeans.tally import Moments
from shoal.compute.arrays import Array
from shoal.compute.parts import Place
from shoal.compute.threads import Threads
from shoal.workflows import segment_rules as rules
from shoal.workflows.segments import profiles, typical
from shoal.workflows.segments.large.labels import gathered
from shoal.workflows.segments.large.preparing import Coding, PreparedParts
from shoal.workflows.segments.large.survey import Read
from shoal.workflows.segments.profiles import Sums
from shoal.workflows.segments.typical import Example


class Centres(NamedTuple):
    """Where the segments are. `m` is the fuzziness, if they are fuzzy."""

    places: Array
    metric: str
    m: float | None

    def labels(self, matrix: Array, threads: Threads) -> Array:
        """Return the nearest centre to each row."""
        return label_rows(checked_points(matrix, self.metric, None, threads), self.places, threads)

    def membership(self, matrix: Array, threads: Threads) -> Array | None:
        """Return each row's share in each segment."""
        if self.m is None:
            return None
        points = checked_points(matrix, self.metric, None, threads)
        return memberships(points, self.places, self.m, threads)[0]


class Census(NamedTuple):
    """What is known of the segments from all their rows."""

    centres: Centres
    labels: Array
    membership: Array | None
    sizes: Array
    sums: Sums
    examples: list[Example]
    rules: pl.DataFrame


class _Count(NamedTuple):
    moments: Moments
    sums: Sums
    drawn: pl.DataFrame
    drawn_labels: Array


class _Total:
    """The `_Count` of the parts so far."""

    def __init__(self) -> None:
        self.moments: Any = None
        self.sums: Any = None
        self.drawn: list[pl.DataFrame] = []
        self.drawn_labels: list[Array] = []

    def add(self, count: _Count | None) -> None:
        if count is not None:
            self.moments = count.moments if self.moments is None else self.moments + count.moments
            self.sums = count.sums if self.sums is None else self.sums + count.sums
            self.drawn.append(count.drawn)
            self.drawn_labels.append(count.drawn_labels)


def _count(
    coding: Coding, centres: Centres, rates: Array, read: Read | None, place: Place
) -> tuple[_Count | None, Any]:
    if read is None:
        return None, None
    part, k, threads = coding.prepared(read, place.threads), len(rates), place.threads
    labels = centres.labels(part.matrix, threads)
    rows = rules.drawn_rows(labels, rates, rules.generator(1 + place.number))
    count = _Count(
        typical.moments_of(part.matrix, labels, k, centres.metric, threads),
        profiles.sums_of(part, labels, k, threads),
        profiles.original_values(part, rows),
        labels[rows],
    )
    return count, (labels, centres.membership(part.matrix, threads))


def _search(
    coding: Coding,
    centres: Centres,
    means: Array,
    found: rules.Found,
    read: Read | None,
    place: Place,
) -> tuple[dict[int, Example], Array] | None:
    if read is None:
        return None
    part, threads = coding.prepared(read, place.threads), place.threads
    labels = centres.labels(part.matrix, threads)
    examples = typical.nearest_examples(part, labels, means, centres.metric, threads)
    return examples, rules.matches(profiles.original_values(part), labels, found)


def take_census(prepared: PreparedParts, centres: Centres, threads: Threads) -> Census:
    """Label and describe all the rows. A centre that is nearest to none is left out."""
    large, k, total = prepared.table, len(centres.places), _Total()
    sampled = np.bincount(centres.labels(prepared.sample.matrix, threads), minlength=k)
    rates = rules.draw_rates(np.maximum(sampled * large.n_rows // len(prepared.rows), 1))
    step = partial(_count, prepared.coding, centres, rates)
    outcomes = prepared.columns.stored(step, total.add, "Describing the segments")
    sizes = total.moments.weights.astype(np.int64)
    if not sizes.all():
        return take_census(prepared, centres._replace(places=centres.places[sizes > 0]), threads)
    shared = None if centres.m is None else k
    labels, membership = gathered(outcomes, shared, large.memory)

    drawn, owners = pl.concat(total.drawn), np.concatenate(total.drawn_labels)
    found = rules.find_rules(drawn, owners, sizes, rules.generator(0), threads)
    search = partial(_search, prepared.coding, centres, total.moments.means, found)
    results = prepared.columns.map(search, "Checking the rules")
    best: dict[int, Example] = {}
    matches = np.zeros((len(found), 2), np.int64)
    for result, start in zip(results, accumulate(large.lengths, initial=0), strict=False):
        for number, example in result[0].items() if result else ():
            if number not in best or example.remoteness < best[number].remoteness:
                best[number] = example._replace(row=start + example.row)
        matches += result[1] if result else 0
    examples = [best[number] for number in range(k)]
    table = rules.rule_table(drawn, sizes, found, matches)
    return Census(centres, labels, membership, sizes, total.sums, examples, table)
