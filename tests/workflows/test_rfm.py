from datetime import date

import polars as pl
import pytest

from shoal import rfm
from shoal.errors import InputError, ShoalWarning

LINES = """\
InvoiceNo,Description,Quantity,InvoiceDate,UnitPrice,CustomerID
1,tea,2,2024-03-01 09:00,0.1,007
1,jam,1,2024-03-01 09:00,0.1,007
2,urn,100,2024-03-02 10:00,50,7
3,tea,1,2024-03-02 11:00,3,7
C4,urn,-100,2024-03-08 12:00,50,7
5,tea,4,2024-03-09 23:00,2,
C6,jam,-1,2024-03-10 08:00,-4,8
C7,tea,-3,2024-03-11 08:00,0.1,007
"""


@pytest.fixture
def orders(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(LINES)
    return path


def with_notes(*arguments, **named):
    with pytest.warns(ShoalWarning) as caught:
        customers = rfm(*arguments, **named)
    return customers, "\n".join(str(warning.message) for warning in caught)


def test_returns_are_netted_and_are_no_purchases(orders):
    customers, notes = with_notes(orders)
    assert customers.columns == ["CustomerID", "recency", "frequency", "spend"]
    assert customers.rows() == [("007", 10, 1, 0.0), ("7", 9, 2, 3.0)]
    assert "CustomerID as `customer`, InvoiceDate as `date`, InvoiceNo as `order`" in notes
    assert "Left out 1 of 8 lines with no CustomerID." in notes
    assert "Left out 1 customer with returns but no purchase." in notes


def test_an_earlier_day_ignores_what_came_later(orders):
    customers, notes = with_notes(orders, as_of="2024-03-02")
    assert customers.rows() == [("007", 1, 1, 0.3), ("7", 0, 2, 5003.0)]
    assert "4 of 8 lines after 2024-03-02" in notes


def test_named_columns_of_a_frame_are_used_and_a_day_is_an_order():
    pd = pytest.importorskip("pandas")
    days = ["2024-01-01 09:00", "2024-01-01 17:00", "2024-01-05 08:00", "2024-01-06 08:00"]
    frame = pd.DataFrame({"a": [1.0, 1.0, 1.0, None], "b": days, "c": [5, None, 7, 9]})
    customers, notes = with_notes(frame, customer="a", date="b", amount="c")
    assert customers.rows() == [("1", 1, 2, 12.0)]
    assert "no value to add to spend in 1 line" in notes


def test_a_return_with_an_unsigned_amount_lowers_the_spend():
    cells = {"customer": ["A", "A"], "date": [date(2024, 1, 1)] * 2, "quantity": [3, -1]}
    customers, _ = with_notes(pl.DataFrame(cells | {"amount": [30, 10]}))
    assert customers["spend"].to_list() == [20]


@pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")
@pytest.mark.parametrize(
    ("dropped", "named", "message"),
    [
        (["CustomerID"], {}, "Name it with `customer`"),
        (["InvoiceDate"], {}, "Name it with `date`"),
        (["UnitPrice"], {}, "Name it with `amount`, or a unit's `price`"),
        ([], {"customer": "client"}, "no column 'client'"),
        ([], {"amount": "UnitPrice", "price": "Quantity"}, "Not both"),
        ([], {"as_of": "March"}, "`as_of` must be a date"),
        ([], {"as_of": date(2020, 1, 1)}, "No line of .* is a purchase"),
    ],
)
def test_what_is_missing_is_named(orders, dropped, named, message):
    pl.read_csv(orders, infer_schema=False).drop(dropped).write_csv(orders)
    with pytest.raises(InputError, match=message):
        rfm(orders, **named)


def test_the_retail_customer_who_sent_it_all_back(data):
    customers, _ = with_notes(data / "baskets" / "online_retail.csv.gz")
    assert customers.filter(CustomerID="16446").rows() == [("16446", 0, 2, 2.9)]


@pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")
def test_merged_cells_reach_from_one_part_into_the_next(tmp_path):
    orders = (f"{n},c{n % 2},2024-03-01,tea,5\n" + ",,,jam,1\n" * 40 for n in range(50))
    (path := tmp_path / "lines.csv").write_text(
        "Order,Customer,Date,Product,Amount\n" + "".join(orders)
    )
    assert rfm(path, memory="400kB").rows() == [("c0", 0, 25, 1125.0), ("c1", 0, 25, 1125.0)]
    with pytest.raises(InputError, match="is a purchase by a known customer"):
        rfm(path, memory="400kB", as_of="1990-01-01")


def test_lines_under_merged_cells_belong_to_the_order_above(tmp_path):
    path = tmp_path / "lines.csv"
    path.write_text(
        "Order,Customer,Date,Product,Amount\n"
        "1,Ann,2024-03-01,tea,5\n,,,jam,7\n2,Bo,2024-03-04,tea,5\n,,,milk,1\n,,,jam,7\n"
    )
    with pytest.warns(ShoalWarning, match="Took"):
        assert rfm(path).rows() == [("Ann", 3, 1, 12.0), ("Bo", 0, 1, 13.0)]
