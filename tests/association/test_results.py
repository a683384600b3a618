import json

import pandas as pd
import polars as pl
import pytest

from shoal import InputError, association_rules, frequent_itemsets
from tests.association.oracles import letters, spelled


@pytest.fixture
def itemsets():
    return frequent_itemsets(letters("cb", "cb", "ca", "ca", "d"), min_count=1)


def test_sort_puts_the_largest_first_and_breaks_ties_by_the_items(itemsets):
    assert list(spelled(itemsets.sort("count"))) == ["c", "a", "ac", "b", "bc", "d"]
    rising = itemsets.sort("support", descending=False)
    assert list(spelled(rising)) == ["d", "a", "ac", "b", "bc", "c"]
    assert list(spelled(itemsets.sort("itemset").head(3))) == ["a", "ac", "b"]


def test_rules_sort_by_several_columns_and_then_by_both_sides(shop):
    rules = association_rules(shop, min_count=4, min_confidence=0.2)
    expected = sorted(rules.to_polars().rows(), key=lambda row: (-row[4], -row[2], row[0], row[1]))
    assert rules.sort(["confidence", "count"]).to_polars().rows() == expected


def test_sorting_by_an_unknown_column_lists_the_columns(itemsets):
    with pytest.raises(InputError, match="itemset, count, support"):
        itemsets.sort("lift")


def test_changing_the_frame_leaves_the_result_alone(itemsets):
    frame = itemsets.to_polars()
    frame[0, "count"] = 99
    frame.drop_in_place("support")
    assert itemsets.to_polars().row(0) == (["c"], 4, 0.8)


@pytest.mark.parametrize("baskets", [letters("ab", "a"), [[1, 2], [1]], [[]]])
def test_pandas_gets_the_same_rows_with_arrow_lists(baskets):
    rules = association_rules(baskets, min_count=1)
    frame = rules.to_pandas()
    assert isinstance(frame["antecedent"].dtype, pd.ArrowDtype)
    assert frame.to_dict("records") == rules.to_polars().to_dicts()
    assert len(frame.explode("consequent")) == len(rules)


def test_items_with_commas_and_quotes_are_saved_and_read_again(tmp_path):
    result = frequent_itemsets([["a,b", 'c"']], min_count=1)
    expected = result.to_polars()["itemset"].to_list()
    result.save(tmp_path / "sets.csv")
    assert list(map(json.loads, pl.read_csv(tmp_path / "sets.csv")["itemset"])) == expected
    result.save(tmp_path / "sets.parquet")
    assert pl.read_parquet(tmp_path / "sets.parquet")["itemset"].to_list() == expected


def test_repr_shows_the_size_and_the_first_rows():
    lines = repr(frequent_itemsets([range(11)] * 1000, min_count=1).sort("itemset")).splitlines()
    assert lines[0] == "2,047 itemsets in 1,000 baskets"
    assert lines[1].split() == ["itemset", "count", "support"]
    assert lines[3].split() == ["{0,", "1}", "1,000", "1"]
    assert lines[-1] == "and 2,037 more rows"


def test_names_are_shown_as_text():
    rules = association_rules([["<script>", "\x1b[2J\n"]], min_count=1)
    assert "\x1b" not in repr(rules)
    assert r"'\x1b[2J\n'" in repr(rules)
    assert "<script>" not in rules._repr_html_()
    assert "&lt;script&gt;" in rules._repr_html_()
