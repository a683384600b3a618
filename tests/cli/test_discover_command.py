from pathlib import Path

import numpy as np
import polars as pl
import pytest


@pytest.fixture(autouse=True)
def _people(shoal):
    """In the north, owners of dogs walk. In the south, owners of cats do."""
    random = np.random.default_rng(0)
    region = random.choice(["north", "south", "west"], 900, p=[0.5, 0.3, 0.2])
    pet = random.choice(["cat", "dog"], 900)
    walks = np.where(
        region == "west", random.random(900) < 0.5, (pet == "dog") == (region == "north")
    )
    cells = {"region": region, "pet": pet, "travel": np.where(walks, "walk", "[red]drive")}
    pl.DataFrame(cells).write_csv("people.csv")


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines() if line]


def test_no_threshold_gives_a_shortlist_and_its_settings_and_saves_all(shoal, examples):
    shown = lines(shoal("rules", examples / "baskets.csv", "-o", "out.parquet"))
    rules = pl.read_parquet("out.parquet")
    assert shown[0].startswith(f"{rules.height} significant rules in 5,000 baskets")
    assert shown[1] == "baskets with also have count of confidence base rate lift"
    assert rules.height > 20
    assert shown[22].startswith(f"To read the first: Of {rules['antecedent_count'][0]:,} baskets")
    assert "of up to 3 items, each in at least 10 baskets" in shown[23]
    assert "`" not in "".join(shown)


def test_an_outcome_is_explained_within_each_group(shoal):
    shown = lines(
        shoal("rules", "people.csv", "--outcome", "travel", "--by", "region", "-o", "o.csv")
    )
    assert shown[0] == "4 significant rules in 900 rows (3 groups)."
    assert shown[1].startswith("Base rates: travel=")
    assert shown[4] == "Nothing is significant in: west."
    assert {" ".join(line.split()[:3]) for line in shown[6:10]} == {
        *("north pet=dog travel=walk", "north pet=cat travel=[red]drive"),
        *("south pet=cat travel=walk", "south pet=dog travel=[red]drive"),
    }
    assert pl.read_csv("o.csv")["group"].to_list() == ["north", "north", "south", "south"]


def test_groups_can_be_mined_with_thresholds(shoal):
    flags = "--by region --min-count 5 --min-confidence 1 -o out.csv"
    shown = lines(shoal("rules", "people.csv", *flags.split()))
    assert [line for line in shown if line.startswith("region = ")][-1] == "region = west"
    assert pl.read_csv("out.csv")["group"].to_list() == ["north"] * 4 + ["south"] * 4


def test_nothing_significant_is_said_with_a_cure(shoal):
    shown = lines(shoal("rules", "people.csv", "--exclude", "travel", "-o", "out.csv"))
    assert shown[0] == "Nothing is significant in 900 rows (5 items)."
    assert "--min-count or --min-support" in shown[1]
    assert pl.read_csv("out.csv").shape == (0, 11)


@pytest.mark.parametrize("flags", ["", "--negative", "--min-count 10 --alpha 0.05"])
def test_tested_rules_can_be_sorted_by_their_adjusted_p_value(shoal, flags):
    shoal("rules", "people.csv", *flags.split(), "--sort", "p_adjusted", "-o", "out.parquet")
    p_values = pl.read_parquet("out.parquet")["p_adjusted"]
    assert len(p_values) > 1
    assert p_values.is_sorted()


def test_values_of_one_attribute_are_not_shown_as_rarely_together(shoal):
    pl.read_csv("people.csv").write_csv("baskets.txt", include_header=False)
    shown = lines(shoal("rules", "baskets.txt", "--layout", "baskets", "--negative"))
    assert shown[2].startswith("Not shown are the 5 that never meet.")
    assert {" ".join(line.split()[:2]) for line in shown[4:6]} == {"[red]drive dog", "cat walk"}


def test_small_baskets_are_said_to_repel_by_themselves(shoal):
    Path("in.txt").write_text("tea,jam\ncoffee,jam\n" * 100 + "a,b\nc,d\ne,f\ng,h\ni,j\n")
    assert "only about 50% as often" in shoal("rules", "in.txt", "--negative").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--drop-redundant", "Give --min-support or --min-count too"),
        ("--min-count 5 --no-size-test", "--no-size-test is for rules with no threshold"),
        ("--min-count 5 --sort p_adjusted", "Give --alpha 0.05"),
        ("--by town", "no column 'town'"),
    ],
)
def test_a_flag_that_does_not_apply_is_refused(shoal, flags, message):
    assert message in shoal("rules", "people.csv", *flags.split(), status=2).stderr
