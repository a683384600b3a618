from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shoal import InputError, association_rules
from shoal.association.rules.fisher import fisher_tail
from tests.association.oracles import letters, limited_baskets, obeys, rules_of


@given(st.lists(st.integers(0, 12) | st.integers(0, 40_000), min_size=4, max_size=4).filter(any))
def test_fisher_s_test_equals_scipy_s(cells):
    both, only_x, only_y, _ = cells
    counts = np.array([[both], [both + only_x], [both + only_y]])
    expected = stats.hypergeom.sf(both - 1, sum(cells), both + only_x, both + only_y)
    assert fisher_tail(sum(cells), *counts)[0] == pytest.approx(expected, rel=1e-8, abs=1e-300)


def test_measures_of_a_table_worked_by_hand():
    baskets = letters(*["xy"] * 3, "x", *["y"] * 2, *["z"] * 4)
    rules = association_rules(baskets, min_count=1, consequent="y")
    row = rules.with_measures().to_polars().drop(rules.to_polars().columns).row(0, named=True)
    assert row == pytest.approx(
        {
            "antecedent_count": 4,
            "consequent_count": 5,
            "conviction": 2,
            "jaccard": 0.5,
            "cosine": 3 / 20**0.5,
            "kulczynski": 0.675,
            "certainty": 0.5,
            "phi": 6**-0.5,
            "chi_squared": 10 / 6,
            "odds_ratio": 6,
            "zhang": (3 / 4 - 2 / 6) / (3 / 4),
            "p_value": 55 / 210,
        }
    )


def test_undefined_measures_are_null_and_sort_last():
    rules = association_rules(letters("abc", "abc", "a"), min_count=1, max_len=2, measures="all")
    convictions = rules.sort("conviction").to_polars()["conviction"].to_list()
    assert convictions == [np.inf, np.inf, 1, 1, None, None]
    assert "inf" in repr(rules)


@given(limited_baskets())
def test_the_tests_are_all_the_rules_that_were_possible(drawn):
    baskets, limits = drawn
    items = sorted({item for basket in baskets for item in basket})[:7]
    limits = {
        name: value if isinstance(value, int) else [item for item in value if item in items]
        for name, value in limits.items()
    }
    # These make every rule turn up, and each with a p-value that no correction takes to 1.
    baskets = [items] * 30 + [[]] * 30
    sides = [
        [[item for item, at in zip(items, places, strict=True) if at == side] for side in "xy"]
        for places in product("xy-", repeat=len(items))
    ]
    possible = Counter(len(x + y) for x, y in sides if x and y and obeys(x, y, limits))
    found = rules_of(association_rules(baskets, min_count=1, alpha=0.05, **limits))
    assert len(found) == possible.total()
    for (left, right), (*_, p_value, p_adjusted) in found.items():
        length = len(left + right)
        share = 0.5**length / sum(0.5**other for other in possible)
        assert p_adjusted == pytest.approx(p_value * possible[length] / share, rel=1e-9, abs=0)


def test_benjamini_hochberg_equals_scipy_s_on_all_pairs():
    random = np.random.default_rng(0)
    chances = 0.3 + random.random((400, 1)) * np.linspace(0, 0.6, 12)
    baskets = [np.flatnonzero(row).tolist() for row in random.random((400, 12)) < chances]
    settings = {"min_count": 1, "min_confidence": 0, "max_len": 2}
    every = association_rules(baskets, measures="p_value", **settings).to_polars()
    assert len(every) == 12 * 11
    expected = stats.false_discovery_control(every["p_value"])
    kept = {
        correction: association_rules(baskets, alpha=0.05, correction=correction, **settings)
        for correction in ("bonferroni", "bh", "none")
    }
    adjusted = kept["bh"].to_polars()["p_adjusted"].to_numpy()
    assert adjusted == pytest.approx(expected[expected <= 0.05])
    assert len(kept["bonferroni"]) < len(kept["bh"]) < len(kept["none"])


@pytest.mark.parametrize("correction", ["bonferroni", "bh"])
def test_flukes_that_the_thresholds_picked_are_not_significant(correction):
    onehot = np.random.default_rng(0).random((2000, 150)) < 0.04
    baskets = [np.flatnonzero(row).tolist() for row in onehot]
    settings = {"min_count": 3, "min_confidence": 0.5}
    flukes = association_rules(baskets, measures="p_value", **settings).to_polars()["p_value"]
    assert flukes.min() * len(flukes) < 0.05
    assert len(association_rules(baskets, alpha=0.05, correction=correction, **settings)) == 0


def test_a_correction_without_a_level_is_refused():
    with pytest.raises(InputError, match=r"`alpha=0\.05`"):
        association_rules(letters("ab"), min_count=1, correction="bh")
