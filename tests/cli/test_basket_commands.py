import json
from pathlib import Path

import polars as pl
import pytest

from shoal.association.thresholds import DEFAULT_MAX_RESULTS
from shoal.cli.options import MAX_RESULTS

BASKETS = "milk,bread\nbread,milk,tea\nbread\ntea\n"


@pytest.fixture(autouse=True)
def baskets(shoal):
    Path("in.csv").write_text(BASKETS)


def test_itemsets_are_sorted_with_ties_broken_by_the_items(shoal):
    assert shoal("itemsets", "in.csv", "--min-support", 0.5, "-o", "-").stdout.splitlines() == [
        "itemset,count,support",
        '"[""bread""]",3,0.75',
        '"[""bread"",""milk""]",2,0.5',
        '"[""milk""]",2,0.5',
        '"[""tea""]",2,0.5',
    ]


def test_the_summary_shows_the_top_of_the_whole_result(shoal):
    command = "itemsets", "in.csv", "--min-count", 2, "--show", 2
    lines = shoal(*command).stdout.splitlines()
    assert lines[:5] == [
        "4 itemsets in at least 2 of 4 baskets (3 items).",
        "",
        "itemset      count  support",
        "bread            3    75.0%",
        "bread, milk      2    50.0%",
    ]
    assert lines[-1].startswith("These are the 2 most frequent.")
    assert shoal(*command, "-o", "out.csv").stdout.splitlines()[:5] == lines[:5]
    assert shoal(*command, "--show", 0).stdout.splitlines() == lines[:1]


def test_rules_are_shown_and_saved(shoal):
    result = shoal("rules", "in.csv", "--min-count", 2, "--min-confidence", 0.9, "-o", "out.json")
    assert result.stdout.splitlines()[-1].split() == [
        "milk",
        "bread",
        "2",
        "50.0%",
        "100.0%",
        "1.33",
    ]
    assert json.loads(Path("out.json").read_text()) == [
        {
            "antecedent": ["milk"],
            "consequent": ["bread"],
            "count": 2,
            "support": 0.5,
            "confidence": 1,
            "lift": pytest.approx(4 / 3),
            "leverage": 0.125,
        }
    ]


@pytest.mark.parametrize("measure", ["lift", "confidence", "support", "leverage"])
def test_the_example_rules_are_sorted_by_the_chosen_measure(shoal, examples, measure):
    flags = f"--min-support 0.02 --min-lift 2 --max-len 3 --max-consequent 1 --sort {measure}"
    shoal("rules", examples / "baskets.csv", *flags.split(), "-o", "out.parquet")
    rules = pl.read_parquet("out.parquet")
    assert rules[measure].is_sorted(descending=True)
    assert rules["lift"].min() >= 2
    assert rules["antecedent"].list.len().max() == 2
    assert rules["consequent"].list.len().max() == 1
    assert (["tomato sauce"], ["spaghetti"]) in rules.select("antecedent", "consequent").rows()


def test_order_lines_are_grouped_by_their_ids_as_text(shoal):
    Path("in.csv").write_text("Order,Day,Product\n007,a,tea\n07,a,tea\n7,a,tea\n7,b,jam\n")
    command = "itemsets", "in.csv", "--min-count", 1, "--item", "product", "--basket"
    assert "of 3 baskets" in shoal(*command, "order").stdout
    assert "of 4 baskets" in shoal(*command, "order,day").stdout
    assert "a basket is each Order, and an item each Product" in shoal(*command[:4]).stderr


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("itemsets --min-support 0.8", "The best support is 3/4 (75.0%), for bread."),
        ("rules --min-support 0.8", "The best support is 3/4"),
        ("rules --min-count 3", "No two items are together that often."),
        ("rules --min-count 2 --min-lift 2", "Lower --min-confidence or --min-lift."),
    ],
)
def test_an_empty_result_says_what_to_change(shoal, command, advice):
    assert advice in shoal(*command.split(), "in.csv").stdout
    shoal(*command.split(), "in.csv", "-o", "out.csv")
    assert pl.read_csv("out.csv")["support"].is_empty()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("itemsets --min-support 5", "For 5% give 0.05"),
        ("itemsets --min-count 1 --max-results 2", "--max-len"),
        ("rules --min-count 1 --min-confidence 80", "--min-confidence must be"),
        ("rules --min-count 1 --basket milk", "If each line is a basket, name no columns"),
    ],
)
def test_a_bad_request_names_the_flags_and_writes_nothing(shoal, command, message):
    assert message in shoal(*command.split(), "in.csv", "-o", "out.csv", status=2).stderr
    assert not Path("out.csv").exists()


def test_names_are_never_markup_or_escapes(shoal):
    Path("in.csv").write_text('[red]a[/blue],\x1b[2Jb,:smile:,"c,d"\n' * 2)
    shown = shoal("itemsets", "in.csv", "--min-count", 1, "--max-len", 1).stdout
    assert all(name in shown for name in ("[red]a[/blue]", r"\x1b[2Jb", ":smile:", '"c,d"'))
    Path("in.csv").write_text("[red]a[/blue],\x1b[2Jb\n1,2\n")
    refused = shoal("rules", "in.csv", "--basket", "x", "--item", "y", status=2).stderr
    assert r"[red]a[/blue], \x1b[2Jb" in refused


def test_the_command_has_the_library_s_limit():
    assert MAX_RESULTS == DEFAULT_MAX_RESULTS
