import json

import polars as pl
import pytest

from shoal import Baskets, association_rules
from shoal.errors import InputError, ShoalWarning

pytestmark = pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")

ITEMS = ["bread", "jam", "milk", "tea"]
BASKETS = [[ITEMS[(n + step) % 4] for step in range(1 + n % 3)] for n in range(24)]
PAIRS = [(n + 1, item) for n, items in enumerate(BASKETS) for item in items]

SALES = """Invoice,StockCode,Description,Qty,Shop
1,10a,Tea,1,north
1,20,Jam,2,north
1,POST,Postage,1,north
2,10A,Tea,1,south
2,30,Jam,1,south
3,10A,,1,north
3,40,,1,north
C4,10A,damaged,-1,south
"""


def lines(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def marked(yes, no):
    return [[yes if item in items else no for item in ITEMS] for items in BASKETS]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        return Baskets.read(tmp_path / "in.csv", **options)

    return read


def contents(baskets):
    items, starts = baskets.vocabulary.labels.gather(baskets.rows.codes), baskets.rows.starts
    return [sorted(items[starts[n] : starts[n + 1]]) for n in range(len(baskets))]


LAYOUTS = {
    "a basket a line": lines(*BASKETS),
    "padded with NA": lines(*([*items, "NA", "NA"][:3] for items in BASKETS)),
    "padded under names": lines(["V1", "V2", "V3"], *([*items, "", ""][:3] for items in BASKETS)),
    "order lines": lines(["order_id", "product"], *PAIRS),
    "with other columns": lines(["SKU", "Town", "TXN"], *((i, "Rome", n) for n, i in PAIRS)),
    "under unknown names": lines(["listener", "band"], *PAIRS),
    "with no header": lines(*PAIRS),
    "by customer and day": lines(
        ["Member", "Date", "Item"], *((n % 6, f"2024-01-0{1 + n // 6}", i) for n, i in PAIRS)
    ),
    "one-hot": lines(ITEMS, *marked(1, 0)),
    "as NumPy saves it": lines(ITEMS, *marked("1.000e+00", "0.000e+00")),
    "true and false": lines(ITEMS, *marked(True, False)),
    "crosses": lines(["who", *ITEMS], *([f"p{n}", *row] for n, row in enumerate(marked("x", "")))),
    "joined in a cell": lines(
        ["order", "items"], *((n, ";".join(b)) for n, b in enumerate(BASKETS))
    ),
    "lists in a cell": lines(["n", "bought"], *((n, f'"{b}"') for n, b in enumerate(BASKETS))),
    "JSON Lines": "\n".join(json.dumps({"n": n, "bought": b}) for n, b in enumerate(BASKETS)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_recognised(read, layout):
    assert sorted(contents(read(LAYOUTS[layout]))) == sorted(map(sorted, BASKETS))


@pytest.mark.parametrize(
    "text",
    [
        "sky,play\n" + "sunny,no\nrain,yes\nsunny,yes\n" * 2,
        "kids,pet\n" + "0,cat\n1,dog\n2,cat\n" * 4,
        "q1,q2\n" + "low,low\nlow,high\nhigh,low\n" * 4,
        "1.5,2\n2.5,3\n3.5,1\n",
        "order,product,town\n" + lines(*((n, "tea", "Rome") for n in range(9))),
    ],
)
def test_a_table_of_attributes_is_recognised_aloud(read, text):
    with pytest.warns(ShoalWarning, match="as a table"):
        assert read(text).columns


@pytest.mark.parametrize(
    "text",
    ["a,b\nc,d\nc,e\n", "a,b\n" * 30, "1 2\n1 3\n1 4\n" * 9, lines(*(("x", n) for n in range(30)))],
)
def test_baskets_of_one_size_are_not_taken_for_a_table(read, text):
    assert contents(read(text)) == [
        sorted(line.split()) for line in text.replace(",", " ").splitlines()
    ]


def test_bare_whole_numbers_need_a_decision(read):
    text = lines(*((n // 3, 100 + n % 7) for n in range(30)))
    with pytest.raises(InputError, match="Give the `layout`"):
        read(text)
    assert [len(read(text, layout=layout)) for layout in ("baskets", "orders")] == [30, 10]


def test_an_order_with_no_plain_product_column_needs_a_decision(read):
    with pytest.raises(InputError, match="Name the `item` among: order, thing, colour"):
        read("order,thing,colour\n1,hat,red\n1,cap,red\n")


def test_found_order_lines_have_names_and_no_returns(read):
    with pytest.warns(
        ShoalWarning, match="each Invoice, and an item each StockCode, named by Desc"
    ):
        baskets = read(SALES)
    assert contents(baskets) == [["Jam (20)", "Postage", "Tea"], ["Jam (30)", "Tea"], ["40", "Tea"]]


def test_named_columns_are_taken_as_they_lie(read):
    columns = {"basket": "invoice", "item": "stock code"}
    with pytest.warns(ShoalWarning, match="`names=Description`|`quantity=Qty`"):
        assert contents(read(SALES, **columns))[1:] == [["10A", "30"], ["10A", "40"], ["10A"]]
    assert len(read(SALES, **columns, quantity="qty")) == 3
    assert contents(read(SALES, **columns, case_sensitive=True))[0] == ["10a", "20", "POST"]


@pytest.mark.parametrize("fee", ["POST", "postage"])
def test_an_item_is_ignored_by_its_code_or_its_name(read, fee):
    assert contents(read(SALES, ignore_items=[fee]))[0] == ["Jam (20)", "Tea"]


def test_each_basket_knows_its_group(read):
    baskets = read(SALES, by="shop")
    assert (baskets.groups.name, baskets.groups.to_list()) == ("Shop", ["north", "south", "north"])
    assert contents(baskets.take([2, 1])) == [["40", "Tea"], ["Jam (30)", "Tea"]]
    table = read("sex,pet\nf,cat\nm,dog\n", by="sex", layout="table")
    assert (list(table.columns), table.groups.to_list()) == (["pet"], ["f", "m"])


def test_a_column_s_name_is_never_a_pattern(read):
    baskets = read("*,^a$,^b$\n1,tea,n\n1,jam,n\n", basket="*", item="^a$", by="^b$")
    assert (contents(baskets), baskets.groups.to_list()) == ([["jam", "tea"]], ["n"])


@pytest.mark.parametrize("method", ["save", "report"])
def test_a_result_is_never_written_over_its_input(tmp_path, method):
    path = tmp_path / {"save": "in.csv", "report": "in.html"}[method]
    path.write_text("tea,jam\n")
    rules = association_rules(Baskets.read(path), min_count=1).sort("lift")
    with pytest.raises(InputError, match="would replace the input"):
        getattr(rules, method)(path)


def test_a_basket_in_two_groups_is_divided():
    frame = pl.DataFrame({"order": [1, 1, 2], "product": list("abc"), "shop": ["n", "s", None]})
    with pytest.warns(ShoalWarning, match="adds 1 basket"):
        assert Baskets.from_long(frame, by="shop").groups.to_list() == ["n", "s", None]


def test_a_number_has_one_spelling_when_it_is_not_binned(read):
    baskets = read("n,doors\n1,2\n1.0,3\n2.50,5+\n", bins=None)
    assert baskets.columns == {"n": ["n=1", "n=2.5"], "doors": ["doors=2", "doors=3", "doors=5+"]}


def test_items_that_are_spelled_as_cells_make_a_column(read):
    baskets = read("age=old,pay=low\nage=old,pay=low,x\npay=high\n")
    rules = association_rules(baskets, min_count=2, consequent="Pay").to_polars()
    assert rules["consequent"].to_list() == [["pay=low"]]


@pytest.mark.parametrize("options", [{"basket": "a", "bins": 2}, {"layout": "onehot", "item": "a"}])
def test_settings_of_two_layouts_are_refused(read, options):
    with pytest.raises(InputError, match="Give only those of one layout"):
        read("a,b\n1,0\n", **options)


@pytest.mark.parametrize(
    ("name", "n_baskets", "n_items"),
    [
        ("baskets/member_orders.csv", 14_963, 167),
        ("baskets/mushroom.dat.gz", 8_124, 119),
        ("tables/titanic.csv", 2_201, 10),
        ("tables/diabetes.csv", 768, 34),
    ],
)
def test_public_files_need_no_settings(data, name, n_baskets, n_items):
    baskets = Baskets.read(data / name)
    assert (len(baskets), baskets.n_items) == (n_baskets, n_items)


ORDERS = [(f"A{100 + n}", f"2024-01-{1 + n // 3:02}", item) for n, item in PAIRS]
UNTIDY = {
    "each item in its own column": lines(ITEMS, *([i * (i in b) for i in ITEMS] for b in BASKETS)),
    "and an id before them": lines(
        ["id", *ITEMS], *([n, *(i * (i in b) for i in ITEMS)] for n, b in enumerate(BASKETS))
    ),
    "a name before each basket": lines(*([f"P{n}x", *b] for n, b in enumerate(BASKETS))),
    "and a header above": lines(
        ["Who", "First", "Second", "Third"],
        *([f"P{n}x", *b, "", ""][:4] for n, b in enumerate(BASKETS)),
    ),
    "a date before each basket": lines(
        *([f"{1 + n // 9}/1/2000", *b] for n, b in enumerate(BASKETS))
    ),
    "as in a textbook": "".join(f"T{n}: {', '.join(b)}\n" for n, b in enumerate(BASKETS)),
    "a pivot table": lines(
        ["Order", *ITEMS, "Grand Total"],
        *([n, *row, row.count(1)] for n, row in enumerate(marked(1, ""))),
        ["Grand Total", 12, 12, 12, 12, 48],
    ),
    "no header, and a quantity": lines(*((n, item, 1 + n % 2) for n, item in PAIRS)),
    "no header, and a date": lines(*ORDERS),
    "names in another language": lines(["Bon", "Dag", "Omschrijving"], *ORDERS),
    "each order named once": lines(
        ["Order", "Item"],
        *(("" if i else n, b[i]) for n, b in enumerate(BASKETS) for i in range(len(b))),
    ),
    "subtotals": "Order,Item,Qty\n"
    + "".join(
        lines(*((n, item, 1) for item in b), (f"{n} Total", "", len(b)))
        for n, b in enumerate(BASKETS)
    )
    + "Grand Total,,48\n",
}


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_exports_give_the_same_baskets_aloud(read, form):
    with pytest.warns(ShoalWarning):
        assert sorted(contents(read(UNTIDY[form]))) == sorted(map(sorted, BASKETS))


def test_lines_with_no_order_among_whole_orders_join_none(read):
    assert contents(read("Order,Item\n1,tea\n1,jam\n,milk\n2,tea\n")) == [["jam", "tea"], ["tea"]]


def test_repeated_measures_are_not_order_lines(read):
    rows = ((n, dose, n % 3) for n in range(30) for dose in ("low", "mid", "high"))
    assert list(read(lines(["rat", "dose", "score"], *rows)).columns) == ["rat", "dose", "score"]


def test_the_header_of_order_lines_alone_is_no_basket(read):
    with pytest.raises(InputError, match="column names but no rows"):
        read("OrderID,Product\n")
