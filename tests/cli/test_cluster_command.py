import csv
import io
import re
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

MEASURES = "bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g"
TWO_GROUPS = "id,x,y\n007,1.50,10\n07,2.50,10\n7,3.5,10\n8,NA,-3.5\n9,100,20\n10,102,20\n"


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def words_by_line(text):
    return [line.split() for line in text.splitlines()]


def test_the_summary_has_sizes_shares_centres_and_sse(shoal):
    Path("in.csv").write_text(TWO_GROUPS)
    result = shoal("cluster", "in.csv", "-k", 2, "--scale", "none")
    assert "2 clusters in 5 of 6 rows, on 2 columns, not scaled." in result.stdout
    for line in "rows 3 2", "share 60.0% 40.0%", "x 2.5 101.0", "y 10.00 20.00":
        assert line.split() in words_by_line(result.stdout)
    assert result.stdout.endswith("SSE: 4\n")
    assert "identifier: id" in result.stderr
    assert "Left out 1 row with missing values, in x (1)" in result.stderr


def test_the_output_is_every_row_as_it_was_with_its_cluster(shoal):
    Path("in.csv").write_text(TWO_GROUPS)
    shoal("cluster", "in.csv", "-k", 2, "-o", "out.csv")
    labels = ["cluster", "0", "0", "0", "", "1", "1"]
    expected = [[*row, label] for row, label in zip(rows_of(TWO_GROUPS), labels, strict=True)]
    assert rows_of(Path("out.csv").read_text()) == expected

    piped = shoal("cluster", "in.csv", "-k", 2, "-o", "-")
    assert rows_of(piped.stdout) == expected
    assert "2 clusters" in piped.stderr

    shoal("cluster", "in.csv", "-k", 2, "-o", "out.parquet")
    assert pl.read_parquet("out.parquet").row(0) == ("007", 1.5, 10, 0)


def test_a_result_can_be_clustered_again(shoal):
    Path("in.csv").write_text(TWO_GROUPS)
    shoal("cluster", "in.csv", "-k", 2, "-o", "once.parquet")
    again = shoal("cluster", "once.parquet", "-k", 1, "-o", "-")
    assert "on 2 columns" in again.stderr
    header, *_, last = rows_of(again.stdout)
    assert header[-2:] == ["cluster_previous", "cluster"]
    assert last[-2:] == ["1", "0"]


def test_a_column_in_large_units_dominates_only_on_request(shoal):
    pl.DataFrame(
        {"grams": [0, 1000, 2000, 3000] * 2, "a": [0] * 4 + [1] * 4, "b": [0] * 4 + [1] * 4}
    ).write_csv("in.csv")

    def groups(*flags):
        result = shoal("cluster", "in.csv", "-k", 2, "-o", "-", *flags)
        return pl.read_csv(result.stdout.encode()).partition_by("cluster")

    assert [group["a"].n_unique() for group in groups()] == [1, 1]
    assert [group["a"].n_unique() for group in groups("--scale", "none")] == [2, 2]


def test_the_example_finds_the_species_on_any_number_of_threads(shoal, examples):
    command = "cluster", examples / "penguins.csv", "-k", 3, "--columns", MEASURES, "-o", "-"
    result = shoal(*command)
    assert "scaled to z-scores" in result.stderr
    pairs = Counter((row[0], row[-1]) for row in rows_of(result.stdout)[1:])
    commonest = dict(pairs.most_common(3))
    species, labels = zip(*commonest, strict=True)
    assert len(set(species)) == len(set(labels)) == 3
    assert sum(commonest.values()) > 300
    assert shoal(*command, "--jobs", 1).stdout == result.stdout


def test_a_name_with_a_comma_is_quoted(shoal):
    Path("in.csv").write_text('"mass, g",x,y\n1,2,3\n4,5,6\n')
    result = shoal("cluster", "in.csv", "-k", 1, "--columns", '"mass, g"', "--columns", "Y")
    assert re.search(r"mass, g +2.500\ny +4.500\n", result.stdout)


def test_names_that_look_like_patterns_are_only_names(shoal):
    Path("in.csv").write_text("^a$,*\n1,2\n3,\n")
    assert shoal("cluster", "in.csv", "-k", 1, "-o", "-").stdout == "^a$,*,cluster\n1,2,0\n3,,\n"
    shoal("cluster", "in.csv", "-k", 1, "-o", "out.json")
    assert pl.read_json("out.json").row(0) == (1, 2, 0)


@pytest.mark.parametrize(("k", "width", "hidden"), [(8, 1, None), (40, 1, 10), (20, 35, 2)])
def test_a_large_summary_says_what_it_leaves_out(shoal, k, width, hidden):
    pl.DataFrame({f"x{i}": [n * n for n in range(50)] for i in range(width)}).write_csv("in.csv")
    summary = shoal("cluster", "in.csv", "-k", k).stdout
    assert re.findall(r"(\d+) more clusters", summary) == ([str(hidden)] if hidden else [])
    assert ("5 more columns" in summary) == (width == 35)
    assert max(map(len, summary.splitlines())) <= 80


def test_a_narrow_terminal_loses_no_digits(shoal, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "20")
    Path("in.csv").write_text("x\n1000001\n2000002\n3000003\n")
    summary = shoal("cluster", "in.csv", "-k", 3).stdout
    assert all(f"{n},000,00{n}" in summary for n in (1, 2, 3))


def test_too_few_distinct_rows_is_a_note(shoal):
    Path("in.csv").write_text("x\n0\n0\n1\n1\n")
    result = shoal("cluster", "in.csv", "-k", 3)
    assert result.stdout.startswith("2 clusters")
    assert re.search(r"Note: .*distinct rows", result.stderr)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("x\n1\n2\n", "-k 5", "-k is 5"),
        ("x\n1\n2\n", "-k 0", "-k must be"),
        ("x\n1\n2\n", "-k 1 --jobs 0", "--jobs must be"),
        ("x\n1\n2\n", "-k 1 --seed -1", "--seed"),
        ("x\n1\n2\n", "-k 1 --columns z", "no column 'z'"),
        ("x\n1\n2\n", "-k 1 -o in.csv", "would replace the input"),
        ("", "-k 1 -o absent/out.csv", "no folder absent"),
        ("x\n1\nten\n2\n", "-k 1", "in.csv, line 3: 'ten' in column 'x' is not a number"),
        ("2019,2020\n1,2\n", "-k 1", "with --header or --no-header"),
        ("café\n1\n", "-k 1", "--encoding: an Excel export is usually cp1252"),
    ],
)
def test_bad_input_gets_one_message_in_the_command_s_terms(shoal, content, flags, message):
    Path("in.csv").write_text(content, "cp1252")
    result = shoal("cluster", "in.csv", *flags.split(), status=2)
    (line,) = result.stderr.splitlines()
    assert line.startswith("Error: ")
    assert message in line
    assert result.stdout == ""
    assert Path("in.csv").read_text("cp1252") == content
