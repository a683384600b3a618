from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal import InputError, TooLargeError, association_rules
from shoal.association.itemsets.engine import ALGORITHMS
from shoal.association.itemsets.levels import Level
from shoal.association.rules import batches
from shoal.association.rules.lookup import build_lookup, count_by_key
from shoal.compute.threads import Threads
from tests.association.oracles import (
    basket_lists,
    letters,
    naive_itemsets,
    naive_rules,
    peak_memory,
    rules_of,
)

COLUMNS = ["antecedent", "consequent", "count", "support", "confidence", "lift", "leverage"]


@given(
    basket_lists,
    st.integers(1, 4) | st.integers(1, 100),
    st.fractions(0, 1, max_denominator=10),
    st.just(0) | st.fractions(0, 3, max_denominator=10),
    st.none() | st.integers(2, 5),
    st.none() | st.integers(1, 3),
)
def test_equals_brute_force(baskets, min_count, confidence, lift, max_len, max_consequent):
    result = association_rules(
        baskets,
        min_count=min_count,
        min_confidence=float(confidence),
        min_lift=float(lift) or None,
        max_len=max_len,
        max_consequent=max_consequent,
    )
    expected = naive_rules(baskets, min_count, confidence, lift, max_len, max_consequent)
    assert rules_of(result) == expected


def test_equals_brute_force_on_sparse_baskets_of_text(shop):
    baskets = [[f"item {item}" for item in basket] for basket in shop]
    result = association_rules(baskets, min_count=3, min_confidence=0.3)
    assert rules_of(result) == naive_rules(baskets, 3, Fraction(3, 10))


def test_threads_change_nothing(shop):
    one, *others = (
        association_rules(shop, min_count=1, min_confidence=0.6, n_jobs=n_jobs).to_polars()
        for n_jobs in (1, 2, 8)
    )
    assert len(one) > 100_000
    assert all(other.equals(one) for other in others)


def test_a_confidence_exactly_on_the_threshold_passes():
    baskets = letters(*["ab"] * 7, *["a"] * 18)
    rule = ("a",), ("b",)
    assert rule in rules_of(association_rules(baskets, min_count=1, min_confidence=0.28))
    above = np.nextafter(0.28, 1)
    assert rule not in rules_of(association_rules(baskets, min_count=1, min_confidence=above))


def test_a_lift_exactly_on_the_threshold_passes():
    baskets = letters(*["ab"] * 3, *["a"] * 6, *["b"] * 2, *["c"] * 4)
    settings = {"min_count": 1, "min_confidence": 0}
    assert len(association_rules(baskets, min_lift=1, **settings)) == 2
    assert len(association_rules(baskets, min_lift=np.nextafter(1, 2), **settings)) == 0


@pytest.mark.parametrize("baskets", [letters("a", "b"), letters("ab", "a", "b"), [[]], []])
def test_no_rules_gives_an_empty_table_with_its_columns(baskets):
    table = association_rules(baskets, min_count=1, min_confidence=0.9).to_polars()
    assert table.is_empty()
    assert table.columns == COLUMNS
    assert table.dtypes == [pl.List, pl.List, pl.Int64, *[pl.Float64] * 4]


def test_max_results_is_inclusive_and_never_cuts():
    baskets, n_rules = [range(10)], 3**10 - 2**11 + 1
    assert len(association_rules(baskets, min_count=1, max_results=n_rules)) == n_rules
    with pytest.raises(TooLargeError, match=r"rules.*`min_confidence`.*`max_consequent`"):
        association_rules(baskets, min_count=1, max_results=n_rules - 1)


@given(basket_lists, st.sampled_from([None, 1, 1.5]), st.none() | st.integers(2, 4))
def test_a_result_that_just_fits_is_never_refused_early(baskets, min_lift, max_len):
    settings = {"min_confidence": 1, "min_lift": min_lift, "max_len": max_len, "max_consequent": 1}
    n_rules = len(association_rules(baskets, min_count=1, **settings))
    room = max(n_rules, len(naive_itemsets(baskets, 1, max_len)), 1)
    assert len(association_rules(baskets, min_count=1, max_results=room, **settings)) == n_rules


def test_rules_of_long_equal_baskets_are_refused_before_their_itemsets_are_stored():
    association_rules([range(2)], min_count=1)
    with peak_memory() as peak, pytest.raises(TooLargeError, match="20,000,000 rules"):
        association_rules([range(24)] * 2, min_count=2)
    assert peak[0] < 5_000_000


def test_counts_stay_exact_when_keys_collide():
    # Among this many sets, some two share their 32 bits. Only now and then do they also meet.
    def lookup_of(items):
        level = Level(np.array(items, np.uint32)[:, None], np.array([5, 7]))
        return build_lookup(np.array([[0, 2]]), lambda: [[(0, level)]], 800_000, Threads(1))

    first_keys = lookup_of([0, 1]).item_keys
    values, counts = np.unique(first_keys >> 32, return_counts=True)
    n_rebuilt = 0
    for value in values[counts == 2]:
        pair = np.flatnonzero(first_keys >> 32 == value)
        lookup = lookup_of(pair)
        with np.errstate(over="ignore"):
            assert [count_by_key(lookup, 0, 1, key) for key in lookup.item_keys[pair]] == [5, 7]
        n_rebuilt += lookup.item_keys[0] != first_keys[0]
    assert n_rebuilt > 0


@pytest.mark.parametrize(
    "settings",
    [
        {"min_confidence": 80},
        {"min_confidence": -0.1},
        {"min_confidence": None},
        {"min_lift": -1},
        {"min_lift": float("nan")},
        {"max_len": 1},
        {"max_consequent": 0},
        {"max_antecedent": 0},
        {"min_len": 1},
        {"alpha": 5},
        {"correction": "holm"},
        {"measures": ["surprise"]},
        {"algorithm": "magic"},
    ],
)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(InputError, match=f"`{next(iter(settings))}` must be"):
        association_rules(letters("ab"), min_count=1, **settings)


@pytest.mark.parametrize(("max_consequent", "expected"), [(1, 5_668), (None, 5_829)])
def test_published_counts(groceries, max_consequent, expected):
    rules = association_rules(groceries, min_support=0.001, max_consequent=max_consequent)
    assert len(rules) == expected


def test_measures_equal_those_of_arules(data, groceries):
    names = {"chiSquared": "chi_squared", "fishersExactTest": "p_value", "oddsRatio": "odds_ratio"}
    answers = pl.read_csv(data / "answers/groceries_rules_0.01_0.5.csv").rename(names)
    rules = association_rules(groceries, min_support=0.01, measures=answers.columns[2:])
    found, answers = rules_of(rules), answers.select(rules.to_polars().columns)
    assert answers.width == 2 + 14
    assert len(found) == len(answers) == 15
    for left, right, *measures in answers.rows():
        ours = found[tuple(sorted(left.split("|"))), (right,)]
        assert ours == pytest.approx(measures, rel=1e-9, abs=0)


def test_the_published_count_of_rules_that_are_not_redundant(groceries):
    rules = association_rules(groceries, min_support=0.001, max_consequent=1, drop_redundant=True)
    assert len(rules) == 5_096


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("limits", [{}, {"consequent": [0, 3], "ignore_items": 1}])
def test_every_algorithm_gives_the_same_rules(shop, algorithm, limits):
    settings = {"min_count": 4, "min_confidence": 0.2, **limits}
    expected = rules_of(association_rules(shop[:2000], **settings))
    assert len(expected) > 50
    assert rules_of(association_rules(shop[:2000], algorithm=algorithm, **settings)) == expected


@pytest.mark.parametrize("sets_on_tape", [0, 10**9])
@pytest.mark.parametrize("limits", [{}, {"max_len": 4}, {"consequent": 2, "drop_redundant": True}])
def test_itemsets_taken_in_pieces_give_the_same_table(shop, monkeypatch, sets_on_tape, limits):
    whole = association_rules(shop[:3000], min_count=1, **limits).to_polars()
    monkeypatch.setattr(batches, "_BYTES_AT_ONCE", 0)
    monkeypatch.setattr(batches, "_SETS_ON_TAPE", sets_on_tape)
    monkeypatch.setattr(batches, "_SETS_PER_PIECE", 3000)
    assert association_rules(shop[:3000], min_count=1, **limits).to_polars().equals(whole)
