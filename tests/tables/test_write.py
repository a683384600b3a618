import csv
import gzip
import json
import re
import zipfile
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from shoal.errors import InputError, TooLargeError
from shoal.tables.paths import discard_drafts, whole_file
from shoal.tables.read import as_table
from shoal.tables.write import check_output, write_table

ITEMS = ["a,b", 'say "hi"', "back\\slash", "two\nlines", "é", "=1+1"]
FRAME = pl.DataFrame(
    {"items": [ITEMS, [], None], "id": ["007", "7", None], "lift": [-3.5, 0.1, 1e-9]},
    schema_overrides={"items": pl.List(pl.Enum(ITEMS))},
)


def csv_rows(path, opener=open):
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(("name", "opener"), [("out.csv", open), ("OUT.CSV.GZ", gzip.open)])
def test_csv_reads_back(tmp_path, name, opener):
    write_table(FRAME, tmp_path / name)
    header, *rows = csv_rows(tmp_path / name, opener)
    assert header == FRAME.columns
    read = [(json.loads(items or "null"), id_ or None, float(lift)) for items, id_, lift in rows]
    assert read == FRAME.rows()


def test_parquet_and_json_read_back(tmp_path):
    write_table(FRAME, tmp_path / "out.parquet")
    write_table(FRAME, tmp_path / "out.json")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(FRAME)
    assert json.loads((tmp_path / "out.json").read_bytes()) == FRAME.to_dicts()


def test_a_dash_is_standard_output(capfd):
    write_table(pl.DataFrame({"ids": [[1, 2]], "n": [3]}), "-")
    assert capfd.readouterr().out == 'ids,n\n"[1,2]",3\n'


def test_an_empty_table_keeps_its_header(tmp_path):
    write_table(FRAME.clear(), tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv") == [FRAME.columns]


@pytest.mark.parametrize(("name", "read"), [("out.csv", pl.read_csv), ("out.json", pl.read_json)])
def test_a_long_table_is_written_in_order(tmp_path, name, read):
    frame = pl.select(n=pl.int_range(1_100_000))
    write_table(frame, tmp_path / name)
    assert read(tmp_path / name).equals(frame)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_text_never_becomes_a_formula(tmp_path, dtype):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-cmd"]
    harmless = ["-3.5", "+7", "-1e-3", "-1,234.5", "-5%", "-", "a=b", "'quoted"]
    write_table(pl.DataFrame({"=name": formulas + harmless}, {"=name": dtype}), tmp_path / "o.csv")
    cells = [cell for (cell,) in csv_rows(tmp_path / "o.csv")]
    assert cells == ["'=name", *("'" + formula for formula in formulas), *harmless]


@pytest.mark.parametrize("name", ["out.csv", "out.json"])
def test_every_type_that_parquet_holds_can_be_written(tmp_path, name):
    frame = pl.DataFrame({"t": [timedelta(seconds=5)], "b": [b"\x01\xff"], "s": [{"a": 1}]})
    write_table(frame, tmp_path / name)
    assert all(part in (tmp_path / name).read_text() for part in ("PT5S", "01ff", '":1}'))


def test_a_workbook_reads_back_and_holds_no_formula_or_link(tmp_path):
    texts = ["=1+1", "{=A1}", "http://a.b", "007", "<r><t>x</t></r>", "_x0041_ \x1b"]
    columns = {
        "=text": texts,
        "n": [1.5, float("inf"), float("nan"), None, -2, 1e-12],
        "long": [2**60 + 1] * 6,
        "day": [date(2024, 1, 2)] * 6,
        "items": [["a,b"]] * 6,
        "time": [datetime(2024, 1, 2, 3, 4, tzinfo=UTC)] * 6,
    }
    write_table(pl.DataFrame(columns), path := tmp_path / "out.xlsx")
    cells = as_table(path).cells
    assert cells["=text"].to_list() == texts
    assert cells["n"].to_list() == ["1.5", "inf", None, None, "-2", "1e-12"]
    assert cells.row(0)[2:] == (str(2**60 + 1), "2024-01-02", '["a,b"]', "2024-01-02 03:04:00")
    with zipfile.ZipFile(path) as packed:
        sheet = packed.read("xl/worksheets/sheet1.xml")
    assert not re.search(rb"<f[ >]", sheet)
    assert b"hyperlink" not in sheet


@pytest.mark.parametrize("cells", [range(2**20), ["x" * 2**15]])
def test_what_a_sheet_cannot_hold_is_refused_not_cut(tmp_path, cells):
    with pytest.raises(TooLargeError, match=r"Write \.csv or \.parquet"):
        write_table(pl.DataFrame({"x": cells}), tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved, tmp_path):
    path = saved("old")

    def write_half():
        with whole_file(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_drafts_can_be_discarded_without_unwinding(tmp_path):
    writing = whole_file(tmp_path / "out.csv")
    writing.__enter__().close()
    assert len(list(tmp_path.iterdir())) == 1
    discard_drafts()
    assert list(tmp_path.iterdir()) == []


def test_replacing_a_file_keeps_its_permissions_and_links(saved, tmp_path):
    path = saved("old")
    path.chmod(0o600)
    (tmp_path / "link.csv").symlink_to(path)
    write_table(pl.DataFrame({"n": [1]}), tmp_path / "link.csv")
    assert path.read_text() == "n\n1\n"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data.csv", "would replace the input"),
        ("link.csv", "would replace the input"),
        ("out.txt", "must end in one of .csv"),
        ("absent/out.csv", "there is no folder"),
        (".", "is a folder"),
        ("x" * 300 + ".csv", "Cannot write"),
    ],
)
def test_a_bad_destination_is_refused(saved, tmp_path, name, message):
    source = saved("x\n1\n")
    (tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, [source])
