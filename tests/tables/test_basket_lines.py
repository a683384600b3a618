import csv
import gzip

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal.errors import InputError, ShoalWarning
from shoal.tables.read import read_basket_lines
from shoal.tables.spelling import warn_of_lookalikes

CLEAN = "whole milk,bread\nbread\ntea,whole milk,007\n"
BASKETS = [["whole milk", "bread"], ["bread"], ["tea", "whole milk", "007"]]

SAME_BASKETS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": CLEAN.replace("\n", "\n \n,,\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces around items": CLEAN.replace(",", " , "),
    "padded by a spreadsheet": "whole milk,bread,\nbread,,\ntea,whole milk,007\n",
    "quoted": CLEAN.replace("whole milk", ' "whole milk" '),
    "spaces and quotes": '"whole milk" bread \nbread\ntea  "whole milk" 007\n',
}


@pytest.mark.parametrize("form", SAME_BASKETS)
def test_baskets_read_the_same_however_they_were_saved(saved, form):
    baskets = read_basket_lines(saved(SAME_BASKETS[form]))
    assert baskets.dtype == pl.List(pl.String)
    assert baskets.to_list() == BASKETS


def test_ids_are_separated_by_spaces(saved):
    assert read_basket_lines(saved("1 2 3 \n\n07  7\n")).to_list() == [["1", "2", "3"], ["07", "7"]]


def test_the_separator_can_be_named(saved):
    path = saved("whole milk\nrye bread\n")
    assert read_basket_lines(path, separator=",").to_list() == [["whole milk"], ["rye bread"]]


@pytest.mark.parametrize(
    "top", ["Item 1,Item 2,Item 3\n", "items\n", "Receipts 2024\n\n", "# a\n# b\n"]
)
def test_a_heading_is_skipped_aloud(saved, top):
    with pytest.warns(ShoalWarning, match="Skipped"):
        assert read_basket_lines(saved(top + CLEAN * 10)).to_list() == BASKETS * 10


@pytest.mark.parametrize(
    "text",
    [
        "order,product\n1,tea\n1,milk\n2,tea\n",
        "order,product\n" + "A,tea\nA,milk\nB,tea\n" * 10,
        "Exported today\norder,product\n" + "A,tea\nA,milk\nB,tea\n" * 10,
        "1,tea\n1,milk\n2,tea\n2,jam\n",
        "tea,milk\n1,0\n1,1\n",
        "tea,milk\nTrue,False\nTrue,True\n",
    ],
)
def test_a_table_is_not_taken_for_baskets(saved, text):
    with pytest.raises(InputError, match=r"looks like a table.*`basket` and `item`"):
        read_basket_lines(saved(text))
    with pytest.warns(ShoalWarning, match="looks like a table"):
        assert len(read_basket_lines(saved(text), separator=",")) == text.count("\n")


@pytest.mark.parametrize("text", ["a,b\nc,d\nc,e\n", "a,b\n" * 30, "1 2\n1 3\n1 4\n", "a\n\nb,c\n"])
def test_regular_baskets_are_not_taken_for_a_table(saved, text):
    assert len(read_basket_lines(saved(text))) == len(text.replace(" ", ",").split())


@pytest.mark.parametrize("line", ['"tea,milk', '"tea"pot,milk'])
def test_a_broken_quote_is_refused_with_its_line(saved, line):
    with pytest.raises(InputError, match="line 3: a quoted cell"):
        read_basket_lines(saved(f"a,b\n\n{line}\nc\n"))


@pytest.mark.parametrize("text", ['["a","b"]\n["a"]\n', "{a,b}\n{a}", "\"['a', 'b']\"\n"])
def test_brackets_do_not_end_up_in_items(saved, text):
    with pytest.raises(InputError, match="a list in brackets"):
        read_basket_lines(saved(text))


def test_an_item_that_looks_like_a_gap_is_pointed_out():
    with pytest.warns(ShoalWarning, match="'NA' is counted as an item"):
        warn_of_lookalikes(pl.Series(["tea", "NA"]))


def test_parquet_needs_one_column_of_lists(tmp_path):
    path = tmp_path / "baskets.parquet"
    pl.DataFrame({"id": [1, 2, 3], "items": BASKETS}).write_parquet(path)
    assert read_basket_lines(path).to_list() == BASKETS
    pl.DataFrame({"order": [1], "product": ["tea"]}).write_parquet(path)
    with pytest.raises(InputError, match="`basket` and `item` columns among: order, product"):
        read_basket_lines(path)


def test_items_that_only_look_alike_are_pointed_out():
    warn_of_lookalikes(pl.Series(["tea", "milk"]))
    with pytest.warns(
        ShoalWarning, match="2 items spelled in several ways, such as 'tea' and 'Tea'"
    ):
        warn_of_lookalikes(pl.Series(["tea", "caf\u00e9", "Tea", "cafe\u0301", "milk"]))


items = st.text('ab ,;"\né', min_size=1, max_size=5).map(str.strip).filter(bool)


@given(st.lists(st.lists(items, min_size=1, max_size=4), min_size=1, max_size=6))
def test_whatever_the_csv_module_writes_reads_back(tmp_path_factory, baskets):
    path = tmp_path_factory.getbasetemp() / "baskets.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(baskets)
    assert read_basket_lines(path, separator=",").to_list() == baskets


@pytest.mark.parametrize(
    ("name", "count"), [("groceries.csv", 9835), ("chess.dat.gz", 3196), ("adult.csv.gz", 48842)]
)
def test_public_baskets_have_their_published_count(data, name, count):
    assert len(read_basket_lines(data / "baskets" / name)) == count
