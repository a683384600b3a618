from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from shoal.errors import InputError, ShoalWarning
from shoal.tables.categories import read_categories, read_ids
from shoal.tables.dates import read_dates
from shoal.tables.frames import frame_table
from shoal.tables.kinds import kind_of
from shoal.tables.lists import read_vectors
from shoal.tables.reading import Reading
from shoal.tables.table import Table


def column(*cells, name="x", **options):
    """Make a table as a text file with one column would give it."""
    cells = pl.DataFrame({name: cells}, {name: pl.String})
    return Table(cells, path="in.csv", reading=Reading.of(options), separator=",")


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", ["1", "2", "oops"], "number"),
        ("x", ["007", "12"], "text"),
        ("x", ["1st", "2nd", "4th"], "text"),
        ("x", ["12A", "13A"], "text"),
        ("x", ["1.2.3", "2.0.1"], "text"),
        ("InvoiceNo", ["536365", "536366", "C536379"], "text"),
        ("paid", ["536365", "536366", "later"], "number"),
        ("x", ["2024-01-31", "1 Feb 2024", "soon"], "date"),
        ("Order Date", ["45322", "45323"], "date"),
        ("Joined", ["45322", "45323"], "date"),
        ("created_at", ["45322.5", "n/a"], "date"),
        ("LastPurchase", ["20240131", "20240201"], "date"),
        ("Joined", ["12000", "45323"], "number"),
        ("start salary", ["45322", "45323"], "number"),
        ("delivered", ["45322", "45323"], "number"),
        ("sales_to_date", ["45322", "15323"], "number"),
        ("to_date", ["45322", "15323"], "date"),
        ("updates", ["45322", "45323"], "number"),
        ("x", ["Yes", "no", "n/a"], "boolean"),
        ("x", ["yes"] * 9001 + ["maybe"], "text"),
        ("x", ["[0.5, 1]", "[2 3]"], "vector"),
        ("x", ["[1, 2]", "[3]"], "items"),
        ("x", ["['tea']", "[]"], "items"),
        ("x", ["NA", " "], "empty"),
    ],
)
def test_a_column_of_a_file_has_the_kind_that_it_spells(name, cells, kind):
    assert kind_of(column(*cells, name=name), name) == kind


def test_a_caller_s_text_is_text_and_keeps_its_spellings():
    table = Table(pl.DataFrame({"x": ["1", "2"], "pet": ["cat", "Cat "]}))
    assert kind_of(table, "x") == "text"
    assert read_categories(table, "pet").to_list() == ["cat", "Cat "]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01 15:30:00"),
        ("2024/1/31", "2024-02-01T15:30:00.000+02:00"),
        ("31/01/2024", "1/2/2024 15:30"),
        ("1/31/24", "2/1/24 3:30 PM"),
        ("31.01.2024", " 01.02.2024, 15:30 "),
        ("31-Jan-24", "Thu, 1st February 2024 15:30 GMT"),
        ("January 31, 2024", "Feb 1 2024 03:30:00 pm"),
        ("45322", "45323.6458333333"),
    ],
)
def test_dates_read_the_same_however_they_are_spelled(cells):
    dates = read_dates(column(*cells, "n/a"), "x").to_list()
    assert dates == [datetime(2024, 1, 31), datetime(2024, 2, 1, 15, 30), None]


@pytest.mark.parametrize(
    "cells", [("31/01/2024", "01/02/2024"), ("01/31/2024", "2/1/2024"), ("31/01/2024", "01/02/24")]
)
def test_dates_in_one_format_take_the_order_that_one_of_them_shows(cells):
    assert read_dates(column(*cells), "x").to_list() == [
        datetime(2024, 1, 31),
        datetime(2024, 2, 1),
    ]


def test_periods_of_pandas_are_dates_and_intervals_are_text():
    months = pd.period_range("2024-01", periods=2, freq="M")
    table = frame_table(pd.DataFrame({"month": months, "age": pd.interval_range(0, 2)}))
    assert table.cells.rows() == [
        (datetime(2024, 1, 1), "(0, 1]"),
        (datetime(2024, 2, 1), "(1, 2]"),
    ]


def test_a_date_with_two_meanings_needs_a_decision():
    with pytest.raises(InputError, match=r"row 2: '01/02/2024' .*`date_order`"):
        read_dates(column("01/01/2024", "01/02/2024"), "x")
    read = [read_dates(column("01/02/03", date_order=o), "x")[0] for o in ("dmy", "mdy", "ymd")]
    assert read == [datetime(2003, 2, 1), datetime(2003, 1, 2), datetime(2001, 2, 3)]


@pytest.mark.parametrize(
    ("odd", "fault"),
    [
        ("soon", "is not a date"),
        ("30/02/2024", "is not a date"),
        ("01/31/2024", "another order"),
    ],
)
def test_a_bad_date_is_named(odd, fault):
    with pytest.raises(InputError, match=f"row 3: '{odd}' .*{fault}"):
        read_dates(column("30/01/2024", "31/01/2024", odd), "x")


def test_a_negative_year_is_no_date():
    with pytest.raises(InputError, match=r"row 2: '-024-01-13' .* is not a date"):
        read_dates(column("2024-01-12", "-024-01-13"), "x")


def test_variants_get_the_commonest_spelling():
    cells = "Café", "CAFÉ", " Café", "Cafe\u0301", "tea", "N/A"
    with pytest.warns(ShoalWarning, match="1 name in column 'x', such as 'CAFÉ' with 'Café'"):
        assert read_categories(column(*cells), "x").to_list() == ["Café"] * 4 + ["tea", None]
    assert read_categories(column(*cells, case_sensitive=True), "x").drop_nulls().n_unique() == 4


def test_identifiers_keep_their_case_and_lose_the_point_that_pandas_adds():
    assert read_ids(column("aB", "Ab", "007", "7"), "x").to_list() == ["aB", "Ab", "007", "7"]
    assert read_ids(column("17850.0", "nan"), "x").to_list() == ["17850", None]
    with pytest.raises(InputError, match="a spreadsheet has rounded"):
        read_ids(column("5.36E+11"), "x")


def test_an_embedding_is_a_matrix():
    np.testing.assert_array_equal(
        read_vectors(column("[0.5, 1]", "[2 3e0]"), "x"), [[0.5, 1], [2, 3]]
    )
    narrow = Table(pl.DataFrame({"x": np.ones((3, 2), np.float32)}))
    assert read_vectors(narrow, "x").dtype == np.float32


@pytest.mark.parametrize("odd", ["[1]", None, "[1, two]", "[1, nan]", "three"])
def test_a_bad_embedding_is_named(odd):
    with pytest.raises(InputError, match="row 3"):
        read_vectors(column("[1, 2]", "[3, 4]", odd), "x")


@pytest.mark.parametrize(
    "fractions",
    [("250", "007"), ("250000", "007000"), ("250", "00700"), ("250000000", "007000000")],
)
def test_fractions_of_a_second_may_have_any_length(fractions):
    dates = read_dates(column(*(f"2024-01-31T09:30:00.{own}" for own in fractions)), "x")
    assert dates.dt.microsecond().to_list() == [250_000, 7_000]
