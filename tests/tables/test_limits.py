"""A small file that stands for a huge table is refused before that table is made."""

import gzip
import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from shoal import Baskets, read_table
from shoal.compute import memory
from shoal.errors import InputError, TooLargeError
from shoal.tables import limits, sheets
from shoal.tables.source import read_bytes


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def sheet(*cells):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        page = book.add_worksheet()
        for cell in cells:
            page.write(*cell)
    return file.getvalue()


def edited(old, new):
    book = zipfile.ZipFile(io.BytesIO(sheet(("A1", "x"), ("A2", 1))))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for part in book.namelist():
            copy.writestr(part, book.read(part).replace(old, new))
    return file.getvalue()


def declaring(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return written(lambda file: np.lib.format.write_array_header_1_0(file, header)) + bytes(64)


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


FILES = {
    "gzip": (lambda: gzip.compress(b"1,2\n" * 1_000_000) * 40, "whole needs"),
    "a far cell": (lambda: sheet(("A1", "x"), ("A2", 1), ("XFD1048576", 2)), "column XFD and row"),
    "one text in every cell": (
        lambda: sheet(*((row, 0, "x" * 32_000) for row in range(3_000))),
        "whole needs",
    ),
    "short rows": (
        lambda: b"a,b," * 2_000 + b"c\n" + b"1," * 4_000 + b"1\n" * 9_000,
        "whole needs",
    ),
    "a key for each row": (
        lambda: "\n".join(json.dumps({f"k{n}": 1}) for n in range(9_000)),
        "whole needs",
    ),
    "deep JSON": (lambda: '{"a":' + "[1," * 50_000 + "1" + "]" * 50_000 + "}", "100 deep"),
    "columns": (lambda: "a," * 200_000 + "a\n" + "1," * 200_000 + "1\n", "200,001 columns"),
    "columns of an array": (
        lambda: written(lambda file: np.save(file, np.zeros((1, 200_001), bool))),
        "200,001 columns",
    ),
    "one text in every row": (
        lambda: written(pl.select(pl.repeat("x" * 100_000, 3_000)).write_parquet),
        "whole needs",
    ),
    "declared texts": (
        lambda: edited(b'uniqueCount="1"', b'uniqueCount="4000000000"'),
        "whole needs",
    ),
    "a far row": (lambda: edited(b'"2" spans="1:1"><c r="A2"', b'"2000000000"><c'), "nearly empty"),
    "a far column": (lambda: edited(b'r="A2"', b'r="ZZZZ2"'), "475,254 columns"),
    "a line": (lambda: b"x" * 21_000_000, "a line of more than 20 MB"),
}


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 100_000_000)


@pytest.mark.parametrize("kind", FILES)
def test_a_file_past_a_limit_is_refused(saved, kind):
    make, message = FILES[kind]
    with pytest.raises(TooLargeError, match=message):
        read_table(saved(make()))


@pytest.mark.filterwarnings("ignore:Reading .* in parts")
def test_so_it_is_in_parts(saved):
    make, message = FILES["a line"]
    with pytest.raises(TooLargeError, match=message):
        Baskets.read(saved(make()), memory="1MB")


def test_a_packed_array_is_judged_by_its_unpacked_size(saved, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 10**7)
    monkeypatch.setattr(limits, "_SURELY_FREE", 0)
    with pytest.raises(TooLargeError, match="whole needs 80 MB"):
        read_table(saved(zipped("x.npy", declaring((5_000, 1_000)) + bytes(40_000_000))))


def test_zeros_may_be_packed_as_tightly_as_gzip_can(saved):
    packed = gzip.compress(b"0," * 1_000_000) * 51
    assert len(packed) * 900 < len(read_bytes(saved(packed))) == 102_000_000


def test_parquet_is_judged_by_the_usual_length_of_its_lists(saved, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 10**7)
    monkeypatch.setattr(limits, "_SURELY_FREE", 0)

    def with_lengths(lengths):
        return saved(written(pl.select(x=pl.int_ranges(pl.Series(lengths))).write_parquet))

    assert read_table(with_lengths([100_000] + [1] * 9_000)).height == 9_001
    with pytest.raises(TooLargeError, match="whole needs 80 MB"):
        read_table(with_lengths([10_000] * 5 + [1] * 995))


def test_a_sparse_table_is_no_far_cell(saved, monkeypatch):
    monkeypatch.setattr(sheets, "_HARMLESS_CELLS", 1_000)
    names = [(0, n, f"item {n}") for n in range(800)]
    path = saved(sheet(*names, *((n, n, 1) for n in range(1, 150))))
    assert read_table(path, header=True, columns=["item 7"]).sum().item() == 1


def test_a_workbook_with_no_sheet_is_damaged(saved):
    with pytest.raises(InputError, match="has no sheet"):
        read_table(saved(edited(b'<sheet name="Sheet1" sheetId="1" r:id="rId1"/>', b"")))


def test_parquet_is_judged_by_the_cells_that_it_declares(tmp_path):
    columns = {str(n): pl.repeat(True, 2_000_000) for n in range(20)}
    pl.select(**columns).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(TooLargeError, match="whole needs 320 MB"):
        read_table(tmp_path / "a.parquet")


@pytest.mark.parametrize("shape", [(10**12, 9), (2**62, 2**62), (-1, 10**30)])
def test_an_array_that_declares_more_than_it_holds_is_damaged(saved, shape):
    for content in declaring(shape), zipped("x.npy", declaring(shape)):
        with pytest.raises(InputError, match="is damaged"):
            read_table(saved(content))


def test_brackets_inside_text_are_no_nesting(saved):
    assert read_table(saved('{"face": ":-["}\n' * 200)).shape == (200, 1)
