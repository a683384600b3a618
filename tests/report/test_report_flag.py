import shlex
from pathlib import Path

import pytest

from tests.cli.conftest import shoal as shoal

LINES = "order,item,shop\n" + "".join(
    f"{order},{item},{shop}\n"
    for order, shop in enumerate("AB" * 60)
    for item in (["tea", "scone"] if order < 50 else ["Coffee" if order == 99 else "coffee"])
)
READING = ["--basket", "order", "--item", "item"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["rules", "my orders.csv", *READING, "--no-size-test", "--outcome", "tea"],
        ["rules", "my orders.csv", *READING, "--min-count", "5", "--sort", "confidence"],
        ["itemsets", "--top", "3", *READING, "--header", "--", "-orders.csv"],
        ["cluster", "my orders.csv", "-k", "2", "--columns", "item", "--columns", "shop"],
    ],
)
def test_the_command_on_the_page_makes_the_same_page(arguments, shoal, read):
    for name in "my orders.csv", "-orders.csv":
        Path(name).write_text(LINES)
    path = Path("it's.html")
    assert "A report in it's.html" in shoal(arguments[0], "--report", path, *arguments[1:]).stderr
    page = read(path)
    path.unlink()
    command = page.text.partition("To repeat it")[2].partition("Made by Shoal")[0]
    shoal(*shlex.split(command)[1:])
    assert read(path).html == page.html
    assert "--case-sensitive" in page.text


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--min-count", 5, "--min-confidence", 0.9], "with confidence at least 90%"),
        (["--negative", "--min-expected", 5], "significant at 0.05"),
    ],
)
def test_rules_mined_in_each_group_are_listed_by_group(flags, words, shoal, read):
    Path("orders.csv").write_text(LINES)
    shoal("rules", "orders.csv", *READING, "--by", "shop", *flags, "--report", "r.html")
    page = read(Path("r.html"))
    assert list(page.tables) == ["rules"]
    assert {row[0] for row in page.tables["rules"]} == {"Group", "A", "B"}
    assert words in page.text


@pytest.mark.parametrize("command", ["cluster", "rules", "itemsets"])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("r.pdf", "--report must end in .html"),
        ("no/r.html", "there is no folder"),
        ("empty.html", "would replace the input"),
    ],
)
def test_the_destination_is_checked_before_the_input_is_read(command, name, message, shoal):
    Path("empty.html").write_text("")
    assert message in shoal(command, "empty.html", "--report", name, status=2).stderr
