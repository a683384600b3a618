"""The public door to rules about absence, such as "baskets with X tend to lack Y".

The four cells of the table of X and Y follow from three counts. Negating one side swaps two rows
or columns, so a rule with one "not" is strong where X and Y repel each other, and a rule with two
where they attract. Wu, Zhang and Zhang, "Efficient mining of both positive and negative association
rules", 2004, describe the forms.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.baskets import Baskets, as_baskets
from shoal.association.counting import without_items
from shoal.association.events import Mining
from shoal.association.itemsets.engine import check_algorithm, run
from shoal.association.origin import recorded
from shoal.association.results import Rules
from shoal.association.rules.batches import RuleJob
from shoal.association.rules.constraints import Items, Shape, read_shape, read_side
from shoal.association.rules.fisher import fisher_tail
from shoal.association.rules.generate import check_size
from shoal.association.rules.measures import Measures, measure_names, ratios, with_measures
from shoal.association.rules.random_deal import RandomDeal, sizes_can_explain
from shoal.association.rules.side_pairs import Pairs, fits, side_pairs
from shoal.association.rules.significance import Significance, read_significance
from shoal.association.rules.table import no_rules, rules_frame
from shoal.association.thresholds import (
    DEFAULT_MAX_RESULTS,
    Limits,
    least_count,
    optional_limit,
    ratio,
)
from shoal.association.vocabulary import as_list
from shoal.compute.arrays import Array
from shoal.compute.observer import report
from shoal.compute.threads import Threads
from shoal.errors import InputError

DEFAULT_ALPHA = 0.05
MIN_EXPECTED = 10

# Where no basket has room for both sides, chance gives them no lift at all.
_LEAST_LIFT = 1e-3


class _Form(NamedTuple):
    """Which sides of a rule are negated."""

    antecedent_negated: bool
    consequent_negated: bool

    @property
    def repels(self) -> bool:
        return self.antecedent_negated != self.consequent_negated

    def counted(self, pairs: Pairs, n: int | Array) -> Pairs:
        """Turn the counts of X and Y into those of the rule's own sides."""
        both, x, y = pairs.both, pairs.x, pairs.y
        if self.antecedent_negated:
            both, x = y - both, n - x
        if self.consequent_negated:
            both, y = x - both, n - y
        return pairs._replace(both=both, x=x, y=y)


FORMS = {"not_y": _Form(False, True), "not_x": _Form(True, False), "neither": _Form(True, True)}


class _Group(NamedTuple):
    """Pairs that may give rules of some `forms`, all of which share their test."""

    pairs: Pairs
    forms: list[_Form]
    tests: dict[str, Array]


@recorded
def negative_rules(
    baskets: Baskets | Iterable[Iterable[Any]],
    *,
    forms: str | Iterable[str] = ("not_y", "not_x"),
    alpha: float | None = DEFAULT_ALPHA,
    correction: str = "bonferroni",
    size_test: bool = True,
    min_expected: float | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float = 0,
    min_lift: float | None = None,
    min_len: int = 2,
    max_len: int | None = 2,
    max_antecedent: int | None = None,
    max_consequent: int | None = None,
    antecedent: Items = None,
    consequent: Items = None,
    antecedent_has: Items = None,
    consequent_has: Items = None,
    ignore_items: Items = None,
    measures: str | Iterable[str] | None = None,
    algorithm: str = "auto",
    max_results: int | None = DEFAULT_MAX_RESULTS,
    n_jobs: int | None = None,
) -> Rules:
    """Find rules with a negated side: by default, items that are significantly rare together.

    "Not Y" means that a basket lacks at least one item of Y. Every count and measure is that of
    the rule as it reads: the count of X => not Y is the number of baskets with X that lack Y.

    Parameters
    ----------
    baskets
        `Baskets`, or anything that `Baskets.from_lists` takes.
    forms
        Any of "not_y" (X => not Y), "not_x" (not X => Y) and "neither" (not X => not Y), or "all".
    alpha, correction
        The level of Fisher's one-sided test, and "bonferroni", "bh" or "none". With `alpha=None`
        nothing is tested, and most rules then say only that Y is rare.
    size_test
        Allow for the sizes of baskets: in small ones, any two items are rarely together.
    min_expected
        Consider X and Y only if at least so many baskets would hold both by chance. The default
        is 10, or 0 if nothing is tested.
    min_support, min_count
        The least share, or number, of baskets that hold X, that hold Y, and that fit the rule.
    min_confidence, min_lift
        The least confidence and lift of the rule. By default there are none.
    min_len, max_len
        The fewest and the most items in X and Y together. By default each is a single item.
    max_antecedent, max_consequent, antecedent, consequent, antecedent_has, consequent_has
        Limits on X and on Y, whether or not they are negated, as for `association_rules`.
    ignore_items, measures, algorithm, n_jobs
        As for `association_rules`.
    max_results
        The most rules to return, sides to make them from, and pairs of sides to count.

    Returns
    -------
    Rules
        The rules, with the further columns `antecedent_negated` and `consequent_negated`, and
        `p_value` and `p_adjusted` if they were tested.

    Examples
    --------
    >>> baskets = [["tea"]] * 30 + [["coffee"]] * 29 + [["coffee", "tea"]]
    >>> rules = negative_rules(baskets, forms="not_y").to_polars()
    >>> rules.select("antecedent", "consequent", "count").rows()
    [(['coffee'], ['tea'], 29), (['tea'], ['coffee'], 30)]
    """
    threads = Threads(n_jobs)
    check_algorithm(algorithm)
    chosen, columns = _read_forms(forms), measure_names(measures)
    test = read_significance(alpha, correction)
    default_expected = 0 if test is None else MIN_EXPECTED
    expected = ratio("min_expected", default_expected if min_expected is None else min_expected)
    baskets = as_baskets(baskets)
    n, unbounded = len(baskets), min_support is None and min_count is None
    least = 1 if unbounded else least_count(n, min_support, min_count)
    floors = {
        "count": least,
        "confidence": ratio("min_confidence", min_confidence, most=1),
        "lift": 0.0 if min_lift is None else ratio("min_lift", min_lift),
    }
    left = read_side(baskets, "antecedent", antecedent, antecedent_has, max_antecedent)
    right = read_side(baskets, "consequent", consequent, consequent_has, max_consequent)
    shape = read_shape(baskets, left, right, least, ignore_items, (min_len, max_len))
    most = optional_limit("max_results", max_results)

    usable = shape.left.allowed | shape.right.allowed
    usable[[*left.required, *right.required]] = True
    rows, counts = without_items(baskets.rows, ~usable)
    # No rarer side is expected often enough even beside the commonest item.
    rarest = max(least, int(min(expected, n + 1) * n / counts.max(initial=1)))
    limits = Limits(rarest, min(shape.max_len - 1, max(left.max_len, right.max_len)), most)
    report(Mining(baskets, limits, algorithm))
    levels = run(RuleJob(rows, counts, baskets.vocabulary.codes, limits, threads), algorithm)
    by_size = size_test and test is not None and counts.any() and sizes_can_explain(baskets)
    deal = RandomDeal(baskets, np.flatnonzero(counts), tight=True) if by_size else None
    batches = side_pairs(baskets, levels, shape, expected, most, threads)
    groups = _tested(batches, chosen, n, test, deal)

    tests = () if test is None else ("p_value", "p_adjusted")
    tables = [_labelled(no_rules(baskets.vocabulary), chosen[0], dict.fromkeys(tests, np.empty(0)))]
    n_rules = 0
    for group in groups:
        for table in _rules(group, baskets, shape, floors):
            n_rules += table.height
            check_size(n_rules, most)
            tables.append(table)
    found = Rules(with_measures(pl.concat(tables), n, columns, threads), n, least)
    report(found)
    return found


def _read_forms(forms: Any) -> list[_Form]:
    names = as_list(forms)
    if not names or not all(name in (*FORMS, "all") for name in names):
        raise InputError(f"`forms` must be 'all' or some of {', '.join(FORMS)}, not {forms!r}.")
    return [form for name, form in FORMS.items() if name in names or "all" in names]


def _tested(
    batches: Iterator[Pairs],
    forms: list[_Form],
    n: int,
    test: Significance | None,
    deal: RandomDeal | None,
) -> Iterator[_Group]:
    """Keep the significant pairs. A pair is one test for repulsion, and another for attraction."""
    if test is None:
        yield from (_Group(pairs, forms, {}) for pairs in batches)
        return
    alike = [[form for form in forms if form.repels == repels] for repels in (True, False)]
    hopeful, n_tests = [], 0
    for pairs in batches:
        for own in filter(None, alike):
            p_values = fisher_tail(n, *own[0].counted(pairs, n)[2:])
            kept = p_values <= test.alpha
            hopeful.append(_Group(pairs.take(kept), own, {"p_value": p_values[kept]}))
            n_tests += len(p_values)
    raw = [group.tests["p_value"] for group in hopeful]
    weakest = raw if deal is None else [_beyond_sizes(group, n, deal) for group in hopeful]
    adjusted = test.adjusted(np.concatenate([np.empty(0), *weakest]), n_tests)
    for group, p_values in zip(hopeful, raw, strict=True):
        p_adjusted, adjusted = np.split(adjusted, [len(p_values)])
        kept = p_adjusted <= test.alpha
        tests = {"p_value": p_values[kept], "p_adjusted": p_adjusted[kept]}
        yield _Group(group.pairs.take(kept), group.forms, tests)


def _beyond_sizes(group: _Group, n: int, deal: RandomDeal) -> Array:
    """Return the larger p-value of two: against independence, and against a random deal.

    If the deal gives a pair the lift L, then so does independence among n / L baskets.
    """
    pairs = group.pairs
    together = deal.counts(np.hstack([pairs.left, pairs.right]))
    apart = deal.counts(pairs.left) * deal.counts(pairs.right)
    lift = np.divide(n * together, apart, out=np.ones(len(apart)), where=apart > 0)
    n_like = np.rint(n / np.maximum(lift, _LEAST_LIFT)).astype(np.int64)
    n_like = np.maximum(n_like, pairs.x + pairs.y - pairs.both)
    dealt = fisher_tail(n_like, *group.forms[0].counted(pairs, n_like)[2:])
    weakest: Array = np.maximum(group.tests["p_value"], dealt)
    return weakest


def _rules(
    group: _Group, baskets: Baskets, shape: Shape, floors: dict[str, Any]
) -> Iterator[pl.DataFrame]:
    """Yield the rules of each form, in each direction, whose measures reach their `floors`."""
    n, cells = len(baskets), baskets.vocabulary.cells
    for form in group.forms:
        for pairs in (group.pairs, group.pairs.mirrored()):
            own = form.counted(pairs, n)
            # A side that no basket has gives 0 / 0, in a rule whose count is too low anyway.
            with np.errstate(invalid="ignore"):
                measures = Measures(own.both, *ratios(n, own.both, own.x, own.y))
            kept = fits(pairs, shape)
            for name, floor in floors.items():
                kept &= getattr(measures, name) >= floor
            if kept.any():
                sides = cells[own.left[kept]], cells[own.right[kept]]
                measures = Measures(*(column[kept] for column in measures))
                tests = {name: column[kept] for name, column in group.tests.items()}
                yield _labelled(rules_frame(baskets.vocabulary, *sides, measures), form, tests)


def _labelled(rules: pl.DataFrame, form: _Form, tests: dict[str, Array]) -> pl.DataFrame:
    return rules.with_columns(**form._asdict(), **tests)
