from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "command",
    [
        ["itemsets", "--min-support", 0.01, "--kind", "closed"],
        ["rules"],
        ["rules", "--min-count", 40, "--consequent", "bread"],
        ["rules", "--negative"],
    ],
)
def test_streaming_says_so_and_prints_the_same(shoal, examples, command):
    whole = shoal(*command, examples / "baskets.csv")
    parts = shoal(*command, examples / "baskets.csv", "--memory", "400kB")
    assert parts.stdout == whole.stdout
    assert "in parts" in " ".join(parts.stderr.split())
    assert "in parts" not in whole.stderr


def test_what_cannot_stream_names_the_flags_that_can(shoal, examples):
    given = examples / "baskets.csv", "--min-count", 50, "--memory", "400kB"
    assert "--algorithm auto" in shoal("itemsets", *given, "--algorithm", "ais", status=2).stderr
    assert "Level 2" in shoal("rules", *given, "--trace").stdout


def test_a_folder_is_read_and_none_of_its_files_replaced(shoal):
    Path("days").mkdir()
    Path("days/1.txt").write_text("tea,jam\ntea\n")
    Path("days/2.txt").write_text("tea\nplum jam\n")
    found = shoal("itemsets", "days", "--min-count", 1, "--max-len", 1, "-o", "-").stdout
    assert [line.split(",")[1] for line in found.splitlines()[1:]] == ["3", "1", "1"]
    Path("days/2.txt").rename("days/2.csv")
    assert "replace" in shoal("itemsets", "days", "--top", 1, "-o", "days/2.csv", status=2).stderr
