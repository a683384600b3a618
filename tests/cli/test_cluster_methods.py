from pathlib import Path

import polars as pl
import pytest


def clustered(shoal, text, *flags):
    Path("in.csv").write_text(text)
    result = shoal("cluster", "in.csv", "-k", 2, "-o", "out.csv", *flags)
    return result, pl.read_csv("out.csv")


def test_fuzzy_writes_memberships_that_a_second_run_leaves_out(shoal):
    result, out = clustered(shoal, "x,y\n0,0\n0,1\n1,0\nNA,0\n9,9\n9,8\n", "--method", "fuzzy")
    assert "Fuzziness 2. Partition coefficient 0.9" in result.stdout
    assert out["cluster"].to_list() == [0, 0, 0, 0, 1, 1]
    assert (out["membership_in_0"] > 0.9).to_list() == [True] * 4 + [False] * 2
    totals = out["membership_in_0"] + out["membership_in_1"]
    assert totals.to_list() == pytest.approx([1] * 6)
    assert "on 2 columns" in shoal("cluster", "out.csv", "-k", 2).stdout


def test_cosine_groups_by_proportions_and_shows_means(shoal):
    result, out = clustered(shoal, "a,b\n1,0\n100,1\n7,0\n0,1\n2,100\n", "--metric", "cosine")
    assert out["cluster"].to_list() == [0, 0, 0, 1, 1]
    assert "not scaled" in result.stderr
    assert ["a", "36.0", "1.0", "22.0"] in [line.split() for line in result.stdout.splitlines()]


def test_manhattan_centres_are_medians(shoal):
    result, _ = clustered(shoal, "x\n1\n2\n9\n50\n52\n", "--metric", "manhattan", "--scale", "none")
    assert ["Centre", "x", "2"] in [line.split() for line in result.stdout.splitlines()]
    assert "Sum of distances to the centres: 10.\n" in result.stdout


def test_a_start_may_be_typed_or_in_a_file(shoal):
    Path("start.csv").write_text("1,1\n4,4\n")
    for start in "1,1;4,4", "start.csv":
        result, out = clustered(shoal, "x,y\n1,1\n1,4\n4,1\n4,4\n8,1\n", "--init", start)
        assert out["cluster"].to_list() == [0, 0, 0, 1, 1]
        assert "SSE: 24.5.\n" in result.stdout


def test_medoids_under_gower_take_categories_and_gaps(shoal):
    text = "x,c\n0,a\n1,a\n,a\n9,b\n10,\n"
    result, out = clustered(shoal, text, "--method", "medoids", "--metric", "gower")
    assert out["cluster"].to_list() == [0, 0, 0, 1, 1]
    assert "Left gaps out of the distances" in result.stderr


@pytest.mark.parametrize("flag", ["--min-size", "--max-size"])
def test_size_limits_hold(shoal, flag):
    result, out = clustered(shoal, "x\n0\n1\n2\n10\n", flag, 2, "--scale", "none")
    assert out["cluster"].to_list() == [0, 0, 1, 1]
    assert "SSE: 32.5.\n" in result.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-size", 3], "Lower --min-size to 2"),
        (["--method", "fuzzy", "--max-size", 3], "--max-size does not go with --method fuzzy"),
        (["--fuzziness", 1.5], "--fuzziness needs --method fuzzy"),
        (["--method", "fuzzy", "--fuzziness", 1], "--fuzziness"),
    ],
)
def test_flags_that_cannot_hold_are_named(shoal, flags, message):
    Path("in.csv").write_text("x\n0\n1\n2\n10\n")
    assert message in shoal("cluster", "in.csv", "-k", 2, *flags, status=2).stderr


@pytest.mark.parametrize("flags", ["ward", "bisecting", "diana", "average --metric gower"])
def test_a_hierarchy_never_parts_equal_rows(shoal, flags):
    Path("in.csv").write_text("x,y\n" + "1,1\n" * 4 + "5,2\n" * 3 + "9,7\n" * 2)
    result = shoal("cluster", "in.csv", "-k", 5, "-o", "-", "--method", *flags.split())
    assert "Found 3 of the 5 clusters" in result.stderr
    assert "".join(line[-1] for line in result.stdout.split()[1:]) == "000011122"


def test_an_exercise_is_typed_as_in_a_book_and_its_rows_keep_their_names(shoal):
    Path("in.csv").write_text("point,x,y\nA,1,1\nB,1,4\nC,4,1\nD,4,4\nE,8,1\n")
    summary = shoal("cluster", "in.csv", "--init", "(1, 1), (4, 4)").stdout
    assert "SSE: 24.5." in summary
    assert "D (row 4): x 4, y 4" in summary
    assert "'2;4'" in shoal("cluster", "in.csv", "--columns=x", "--init=1,4", status=2).stderr


def test_one_row_is_refused_as_such(shoal):
    Path("in.csv").write_text("x,y\n1,2\n")
    assert "has only one row" in shoal("cluster", "in.csv", status=2).stderr
