import pytest

from shoal import read_table
from shoal.errors import ShoalWarning

ROWS = "who;n;x\n" + "".join(f"p{n};{n};{n},5\n" for n in range(10))


@pytest.mark.parametrize(
    "footer",
    [";45;50", ";;50,0", "Summe;45;50", "Total (10 rows);45;", "Total;45;50\nAverage;4,5;5"],
)
def test_rows_that_sum_up_the_others_are_skipped(saved, footer):
    with pytest.warns(ShoalWarning, match="Skipped the last row"):
        assert read_table(saved(f"{ROWS}{footer}\n"))["n"].to_list() == list(range(10))


@pytest.mark.parametrize("last", [";45;51", "p10;45;50", "Totally;45;50"])
def test_a_large_last_row_is_data(saved, last):
    assert read_table(saved(f"{ROWS}{last}\n"))["n"].to_list() == [*range(10), 45]


SALES = {"North": [("tea", 3), ("jam", 4)], "East": [("tea", 1), ("jam", 8), ("oil", 2)]}
SALES["West"] = [("oil", 5), ("tea", 6)]


@pytest.mark.parametrize(
    "heading",
    [
        "{} Total,",
        "Total {},",
        "{} subtotal:,",
        "Subtotal,",
        "Total,",
        "{},Total",
        ",Subtotal",
        ",",
    ],
)
@pytest.mark.parametrize("ending", ["", "Grand Total,,29\n", "\nSource: the till\n"])
@pytest.mark.filterwarnings("ignore:Skipped (1 line at the end|the last row)")
def test_subtotals_are_skipped_however_they_are_headed(saved, heading, ending):
    text = "shop,item,n\n"
    for shop, rows in SALES.items():
        text += "".join(f"{shop},{item},{n}\n" for item, n in rows)
        text += f"{heading.format(shop)},{sum(n for _, n in rows)}\n"
    with pytest.warns(ShoalWarning, match="3 rows of subtotals"):
        assert read_table(saved(text + ending))["n"].to_list() == [3, 4, 1, 8, 2, 5, 6]


@pytest.mark.parametrize(
    "text",
    [
        "order,item,n\n1,Tea,1\n1,Jam,1\n2,Colgate,1\n2,Colgate Total,1\n",
        "order,item,n\n1,Total,7\n1,Esso,1\n2,Total,5\n2,Shell,2\n3,Total,1\n",
        "order,item,n\n1,50,1\n,51,1\n2,50,1\n3,51,1\n,52,2\n",
    ],
)
def test_rows_that_only_look_like_subtotals_are_data(saved, text):
    assert read_table(saved(text)).height == text.count("\n") - 1
