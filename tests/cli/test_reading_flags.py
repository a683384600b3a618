from pathlib import Path

import pytest
from typer.testing import CliRunner

from shoal import read_table
from shoal.cli.app import app

ORDERS = """order;code;description;qty
1;7;Thé;1
1;8;Jam;1
1;9;Fee;1
2;7;thé;1
2;8;Jam;1
3;8;Jam;-1
"""


@pytest.fixture(autouse=True)
def files(shoal):
    Path("orders.csv").write_text(ORDERS, encoding="cp1252")
    Path("people.csv").write_text("age,pet\n" + "10,cat\n70,dog\n" * 3)


def test_the_flags_of_order_lines_reach_the_reader(shoal):
    flags = "--basket order --item code --names description --quantity qty --ignore-items 9"
    command = "itemsets", "orders.csv", "--min-count", 1, *flags.split()
    assert "Name its --encoding" in shoal(*command, status=2).stderr
    shoal(*command, "--encoding", "cp1252", "-o", "out.xlsx")
    found = read_table("out.xlsx", columns=["itemset", "support"])
    assert found.rows() == [(["Jam"], 1), (["Jam", "Thé"], 1), (["Thé"], 1)]


def test_a_dash_is_standard_input():
    result = CliRunner().invoke(app, ["itemsets", "-", "--top", "1", "-o", "-"], input="a,b\na\n")
    assert result.stdout.splitlines()[1] == '"[""a""]",2,1.0'


def test_a_cart_may_be_in_any_case_and_come_from_a_table(shoal):
    assert "age=10" in shoal("recommend", "people.csv", "PET=Cat").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--edges age=65,18", "--edges takes a column and numbers that ascend"),
        ("--bins 1", "--bins takes a number above 1"),
        ("--bins pet=3", "set its --bins to none"),
        ("--layout baskets --keep-gaps", "The --layout must be table for --bins and --keep-gaps"),
        ("--report people.csv", "would replace the input"),
        ("-o same.csv --report same.csv", "Two results would be written"),
    ],
)
def test_a_bad_flag_is_named(shoal, flags, message):
    assert message in shoal("itemsets", "people.csv", "--top", 1, *flags.split(), status=2).stderr
