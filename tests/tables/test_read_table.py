import csv
import gzip
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal.errors import InputError, ShoalWarning
from shoal.tables.read import as_table, read_table

CLEAN = "name,x,y\nann lee,1,2.5\nbob,3,-4\ncy,5,6\n"
COLUMNS = {"name": ["ann lee", "bob", "cy"], "x": [1, 3, 5], "y": [2.5, -4.0, 6.0]}

SAME_TABLE = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "blank lines at the end": CLEAN + "\n\n",
    "bare separators below": CLEAN + ",,\n,,\n",
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": ' name  x   y\n"ann lee" 1 2.5\n bob   3  -4 \n cy    5   6\n',
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("ann lee,", ' "ann lee" ,'),
    "an empty row and column": "," + CLEAN.replace("\nbob", "\n,,\nbob").replace("\n", "\n,"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after rows only": "name,x,y\nann lee,1,2.5,\nbob,3,-4,\ncy,5,6,\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(saved, form):
    assert read_table(saved(SAME_TABLE[form])).to_dict(as_series=False) == COLUMNS


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Sales 2024\n\n" + CLEAN, "Skipped 1 line .*'Sales 2024'"),
        ("Sales,,\n,,\n" + CLEAN, "Skipped 1 line"),
        ("Exported:,yesterday,\n" + CLEAN, "Skipped 1 line"),
        ("# one\n# two\n" + CLEAN, "Skipped 2 lines"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "Skipped 1 line"),
        (CLEAN + ",,\nTotal,9,4.5\n", "last row .* 'Total'"),
        (CLEAN + "\n(3 rows)\n", "1 line at the end"),
        (CLEAN.replace("ann", "----,--,--\nann"), "line 2, .* only dashes"),
        (CLEAN.replace("ann", ",kg,m\nann"), "line 2, which holds only dashes or units"),
        (CLEAN + ",,\nSource: the till,,\n", "1 line at the end"),
        (CLEAN.replace("bob", "name,x,y\nbob"), "1 repeat of the header"),
    ],
)
def test_lines_that_are_not_data_are_skipped_aloud(saved, text, note):
    with pytest.warns(ShoalWarning, match=note):
        assert read_table(saved(text)).to_dict(as_series=False) == COLUMNS


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_keeps_its_types(saved, pack):
    frame = pl.DataFrame({"id": ["7", "8"], "x": pl.Series([1, None], dtype=pl.Int8)})
    frame.write_parquet(buffer := io.BytesIO())
    read = read_table(saved(pack(buffer.getvalue()), "data.parquet"))
    assert read.schema == frame.schema
    assert read.equals(frame)


def test_identifiers_stay_apart(saved):
    path = saved("id,n,long\n007,1,12345678901234567890\n07,2,12345678901234567891\n7,3,1\n")
    assert read_table(path).dtypes == [pl.String, pl.Int64, pl.String]
    assert read_table(path)["id"].to_list() == ["007", "07", "7"]
    assert read_table(path, text=["N"])["n"].to_list() == ["1", "2", "3"]
    assert set(read_table(path, text=True).dtypes) == {pl.String}


def test_na_is_a_gap_except_among_codes(saved):
    frame = read_table(saved("region,sex,x\nNA,NA,NA\nEU,male,2\nAPAC,None,3\n"))
    assert frame.rows() == [("NA", None, None), ("EU", "male", 2), ("APAC", "None", 3)]


def test_columns_are_found_in_any_case(saved):
    assert read_table(saved(CLEAN), columns=["Y", "x"]).row(0, named=True) == {"Y": 2.5, "x": 1}
    with pytest.raises(InputError, match=r"Did you mean 'name'\? Its columns are: name, x, y"):
        read_table(saved(CLEAN), columns=["nam"])


def test_every_column_gets_a_name_of_its_own(saved):
    frame = read_table(saved(",a,a,a_2,*,^a$\n0,1,2,3,4,5\n"))
    assert frame.columns == ["column_1", "a", "a_3", "a_2", "*", "^a$"]
    assert frame.row(0) == (0, 1, 2, 3, 4, 5)


@pytest.mark.parametrize("first", ["6,1.5,a", "6,,a", "6,NA,a"])
def test_a_first_row_of_numbers_is_data(saved, first):
    with pytest.warns(ShoalWarning, match="read as data"):
        frame = read_table(saved(f"{first}\n7,2.5,b\n8,3.5,c\n"))
    assert frame["column_1"].to_list() == [6, 7, 8]


@pytest.mark.parametrize("first", ["2019,2020", "0,1"])
def test_numbers_that_could_be_names_need_a_decision(saved, first):
    path = saved(f"{first}\n7,2.5\n8,3.5\n")
    with pytest.raises(InputError, match=r"line 1: cannot tell.*`header=True`"):
        read_table(path)
    assert read_table(path, header=True).columns == first.split(",")
    assert read_table(path, header=False).height == 3


def test_a_first_row_of_words_is_data_if_they_come_again(saved):
    with pytest.warns(ShoalWarning, match="read as data"):
        assert read_table(saved("red,cat\nred,dog\nblue,cat\n")).shape == (3, 2)


@pytest.mark.parametrize(
    "text",
    [
        '"x" "pet"\n"1" 2.5 "cat"\n"2" 4 "dog"\n',
        "x pet\n1 2.5 cat\n2 4 dog\n",
        "x\tpet\nann lee\t2.5\tcat\nbob\t4\tdog\n",
        '"x","pet"\n"ann lee",2.5,"cat"\n"bob",4,"dog"\n',
        '"x";"pet"\n"7";2,5;"cat"\n"3";4;"dog"\n',
    ],
)
def test_the_names_that_r_gives_rows_are_a_column(saved, text):
    with pytest.warns(ShoalWarning, match="one name short"):
        frame = read_table(saved(text))
    assert frame.columns == ["column_1", "x", "pet"]
    assert frame.drop("column_1").rows() == [(2.5, "cat"), (4, "dog")]


def test_a_stray_comma_in_every_row_gives_no_row_names(saved):
    with pytest.raises(InputError, match="line 2: there are 3 cells"):
        read_table(saved("name,age\nLee, Ann,30\nRoy, Bob,41\n"))


@pytest.mark.parametrize("last", ["3,4", "3,4,"])
def test_text_that_starts_as_packed_data_does_is_text(saved, last):
    frame = read_table(saved(f"x^2,y\n1,2\n{last}\n"))
    assert frame.to_dict(as_series=False) == {"x^2": [1, 3], "y": [2, 4]}


def test_a_quote_inside_a_cell_is_an_ordinary_character(saved):
    assert read_table(saved('item,n\n5" nail,1\nglue,2\n')).rows() == [('5" nail', 1), ("glue", 2)]


def test_a_short_row_is_reported_but_an_empty_cell_is_not(saved):
    assert read_table(saved('a,b\n"1,1",\n3,4\n'))["b"].to_list() == [None, 4]
    with pytest.warns(ShoalWarning, match="1 row with fewer than 3 cells, the first on line 3"):
        assert read_table(saved("a,b,c\n1,2,3\n4,5\n6,7,8\n")).row(1) == (4, 5, None)


def test_rows_know_their_lines(saved):
    table = as_table(saved('\nnote,x\n"two\nlines",1\n\n,\nlast,2\n'))
    assert [table.place(row).split()[-1] for row in range(table.cells.height)] == ["3", "7"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(saved, encoding):
    path = saved("drink,n\ncafé,1\n".encode(encoding))
    with pytest.raises(InputError, match=r"`encoding`.*cp1252"):
        read_table(path)
    assert read_table(path, encoding=encoding).row(0) == ("café", 1)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (",,\n,,\n", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n", {}, "line 4: there are 3 cells, but the table has 2"),
        ('a,b\n1,2\n3,"4\n5,6\n', {}, "line 3: a quoted cell is not closed"),
        ('"a,b\n1,2\n', {}, "line 1: a quoted cell is not closed"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cut-off gzip"),
        (b"PAR1\0\0\0", {}, "damaged Parquet"),
        ("a,b\n".encode("utf-16-le"), {}, "zero bytes"),
        (CLEAN, {"encoding": "klingon"}, "`encoding` must name"),
        (CLEAN, {"separator": "::"}, "`separator` must be one character"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(saved, content, options, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content), **options)


def test_a_bad_path_is_refused_with_the_cause(saved, tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="is damaged or cut off"):
        read_table(saved(b"PK\3\4", "book.xlsx"))


@given(
    rows=st.lists(st.lists(st.text('ab1 ,;"\né', max_size=5), min_size=2, max_size=2), max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    irregular=st.booleans(),
)
def test_whatever_the_csv_module_writes_reads_back(
    tmp_path_factory, rows, separator, quoting, irregular
):
    rows = [["p", "q"], *rows, ["r", "s"]]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([["x", "y"], *rows])
        if irregular:
            file.write(f'5" nail{separator}t{separator}\n')
            rows.append(['5" nail', "t"])
    cells = as_table(path).cells.fill_null("")
    assert [list(row) for row in cells.rows()] == [row for row in rows if "".join(row).strip()]


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("CC GENERAL.csv", (8950, 18)),
        ("bbc_news.csv.gz", (2225, 3)),
        ("penguins_raw.csv", (344, 17)),
        ("winequality-red.csv", (1599, 12)),
    ],
)
def test_public_tables_have_their_published_shape(data, name, shape):
    assert read_table(data / "tables" / name).shape == shape


@pytest.mark.parametrize(
    ("odd", "read"),
    [
        ("NA,2", (None, 2)),
        ("nan,2", (None, 2)),
        ("$7,2", (7, 2)),
        ("1.5", (1.5, None)),
        (",", None),
    ],
)
@pytest.mark.filterwarnings("ignore:.* fewer than 2 cells")
def test_an_odd_row_amid_plain_fractions_is_read_like_any_other(saved, odd, read):
    rows = "0.5,1.25\n" * 300
    frame = read_table(saved(f"x,y\n{rows}{odd}\n{rows}"))
    assert frame.rows()[299:-299] == [(0.5, 1.25), *([read] if read else []), (0.5, 1.25)]


def test_plain_fractions_settle_the_decimal_mark_of_other_columns(saved):
    assert read_table(saved('x,y\n0.5,"1,234"\n1.5,7\n'))["y"].to_list() == [1234, 7]
