from decimal import Decimal
from fractions import Fraction
from math import comb

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal import Baskets, InputError, ShoalWarning, TooLargeError, frequent_itemsets
from shoal.compute.observer import Progress, observing
from tests.association.oracles import (
    basket_lists,
    itemsets_of,
    letters,
    naive_itemsets,
    peak_memory,
    spelled,
)


@given(basket_lists, st.integers(1, 5) | st.integers(1, 150), st.none() | st.integers(1, 5))
def test_equals_brute_force(baskets, min_count, max_len):
    result = frequent_itemsets(baskets, min_count=min_count, max_len=max_len)
    assert itemsets_of(result) == naive_itemsets(baskets, min_count, max_len)
    assert all(share == count / len(baskets) for _, count, share in result.to_polars().rows())


@pytest.mark.parametrize(("min_count", "max_len"), [(1, None), (2, 3), (5, None), (40, 2)])
def test_equals_brute_force_on_sparse_baskets(shop, min_count, max_len):
    result = frequent_itemsets(shop, min_count=min_count, max_len=max_len)
    assert itemsets_of(result) == naive_itemsets(shop, min_count, max_len)


def test_equals_brute_force_when_a_rare_item_has_many_commoner_companions():
    random = np.random.default_rng(1)
    # Each of 200 items is a little commoner than item 1000, but seldom beside it.
    baskets = [[1000, *pair] for pair in random.integers(200, size=(500, 2)).tolist()] * 3
    baskets += [list(range(start, start + 2)) for start in range(0, 200, 2)] * 1501
    assert itemsets_of(frequent_itemsets(baskets, min_count=4)) == naive_itemsets(baskets, 4)


def test_equals_brute_force_on_long_baskets():
    random = np.random.default_rng(3)
    baskets = [random.permutation(60)[:length].tolist() for length in (15, 16, 17, 32, 33, 50, 50)]
    found = itemsets_of(frequent_itemsets(baskets, min_count=2, max_len=3))
    assert found == naive_itemsets(baskets, 2, 3)


def test_equals_brute_force_on_dense_baskets():
    onehot = np.random.default_rng(2).random((3000, 11)) < np.linspace(0.3, 1, 11)
    baskets = [np.flatnonzero(row).tolist() for row in onehot]
    assert itemsets_of(frequent_itemsets(baskets, min_count=9)) == naive_itemsets(baskets, 9)


@pytest.mark.parametrize("n_items", [3, 256, 257, 70_000])
def test_text_items_come_back_whatever_their_number(n_items):
    baskets = [[f"{item:05}", "x"] for item in range(n_items)]
    assert itemsets_of(frequent_itemsets(baskets, min_count=1)) == naive_itemsets(baskets, 1)


def test_neither_threads_nor_the_order_of_baskets_change_the_rows(shop):
    expected = frequent_itemsets(shop, min_count=2, n_jobs=1).to_polars()
    for n_jobs in (2, 8):
        assert frequent_itemsets(shop, min_count=2, n_jobs=n_jobs).to_polars().equals(expected)
    backwards = [basket[::-1] for basket in shop[::-1]]
    assert frequent_itemsets(backwards, min_count=2).to_polars().equals(expected)


@pytest.mark.parametrize("share", [0.28, np.float32(0.28), Fraction(7, 25), Decimal("0.28")])
def test_a_support_exactly_on_the_threshold_passes(share):
    baskets = letters(*["ab"] * 7, *["c"] * 18)
    found = spelled(frequent_itemsets(baskets, min_support=share))
    assert found == {"a": 7, "b": 7, "ab": 7, "c": 18}


@given(st.integers(1, 300), st.data())
def test_any_share_written_as_a_division_means_its_count(n_baskets, data):
    count = data.draw(st.integers(1, n_baskets))
    baskets = [[]] * n_baskets
    assert frequent_itemsets(baskets, min_support=count / n_baskets).min_count == count
    if count < n_baskets:
        above = np.nextafter(count / n_baskets, 1)
        assert frequent_itemsets(baskets, min_support=above).min_count == count + 1


def test_items_in_every_basket_are_reported():
    found = spelled(frequent_itemsets(letters("abc", "abc"), min_support=1))
    assert found == dict.fromkeys(["a", "b", "c", "ab", "ac", "bc", "abc"], 2)


@pytest.mark.parametrize("baskets", [letters("a", "b", "c"), [[], []], []])
def test_nothing_frequent_gives_an_empty_table_with_its_columns(baskets):
    table = frequent_itemsets(baskets, min_support=0.5).to_polars()
    assert table.is_empty()
    assert table.columns == ["itemset", "count", "support"]
    assert table.dtypes == [pl.List, pl.Int64, pl.Float64]


def test_unique_ids_take_little_memory():
    baskets = [["x", f"id{number}"] for number in range(100_000)]
    frequent_itemsets(baskets, min_support=0.5)
    with peak_memory() as peak:
        result = frequent_itemsets(baskets, min_support=0.5)
    assert spelled(result) == {"x": 100_000}
    assert peak[0] < 16_000_000


@pytest.mark.parametrize("n_items", [40, 5000])
def test_two_long_equal_baskets_are_refused_with_what_to_change(n_items):
    with pytest.raises(TooLargeError, match=r"`min_support`.*`max_len`.*`max_results`"):
        frequent_itemsets([range(n_items)] * 2, min_count=2)


def test_max_len_makes_long_baskets_tractable():
    result = frequent_itemsets([range(100)] * 2, min_count=2, max_len=3)
    assert len(itemsets_of(result)) == comb(100, 1) + comb(100, 2) + comb(100, 3)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_max_results_is_inclusive_and_never_cuts(shop, n_jobs):
    size = len(frequent_itemsets(shop, min_count=2, max_results=None))
    assert len(frequent_itemsets(shop, min_count=2, max_results=size, n_jobs=n_jobs)) == size
    with pytest.raises(TooLargeError, match=f"More than {size - 1:,} itemsets"):
        frequent_itemsets(shop, min_count=2, max_results=size - 1, n_jobs=n_jobs)


def test_progress_reaches_its_total(shop):
    events = []
    with observing(events.append):
        frequent_itemsets(shop, min_count=5)
    steps = [event for event in events if isinstance(event, Progress)]
    assert max(step.done for step in steps) == steps[0].total


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give `min_support`"),
        ({"min_support": 0.5, "min_count": 1}, "not both"),
        ({"min_support": 5}, "For 5% give 0.05"),
        ({"min_support": 0}, "above 0"),
        ({"min_support": float("nan")}, "`min_support`"),
        ({"min_support": "0.5"}, "`min_support`"),
        ({"min_support": True}, "`min_support`"),
        ({"min_count": 0}, "`min_count`"),
        ({"min_count": 0.5}, "`min_count`"),
        ({"min_count": 1, "max_len": 0}, "`max_len`"),
        ({"min_count": 1, "max_results": -1}, "`max_results`"),
        ({"min_count": 1, "n_jobs": 0}, "`n_jobs`"),
    ],
)
def test_a_bad_parameter_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        frequent_itemsets(letters("ab"), **settings)


@pytest.mark.parametrize(
    ("file", "threshold", "expected"),
    [
        ("chess.dat.gz", {"min_count": 1598}, 1_272_932),
        ("chess.dat.gz", {"min_support": 0.9}, 622),
        ("chess.dat.gz", {"min_support": 0.8}, 8_227),
        ("mushroom.dat.gz", {"min_count": 407}, 3_755_511),
        ("connect.dat.gz", {"min_count": 54046}, 533_975),
        ("retail.dat.gz", {"min_count": 9}, 240_852),
        ("T10I4D100K.dat.gz", {"min_count": 20}, 129_875),
        ("groceries.csv", {"min_support": 0.001}, 13_492),
        ("adult.csv.gz", {"min_count": 50}, 865_352),
    ],
)
def test_published_counts(data, file, threshold, expected):
    assert len(frequent_itemsets(Baskets.read(data / "baskets" / file), **threshold)) == expected


def test_published_count_from_order_lines(data):
    path = data / "baskets/online_retail.csv.gz"
    with pytest.warns(ShoalWarning, match="`names=Description`|`quantity=Quantity`"):
        baskets = Baskets.read(path, basket="InvoiceNo", item="StockCode", case_sensitive=True)
    assert len(frequent_itemsets(baskets, min_count=50)) == 953_033
