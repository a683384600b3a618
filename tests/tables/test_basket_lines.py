import csv
import gzip

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal.errors import InputError, ShoalWarning
from shoal.tables.basket_lines import parse_baskets
from shoal.tables.reading import Reading
from shoal.tables.source import read_content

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


def read_basket_lines(path, **options):
    reading = Reading.of(options)
    return parse_baskets(read_content(path, reading), reading.header)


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
    "top",
    [
        "Item 1,Item 2,Item 3\n",
        "first,second,third\n",
        "0,1,2\n",
        "items\n",
        "Receipts\n",
        "receipts,,\n,,\n",
        "Receipts, March\nExported today\n\n",
        "Receipts\n\nItem 1,Item 2\n",
        "# a\n# b\n",
    ],
)
def test_a_title_or_heading_is_skipped_aloud(saved, top):
    with pytest.warns(ShoalWarning, match="Skipped"):
        assert read_basket_lines(saved(top + CLEAN * 10)).to_list() == BASKETS * 10


def test_a_word_that_could_be_a_title_or_a_basket_needs_a_decision(saved):
    path = saved("receipts\n" + CLEAN * 10)
    with pytest.raises(InputError, match=r"line 1: cannot tell whether 'receipts'.*`header=True`"):
        read_basket_lines(path)
    assert [len(read_basket_lines(path, header=header)) for header in (True, False)] == [30, 31]


def test_a_title_above_ids_is_skipped(saved):
    with pytest.warns(ShoalWarning, match="Skipped 1 line .*'retail'"):
        assert read_basket_lines(saved("retail\n" + "1 2\n" * 5)).to_list() == [["1", "2"]] * 5


@pytest.mark.parametrize(
    ("top", "start"), [("", "T{}00,"), ("", "{}0,"), ("TID,Items\n", "{},"), (",0,1,2\n", "{},")]
)
def test_an_id_at_the_start_of_each_line_is_no_item(saved, top, start):
    lines = [start.format(row + 1) + line for row, line in enumerate(["a,b\n", "c\n"] * 3)]
    with pytest.warns(ShoalWarning) as notes:
        baskets = read_basket_lines(saved(top + "".join(lines)))
    assert "is taken to identify the basket" in str(notes[-1].message)
    assert baskets.to_list() == [["a", "b"], ["c"]] * 3


@pytest.mark.parametrize("line", ['"tea,milk', '"tea"pot,milk'])
def test_a_broken_quote_is_refused_with_its_line(saved, line):
    with pytest.raises(InputError, match="line 3: a quoted cell"):
        read_basket_lines(saved(f"a,b\n\n{line}\nc\n"))


@pytest.mark.parametrize(
    "text",
    [
        '["a b","c"]\n["c"]\n["c","a b"]',
        "{a b,c}\n{c}\n{c, a b}",
        "items\n\"['a b', 'c']\"\n['c']\n\"['c', 'a b']\"",
        '"a b, c"\nc\n"c, a b"',
    ],
)
def test_a_whole_basket_in_one_cell_is_cut_into_its_items(saved, text):
    assert read_basket_lines(saved(text)).to_list() == [["a b", "c"], ["c"], ["c", "a b"]]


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
