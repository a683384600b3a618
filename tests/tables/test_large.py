import gzip
import io
import json
import sys
import tempfile
import warnings

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from shoal.errors import InputError
from shoal.tables.categories import read_categories
from shoal.tables.dates import read_dates
from shoal.tables.footprint import of_each_byte
from shoal.tables.kinds import kind_of
from shoal.tables.large import LargeTable
from shoal.tables.numbers import read_numbers
from shoal.tables.opening import opened
from shoal.tables.read import as_table
from shoal.tables.reading import Reading
from shoal.tables.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")

SMALL = "100kB"
ROWS = [f"{n},name {n % 7},{n / 4}" for n in range(1_200)]


def lines(*rows, end="\n"):
    return "".join(row + end for row in rows)


def with_rows(changes, rows=ROWS):
    return lines("id,name,x", *(changes.get(number, row) for number, row in enumerate(rows)))


def heard(read):
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        return read(), [str(note.message) for note in notes]


def in_parts(path, **options):
    with opened(path, Reading(**options), SMALL) as large:
        assert len(large.parts) > 8
        table = large.held()
        return table.cells, [table.place(row) for row in (0, 700, table.cells.height - 1)]


def assert_as_whole(path, **options):
    whole, expected = heard(lambda: as_table(path, Reading(**options)))
    (cells, places), (streaming, *notes) = heard(lambda: in_parts(path, **options))
    assert_frame_equal(cells, whole.cells)
    assert places == [whole.place(row) for row in (0, 700, cells.height - 1)]
    assert notes == expected
    assert "in parts" in streaming


TEXTS = {
    "plain": with_rows({}),
    "no last line end": with_rows({}).rstrip(),
    "windows": lines("id,name,x", *ROWS, end="\r\n"),
    "old mac": lines("id,name,x", *ROWS, end="\r"),
    "quoted line ends": with_rows({n: f'{n},"a\n""b"",\n\n1,2,3\n",1' for n in range(0, 1200, 3)}),
    "a cell longer than a part": with_rows({500: '500,"' + "7,8,9\n" * 900 + '",1'}),
    "stray quotes": with_rows({n: f'{n},5" disk,1' for n in (3, 400, 900)}),
    "titles and a total": lines("Sales", "", "id,name,x", *ROWS, "Total,,99"),
    "a footer": lines("id,name,x", *ROWS, "(1200 rows)"),
    "short rows and totals inside": with_rows(
        {n: "Total,,5" if n % 2 else "7" for n in range(300, 900)}
    ),
    "repeated headers": with_rows({300: "id,name,x", 900: "id,name,x"}),
    "blank lines": with_rows({600: "\n" * 3_000 + "600,a,1"}),
    "no header": lines(*ROWS),
    "unnamed columns": lines("id,name,x,,", *(f"{r},,{'z' * (r[:4] == '999,')}" for r in ROWS)),
    "one column": lines("name", *(f"word{n}" if n % 50 else "" for n in range(4_000))),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_in_parts_reads_as_the_whole(tmp_path, name):
    (path := tmp_path / "a.csv").write_bytes(TEXTS[name].encode())
    assert_as_whole(path)


def test_other_formats_in_parts_read_as_the_whole(tmp_path):
    frame = pl.read_csv(with_rows({}).encode())
    frame.write_parquet(tmp_path / "a.parquet", row_group_size=500)
    np.save(tmp_path / "a.npy", np.arange(6_000.0).reshape(-1, 3))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(with_rows({}).encode()))
    for name in "a.parquet", "a.npy", "a.csv.gz":
        assert_as_whole(tmp_path / name)
    (tmp_path / "wide.csv").write_text(with_rows({900: "1,é,2"}), "utf-16")
    assert_as_whole(tmp_path / "wide.csv", encoding="utf-16")


def test_json_lines_have_the_keys_and_types_of_the_whole(tmp_path):
    rows = [{"id": n, "x": n, "inner": None} for n in range(1_200)]
    rows[1_000] = {"id": 0, "x": 0.5, "inner": {"a": 1}, "late": "yes"}
    (path := tmp_path / "a.jsonl").write_text(lines(*map(json.dumps, rows)))
    cells, places = in_parts(path)
    assert_frame_equal(cells, as_table(path).cells)
    assert places[1] == f"{path}, line 701"


def test_standard_input_is_copied_only_if_large_and_the_copy_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for memory, kind, n_copies in (SMALL, LargeTable, 1), (None, Table, 0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(with_rows({}).encode())))
        with pytest.raises(KeyboardInterrupt), opened("-", Reading(), memory) as table:  # noqa: PT012
            assert isinstance(table, kind)
            assert len(list(tmp_path.iterdir())) == n_copies
            raise KeyboardInterrupt
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,a,2,3", "line 1003: there are 4 cells"), ('1,"a,2', "line 1003: a quoted cell is not")],
)
def test_errors_name_the_true_line(tmp_path, row, message):
    (path := tmp_path / "a.csv").write_text(with_rows({5: '5,"a\nb",1', 1_000: row}))
    with pytest.raises(InputError, match=message):
        in_parts(path)


def test_what_one_part_shows_settles_how_all_are_read(tmp_path):
    rows = ["1,234;01/02/2024;Tea;7;yes;"] * 2_000 + ["1,234;01/02/2024;tea ;7;no;"] * 3_000
    rows[4_321] = "1,5;02/13/2024;TEA;A1234;maybe;3"
    (path := tmp_path / "a.csv").write_text(lines("x;day;drink;order_no;flag;rare", *rows))

    def read(table, _=None):
        kinds = [kind_of(table, name) for name in table.cells.columns]
        others = {"day": read_dates(table, "day"), "drink": read_categories(table, "drink")}
        return read_numbers(table, ["x"]).with_columns(**others, kinds=pl.lit(str(kinds)))

    with opened(path, Reading(), "500kB") as large:
        large = large.settled(large.sample.cells.columns)
        assert large.n_rows == 5_000
        assert_frame_equal(pl.concat(large.scan(read, "")), read(as_table(path)))


def test_a_bad_cell_and_a_doubt_name_their_lines(tmp_path):
    rows = [f"{n},{'01/02/2024' if n == 3_000 else '01/01/2024'}" for n in range(5_000)]
    rows[4_000] = "many,01/01/2024"
    (path := tmp_path / "a.csv").write_text(lines("x,day", *rows))
    with opened(path, Reading(), "500kB") as large:
        large = large.settled(["x", "day"])
        with pytest.raises(InputError, match="line 4002: 'many'"):
            list(large.scan(lambda part, _: read_numbers(part, ["x"]), ""))
        with pytest.raises(InputError, match=r"line 3002: .* two different dates"):
            list(large.scan(lambda part, _: read_dates(part, "day"), ""))


def test_a_folder_is_one_table_whatever_its_size(tmp_path):
    (tmp_path / "a.csv").write_text("id,x\n1,2\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"x;id\n4;3\n"))
    (tmp_path / "_SUCCESS").write_text("done")
    (tmp_path / "empty.csv").touch()
    with opened(tmp_path, Reading()) as table:
        assert table.cells.rows() == [("1", "2"), ("3", "4")]
        assert table.place(1) == f"{tmp_path / 'b.csv.gz'}, line 2"
    (tmp_path / "c.csv").write_text("id,y\n5,6\n")
    with pytest.raises(InputError, match=r"c\.csv has columns that .*a\.csv lacks: y"):
        opened(tmp_path, Reading()).__enter__()


def test_folders_name_columns_and_types_must_agree(tmp_path):
    for shop, x in ("north", pl.Series([1], dtype=pl.Int32)), ("south", [2.5]):
        pl.DataFrame({"x": x}).write_parquet(tmp_path / f"shop={shop}/0.parquet", mkdir=True)
    with opened(tmp_path, Reading()) as table:
        assert table.cells.rows() == [(1.0, "north"), (2.5, "south")]
    pl.DataFrame({"x": ["a"]}).write_parquet(tmp_path / "shop=south/1.parquet")
    with pytest.raises(InputError, match=r"'x' holds numbers in .* but text in"):
        opened(tmp_path, Reading()).__enter__()


def test_a_million_rows_of_twenty_columns_fit_the_default():
    row = ",".join(map(str, np.random.default_rng(0).standard_normal(20))).encode() + b"\n"
    assert 1e9 < of_each_byte(row) * len(row) * 1e6 < 2e9


def test_formats_that_cannot_be_cut_are_read_whole(tmp_path):
    rows = [{"name": "é", "n": n} for n in range(9_000)]
    (tmp_path / "a.json").write_text(json.dumps(rows, ensure_ascii=False), "cp1252")
    with opened(tmp_path / "a.json", Reading(encoding="cp1252"), SMALL) as table:
        assert table.cells.to_dicts() == rows


def test_parquet_may_hold_objects(tmp_path):
    (frame := pl.DataFrame({"x": [{"a": 1}], "y": [[1, 2]]})).write_parquet(tmp_path / "a.parquet")
    with opened(tmp_path / "a.parquet", Reading()) as table:
        assert_frame_equal(table.cells, frame)


def test_totals_are_left_out_as_from_the_whole(tmp_path):
    path, rows = tmp_path / "sales.csv", [f"shop {n // 9},{n % 50},{n % 7}.5" for n in range(1_350)]
    path.write_text(lines("shop,a,b", *rows, ",33075,4722"))
    assert as_table(path, Reading()).cells.height == len(rows)
    assert_as_whole(path)
    groups = [[*rows[n * 9 : n * 9 + 9], f"shop {n} Total,1,2"] for n in range(150)]
    for ending in [], ["Grand Total,3,4"]:
        path.write_text(lines("shop,a,b", *(row for own in groups for row in own), *ending))
        with opened(path, Reading(), SMALL) as large:
            assert_frame_equal(large.held().cells, as_table(path, Reading()).cells)
            assert large.held().cells.height == len(rows)


@pytest.mark.parametrize("row", [0, 4_321])
def test_one_cell_decides_a_kind_wherever_it_stands(tmp_path, row):
    rows = ["12,12,007,45322,45322"] * 5_000
    rows[row] = "007,$7,1.5,7,45000"
    (path := tmp_path / "a.csv").write_text(lines("code,price,x,date,joined", *rows))
    kinds = {"code": "text", "price": "number", "x": "number", "date": "number", "joined": "date"}

    def read(table, _=None):
        assert {name: kind_of(table, name) for name in kinds} == kinds
        return read_numbers(table, ["price"])

    whole = read(as_table(path))
    assert whole["price"][row] == 7
    with opened(path, Reading(), "500kB") as large:
        assert_frame_equal(pl.concat(large.settled(list(kinds)).scan(read, "")), whole)
