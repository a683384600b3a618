import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal import Baskets, InputError, ShoalWarning, association_rules, frequent_itemsets
from shoal.tables.binning import find_ranges
from tests.association.oracles import rules_of


def bin_values(values, bins):
    ranges = find_ranges(*np.unique(values, return_counts=True), bins)
    return ranges.names, ranges.places(values)


def counts(baskets):
    return dict(baskets.item_counts().select("item", "count").rows())


def ranges(values, bins=4):
    names, places = bin_values(np.array(values, float), bins)
    return dict(zip(names, np.bincount(places, minlength=len(names)).tolist(), strict=True))


@pytest.mark.parametrize("library", [pl, pd])
def test_each_cell_is_an_item_and_a_gap_is_none(library):
    day = datetime.date(2020, 1, 2)
    cells = {"pet": ["cat", None, "cat"], "kids": [1, 0, None], "ok": [True] * 3, "on": [day] * 3}
    expected = {"pet=cat": 2, "kids=0": 1, "kids=1": 1, "ok=true": 3, "on=2020-01-02": 3}
    assert counts(Baskets.from_table(library.DataFrame(cells))) == expected
    kept = Baskets.from_table(library.DataFrame(cells), keep_gaps=True)
    assert counts(kept) == expected | {"pet=missing": 1, "kids=missing": 1}


def test_a_name_is_never_a_pattern():
    baskets = Baskets.from_table(pl.DataFrame({"^a.*$": [1], "*": ["x"]}))
    assert counts(baskets) == {"^a.*$=1": 1, "*=x": 1}


def test_ranges_are_round_and_even():
    assert ranges(range(100)) == {"under 25": 25, "25 to 49": 25, "50 to 74": 25, "75 or more": 25}
    assert list(ranges(np.linspace(0.0013, 0.9, 500), 3)) == [
        "under 0.3",
        "0.3 to under 0.6",
        "0.6 or more",
    ]


def test_a_value_on_which_quantiles_collide_has_a_range_to_itself():
    assert ranges([0] * 900 + list(range(1, 91))) == {
        "0": 900,
        "1 to 29": 29,
        "30 to 59": 30,
        "60 or more": 31,
    }
    assert ranges(list(range(60)) + [100] * 900, 3) == {"under 30": 30, "30 to 99": 30, "100": 900}


def test_an_edge_starts_its_range():
    assert ranges([17, 18, 64, 65], [18, 65]) == {"under 18": 1, "18 to 64": 2, "65 or more": 1}


@given(
    st.lists(st.integers(-5, 30) | st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.integers(2, 6),
)
def test_every_value_is_in_the_range_that_its_name_says(values, bins):
    values = np.array(values, float)
    names, places = bin_values(values, bins)
    assert len(set(names)) == len(set(places)) == len(names) <= bins
    for value, place in zip(values, places, strict=True):
        match names[place].split():
            case ["under", high]:
                assert value < float(high)
            case [low, "or", "more"]:
                assert float(low) <= value
            case [low, "to", "under", high]:
                assert float(low) <= value < float(high)
            case [low, "to", high]:
                assert float(low) <= value <= float(high)
            case words:
                assert [value] == list(map(float, words))


def test_columns_are_chosen_and_binned_one_by_one():
    frame = pl.DataFrame(
        {"user_id": range(9), "a": range(9), "b": range(9), "c": ["1", "2", "3"] * 3}
    )
    with pytest.warns(ShoalWarning, match="identifier: user_id"):
        baskets = Baskets.from_table(frame, {"A": None, None: 2})
    assert {name: len(items) for name, items in baskets.columns.items()} == {"a": 9, "b": 2, "c": 3}
    assert list(Baskets.from_table(frame, columns="user_id").columns) == ["user_id"]
    assert list(Baskets.from_table(frame, exclude=["user_id", "b"]).columns) == ["a", "c"]


def test_a_column_can_be_the_consequent_and_equal_rows_all_count():
    frame = pl.DataFrame({"sex": list("fffmm"), "lived": ["yes", "yes", "no", "no", "no"]})
    rules = rules_of(association_rules(Baskets.from_table(frame), min_count=1, consequent="lived"))
    assert {rule: measures[0] for rule, measures in rules.items()} == {
        (("sex=f",), ("lived=yes",)): 2,
        (("sex=m",), ("lived=no",)): 2,
    }
    with pytest.raises(InputError, match=r"is a column\. Its items are: sex=f, sex=m"):
        association_rules(Baskets.from_table(frame), min_count=1, antecedent_has="sex")


@pytest.mark.parametrize(
    ("cells", "bins", "message"),
    [
        ({"a": [1]}, 1, "`bins` takes"),
        ({"a": [1]}, [3, 2], "`bins` takes"),
        ({"a": [1]}, "many", "`bins` takes"),
        ({"a": [1]}, {"b": 3}, "no column 'b'"),
        ({"a": ["x"]}, {"a": 3}, "is not a number"),
        ({"a": [np.inf]}, 4, "not a finite number"),
        ({"a": [[1]]}, 4, "holds List values"),
        ({"a": ["b=c"], "a=b": ["c"]}, 4, "Two columns give the item 'a=b=c'"),
    ],
)
def test_what_cannot_be_items_is_refused(cells, bins, message):
    with pytest.raises(InputError, match=message):
        Baskets.from_table(pl.DataFrame(cells), bins)


def test_a_saved_table_gives_the_items_of_the_frame(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("zip;size;pet\n007;1,5; cat\n;;\n07;NA;NA\n007;2,25;None\n")
    baskets = Baskets.read(path, layout="table")
    assert len(baskets) == 3
    singles = dict.fromkeys(["zip=07", "size=1.5", "size=2.25", "pet=cat", "pet=None"], 1)
    assert counts(baskets) == {"zip=007": 2} | singles
    path.write_text("size,pet\n1,cat\n,\n2,cat\n3,cat\nbig,dog\n")
    with pytest.raises(InputError, match="line 6: 'big'"):
        Baskets.read(path, layout="table")


def test_header_says_whether_the_first_line_is_data(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("item 1,item 2\ntea,jam\ntea\n")
    assert [len(Baskets.read(path, header=header)) for header in (True, False)] == [2, 3]
    path.write_text("a,tea\nb,tea\na,jam\n")
    baskets = Baskets.read(path, basket="column_1", item="column_2", header=False)
    assert counts(baskets) == {"tea": 2, "jam": 1}


def test_the_published_rule_about_glucose(data):
    path = data / "tables/diabetes.csv"
    baskets = Baskets.read(path, layout="table", header=False, bins={"column_2": [131]})
    rules = rules_of(association_rules(baskets, min_count=100, consequent="column_9", max_len=2))
    assert rules[("column_2=131 or more",), ("column_9=1",)][::2][:2] == (159, 159 / 251)
    assert counts(baskets)["column_5=0"] == 374


def test_categories_and_long_whole_numbers_are_not_cut_into_ranges():
    frame = pd.DataFrame(
        {"zip": pd.Categorical(range(10_001, 10_009)), "key": 2**60 + np.arange(8)}
    )
    frame["age"] = pd.cut(range(1, 9), [0, 4, 8])
    items = Baskets.from_table(frame).columns
    assert (items["zip"][0], len(items["zip"]), len(items["key"])) == ("zip=10001", 8, 8)
    assert items["age"] == ["age=(0, 4]", "age=(4, 8]"]
    assert frame["zip"][0] == 10_001


def test_columns_whose_names_read_the_same_are_refused():
    with pytest.raises(InputError, match="read the same"):
        Baskets.from_table(pd.DataFrame({1: ["a"], "1": ["b"]}))


@pytest.mark.parametrize("cells_at_once", [1, 6, 100])
def test_columns_that_are_encoded_together_keep_their_own_values(monkeypatch, cells_at_once):
    monkeypatch.setattr("shoal.association.cells._CELLS_AT_ONCE", cells_at_once)
    frame = pl.DataFrame(
        {"a": ["y", None, "x"], "b": [None] * 3, "c": ["z", "y", "z"]},
        schema={"a": pl.Categorical, "b": pl.String, "c": pl.String},
    )
    baskets = Baskets.from_table(frame, columns=["a", "b", "c"])
    assert baskets.columns == {"a": ["a=x", "a=y"], "b": [], "c": ["c=y", "c=z"]}
    rows = frequent_itemsets(baskets, min_count=1, kind="maximal")
    assert sorted(row["itemset"] for row in rows) == [["a=x", "c=z"], ["a=y", "c=z"], ["c=y"]]
