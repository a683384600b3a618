"""Short rules that say who is in each segment, such as "balance > 3,000 and visits > 4".

Rules are found on a sample in which every segment is well represented. The most telling columns
each offer a condition, and the rows become baskets of the conditions that they meet. The engine of
association rules counts every small set of them, inside the segment and outside. Each threshold of
the best set is then fitted again, given the others. A second rule is sought for the rows that the
first leaves out. The figures come last, from all rows and the thresholds as printed.
"""

from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.association.counting import count_sets
from shoal.association.rows import Rows, starts_of
from shoal.compute.arrays import Array, frozen
from shoal.compute.threads import Threads
from shoal.tables.wording import shortened
from shoal.workflows.conditions import Column, Condition, Contrast, as_column, best_condition

MOST_SEGMENTS = 1_000
"""Only so many segments, the largest, get rules."""

_SAMPLE = 12_000
_FEWEST_SAMPLED, _MOST_ADDED = 50, 500
_TELLING_COLUMNS = 7
_MOST_CONDITIONS = 3

# The merit that a further condition must add, and the least that makes a rule worth telling.
_CONDITION_COST = 0.02
_LEAST_MERIT = 0.25
# A second rule must be mostly right, and cover this share of the segment that the first does not.
_SECOND_PRECISION = 0.6
_SECOND_GAIN = 0.15

_BIN_EDGES = np.concatenate([[0.001, 0.01], np.arange(1, 16) / 16, [0.99, 0.999]])
_CATEGORIES = (pl.String, pl.Categorical, pl.Enum, pl.Boolean)
_SCHEMA = pl.Schema(
    {
        "cluster": int,
        "rule": str,
        "matched": int,
        "count": int,
        "precision": float,
        "coverage": float,
    }
)

# A condition for each of some columns, by their places.
_Rule = dict[int, Condition]
Found = list[tuple[int, _Rule]]
"""Rules, each with its segment."""


class _Sample(NamedTuple):
    """Rows that each stand for `weights` of all. Those with lower `draws` are a smaller sample."""

    columns: list[Column]
    labels: Array
    weights: Array
    draws: Array


class _Sides(NamedTuple):
    """The sampled rows that a rule should take, and should leave."""

    inside: Array
    outside: Array
    contrast: Contrast


def segment_rules(
    frame: pl.DataFrame, labels: Array, threads: Threads, below: float = np.inf
) -> pl.DataFrame:
    """Return up to two rules for each segment, made of the numbers and categories in `frame`.

    The columns are `cluster`, `rule`, the rows `matched`, the `count` of those in the segment,
    `precision` and `coverage`. A segment that nothing sets apart has no rule. Nor has one that is
    not numbered `below` that, which changes nothing for the others.
    """
    if frame.width == 0:
        return pl.DataFrame(schema=_SCHEMA)
    sizes, random = np.bincount(labels), generator(0)
    rows = drawn_rows(labels, draw_rates(sizes), random)
    found = find_rules(frame[rows], labels[rows], sizes, random, threads, below)
    return rule_table(frame, sizes, found, matches(frame, labels, found))


def generator(number: int) -> np.random.Generator:
    """Return a stream of its own: the data may have been generated from the plain seed."""
    return np.random.default_rng(np.random.SeedSequence(0, spawn_key=[number]))


def _usable(frame: pl.DataFrame) -> pl.DataFrame:
    if all(dtype.is_float() or dtype in _CATEGORIES for dtype in frame.dtypes):
        return frame
    return pl.DataFrame(
        {
            cells.name: cells.cast(pl.Float64) if cells.dtype.is_decimal() else cells
            for cells in frame
            if cells.dtype.is_numeric() or cells.dtype in _CATEGORIES
        }
    )


def _largest(sizes: Array) -> Array:
    return np.sort(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)][:MOST_SEGMENTS])


def draw_rates(sizes: Array) -> Array:
    """Return the share to draw of each segment, from `sizes` that need only be roughly right."""
    segments, rates = _largest(sizes), np.full(len(sizes), _SAMPLE / sizes.sum())
    fewest = np.clip(_SAMPLE // len(segments), _FEWEST_SAMPLED, _MOST_ADDED)
    rates[segments] = np.maximum(rates[segments], fewest / sizes[segments])
    return rates


def drawn_rows(labels: Array, rates: Array, random: np.random.Generator) -> Array:
    """Draw the rows on which to find rules."""
    return np.flatnonzero(random.random(len(labels)) < rates[labels])


def find_rules(
    drawn: pl.DataFrame,
    labels: Array,
    sizes: Array,
    random: np.random.Generator,
    threads: Threads,
    below: float = np.inf,
) -> Found:
    """Find rules on the `drawn_rows` of segments that have those `sizes` in all."""
    drawn, segments, own = _usable(drawn), _largest(sizes), labels.astype(np.intp)
    if len(segments) < 2 or drawn.width == 0:
        return []
    weights = sizes[own] / np.bincount(own)[own]
    columns = threads.map(as_column, drawn.get_columns())
    sample = _Sample(columns, own, weights, random.random(len(own)))
    most_named, segments = max(len(_BIN_EDGES), len(segments)), segments[segments < below]
    judge = partial(
        _column_merits, own, np.bincount(own, minlength=len(sizes)), segments, most_named
    )
    merits = np.array(threads.map(judge, columns))
    telling = np.argsort(-merits, axis=0, kind="stable")[:_TELLING_COLUMNS].T.tolist()
    return [
        (segment, rule)
        for segment, places in zip(segments.tolist(), telling, strict=True)
        for rule in _rules_of(sample, segment, places)
    ]


def _column_merits(
    labels: Array, sizes: Array, segments: Array, most_named: int, column: Column
) -> Array:
    """Say roughly how well a column can part each segment: by the bins in which that is common."""
    values, owners = column.values, labels
    if (gaps := np.isnan(values)).any():
        values, owners = values[~gaps], owners[~gaps]
    if len(values) == 0:
        return np.zeros(len(segments))
    if column.names is None:
        edges = np.sort(values)[(_BIN_EDGES * len(values)).astype(np.intp)]
        # Among so few edges, this is several times as quick as a search.
        bins = (values > edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
    else:
        # Rare categories share a bin that is not scored, or names would part any segment.
        counts = np.bincount(values.astype(np.intp))
        common = np.argsort(-counts, kind="stable")[:most_named]
        named = np.isin(values, common)
        bins, owners = np.searchsorted(np.sort(common), values[named]), owners[named]
    width = int(bins.max()) + 1
    table = np.bincount(owners * width + bins, minlength=len(sizes) * width).reshape(-1, width)
    inside, size = table[segments], sizes[segments, None]
    outside = table.sum(axis=0) - inside
    order = np.argsort(-inside / (inside + outside + 1), axis=1, kind="stable")
    met = (np.take_along_axis(side, order, 1).cumsum(axis=1) for side in (inside, outside))
    merits: Array = Contrast(1.0 * size, len(labels) - size).merit(*met).max(axis=1)
    return merits


def _rules_of(sample: _Sample, segment: int, telling: list[int]) -> list[_Rule]:
    is_member = sample.labels == segment
    members, others = np.flatnonzero(is_member), np.flatnonzero(~is_member)
    weights = sample.weights[others]
    # Thinned like this, the other rows all stand for the same number.
    outside = others[sample.draws[others] * weights.max() < weights]
    n_outside, weight = weights.sum(), sample.weights[members[0]]

    def sides(inside: Array) -> _Sides:
        contrast = Contrast(weight * len(inside), n_outside, weight, n_outside / len(outside))
        return _Sides(inside, outside, contrast)

    if not (first := _best_rule(sample.columns, telling, sides(members))):
        return []
    missed = np.setdiff1d(members, _meeting(sample.columns, first, members), assume_unique=True)
    worthwhile = max(_SECOND_GAIN * len(members), 2)
    if len(missed) < worthwhile:
        return [first]
    second = _best_rule(sample.columns, telling, sides(missed))
    gained, strays = (len(_meeting(sample.columns, second, rows)) for rows in (missed, outside))
    precision = gained * weight / max(gained * weight + strays * n_outside / len(outside), 1)
    helps = second and gained >= worthwhile and precision >= _SECOND_PRECISION
    return [first, second] if helps else [first]


def _best_rule(columns: list[Column], telling: list[int], sides: _Sides) -> _Rule:
    offers = {place: best_condition(columns[place], *sides) for place in telling}
    rule = _best_set(columns, {p: offer for p, offer in offers.items() if offer}, sides)
    # A condition that was best alone is too strict among others, and may make room for another.
    for place in [*rule, *(place for place in telling if place not in rule), *rule]:
        if place in rule or len(rule) < _MOST_CONDITIONS:
            rule = _refitted(columns, rule, place, sides)
    return rule if _merit(columns, rule, sides) >= _LEAST_MERIT else {}


def _best_set(columns: list[Column], offers: _Rule, sides: _Sides) -> _Rule:
    """Count each small set of the conditions as an itemset, and return the best."""
    if not offers:
        return {}
    lengths = range(1, min(_MOST_CONDITIONS, len(offers)) + 1)
    sets = [list(combinations(range(len(offers)), length)) for length in lengths]

    def count(rows: Array) -> Array:
        met = np.stack([c.holds(columns[p].values[rows]) for p, c in offers.items()], axis=1)
        items = np.flatnonzero(met) % len(offers)
        baskets = Rows(frozen(starts_of(met.sum(axis=1))), frozen(items, np.uint32))
        groups = list(map(np.array, sets))
        return np.concatenate(count_sets(baskets, len(offers), groups, Threads(1)))

    candidates = [itemset for group in sets for itemset in group]
    merits = sides.contrast.merit(count(sides.inside), count(sides.outside))
    best = candidates[np.argmax(merits - _CONDITION_COST * np.array(list(map(len, candidates))))]
    return dict(list(offers.items())[item] for item in best)


def _refitted(columns: list[Column], rule: _Rule, place: int, sides: _Sides) -> _Rule:
    """Return the best of the rule as it is, with a new condition on a column, and with none."""
    rest = {other: condition for other, condition in rule.items() if other != place}
    # The rows that the other conditions leave out stay out, whatever this column holds.
    inside, outside = (_meeting(columns, rest, rows) for rows in sides[:2])
    fitted = best_condition(columns[place], inside, outside, sides.contrast)
    best, best_merit = rest, sides.contrast.merit(len(inside), len(outside)) + _CONDITION_COST
    for condition in filter(None, (fitted, rule.get(place))):
        merit = _merit(columns, {place: condition}, _Sides(inside, outside, sides.contrast))
        if merit > best_merit:
            best, best_merit = rule | {place: condition}, merit
    return best


def _meeting(columns: list[Column], rule: _Rule, rows: Array) -> Array:
    for place, condition in rule.items():
        rows = rows.compress(condition.holds(columns[place].values.take(rows)))
    return rows


def _merit(columns: list[Column], rule: _Rule, sides: _Sides) -> float:
    counts = (len(_meeting(columns, rule, rows)) for rows in sides[:2])
    return float(sides.contrast.merit(*counts))


def matches(frame: pl.DataFrame, labels: Array, found: Found) -> Array:
    """Count, for each rule, the rows that meet it, and those of them that are in its segment."""
    usable, used = _usable(frame), {place for _, rule in found for place in rule}
    # Polars might take a name for a pattern.
    columns = {str(place): usable.to_series(place) for place in used}
    columns |= {n: it.cast(pl.String) for n, it in columns.items() if not it.dtype.is_numeric()}
    counts = []
    for segment, rule in found:
        met = pl.all_horizontal(it.test(pl.col(str(place))) for place, it in rule.items())
        counts += [met.sum(), (met & (pl.col("label") == segment)).sum()]
    named = (count.alias(str(number)) for number, count in enumerate(counts))
    totals = pl.DataFrame(columns | {"label": labels}).select(named)
    return np.array(totals.rows(), np.int64).reshape(-1, 2)


def rule_table(frame: pl.DataFrame, sizes: Array, found: Found, counts: Array) -> pl.DataFrame:
    """Write down rules over the columns of `frame`, with the figures from their `matches`."""
    names, rows = _usable(frame.head(0)).columns, []
    for (segment, rule), (matched, count) in zip(found, counts.tolist(), strict=True):
        text = " and ".join(c.text(shortened(names[place])) for place, c in rule.items())
        if count:
            rows.append((segment, text, matched, count, count / matched, count / sizes[segment]))
    return pl.DataFrame(rows, _SCHEMA, orient="row")
