import copy
import datetime
import gzip
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from shoal import Baskets, InputError, ShoalWarning, frequent_itemsets
from tests.association.oracles import itemsets_of, letters, naive_itemsets, spelled

BASKETS = letters("ba", "aab", "", "cb")
EXPECTED = {"a": 2, "b": 3, "c": 1, "ab": 2, "bc": 1}
LINES = {"order": [4, 1, 2, 3, 2, 1, 4, 2], "product": ["c", "b", "a", None, "a", "a", "b", "b"]}
ONEHOT = {"c": [0, 0, 0, 1], "a": [1, 1, 0, 0], "b": [1, 1, 0, 1]}
MATRIX = np.array(list(ONEHOT.values())).T


def mined(baskets):
    return frequent_itemsets(baskets, min_count=1)


def assert_is_the_example(baskets):
    assert (len(baskets), baskets.n_items) == (4, 3)
    assert spelled(mined(baskets)) == EXPECTED
    assert mined(baskets).to_polars().equals(mined(BASKETS).to_polars())


@pytest.mark.parametrize(
    "make",
    [
        list,
        lambda baskets: tuple(map(tuple, baskets)),
        lambda baskets: map(set, baskets),
        lambda baskets: (iter(basket) for basket in baskets),
        lambda baskets: [np.array(basket) for basket in baskets],
        lambda baskets: [list(np.array(basket)) for basket in baskets],
        lambda baskets: [[*basket, None, float("nan"), pd.NA] for basket in baskets],
        lambda baskets: [basket or None for basket in baskets],
        lambda baskets: np.array([[*basket, None, None, None][:3] for basket in baskets]),
        pd.Series,
        lambda baskets: pd.Series(baskets, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
        lambda baskets: pl.Series([basket or None for basket in baskets]),
        lambda baskets: pl.Series([["z"], *baskets]).cast(pl.List(pl.Categorical))[1:],
        lambda baskets: pl.Series([[*b, None, None, None][:3] for b in baskets]).list.to_array(3),
        pa.array,
        lambda baskets: pa.chunked_array([baskets[:1], baskets[1:]]),
    ],
)
def test_every_form_of_lists(make):
    assert_is_the_example(Baskets.from_lists(make(BASKETS)))


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        pd.DataFrame,
        lambda lines: pd.DataFrame(lines).astype("category"),
        lambda lines: pd.DataFrame(lines, dtype=object).assign(other=[1, "a"] * 4),
    ],
)
def test_every_form_of_order_lines(make):
    assert_is_the_example(Baskets.from_long(make(LINES), basket="order", item="product"))


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame(ONEHOT),
        pl.DataFrame(ONEHOT).select(pl.all().replace(0, None).cast(pl.Boolean)),
        pa.table(ONEHOT),
        pd.DataFrame(ONEHOT, dtype=bool),
        pd.DataFrame(ONEHOT).replace(0, np.nan),
        pd.DataFrame(ONEHOT).replace(0, np.nan).astype("boolean"),
        pd.DataFrame(ONEHOT).astype(pd.SparseDtype(bool, False)),
        pd.DataFrame(ONEHOT).astype(pd.SparseDtype(int, 1)),
    ],
)
def test_every_form_of_onehot_frame(table):
    assert_is_the_example(Baskets.from_onehot(table))


@pytest.mark.parametrize(
    "make", [np.array, np.asfortranarray, np.ndarray.tolist, sparse.csr_matrix, sparse.coo_array]
)
@pytest.mark.parametrize("values", [MATRIX, MATRIX > 0, np.where(MATRIX, 1, np.nan)])
def test_every_form_of_onehot_matrix(make, values):
    assert_is_the_example(Baskets.from_onehot(make(values), items=list(ONEHOT)))


def test_onehot_columns_are_numbered_and_a_gap_is_no_item():
    baskets = Baskets.from_onehot([[1, 1], [1, np.nan], [1, 1]])
    assert itemsets_of(mined(baskets)) == {(0,): 3, (1,): 2, (0, 1): 2}


def test_a_stored_zero_is_no_item_and_stays_stored():
    matrix = sparse.csr_array(([1, 0, 1], [0, 1, 1], [0, 2, 3]))
    assert itemsets_of(mined(Baskets.from_onehot(matrix))) == {(0,): 1, (1,): 1}
    assert matrix.nnz == 3


def test_onehot_quantities_count_once_with_a_warning():
    with pytest.warns(ShoalWarning, match="column 'b' holds 3"):
        baskets = Baskets.from_onehot(pl.DataFrame({**ONEHOT, "b": [1, 3, 0, 2]}))
    assert_is_the_example(baskets)


@given(
    st.lists(st.lists(st.text(max_size=3), max_size=4))
    | st.lists(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 2), max_size=4))
)
def test_any_text_and_any_integers_come_back_unchanged(baskets):
    before = copy.deepcopy(baskets)
    assert itemsets_of(mined(baskets)) == naive_itemsets(baskets, 1)
    assert baskets == before


@pytest.mark.parametrize(
    "items",
    [
        [2**63, 2**63 + 1, 5],
        [0.5, 2],
        [datetime.date(2020, 1, day) for day in (2, 1)],
        [b"b", b"a"],
    ],
)
def test_other_kinds_of_item_come_back_unchanged(items):
    assert itemsets_of(mined([items])) == naive_itemsets([items], 1)


def test_items_keep_their_type():
    def item_type(baskets):
        return mined(baskets).to_polars().schema["itemset"].inner

    assert item_type([[2**31 - 1, -(2**31)]]) == pl.Int32
    assert item_type([[2**31, 1]]) == pl.Int64
    assert item_type(pl.Series([[2, 1]])) == pl.Int64
    assert item_type(pl.Series([[2, 1]], dtype=pl.List(pl.UInt8))) == pl.UInt8
    assert item_type([["b", "a"]]) == pl.Enum(["a", "b"])
    with_gap = pd.DataFrame({"order": [1, 1], "product": [7, None]})
    assert item_type(Baskets.from_long(with_gap)) == pl.Int64


def test_reading_lists_keeps_no_reference_to_them():
    item = "".join(["long", "name"])
    basket = [item]
    before = sys.getrefcount(item), sys.getrefcount(basket)
    Baskets.from_lists([basket, basket])
    assert (sys.getrefcount(item), sys.getrefcount(basket)) == before


def test_an_empty_basket_counts_in_the_total():
    assert mined(letters("a", "")).to_polars().rows() == [(["a"], 1, 0.5)]


def test_item_counts_put_the_commonest_first():
    baskets = Baskets.from_lists(BASKETS)
    assert baskets.item_counts().rows() == [("b", 3, 0.75), ("a", 2, 0.5), ("c", 1, 0.25)]
    assert repr(baskets) == "<Baskets: 4 baskets, 3 items>"


def test_baskets_can_be_sent_to_another_process():
    assert_is_the_example(pickle.loads(pickle.dumps(Baskets.from_lists(BASKETS))))


def test_several_columns_identify_a_basket_and_gaps_in_them_are_reported():
    lines = {"who": [1, 1, 1, 2, None, 2], "day": [*"xxyxx", None], "what": [*"abacde"]}
    with pytest.warns(ShoalWarning, match="2 lines with no value for 'who' or 'day'"):
        baskets = Baskets.from_long(pl.DataFrame(lines), ["who", "day"], "what")
    assert len(baskets) == 3
    assert spelled(mined(baskets)) == {"a": 2, "b": 1, "c": 1, "ab": 1}


def test_order_ids_in_a_file_stay_text(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("order,product\n007,01\n07,1\n7,1\n")
    baskets = Baskets.read(path, basket="order", item="product")
    assert len(baskets) == 3
    assert spelled(mined(baskets)) == {"01": 1, "1": 2}


def test_a_blank_line_in_a_file_is_no_basket(tmp_path):
    path = tmp_path / "baskets.csv.gz"
    path.write_bytes(gzip.compress(b'"a,b",c\n\nc\n'))
    baskets = Baskets.read(path)
    assert len(baskets) == 2
    assert itemsets_of(mined(baskets)) == {("a,b",): 1, ("c",): 2, ("a,b", "c"): 1}


def test_parquet_holds_lists_or_order_lines(tmp_path):
    pl.DataFrame({"id": range(4), "items": BASKETS}).write_parquet(tmp_path / "lists.parquet")
    assert_is_the_example(Baskets.read(tmp_path / "lists.parquet"))
    pl.DataFrame(LINES).write_parquet(tmp_path / "lines.parquet")
    assert_is_the_example(Baskets.read(tmp_path / "lines.parquet", basket="order", item="product"))


@pytest.mark.parametrize(
    ("baskets", "message"),
    [
        (["bread", "milk"], "index 0 is 'bread'. Split"),
        ([[1], 2], "index 1 is 2"),
        ([{"a": False}], "must be a list of items"),
        (pd.Series(["bread", "milk"]), "must be a list of items"),
        (pl.Series(["bread", "milk"]), "must be a list of items"),
        ("baskets.csv", "Baskets.read"),
        (pd.DataFrame(LINES), "Baskets.from_long"),
        (pl.LazyFrame(LINES), "Baskets.from_long"),
        (pa.table(LINES), "Baskets.from_long"),
        (MATRIX, "Baskets.from_onehot"),
        (sparse.csr_array(MATRIX), "Baskets.from_onehot"),
        ({"order": ["a"]}, r"\.values\(\)"),
        (None, "got NoneType"),
        ([[1, "1"]], "several types, such as '1' and 1"),
        ([[["a"]]], "one level of lists too many"),
        ([[("size", 3)]], "text or 64-bit integers"),
        ([[object()]], "text or 64-bit integers"),
        ([[2**200]], "text or 64-bit integers"),
        ([["\ud800"]], "valid text"),
    ],
)
def test_what_is_not_lists_of_items_is_refused(baskets, message):
    with pytest.raises(InputError, match=message):
        mined(baskets)


@pytest.mark.parametrize(
    ("frame", "basket", "item", "message"),
    [
        (pl.DataFrame(LINES), "orders", "product", "Did you mean 'order'"),
        (pl.DataFrame(LINES), "order", "order", "different columns"),
        (pl.DataFrame(LINES), "order", ["product"], "one column"),
        (pl.DataFrame({"a": [1], "b": [[1]]}), "a", "b", "Baskets.from_lists"),
        (pd.DataFrame({"a": [1, 2], "b": [1, "x"]}), "a", "b", "'b' holds values of several types"),
        (BASKETS, "a", "b", "not this list"),
    ],
)
def test_bad_order_lines_are_refused(frame, basket, item, message):
    with pytest.raises(InputError, match=message):
        Baskets.from_long(frame, basket, item)


@pytest.mark.parametrize(
    ("matrix", "items", "message"),
    [
        (pd.DataFrame({"id": ["1"], "a": [1]}), None, "column 'id' holds something else"),
        (pl.DataFrame({"id": ["x"], "a": [1]}), None, "column 'id' holds something else"),
        ([[1, 0], [1]], None, "holds something else"),
        ([[1, -1]], ["a", "b"], "column 'b' holds -1"),
        ([1, 0], None, r"shape \(2,\)"),
        (MATRIX, ["a"], "1 names, but there are 3 columns"),
    ],
)
def test_bad_onehot_data_is_refused(matrix, items, message):
    with pytest.raises(InputError, match=message):
        Baskets.from_onehot(matrix, items)


@pytest.mark.parametrize(
    "hold", [np.ascontiguousarray, np.asfortranarray, pd.DataFrame, pl.DataFrame]
)
def test_an_odd_onehot_cell_is_traced_to_its_column_in_any_layout(hold):
    cells = np.array([[1, 0, 0, 1], [0, 0, 7, 0], [1, 0, 1, 0]])
    with pytest.warns(ShoalWarning, match="column 'c' holds 7"):
        baskets = Baskets.from_onehot(hold(cells), list("abcd"))
    assert spelled(frequent_itemsets(baskets, min_count=1)) == {
        "a": 2,
        "c": 2,
        "d": 1,
        "ac": 1,
        "ad": 1,
    }
