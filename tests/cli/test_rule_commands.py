from pathlib import Path

import polars as pl
import pytest

DRINKS = "tea,milk\n" * 30 + "black coffee,milk\n" * 28 + "black coffee,tea\n" * 2
PEOPLE = "age,fare\n8,low\n15,low\n34,full\n41,full\n52,full\n70,low\n"


@pytest.fixture(autouse=True)
def files(shoal):
    Path("in.csv").write_text(DRINKS)
    Path("people.csv").write_text(PEOPLE)


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines() if line]


def test_rules_can_be_narrowed_tested_and_measured(shoal, examples):
    flags = "--min-count 10 --consequent spaghetti --antecedent-has parmesan --ignore-items milk"
    flags += " --drop-redundant --alpha 0.05 --correction bh --measures zhang --sort p_value"
    shown = lines(shoal("rules", examples / "baskets.csv", *flags.split(), "-o", "out.parquet"))
    rules = pl.read_parquet("out.parquet")
    assert rules.columns[7:] == ["zhang", "p_value", "p_adjusted"]
    assert rules["p_value"].is_sorted()
    for left, right in rules.select("antecedent", "consequent").rows():
        assert ("parmesan" in left, "milk" in left, right) == (True, False, ["spaghetti"])
    assert shown[0].endswith("significant at 0.05 (Benjamini-Hochberg).")
    assert shown[2].endswith("lift zhang p_value p_adjusted")
    assert (
        lines(shoal("rules", examples / "baskets.csv", *flags.split(), "--show", 1))[3] == shown[3]
    )


def test_a_table_s_outcome_is_shown_with_its_base_rates(shoal):
    flags = "--layout table --edges age=18,65 --min-count 2 --consequent fare"
    assert lines(shoal("rules", "people.csv", *flags.split()))[1:] == [
        "Base rates: fare=full 50.0%, fare=low 50.0%.",
        "rows with also have count support confidence lift",
        "age=18 to 64 fare=full 3 50.0% 100.0% 2.00",
        "age=under 18 fare=low 2 33.3% 100.0% 2.00",
    ]


def test_itemsets_read_tables_and_headers_too(shoal):
    flags = "--layout table --bins 2 --exclude fare --min-count 1"
    shown = lines(shoal("itemsets", "people.csv", *flags.split()))
    assert shown[2:] == ["age=40 or more 3 50.0%", "age=under 40 3 50.0%"]
    flags = "--layout baskets --header --min-count 1"
    assert "of 59 baskets" in shoal("itemsets", "in.csv", *flags.split()).stdout


def test_the_four_negative_rules_of_a_pair_are_shown_as_one_row(shoal):
    shown = lines(shoal("rules", "in.csv", "--negative", "-o", "out.csv"))
    assert shown[1] == "They describe 1 pair that is rarely together."
    assert shown[3].startswith("black coffee tea 2 16.0 ")
    assert pl.read_csv("out.csv")["consequent_negated"].to_list() == [False, True, False, True]


def test_chosen_forms_are_shown_as_rules(shoal):
    shown = lines(shoal("rules", "in.csv", "--negative", "--forms", "not_y"))
    assert shown[2].startswith("tea not black coffee 30 50.0% 93.8% ")
    untested = shoal("rules", "in.csv", "--negative", "--no-test", "--min-confidence", 0.9)
    assert "significant" not in untested.stdout
    assert (
        "lower --min-expected"
        in shoal("rules", "in.csv", "--negative", "--min-expected", 99).stdout
    )


def test_a_recommendation_gives_its_reason(shoal):
    result = shoal("recommend", "in.csv", "black coffee", "cake", "-n", 1)
    assert lines(result)[2].startswith("milk black coffee 28 93.3% 0.97 ")
    assert "no basket had: cake" in result.stderr


def test_many_carts_are_saved_beside_their_items(shoal):
    Path("carts.txt").write_text("black coffee\ntea\n")
    shoal("recommend", "in.csv", "--carts", "carts.txt", "-n", 1, "-o", "out.parquet")
    picks = pl.read_parquet("out.parquet").select("cart", "cart_items", "item")
    assert picks.rows() == [(0, ["black coffee"], "milk"), (1, ["tea"], "milk")]


def test_integer_items_in_parquet_can_be_named(shoal):
    pl.DataFrame({"items": [[1, 2], [1, 2], [3]]}).write_parquet("in.parquet")
    assert lines(shoal("recommend", "in.parquet", 1))[2].startswith("2 1 2 100.0%")
    assert "1 rule in" in shoal("rules", "in.parquet", "--min-count", 1, "--consequent", 2).stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rules in.csv --min-count 1 --consequent coffee", "Did you mean 'black coffee'?"),
        ("rules in.csv --min-count 1 --sort size", "--sort must be one of"),
        ("rules in.csv --min-count 1 --correction bh", "as --alpha 0.05"),
        ("rules in.csv --min-count 1 --forms all", "Give --negative too"),
        ("rules in.csv --negative --drop-redundant", "--drop-redundant is not for --negative"),
        ("rules in.csv --negative --no-test --alpha 0.1", "either --alpha or --no-test"),
        ("rules people.csv --min-count 1 --layout table --bins age=1,2", "give --edges"),
        ("rules people.csv --min-count 1 --layout table --edges age=old", "--edges takes"),
        ("recommend in.csv", "either the items in a cart or a file of --carts"),
        ("recommend in.csv teas", "No basket has 'teas'. Did you mean 'tea'?"),
        ("recommend in.csv --carts people.csv -o people.csv", "would replace the input"),
    ],
)
def test_a_bad_request_names_the_cure(shoal, command, message):
    assert message in shoal(*command.split(), status=2).stderr


def test_carts_may_use_any_separator_though_items_hold_spaces(shoal):
    Path("carts.txt").write_text("black coffee;tea\n")
    shoal("recommend", "in.csv", "--carts", "carts.txt", "-o", "out.csv")
    assert pl.read_csv("out.csv")["item"].to_list() == ["milk"]


def test_an_infinite_measure_stays_the_greatest_in_json(shoal):
    Path("sure.csv").write_text("tea,milk\ntea,milk\nmilk\njam\n")
    shoal("rules", "sure.csv", "--min-count", 2, "--sort", "conviction", "-o", "out.json")
    assert pl.read_json("out.json")["conviction"][0] > 1e308


def test_top_maximal_sets_state_the_threshold_that_makes_them_maximal(shoal):
    result = shoal("itemsets", "in.csv", "--kind", "maximal", "--top", 1, "--min-count", 3)
    assert "1 most frequent maximal itemset in at least 3 of 60" in result.stdout
