from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal import InputError, TooLargeError, association_rules
from tests.association.oracles import (
    letters,
    limited_baskets,
    naive_rules,
    obeys,
    rules_of,
    subsets,
)


def without_redundant(rules):
    def is_beaten(left, right):
        rivals = (rules.get((part, right)) for part in subsets(left) if part != left)
        return any(rival and rival[2] >= rules[left, right][2] for rival in rivals)

    return {rule: measures for rule, measures in rules.items() if not is_beaten(*rule)}


@settings(max_examples=300)
@given(limited_baskets(), st.integers(1, 3), st.fractions(0, 1, max_denominator=5), st.booleans())
def test_limits_pick_the_same_rules_as_a_filter(drawn, min_count, confidence, drop_redundant):
    baskets, limits = drawn
    every = naive_rules(baskets, min_count, confidence)
    expected = {rule: every[rule] for rule in every if obeys(*rule, limits | {"min_len": 2})}
    if drop_redundant:
        expected = without_redundant(expected)
    found = association_rules(
        baskets,
        min_count=min_count,
        min_confidence=float(confidence),
        drop_redundant=drop_redundant,
        **limits,
    )
    assert rules_of(found) == {rule: expected[rule] for rule in expected if obeys(*rule, limits)}


@pytest.mark.parametrize(
    "limits",
    [
        {"consequent": [5]},
        {"antecedent": [1, 2, 7]},
        {"antecedent": range(0, 40, 2), "consequent": range(20)},
        {"antecedent_has": [3], "consequent_has": [0]},
    ],
)
def test_limits_on_sparse_baskets_whatever_the_threads(shop, limits):
    every = naive_rules(shop[:4000], 2, Fraction(1, 50))
    expected = without_redundant({rule: every[rule] for rule in every if obeys(*rule, limits)})
    request = {"min_count": 2, "min_confidence": 0.02, "drop_redundant": True, **limits}
    one, many = (association_rules(shop[:4000], n_jobs=n_jobs, **request) for n_jobs in (1, 8))
    assert rules_of(one) == expected != {}
    assert many.to_polars().equals(one.to_polars())


@pytest.mark.parametrize(
    "limits",
    [
        {"consequent": 100},
        {"consequent": range(100, 110)},
        {"antecedent": 100},
        {"antecedent_has": 100},
        {"consequent_has": 100},
        {"ignore_items": range(3, 60)},
    ],
)
def test_a_limited_request_succeeds_where_the_whole_is_too_large(limits):
    baskets = [range(60)] * 2 + [[0, 1, rare] for rare in range(100, 110)] * 2
    with pytest.raises(TooLargeError, match=r"itemsets.*`max_len`.*`consequent`"):
        association_rules(baskets, min_count=2)
    found = rules_of(association_rules(baskets, min_count=2, min_confidence=0, **limits))
    assert ((0, 1), (100,)) in found or ((100,), (0, 1)) in found


def test_a_rule_is_redundant_even_if_no_rule_one_item_shorter_beats_it():
    baskets = letters("abcy", "abc", "ab", "ac", "bc", *["ay"] * 9)
    rules = rules_of(association_rules(baskets, min_count=1, consequent="y", drop_redundant=True))
    assert set(rules) == {(("a",), ("y",))}


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"consequent": "Milk"}, "`consequent` names 'Milk'.*Did you mean 'milk'"),
        ({"antecedent_has": ["tea", None]}, "`antecedent_has` names None"),
        ({"antecedent_has": "tea", "consequent_has": "tea"}, "the same item"),
        ({"antecedent_has": "tea", "ignore_items": "tea"}, "`ignore_items` names an item"),
        ({"antecedent_has": ["tea", "milk"], "max_antecedent": 1}, "`max_antecedent` is 1"),
        ({"antecedent_has": ["tea", "milk"], "max_len": 2}, "3 or more. Raise `max_len`"),
        ({"min_len": 3, "max_len": 2}, "`min_len` is 3"),
    ],
)
def test_limits_that_cannot_be_meant_are_refused(limits, message):
    with pytest.raises(InputError, match=message):
        association_rules([["tea", "milk", "jam"]], min_count=1, **limits)
