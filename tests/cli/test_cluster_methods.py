from pathlib import Path

import polars as pl
import pytest


def clustered(shoal, text, *flags):
    Path("in.csv").write_text(text)
    result = shoal("cluster", "in.csv", "-k", 2, "-o", "out.csv", *flags)
    return result, pl.read_csv("out.csv")


def test_fuzzy_writes_memberships_that_a_second_run_leaves_out(shoal):
    result, out = clustered(shoal, "x,y\n0,0\n0,1\n1,0\nNA,3\n9,9\n9,8\n", "--method", "fuzzy")
    assert "Fuzziness 2. Partition coefficient 0.9" in result.stdout
    assert out["cluster"].to_list() == [0, 0, 0, None, 1, 1]
    assert (out["membership_in_0"] > 0.9).to_list() == [True, True, True, None, False, False]
    totals = out["membership_in_0"] + out["membership_in_1"]
    assert totals.drop_nulls().to_list() == pytest.approx([1] * 5)
    assert "on 2 columns" in shoal("cluster", "out.csv", "-k", 2).stdout


def test_cosine_groups_by_proportions_and_shows_means(shoal):
    result, out = clustered(shoal, "a,b\n1,0\n100,1\n7,0\n0,1\n2,100\n", "--metric", "cosine")
    assert out["cluster"].to_list() == [0, 0, 0, 1, 1]
    assert "not scaled" in result.stdout
    assert ["a", "36.00", "1.00"] in [line.split() for line in result.stdout.splitlines()]


def test_manhattan_centres_are_medians(shoal):
    result, _ = clustered(shoal, "x\n1\n2\n9\n50\n52\n", "--metric", "manhattan", "--scale", "none")
    assert ["x", "2.00", "51.00"] in [line.split() for line in result.stdout.splitlines()]
    assert "medians in the original units. Sum of Manhattan distances: 10\n" in result.stdout


@pytest.mark.parametrize("flag", ["--min-size", "--max-size"])
def test_size_limits_hold(shoal, flag):
    result, out = clustered(shoal, "x\n0\n1\n2\n10\n", flag, 2, "--scale", "none")
    assert out["cluster"].to_list() == [0, 0, 1, 1]
    assert result.stdout.endswith("SSE: 32.5\n")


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
