from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def baskets(shoal):
    Path("in.csv").write_text("milk,bread\nbread,milk,tea\nbread\ntea\n")


@pytest.mark.parametrize("algorithm", ["auto", "apriori", "charm"])
def test_kind_and_algorithm(shoal, algorithm):
    result = shoal(
        "itemsets", "in.csv", "--min-count", 2, "--kind", "maximal", "--algorithm", algorithm
    )
    assert result.stdout.splitlines() == [
        "2 maximal itemsets in at least 2 of 4 baskets (3 items).",
        "",
        "itemset      count  support",
        "bread, milk      2    50.0%",
        "tea              2    50.0%",
    ]


def test_top_needs_no_threshold(shoal):
    assert shoal("itemsets", "in.csv", "--top", 2, "-o", "-").stdout.splitlines() == [
        "itemset,count,support",
        '"[""bread""]",3,0.75',
        '"[""milk""]",2,0.5',
    ]


def test_a_result_that_max_len_has_emptied_says_so(shoal):
    result = shoal("itemsets", "in.csv", "--min-count", 1, "--kind", "maximal", "--max-len", 2)
    assert "Every maximal itemset is longer than --max-len." in result.stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], ["--min-support", "--top"]),
        (["--top", 0], ["--top"]),
        (["--top", 1, "--kind", "open"], ["--kind", "maximal"]),
        (["--top", 1, "--algorithm", "fast"], ["--algorithm", "fpgrowth"]),
        (["--min-count", 1, "--max-results", 2], ["--kind", "--max-len", "--min-count"]),
    ],
)
def test_an_error_names_the_flags_to_change(shoal, flags, words):
    message = shoal("itemsets", "in.csv", *flags, status=2).stderr
    assert all(word in message for word in words)
