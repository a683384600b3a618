import shlex
from pathlib import Path

import pytest
from PIL import Image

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


def test_a_line_break_in_an_argument_is_spelled_for_the_shell(shoal, read):
    Path("t.csv").write_text('x,"it\'s\nhere"\n1,2\n2,3\n9,4\n')
    shoal("cluster", "t.csv", "-k", 2, "--exclude", "it's\nhere", "--report", "r.html")
    assert r"--exclude $'it\'s\nhere' --report" in read(Path("r.html")).text


def test_a_run_that_writes_into_its_folder_of_pictures_can_be_repeated(shoal):
    for colour in "red", "tomato", "blue", "navy":
        Image.new("RGB", (8, 8), colour).save(f"{colour}.png")
    for _ in range(2):
        shoal("cluster", ".", "-k", 2, "-o", "groups.csv", "--report", "r.html")
        assert len(Path("groups.csv").read_text().splitlines()) == 5


def test_a_report_in_a_folder_of_tables_is_not_data_and_a_table_there_is_kept(shoal):
    Path("a.csv").write_text("x\n1.5\n2.5\n9.5\n")
    for _ in range(2):
        assert "in 3 rows" in shoal("cluster", ".", "-k", 2, "--report", "r.html").stdout
    assert "would replace the input" in shoal("cluster", ".", "-o", "a.csv", status=2).stderr


@pytest.mark.parametrize("command", [["cluster", "-k", 2, "--save"], ["rules", *READING, "-o"]])
def test_the_page_names_none_of_the_users_folders(command, shoal, read, tmp_path):
    folder = tmp_path / "secret-client"
    folder.mkdir()
    (folder / "orders.csv").write_text(LINES)
    shoal(*command, folder / "out.json", folder / "orders.csv", "--report", folder / "r.html")
    page = read(folder / "r.html")
    assert "orders.csv" in page.text
    assert "secret-client" not in page.html
