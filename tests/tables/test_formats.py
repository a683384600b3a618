import gzip
import io
import json
import pickle
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from shoal.errors import InputError, ShoalWarning
from shoal.tables.json_rows import read_json
from shoal.tables.numbers import typed_cells
from shoal.tables.read import as_table, read_table
from shoal.tables.records import Text

ROWS = [["id", "x", "day"], ["007", 0.1234567890123, date(2024, 1, 2)], ["7", 1e-12, None]]
READ = [("007", 0.1234567890123, datetime(2024, 1, 2)), ("7", 1e-12, None)]


def test_a_sheet_keeps_its_codes_and_every_digit(workbook):
    assert read_table(workbook(ROWS)).rows() == READ


def test_a_sheet_s_cells_get_their_types_back_for_writing(workbook):
    rows = [("007", 3, 0.5, True, date(2024, 1, 2)), ("7", None, 1.5, False, None)]
    assert typed_cells(as_table(workbook([list("abcde"), *rows]))).rows() == rows


def test_a_sheet_names_rows_as_the_spreadsheet_does(workbook):
    path = workbook(
        [[], [None, "note", "x"], [None, "a\nb", 1], [], [None, "c", 2], [None, "d", "?!"]]
    )
    with pytest.raises(InputError, match=r"book.xlsx, row 6: '\?!' in column 'x'"):
        read_table(path)


def test_the_sheet_with_the_data_is_found_or_asked_for(workbook):
    with pytest.warns(ShoalWarning, match="Read 'Data', the largest"):
        assert read_table(workbook(Notes=[["Read me"]], Data=ROWS)).rows() == READ
    path = workbook(Jan=ROWS[:2], Feb=ROWS)
    with pytest.raises(InputError, match="`sheet` among: Jan, Feb"):
        read_table(path)
    assert [len(read_table(path, sheet=sheet)) for sheet in ("jan", 2, "2")] == [1, 2, 2]
    with pytest.raises(InputError, match="no `sheet` 'Mar'"):
        read_table(path, sheet="Mar")


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.txt", "rows.json"])
def test_json_has_an_object_for_each_row(saved, name):
    rows = [{"id": "7", "size": {"x": 1.5}, "tags": ["a"]}, {"id": "8", "size": {"x": np.nan}}]
    text = json.dumps(rows) if name.endswith("json") else "\n\n".join(map(json.dumps, rows))
    assert read_table(saved(text, name)).to_dict(as_series=False) == {
        "id": ["7", "8"],
        "size.x": [1.5, None],
        "tags": [["a"], None],
    }


@pytest.mark.parametrize(
    ("last", "message"), [('{"x": "ten"}', "row 3: 'ten' in column 'x'"), ("{x", "line 3 is not")]
)
def test_a_fault_in_json_is_placed(saved, last, message):
    with pytest.raises(InputError, match=message):
        read_table(saved('{"x": 1}\n{"x": 2}\n' + last, "rows.jsonl"))


@pytest.mark.parametrize("dtype", ["<f2", ">f8", "u1"])
def test_an_array_file_is_a_table_that_keeps_its_matrix(tmp_path, dtype):
    np.save(tmp_path / "x.npy", np.array([[1, 2], [3, 4]], dtype))
    table = as_table(tmp_path / "x.npy")
    assert table.cells.to_dict(as_series=False) == {"column_1": [1, 3], "column_2": [2, 4]}
    assert table.array.tolist() == [[1, 2], [3, 4]]


def test_the_matrix_of_an_archive_is_found_or_asked_for(tmp_path):
    path = tmp_path / "x.npz"
    np.savez(path, y=np.array(["a", None]), X=np.eye(2))
    with pytest.warns(ShoalWarning, match="Read the array X"):
        assert read_table(path).shape == (2, 2)
    np.savez(path, train=np.eye(2), test=np.eye(3))
    with pytest.raises(InputError, match="`array` among: train, test"):
        read_table(path)
    assert read_table(path, array="test").shape == (3, 3)


@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_an_array_of_objects_is_never_unpickled(tmp_path, monkeypatch, name, save):
    save(tmp_path / name, np.array([[{}, 1]], object))
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("It was unpickled."))
    with pytest.raises(InputError, match="holds Python objects"):
        read_table(tmp_path / name)


def test_a_dash_is_standard_input_in_any_format(monkeypatch, workbook):
    for data in gzip.compress(b"id,x,day\n007,.1234567890123,2024-01-02\n7,1e-12,"), workbook(ROWS):
        piped = io.BytesIO(data if isinstance(data, bytes) else data.read_bytes())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
        assert read_table("-").rows() == READ


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_a_caller_s_frame_is_taken_as_given(frame):
    table = as_table(frame({"pet": ["cat", " Cat", "NA"]}))
    assert table.cells["pet"].to_list() == ["cat", " Cat", "NA"]
    assert not table.is_file


@pytest.mark.parametrize("data", [np.zeros((2, 2, 2)), [[1], [2, 3]], [["a"]], None, []])
def test_what_is_no_matrix_is_refused(data):
    with pytest.raises(InputError, match="the data"):
        as_table(data)


@pytest.mark.parametrize("options", [{"sheet": 1}, {"array": "X"}, {"sep": ";"}, {"decimal": ";"}])
def test_an_option_that_cannot_apply_is_refused(saved, options):
    with pytest.raises(InputError, match=next(iter(options))):
        read_table(saved("x\n1\n"), **options)


@pytest.mark.parametrize(
    "last",
    [
        '{"n": 1.5, "at": "9:30", "x": 1}',
        '{"n": "many", "at": 7, "x": 1}',
        '{"n": 1, "at": "9:30", "other": 1}',
        '{"n": 1, "at": "9\\u003a30", "x": null, "other" : 1}',
        '{"n": 1, "at": "9:30", "x": 1, "other": null}',
        '{"n": 1, "at": "9:30", "x": 1}',
    ],
)
def test_the_last_line_of_json_counts_as_much_as_the_first(last):
    data = ('{"n": 1, "at": "9:30", "x": null}\n{"n": 2, "x": 3}\n' * 500 + last).encode()
    expected = pl.read_ndjson(data, infer_schema_length=None)
    assert_frame_equal(read_json(Text(data, "rows.jsonl")), expected)
