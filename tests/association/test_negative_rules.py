from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shoal import Baskets, InputError, TooLargeError, negative_rules
from shoal.association.rules import negative, side_pairs
from tests.association.oracles import holding, letters, limited_baskets, naive_itemsets, obeys

FORMS = {"not_y": (False, True), "not_x": (True, False), "neither": (True, True)}


def keyed(rules, *columns):
    names = "antecedent", "consequent", "antecedent_negated", "consequent_negated"
    rows = rules.to_polars().select(*names, *columns).rows()
    found = {(tuple(x), tuple(y), not_x, not_y): rest for x, y, not_x, not_y, *rest in rows}
    assert len(found) == len(rules)
    return found


@given(
    limited_baskets(),
    st.lists(st.sampled_from(list(FORMS)), min_size=1),
    st.integers(1, 3),
    st.sampled_from([0, 0.5, 2]),
    st.sampled_from([0, 0.5]),
)
def test_equals_brute_force(drawn, forms, min_count, min_expected, confidence):
    baskets, limits = drawn
    limits["max_len"] = min(limits["max_len"], 4)
    n, everyone = len(baskets), set(range(len(baskets)))
    sides = {side: holding(baskets, side) for side in naive_itemsets(baskets, min_count, 3)}
    expected = {}
    for x, y in product(sides, sides):
        likely = len(sides[x]) * len(sides[y]) >= min_expected * n
        if likely and not set(x) & set(y) and obeys(x, y, limits):
            for not_x, not_y in map(FORMS.get, forms):
                left = everyone - sides[x] if not_x else sides[x]
                right = everyone - sides[y] if not_y else sides[y]
                both = len(left & right)
                if both >= min_count and both / len(left) >= confidence:
                    lift = both * n / (len(left) * len(right))
                    expected[x, y, not_x, not_y] = [both, both / len(left), lift]
    thresholds = {
        "min_count": min_count,
        "min_expected": min_expected,
        "min_confidence": confidence,
    }
    found = negative_rules(baskets, forms=forms, alpha=None, **thresholds, **limits)
    assert keyed(found, "count", "confidence", "lift") == expected


@pytest.mark.parametrize("correction", ["bonferroni", "bh"])
def test_each_form_is_tested_on_its_own_table(correction):
    random = np.random.default_rng(1)
    chances = 0.4 + random.choice([-1, 1], (300, 1)) * np.linspace(-0.3, 0.3, 7)
    onehot = random.random((300, 7)) < chances
    tests = {}
    for (x, y), side in product(combinations(range(7), 2), ("less", "greater")):
        table = stats.contingency.crosstab(onehot[:, x], onehot[:, y]).count
        tests[x, y, side] = stats.fisher_exact(table, side).pvalue
    p_values = np.array(list(tests.values()))
    adjusted = stats.false_discovery_control(p_values) if correction == "bh" else 42 * p_values
    expected = {
        ((left,), (right,), *form): pytest.approx([tests[x, y, side], p], rel=1e-9, abs=0)
        for (x, y, side), p in zip(tests, adjusted, strict=True)
        for left, right in ((x, y), (y, x))
        for form in FORMS.values()
        if p <= 0.05 and all(form) == (side == "greater")
    }
    baskets = [np.flatnonzero(row).tolist() for row in onehot]
    found = negative_rules(baskets, forms="all", correction=correction)
    assert keyed(found, "p_value", "p_adjusted") == expected
    assert {rule[2:] for rule in expected} == set(FORMS.values())


def test_items_that_never_meet_are_found_and_those_that_attract_are_not():
    baskets = letters(*["ac"] * 40, *["b"] * 40, *["a"] * 5)
    found = keyed(negative_rules(baskets, antecedent="a"), "count", "confidence")
    assert found == {
        (("a",), ("b",), False, True): [45, 1],
        (("a",), ("b",), True, False): [40, 1],
    }


def test_threads_batches_and_miners_change_nothing(shop, monkeypatch):
    settings = {"max_len": 3, "min_expected": 2, "correction": "none", "ignore_items": 1}
    one = negative_rules(shop, n_jobs=1, **settings)
    assert len(one) > 0
    other = negative_rules(shop, n_jobs=8, algorithm="rarm", **settings)
    assert other.to_polars().equals(one.to_polars())
    monkeypatch.setattr(side_pairs, "_PAIRS_PER_BATCH", 100)
    assert negative_rules(shop, **settings).sort().to_polars().equals(one.sort().to_polars())


@pytest.mark.parametrize("baskets", [[], [[]], letters("a", "b"), letters("ab") * 50])
def test_no_rules_gives_an_empty_table_with_its_columns(baskets):
    table = negative_rules(baskets).to_polars()
    assert table.is_empty()
    assert table.columns[7:] == [
        "antecedent_negated",
        "consequent_negated",
        "p_value",
        "p_adjusted",
    ]


def test_too_many_pairs_or_rules_are_refused():
    baskets = [[item] for item in range(100)]
    with pytest.raises(TooLargeError, match=r"pairs of sides.*`min_expected`"):
        negative_rules(baskets, alpha=None, max_results=4949)
    with pytest.raises(TooLargeError, match="19,799 rules"):
        negative_rules(baskets, alpha=None, max_results=19_799)
    assert len(negative_rules(baskets, alpha=None, max_results=19_800)) == 19_800


@pytest.mark.parametrize("settings", [{"forms": "both"}, {"forms": []}, {"min_expected": -1}])
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(InputError, match=f"`{next(iter(settings))}` must be"):
        negative_rules(letters("ab"), **settings)


def test_the_published_negative_associations(groceries):
    rules = negative_rules(groceries, measures=["antecedent_count", "consequent_count"])
    assert len(rules) == 4 * 13
    first = rules.sort("p_value").to_polars().select(pl.concat_list("antecedent", "consequent"))
    assert sorted(first.item(0, 0)) == ["canned beer", "whole milk"]
    found = keyed(rules, "antecedent_count", "consequent_count", "count")
    assert found[("canned beer",), ("whole milk",), False, True] == [764, 9835 - 2513, 764 - 87]
    assert found[("UHT-milk",), ("whole milk",), True, False] == [9835 - 329, 2513, 2513 - 39]


def test_values_of_one_column_are_not_a_finding():
    frame = pl.DataFrame({"size": ["big", "small"] * 50, "pet": ["dog", "cat"] * 50})
    rules = negative_rules(Baskets.from_table(frame), forms="not_y", antecedent="SIZE").to_polars()
    assert sorted(rules.select("antecedent", "consequent").rows()) == [
        (["size=big"], ["pet=cat"]),
        (["size=small"], ["pet=dog"]),
    ]
    assert len(negative_rules(Baskets.from_table(frame.select("size")))) == 0


def test_a_fixed_antecedent_narrows_the_pairs_that_are_counted():
    baskets = [[0, item] for item in range(1, 300)]
    assert len(negative_rules(baskets, antecedent=1, alpha=None, max_results=5000)) == 597


def test_the_sizes_of_small_baskets_are_no_finding():
    random = np.random.default_rng(0)
    pairs = [random.choice(14, 2, replace=False).tolist() for _ in range(6000)]
    baskets = [pair for pair in pairs if set(pair) != {0, 1}]
    found = negative_rules(baskets, forms="not_y").to_polars()
    assert found.select("antecedent", "consequent").sort("antecedent").rows() == [
        ([0], [1]),
        ([1], [0]),
    ]
    assert len(negative_rules(baskets, forms="not_y", size_test=False)) > 100


@pytest.mark.parametrize("n", [10**7, 10**9, 2**31 - 1])
@pytest.mark.parametrize(("form", "p_value"), [("not_y", 1), ("not_x", 1), ("neither", 0)])
def test_the_size_test_does_not_overflow_where_a_deal_keeps_two_items_apart(n, form, p_value):
    """The pair meets less than by independence, but far more than in the deal."""
    counts = np.linspace(0.3, 0.5, 9) * n
    x, both = counts.astype(np.int64), (counts // 100).astype(np.int64)
    left, right = np.zeros((9, 1), np.uint32), np.ones((9, 1), np.uint32)
    pairs = side_pairs.Pairs(left, right, both, x, x)
    group = negative._Group(pairs, [negative.FORMS[form]], {"p_value": np.zeros(9)})
    deal = SimpleNamespace(counts=lambda sets: counts * (sets.shape[1] == 1))
    assert negative._beyond_sizes(group, n, deal) == pytest.approx(np.full(9, p_value))
