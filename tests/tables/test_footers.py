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
        "film,stars\nTotal Recall,4\nAlien,5\nHeat,3\n",
        "grade,n\nBelow Average,4\nGood,5\n",
        "item,n\nColgate,2\nColgate,1\nColgate Total,1\n",
        "fuel,n\nEsso,1\nTotal,1\nShell,1\nTotal,1\nBP,0\nEsso,2\nTotal,2\nBP,1\n",
        "entry,paid\nSubtotal,20\nTax,2\nPost,5\nSubtotal,30\nTax,3\nPost,5\n",
        "a,b\n1,1\n2,2\n,3\n3,2\n4,1\n,3\n",
        "a,b\n" + "1,5\n,2\n" * 3 + "1,1\n2,2\n,3\n" * 6,
        "a,b\n" + "1,0\n2,0\n,0\n" * 6,
        "fuel,n\n" + "BP,5\nTotal,2\n" * 3 + "BP,1\nEsso,2\nTotal,3\n" * 4,
    ],
)
def test_rows_that_only_look_like_subtotals_are_data(saved, text):
    assert read_table(saved(text)).height == text.count("\n") - 1


def test_a_row_with_no_id_is_kept_among_subtotals_with_no_heading(saved):
    text = "id,item,n\n1,tea,1\n,jam,4\n,,5\n" + "2,tea,2\n3,oil,5\n,,7\n" * 4
    with pytest.warns(ShoalWarning, match="5 rows of subtotals .* such as '5'"):
        assert read_table(saved(text))["n"].to_list() == [1, 4, *[2, 5] * 4]


@pytest.mark.parametrize("row", ["Subtotal,,9", "SUB-TOTAL,all,7", ",Sub total,7"])
def test_a_lone_subtotal_is_skipped_wherever_it_stands(saved, row):
    text = f"shop,item,n\nA,tea,3\nA,jam,4\n{row}\n" + "Subway,oil,1\n" * 20
    with pytest.warns(ShoalWarning, match="1 row of subtotals"):
        assert read_table(saved(text))["n"].to_list() == [3, 4, *[1] * 20]


def test_a_guess_at_serial_dates_is_told(saved):
    with pytest.warns(ShoalWarning, match="'created' as a spreadsheet's dates"):
        assert read_table(saved("created\n45322\n45323\n"))["created"][0].year == 2024


@pytest.mark.filterwarnings("ignore:Skipped 1 repeat")
def test_one_odd_group_does_not_hide_the_subtotals(saved):
    groups = [f"s{n},1\ns{n},2\ns{n} Total,3\n" for n in range(12)]
    text = "".join(["shop,n\n", *groups[:3], "shop,n\n", *groups[3:]])
    with pytest.warns(ShoalWarning, match="12 rows of subtotals"):
        assert read_table(saved(text))["n"].to_list() == [1, 2] * 12
