from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/trace.md").read_text("utf-8").replace("<BLANKLINE>", "")


@pytest.fixture(autouse=True)
def exercises(tmp_path):
    (tmp_path / "points.csv").write_text("point,x,y\nA,1,1\nB,1,4\nC,4,1\nD,4,4\nE,8,1\n")
    (tmp_path / "baskets.txt").write_text(
        "bread,milk\nbread,butter,eggs,jam\nbutter,jam,milk,tea\nbread,butter,jam,milk\n"
        "bread,butter,milk,tea\n"
    )


@pytest.mark.parametrize(
    ("command", "first"),
    [
        ("cluster points.csv --init 1,1;4,4", "k-means: 5 rows"),
        ("rules baskets.txt --min-count 3 --min-confidence 0.8", "Apriori: 5 baskets"),
    ],
)
def test_the_command_prints_the_steps_in_the_manual(shoal, command, first):
    steps = MANUAL[MANUAL.index(first) :].partition("```")[0]
    assert steps in shoal(*command.split(), "--trace").stdout


@pytest.mark.parametrize(
    ("command", "step"),
    [
        ("cluster points.csv", "Choosing k"),
        ("cluster points.csv --method single --scale none", "Merge 1: A and B, at 3"),
        ("cluster points.csv --method medoids -k 2 --init build", "SWAP"),
        ("cluster points.csv --method medoids --metric gower", "--init build"),
        ("itemsets baskets.txt --min-count 2", "Level 3"),
        ("itemsets baskets.txt --min-count 2 --kind maximal", "not maximal"),
        ("itemsets baskets.txt --top 3", "--algorithm apriori"),
        ("rules baskets.txt --min-count 2", "Level 3"),
        ("rules baskets.txt --negative --no-test", "=> not {tea}"),
        ("rules baskets.txt", "--min-support"),
    ],
)
def test_steps_keep_out_of_the_result_and_do_not_change_it(shoal, command, step):
    plain, traced = (shoal(*command.split(), "-o", "-", *flag) for flag in ([], ["--trace"]))
    assert traced.stdout == plain.stdout
    assert traced.stderr.count(step) > plain.stderr.count(step)


def test_trace_rows_alone_asks_for_a_trace(shoal):
    assert "rows moved" in shoal("cluster", "points.csv", "-k", 2, "--trace-rows", 0).stdout
    refused = shoal("cluster", "points.csv", "--trace-rows", 500, status=2)
    assert "--trace-rows must be at most 200" in refused.stderr


def test_each_group_has_its_own_steps(shoal):
    Path("orders.csv").write_text("order,item,shop\n1,a,N\n1,b,N\n2,a,S\n2,c,S\n")
    flags = "--basket order --item item --by shop --min-count 1 --trace"
    lines = shoal("rules", "orders.csv", *flags.split()).stdout.splitlines()
    titles = [lines[place - 1] for place, line in enumerate(lines) if line.startswith("Apriori")]
    assert titles == ["shop = N", "shop = S"]
