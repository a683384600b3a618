from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

import shoal
from shoal import Baskets, discover_rules
from shoal.compute.threads import Threads
from shoal.errors import InputError, ShoalWarning
from shoal.workflows.discovery.sentences import rule_in_words
from shoal.workflows.discovery.support import candidates


def independent(seed, n_baskets=3000, n_items=30):
    random = np.random.default_rng(seed)
    return random.random((n_baskets, n_items)) < random.uniform(0.03, 0.4, n_items)


def dealt(seed, sizes, n_items=200):
    """Order lines dealt at random to baskets of the given sizes."""
    popularity = 1 / np.arange(3, n_items + 3)
    items = np.random.default_rng(seed).choice(n_items, sum(sizes), p=popularity / popularity.sum())
    return [basket.tolist() for basket in np.split(items, np.cumsum(sizes)[:-1])]


def sides(found):
    return found.to_polars().select("antecedent", "consequent").rows()


def itemsets(found):
    return [sorted(left + right) for left, right in sides(found)]


@pytest.fixture(scope="module")
def planted():
    """0 brings 1; 2 and 3 bring 4 only together; 5 brings 6, which brings 7."""
    matrix, random = independent(1, 6000), np.random.default_rng(2)
    matrix[:, :8] = random.random((6000, 8)) < [0.1, 0.2, 0.2, 0.2, 0.1, 0.2, 0.2, 0.2]
    for causes, effect in (([0], 1), ([2, 3], 4), ([5], 6), ([6], 7)):
        matrix[:, effect] |= matrix[:, causes].all(axis=1) & (random.random(6000) < 0.8)
    return matrix


@pytest.mark.parametrize("seed", range(5))
def test_independent_items_give_no_rule_and_that_is_said(seed):
    found = discover_rules(Baskets.from_onehot(independent(seed)))
    assert len(found) == 0
    assert found.headline.startswith("Nothing is significant in 3,000 baskets")
    assert "no more often than chance" in repr(found)


@pytest.mark.parametrize("seed", range(3))
def test_lines_dealt_at_random_to_unequal_baskets_give_no_rule(seed):
    baskets = dealt(seed, np.random.default_rng(seed).geometric(0.12, 5000))
    found = discover_rules(baskets)
    n_plain = len(discover_rules(baskets, size_test=False))
    assert len(found) == 0 < n_plain
    assert f"Left out {n_plain:,} rules" in found.settings[-1]


def test_a_rule_is_found_among_unequal_baskets():
    baskets = dealt(0, np.random.default_rng(0).geometric(0.12, 5000))
    for basket in baskets[::2]:
        basket += [90] * (60 in basket)
    assert itemsets(discover_rules(baskets)) == [[60, 90]]


def test_planted_rules_are_found_once_and_nothing_else_is(planted):
    found = discover_rules(Baskets.from_onehot(planted))
    assert ([0], [1]) in sides(found)
    assert ([2, 3], [4]) in sides(found)
    # Given 6, 5 says nothing more of 7.
    assert ([5, 6], [7]) not in sides(found)
    expected = [[0, 1], [2, 3, 4], [2, 4], [3, 4], [5, 6], [5, 6, 7], [5, 7], [6, 7]]
    assert sorted(itemsets(found)) == expected
    assert found.to_polars()["leverage"].is_sorted(descending=True)


def test_every_figure_is_true_whatever_the_threads(planted):
    baskets, n = Baskets.from_onehot(planted), len(planted)
    rules = discover_rules(baskets, n_jobs=1).to_polars()
    assert rules.equals(discover_rules(baskets, n_jobs=3).to_polars())
    for rule in rules.iter_rows(named=True):
        x, y = (planted[:, rule[side]].all(axis=1) for side in ("antecedent", "consequent"))
        both = (x & y).sum()
        assert (rule["count"], rule["antecedent_count"]) == (both, x.sum())
        assert (rule["confidence"], rule["base_rate"]) == (both / x.sum(), y.sum() / n)
        assert rule["p_value"] == pytest.approx(hypergeom.sf(both - 1, n, x.sum(), y.sum()))
        assert rule["p_value"] <= rule["p_adjusted"] <= 0.05


@pytest.mark.parametrize("anchor", [(), (3,), (2, 3)])
def test_the_chosen_support_lists_every_set_that_reaches_it(anchor):
    matrix = independent(0, 2000, 14)
    matrix[:, 2:4] |= matrix[:, :1]
    matrix[:, 13] = np.arange(2000) >= 5
    allowed = np.arange(14) != 7
    levels, least = candidates(Baskets.from_onehot(matrix), anchor, allowed, 4, 20, Threads(1))
    listed = {
        tuple(s): c for level in levels for s, c in zip(level[0].tolist(), level[1], strict=True)
    }
    sets = (s for size in (2, 3, 4) for s in combinations(set(range(13)) - {7}, size))
    counts = {s: matrix[:, s].all(axis=1).sum() for s in sets if set(anchor) <= set(s)}
    assert listed == {s: count for s, count in counts.items() if count >= least}
    assert 10 <= len(listed) <= 30


def test_a_trifle_of_an_improvement_is_no_rule():
    cells = {"abc": 18_100, "ab": 1_900, "ac": 17_800, "a": 2_200, "b": 20_500, "": 20_000}
    baskets = [list(basket) for basket, count in cells.items() for _ in range(count)]
    assert sides(discover_rules(baskets, consequent="c")) == [(["a"], ["c"])]


def test_many_items_that_always_come_together_give_their_pairs():
    found = discover_rules([list(range(100))] * 60 + [[100 + n % 3] for n in range(90)])
    assert len(found) == 100 * 99 / 2


def test_too_many_ties_to_test_is_said():
    found = discover_rules([list(range(1000))] * 20 + [[1000]] * 20)
    assert found.cautions[0].startswith("No two items are together in 21 baskets, and too many")


def test_an_outcome_in_too_few_baskets_is_too_little_to_test(planted):
    matrix = np.column_stack([planted, np.arange(len(planted)) < 5])
    assert "too little" in discover_rules(Baskets.from_onehot(matrix), consequent=30).cautions[0]


def test_each_class_of_an_outcome_has_its_rules_however_rare():
    random = np.random.default_rng(0)
    cells = random.integers(0, 4, (20_000, 30))
    outcome = np.where((cells[:, 0] == 0) & (random.random(20_000) < 0.5), "left", "stayed")
    outcome[(cells[:, 1] == 1) & (cells[:, 2] == 2) & (random.random(20_000) < 0.05)] = "sued"
    baskets = Baskets.from_table(pl.DataFrame(cells).with_columns(end=outcome))
    found = discover_rules(baskets, consequent="end")
    assert list(found.base_rates) == ["end=stayed", "end=left", "end=sued"]
    assert found.base_rates["end=sued"] == (outcome == "sued").mean()
    assert (["column_1=1", "column_2=2"], ["end=sued"]) in sides(found)
    assert {right for (right,) in found.shortlist(3)["consequent"]} == set(found.base_rates)
    words = rule_in_words(found.to_polars().row(0, named=True), found.noun)
    assert words.startswith(f"Of {(cells[:, 0] == 0).sum():,} rows with column_0=0, ")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"antecedent": 1}, [([1], [0])]),
        ({"antecedent_has": [2, 3]}, [([2, 3], [4])]),
        ({"antecedent_has": 2, "consequent": 4}, [([2], [4]), ([2, 3], [4])]),
        ({"consequent": 4, "max_len": 2, "ignore_items": 2}, [([3], [4])]),
        ({"min_confidence": 0.7, "min_lift": 4}, [([2, 3], [4])]),
    ],
)
def test_the_search_can_be_narrowed(planted, arguments, expected):
    found = discover_rules(Baskets.from_onehot(planted), **arguments)
    assert sorted(sides(found)) == expected


def test_each_group_has_its_own_rules_and_figures():
    matrix, groups = independent(0), np.arange(3000) % 3
    matrix[groups == 0, 1] = matrix[groups == 0, 0]
    matrix[groups == 1, 3] = matrix[groups == 1, 2]
    with pytest.warns(ShoalWarning, match="1 basket with no value"):
        found = discover_rules(Baskets.from_onehot(matrix), by=[*groups[:-1], None])
    assert [f[:2] for f in found.findings] == [("0", 1000), ("1", 1000), ("2", 999)]
    assert found.findings[2].headline == "2: nothing is significant in 999 baskets."
    assert (found.to_polars()["group"].to_list(), itemsets(found)) == (["0", "1"], [[0, 1], [2, 3]])
    rules = found.sort("group").with_measures("consequent_count").to_polars()
    assert rules["consequent_count"].to_list() == [matrix[::3, 0].sum(), matrix[1::3, 2].sum()]


def test_giant_baskets_are_pointed_out_and_can_be_left_out():
    baskets = dealt(0, [4] * 2000) + [list(range(150))] * 12
    (caution,) = (text for text in discover_rules(baskets).cautions if "giant" in text)
    assert "the 12 with over 4 items" in caution
    assert "`max_basket=4`" in caution
    trimmed = discover_rules(baskets, max_basket=4)
    assert (trimmed.n_baskets, len(trimmed)) == (2000, 0)
    assert "giant" not in repr(discover_rules(baskets[:2000]))


def test_the_shortlist_is_not_all_on_one_subject():
    matrix = independent(0)
    matrix[:, :9] = (np.arange(3000) % 2 == 0)[:, None]
    matrix[:, 20] = matrix[:, 21] = np.arange(3000) % 25 == 0
    found = discover_rules(Baskets.from_onehot(matrix))
    assert itemsets(found).index([20, 21]) == 36
    assert [20] in found.shortlist(10)["antecedent"].to_list() + found.shortlist(10)[
        "consequent"
    ].to_list()
    assert found.shortlist(100).equals(found.to_polars())


@pytest.mark.parametrize("baskets", [[], [[]], [["a", "b"]] * 5, [["a", "b"]] * 50])
def test_too_little_to_test_is_said(baskets):
    found = discover_rules(baskets)
    assert found.shortlist().shape == (0, 11)
    assert "too little to test" in found._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": "shop"}, "give `by` to Baskets.read"),
        ({"by": [1]}, "1 label for 2 baskets"),
        ({"by": [None, None]}, "only gaps"),
        ({"max_len": 1}, "`max_len`"),
        ({"max_basket": 2}, "Raise `max_basket`"),
        ({"alpha": 5}, "`alpha`"),
        ({"consequent": "z"}, "in no basket"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        discover_rules([list("abc"), list("bcd")], **arguments)


@pytest.mark.parametrize("miner", ["association_rules", "frequent_itemsets"])
def test_a_miner_with_no_threshold_points_here(miner):
    with pytest.raises(InputError, match="discover_rules"):
        getattr(shoal, miner)([["a"]])


def test_real_orders_with_nothing_in_them_give_nothing(data):
    path = data / "baskets" / "member_orders.csv"
    baskets = Baskets.read(path, basket=["Member_number", "Date"], item="itemDescription")
    assert len(discover_rules(baskets)) == 0


def test_real_baskets_give_known_pairs(data):
    found = discover_rules(Baskets.read(data / "baskets" / "groceries.csv"))
    assert sides(found)[0] == (["root vegetables"], ["other vegetables"])
    assert (["flour"], ["sugar"]) in sides(found)
