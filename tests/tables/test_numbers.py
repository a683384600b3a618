from datetime import date

import numpy as np
import polars as pl
import pytest

from shoal.errors import InputError
from shoal.tables.numbers import is_numeric, read_numbers
from shoal.tables.read import as_table
from shoal.tables.reading import Reading
from shoal.tables.table import Table


def numbers(path, **options):
    table = as_table(path, Reading.of(options))
    return read_numbers(table, table.cells.columns).rows()


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1234.5,3750\n-0.25,12\n",
        "x,y\n 1.2345e3 ,+3750\n\u2212.25,12.0\n",
        'x,y\n"1,234.5","3,750"\n-0.25,12\n',
        "x;y\n1234,5;3750\n-0,25;12\n",
        "x;y\n1.234,5;3.750\n-0,25;12\n",
        'x,y\n"1.234,5",3.750\n"-0,25",12\n',
        "x;y\n1\u00a0234,5;3 750\n-0,25;12\n",
        "x;y\n1234.5;3750.000\n-0.25;12\n",
        'x,y\n"$1,234.50","$3,750"\n($0.25),$12\n',
        'x,y\n"$ 1,234.50",US$3750\n-$0.25,12\n',
        "x;y\n1.234,50 €;3.750 €\n-0,25 €;12 €\n",
        "x;y\nCHF 1'234.5;3750 kr.\nCHF 0.25-;12 kr.\n",
        "x,y\n1234.5%,3750 %\n-0.25%,12 %\n",
        "x,y\n1234.5 kg,3750m\n-0.25 kg,12m\n",
    ],
)
def test_numbers_read_the_same_however_they_are_spelled(saved, text):
    assert numbers(saved(text)) == [(1234.5, 3750), (-0.25, 12)]


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_a_number_with_two_meanings_needs_a_decision(saved, cell, point, comma):
    path = saved(f"x;y\n5;1\n{cell};2\n")
    with pytest.raises(InputError, match=rf"line 3: '{cell}' in column 'x'.*`decimal`"):
        numbers(path)
    assert numbers(path, decimal=".")[1][0] == point
    assert numbers(path, decimal=",")[1][0] == comma


@pytest.mark.parametrize(("usual", "odd"), [("1.125", " 2.500 "), ("1,25", "2,5 "), ("1", "2.5 ")])
def test_a_space_far_down_a_column_changes_nothing(saved, usual, odd):
    assert numbers(saved("x\ty\n" + f"{usual}\t0\n" * 3000 + f"{odd}\t0\n"))[-1] == (2.5, 0)


def test_whole_numbers_show_that_a_mark_groups_thousands(saved):
    assert numbers(saved('x\n214\n"12,669"\n"1,330"\n', "a.csv"), separator=",")[1] == (12669,)
    assert numbers(saved("x;y\n214;1\n12.669;1\n1.330;1\n"))[1] == (12669, 1)


@pytest.mark.parametrize(
    ("usual", "odd"), [("1,5", "1.234,5"), ("1", "1234,5"), ("1.5", "1,234.5")]
)
def test_a_rare_spelling_far_down_a_column_is_read_by_the_column_s_mark(saved, usual, odd):
    assert numbers(saved("x\ty\n" + f"{usual}\t0\n" * 9001 + f"{odd}\t0\n"))[-1] == (1234.5, 0)


def test_two_currencies_in_a_column_are_refused(saved):
    with pytest.raises(InputError, match=r"line 4: '€3' .* in one unit"):
        numbers(saved("x,y\n$1,0\n$2,0\n€3,0\n"))


@pytest.mark.parametrize("word", ["unknown", "-999", "not asked"])
def test_any_word_or_number_can_be_named_as_missing(saved, word):
    path = saved(f"x,y\n1,2\n{word.upper()},4\n5,6\n")
    assert numbers(path, missing=word) == [(1, 2), (None, 4), (5, 6)]


def test_a_point_is_a_decimal_mark_between_commas(saved):
    assert numbers(saved("x,y\n1.234,1\n")) == [(1.234, 1)]


@pytest.mark.parametrize("gap", ["", " ", "NA", "n/a", "NaN", "null", "?", "-", "#N/A"])
def test_a_gap_is_a_null(saved, gap):
    assert numbers(saved(f"x,y\n1,2\n{gap},4\n")) == [(1, 2), (None, 4)]


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("twelve", "is not a number"),
        ("#DIV/0!", "is not a number"),
        ("12%", "is not written as the other numbers are"),
        ("inf", "is not a finite number"),
        ("1e999", "is not a finite number"),
    ],
)
def test_a_bad_cell_is_named_with_its_line_and_column(saved, cell, fault):
    with pytest.raises(InputError) as error:
        numbers(saved(f"x,y\n1,2\n\n3,{cell}\n5,6\n"))
    assert f"line 4: {cell!r} in column 'y' {fault}" in str(error.value)
    assert "`missing`" in str(error.value) or cell == "12%"


def test_a_frame_has_rows_instead_of_lines():
    table = Table(pl.DataFrame({"x": [1.0, np.inf], "day": [date(2024, 1, 1)] * 2}))
    with pytest.raises(InputError, match="row 2: 'inf' in column 'x'"):
        read_numbers(table, ["x"])
    with pytest.raises(InputError, match=r"'day' .* holds Date values"):
        read_numbers(table, ["day"])


@pytest.mark.parametrize(
    ("cells", "numeric"),
    [
        (["1", "2", "oops"], True),
        (["$1", "$2.50"], True),
        (["NA"] * 9_999 + ["1"], True),
        (["a", "b", "3"], False),
        (["2024-01-02", "21.07.2015", "1/2/2024"], False),
        (["NA", None], False),
        ([float("nan")], False),
    ],
)
def test_a_column_is_numeric_if_most_of_its_values_are(cells, numeric):
    assert is_numeric(pl.Series(cells)) == numeric
