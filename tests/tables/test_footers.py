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
