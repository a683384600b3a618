"""The traces of the miners and of rules, against the algorithms as the papers give them."""

import re
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal import association_rules, discover_rules, frequent_itemsets, negative_rules
from shoal.association.itemsets.engine import ALGORITHMS

FIVE = [list(basket) for basket in ("ab", "acde", "bcdf", "abcd", "abcf")]
shops = st.lists(st.lists(st.sampled_from("abcde"), min_size=1), min_size=2, max_size=8)


def word(text):
    return "".join(re.findall(r"\b[a-f]\b", text))


def count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


def apriori(baskets, least):
    """Yield for each level its candidates, with their counts, or None if they are pruned."""
    level = {item: count(baskets, item) for basket in baskets for item in basket}
    while level:
        yield level
        kept = sorted(items for items, n in level.items() if n and n >= least)
        joins = [one + other[-1] for one, other in combinations(kept, 2) if one[:-1] == other[:-1]]
        level = {
            items: count(baskets, items)
            if all("".join(part) in kept for part in combinations(items, len(items) - 1))
            else None
            for items in joins
        }


@settings(max_examples=60)
@given(shops, st.integers(1, 3))
def test_apriori_joins_prunes_and_counts_as_the_paper_does(traced, baskets, least):
    steps = traced(lambda: frequent_itemsets(baskets, min_count=least, algorithm="apriori"))
    if not len(steps.result):
        assert "No item is that frequent" in steps.text
        return
    for step, level in zip(steps.under("Level"), apriori(baskets, least), strict=True):
        lines = [cells for cells in step if cells[0].startswith("{")]
        assert [word(cells[0]) for cells in lines] == sorted(level)
        for cells in lines:
            if (n := level[word(cells[0])]) is None:
                assert set(word(cells[-1])) < set(word(cells[0]))
                assert count(baskets, word(cells[-1])) < least
            else:
                assert cells[-2:] == [str(n), "frequent" if n >= least else "too rare"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_miner_ends_with_the_sets_that_it_returns_untraced(traced, algorithm):
    def mine():
        return frequent_itemsets(FIVE, min_count=3, algorithm=algorithm)

    steps = traced(mine)
    assert steps.result.to_polars().equals(mine().to_polars())
    assert steps.under("Result: 8")[0][1] == ["Of 2 items: {a, b} {a, c} {b, c} {c, d}"]
    assert bool(steps.under("Level")) != ("no levels" in steps.text)


def test_partition_shows_each_part(traced):
    steps = traced(lambda: frequent_itemsets(FIVE, min_count=3, algorithm="partition"))
    parts = [step[0][0].split("} {") for step in steps.under("Part ")]
    assert sorted(word(basket) for part in parts for basket in part) == sorted(map("".join, FIVE))


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("closed", ["{d}", "3", "not closed, as {c, d} has the same count"]),
        ("maximal", ["{a}", "4", "not maximal, as {a, b} is frequent"]),
    ],
)
def test_a_set_that_is_absorbed_says_by_which(traced, kind, line):
    steps = traced(lambda: frequent_itemsets(FIVE, min_count=3, kind=kind, algorithm="apriori"))
    lines = steps.under("Result")[0]
    assert line in lines
    assert sum(cells[-1] == kind for cells in lines) == len(steps.result)


def test_a_limit_on_length_is_not_taken_for_a_lack_of_candidates(traced):
    steps = traced(lambda: frequent_itemsets(FIVE, min_count=3, max_len=2, algorithm="apriori"))
    assert steps.under("Level")[-1][-1] == ["No sets of 3 items are wanted."]


def test_large_levels_are_summed_up(traced):
    baskets = [[item, (item * 7) % 40, (item * 3) % 40] for item in range(40)] * 5
    steps = traced(lambda: frequent_itemsets(baskets, min_count=1, algorithm="apriori"))
    n_pairs = len({pair for basket in baskets for pair in combinations(sorted(set(basket)), 2)})
    assert steps.under("Level 2") == [
        [[f"780 candidates: {780 - n_pairs} too rare, {n_pairs} frequent."]]
    ]


def check_arithmetic(cells, n, both, x, y):
    assert re.findall(r"\d+/\d+", " ".join(cells)) == [f"{both}/{n}", f"{both}/{x}", f"{y}/{n}"]
    values = [float(cell.split(" = ")[1]) for cell in cells[1:4]]
    assert values == pytest.approx([both / n, both / x, both * n / x / y], rel=1e-3)


@settings(max_examples=40)
@given(shops, st.sampled_from([{}, {"consequent": "a"}, {"antecedent_has": "a"}, {"max_len": 2}]))
def test_every_split_is_worked_out_and_judged(traced, baskets, limits):
    baskets, least = [*baskets, ["a", "b"], ["a", "b"]], {"min_count": 2, **limits}
    steps = traced(lambda: association_rules(baskets, min_confidence=0.6, min_lift=1, **least))
    lines = [cells for cells in steps.under("Rules:")[0] if cells[0].startswith("{")]
    splits = [tuple(map(word, cells[0].split("=>"))) for cells in lines]
    possible = association_rules(baskets, min_confidence=0, **least).to_polars()
    assert sorted(splits) == sorted(("".join(x), "".join(y)) for x, y, *_ in possible.rows())
    for (left, right), cells in zip(splits, lines, strict=True):
        n, both, x, y = (count(baskets, items) for items in ("", left + right, left, right))
        check_arithmetic(cells, n, both, x, y)
        verdict = "kept" if both * n >= x * y else "lift too low"
        assert cells[4] == ("confidence too low" if both < Fraction(3, 5) * x else verdict)


@pytest.mark.parametrize(
    ("options", "fault"),
    [({"drop_redundant": True}, "redundant"), ({"alpha": 0.05}, "not significant")],
)
def test_other_reasons_for_leaving_a_rule_out_are_named(traced, options, fault):
    steps = traced(lambda: association_rules(FIVE, min_count=2, **options))
    assert [cells[4] for cells in steps.under("Rules:")[0] if cells[0] == "{a, c} => {d}"] == [
        fault
    ]


def test_many_rules_are_counted_and_the_strongest_worked_out(traced):
    baskets = [list("abcdef"), list("abcdef"), list("abc"), list("de")] * 10
    steps = traced(lambda: association_rules(baskets, min_count=2))
    totals = re.findall(r"(\d+) rules kept", steps.text)
    assert sum(map(int, totals)) == len(steps.result) > 20
    lifts = [float(cells[3].split(" = ")[1]) for cells in steps.under("Rules:")[0][-20:]]
    assert lifts == steps.result.sort("lift").to_polars()["lift"][:20].to_list()


def test_a_negated_side_is_counted_by_its_absence(traced):
    baskets = [["tea"]] * 30 + [["coffee"]] * 29 + [["coffee", "tea"]]
    steps = traced(lambda: negative_rules(baskets, forms="not_y", antecedent="coffee"))
    cells = steps.under("Negative")[0][-1]
    assert cells[0] == "{coffee} => not {tea}"
    check_arithmetic(cells, 60, 29, 30, 29)


def test_discovered_rules_are_worked_out_within_their_group(traced):
    baskets = [["tea", "scone"]] * 40 + [["tea"]] * 20 + [["coffee"]] * 90
    steps = traced(lambda: discover_rules(baskets, by=["north"] * 120 + ["south"] * 30))
    cells = steps.under("Rules")[0][-1]
    assert cells[0] == "north: {scone} => {tea}"
    check_arithmetic(cells, 120, 40, 40, 60)
