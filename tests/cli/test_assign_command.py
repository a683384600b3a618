from pathlib import Path

import polars as pl
import pytest


def test_the_file_that_made_a_model_gets_the_same_output(shoal, examples):
    shoal("cluster", examples / "penguins.csv", "--save", "m.json", "-o", "first.csv")
    result = shoal("assign", "m.json", examples / "penguins.csv", "-o", "second.csv")
    assert Path("first.csv").read_text() == Path("second.csv").read_text()
    assert ["2", "68", "19.8%", "19.8%"] in [line.split() for line in result.stdout.splitlines()]


def test_a_hierarchy_says_how_well_its_centres_agree(shoal, examples):
    result = shoal("cluster", examples / "penguins.csv", "--method", "ward", "--save", "m.json")
    assert "centres agree with the labels on 100.0% of the rows" in result.stderr


def test_a_model_remembers_what_stands_for_a_gap(shoal):
    Path("in.csv").write_text("x\n1\n2\n3\n999\n50\n51\n")
    shoal("cluster", "in.csv", "-k", 2, "--missing", 999, "--save", "m.json")
    Path("new.csv").write_text("x\n999\n49\n")
    assert shoal("assign", "m.json", "new.csv", "-o", "-").stdout == "x,cluster\n999,0\n49,1\n"


def test_a_model_of_customers_takes_order_lines(shoal):
    lines = [f"old{n},2024-01-0{n + 1},10" for n in range(5)]
    lines += [f"new{n},2024-06-0{day},{200 + n}" for n in range(3) for day in (1, 2, 3)]
    Path("in.csv").write_text("\n".join(["who,when,paid", *lines]))
    names = "--customer", "who", "--date", "when", "--amount", "paid"
    result = shoal("cluster", "in.csv", "--rfm", *names, "--save", "m.json", "-o", "first.csv")
    assert result.stdout.startswith("2 segments in 8 customers")
    assert pl.read_csv("first.csv").row(-1) == ("new2", 0, 3, 606, 1)
    assert shoal("assign", "m.json", "in.csv", "-o", "-").stdout == Path("first.csv").read_text()
    Path("summed.csv").write_text("Spend,Recency,Frequency\n606,0,3\n")
    assert shoal("assign", "m.json", "summed.csv", "-o", "-").stdout.endswith("606,0,3,1\n")


def test_swapped_arguments_and_a_result_over_the_model_are_refused(shoal):
    Path("in.csv").write_text("x\n1\n2\n")
    shoal("cluster", "in.csv", "-k", 2, "--save", "m.json", "--save-rows")
    assert (
        "in.csv is not a whole Shoal model" in shoal("assign", "in.csv", "m.json", status=2).stderr
    )
    assert (
        "replace the input" in shoal("assign", "m.json", "in.csv", "-o", "m.json", status=2).stderr
    )


@pytest.mark.parametrize(("usual", "other", "doubtful"), [("EU", "APAC", "NA"), ("+", "0+", "-")])
def test_a_category_that_looks_like_a_gap_is_known_in_a_row_alone(shoal, usual, other, doubtful):
    kinds = [usual] * 9 + [other] * 6 + [doubtful] * 3
    Path("in.csv").write_text("id,kind\n" + "".join(f"{n},{it}\n" for n, it in enumerate(kinds)))
    shoal("cluster", "in.csv", "-k", 3, "--categorical", "kind", "--save", "m.json")
    Path("new.csv").write_text(f"id,kind\n7,{doubtful}\n")
    assert shoal("assign", "m.json", "new.csv", "-o", "-").stdout.endswith(f"{doubtful},2\n")
    as_gap = shoal("assign", "m.json", "new.csv", f"--missing={doubtful}", "-o", "-")
    assert as_gap.stdout.endswith(f"{doubtful},0\n")


def test_a_model_that_is_refused_costs_no_other_result(shoal):
    Path("in.csv").write_text("x,y\n1,1\n2,2\n9,9\n")
    saving = "cluster", "in.csv", "-k", 2, "--save", "m.json", "-o", "out.csv"
    assert "--save-rows" in shoal(*saving, "--method", "medoids", status=2).stderr
    assert "--metric must be" in shoal(*saving, "--metric", "euclid", status=2).stderr
    assert not Path("out.csv").exists()
    result = shoal(*saving, "--report", "page.html", status=2)
    assert "give away 1 row" in " ".join(result.stderr.split())
    assert result.stdout.startswith("2 segments in 3 rows")
    assert pl.read_csv("out.csv")["cluster"].to_list() == [0, 0, 1]
    assert Path("page.html").exists()
    assert not Path("m.json").exists()


def test_a_model_is_saved_under_another_name_for_a_metric_with_means(shoal):
    Path("in.csv").write_text("x,y\n1,1\n2,2\n8,8\n9,9\n")
    shoal("cluster", "in.csv", "-k", 2, "--metric", "minkowski", "--save", "m.json")
    assert shoal("assign", "m.json", "in.csv", "-o", "-").stdout.count(",1\n") == 2


def test_every_column_that_is_lacking_is_named(shoal):
    Path("in.csv").write_text("x,y,z\n1,1,1\n2,2,2\n9,9,9\n")
    shoal("cluster", "in.csv", "-k", 2, "--save", "m.json", "--save-rows")
    Path("new.csv").write_text("Y,w\n1,1\n")
    assert "needs the columns x, z," in shoal("assign", "m.json", "new.csv", status=2).stderr
