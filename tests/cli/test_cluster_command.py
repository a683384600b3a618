import csv
import io
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

TWO_GROUPS = "id,x,y\n007,1.50,10\n07,2.50,10\n7,3.5,10\n8,NA,10\n9,100,20\n10,102,20\n"


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def words_by_line(text):
    return [line.split() for line in text.splitlines()]


def test_the_summary_has_sizes_means_and_sse_and_each_note_has_its_flag(shoal):
    Path("in.csv").write_text(TWO_GROUPS)
    result = shoal("cluster", "in.csv", "-k", 2, "--scale", "none")
    assert result.stdout.startswith("2 segments in 6 rows of in.csv, by k-means on 2 columns.\n")
    for line in "rows 4 2 6", "share 66.7% 33.3%", "x 2.5 101.0 41.9", "y 10.0 20.0 13.3":
        assert line.split() in words_by_line(result.stdout)
    assert "SSE: 4.75.\n" in result.stdout
    assert "Set aside id (identifier). [--include]" in result.stderr
    assert "Filled gaps with the median in x (1). [--fill]" in result.stderr


def test_the_output_is_every_row_as_it_was_with_its_cluster(shoal):
    Path("in.csv").write_text(TWO_GROUPS)
    shoal("cluster", "in.csv", "-o", "out.csv")
    labels = ["cluster", *"000011"]
    expected = [[*row, label] for row, label in zip(rows_of(TWO_GROUPS), labels, strict=True)]
    assert rows_of(Path("out.csv").read_text()) == expected

    piped = shoal("cluster", "in.csv", "-o", "-")
    assert rows_of(piped.stdout) == expected
    assert "2 segments" in piped.stderr

    shoal("cluster", "in.csv", "-o", "out.parquet")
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
        return [
            g["a"].n_unique() for g in pl.read_csv(result.stdout.encode()).partition_by("cluster")
        ]

    assert groups() == [1, 1]
    assert groups("--scale", "none") == groups("--weights", "grams=9,a=0.5") == [2, 2]


def test_the_example_needs_no_flag_and_is_the_same_on_any_threads(shoal, examples):
    result = shoal("cluster", examples / "penguins.csv")
    assert re.search(r"^3 segments in 344 rows.*\nk = 3, .* Runners-up: 2 and 4\.\n", result.stdout)
    assert re.search(
        r"Rule +species is Chinstrap: 100% of these, 100% of the segment", result.stdout
    )
    assert shoal("cluster", examples / "penguins.csv", "--jobs", 1).stdout == result.stdout


def test_each_step_of_the_preparation_has_a_flag(shoal):
    rng = np.random.default_rng(0)
    columns = {"a": [None, *rng.lognormal(0, 2, 99)], "b": [None, *rng.standard_cauchy(99)]}
    pl.DataFrame({**columns, "c": [1, 2] * 50}).write_csv("in.csv")

    def flags_in_notes(*flags):
        return set(re.findall(r"\[--(\w+)]", shoal("cluster", "in.csv", "-k", 2, *flags).stderr))

    assert flags_in_notes() == {"numeric", "fill", "log", "clip", "scale", "include"}
    overrides = "--no-log --clip 0 --numeric c --pca 2 --fill mean --fill a=0"
    assert flags_in_notes(*overrides.split()) == {"fill", "scale", "pca"}


def test_a_name_with_a_comma_is_quoted(shoal):
    Path("in.csv").write_text('"mass, g",x,y\n1,2,3\n4,5,6\n')
    result = shoal("cluster", "in.csv", "-k", 1, "--columns", '"mass, g"', "--columns", "Y")
    assert re.search(r"mass, g +2.50 +2.50\ny +4.50 +4.50\n", result.stdout)


def test_names_that_look_like_patterns_are_only_names(shoal):
    Path("in.csv").write_text("^a$,*\n1,2\n3,\n")
    assert shoal("cluster", "in.csv", "-k", 1, "-o", "-").stdout == "^a$,*,cluster\n1,2,0\n3,,0\n"
    shoal("cluster", "in.csv", "-k", 1, "-o", "out.json")
    assert pl.read_json("out.json").row(0) == (1, 2, 0)


@pytest.mark.parametrize(("k", "width", "hidden"), [(8, 1, False), (40, 1, True), (40, 35, True)])
def test_a_large_summary_fits_and_says_what_it_leaves_out(shoal, monkeypatch, k, width, hidden):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "100")
    pl.DataFrame({f"x{i}": [n * n for n in range(50)] for i in range(width)}).write_csv("in.csv")
    summary = re.sub(r"\x1b\[\d+m", "", shoal("cluster", "in.csv", "-k", k).stdout)
    assert max(map(len, summary.splitlines())) <= 100
    summary = " ".join(summary.split())
    assert ("more segments" in summary) == ("smaller segments" in summary) == hidden
    assert ("15 columns that tell less" in summary) == (width == 35)


def test_a_narrow_terminal_loses_no_digits(shoal, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "20")
    Path("in.csv").write_text("x\n1000001\n2000002\n3000003\n")
    summary = shoal("cluster", "in.csv", "-k", 3).stdout
    assert re.search("1,000,001 +2,000,002 +3,000,003", summary)


def test_too_few_distinct_rows_is_a_note(shoal):
    Path("in.csv").write_text("x\n0\n0\n1\n1\n")
    result = shoal("cluster", "in.csv", "-k", 3)
    assert result.stdout.startswith("2 segments")
    assert re.search(r"Note: .*distinct rows", result.stderr)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("x\n1\n2\n", "-k 5", "-k is 5"),
        ("x\n1\n2\n", "-k 0", "-k must be"),
        ("x\n1\n2\n", "", "at least 3 rows. Give -k"),
        ("x\n1\n2\n", "-k 1 --jobs 0", "--jobs must be"),
        ("x\n1\n2\n", "-k 1 --seed -1", "--seed"),
        ("x\n1\n2\n", "-k 1 --columns z", "no column 'z'"),
        ("x\n1\n2\n", "-k 1 --weights x", "--weights takes columns and numbers"),
        ("x\n1\n2\n", "-k 1 --log x --no-log", "--log does not go with --no-log"),
        ("x\n1\n2\n", "-k 1 --customer x", "--customer needs --rfm"),
        ("x\n1\n2\n", "-k 1 -o in.csv", "would replace the input"),
        ("x\n1\n2\n", "-k 1 --save in.csv", "would replace the input"),
        ("", "-k 1 --method single --save m.json", "Use --method ward"),
        ("", "-k 1 -o absent/out.csv", "no folder absent"),
        ("x\n1\nten\n2\n", "-k 1", "in.csv, line 3: 'ten' in column 'x' is not a number"),
        ("café\n1\n", "-k 1", "cp1252"),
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
