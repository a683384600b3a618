"""A table, order lines and baskets give one result in each of the forms that people save."""

import csv
import io
from datetime import date

import pytest

from shoal import Baskets, read_table
from shoal.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")

ITEMS = ["whole milk", "café", "tea, green", "jam"]
BASKETS = [[ITEMS[(n + step) % 4] for step in range(1 + n % 3)] for n in range(24)]
LINES = [["OrderID", "Product", "Quantity", "Price"]] + [
    [f"{n:03d}", item, 1 + n % 2, 1234.5 + n] for n, items in enumerate(BASKETS) for item in items
]
TABLE = [["Drink", "Joined", "Spend", "Visits"]] + [
    [ITEMS[n % 4], date(2024, 1, 1 + n), None if n == 3 else 750.5 * n - 900, n * 150]
    for n in range(24)
]


def text(rows, delimiter=",", end="\n", **style):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator=end, **style).writerows(rows)
    return file.getvalue()


def respelled(rows, kind, spell):
    return [[spell(cell) if isinstance(cell, kind) else cell for cell in row] for row in rows]


def shouting_once(rows):
    return [*rows[:-1], [cell.upper() if cell in ITEMS else cell for cell in rows[-1]]]


def european(number):
    return f"{number:,.2f} €".translate(str.maketrans(",.", ".,"))


CELLS = {
    "clean": lambda rows: rows,
    "a title": lambda rows: [["Sales in March"], [], *rows],
    "empty rows": lambda rows: [[], *rows[:5], [None] * 4, *rows[5:], [None] * 4],
    "empty columns": lambda rows: [[None, *row, None] for row in rows],
    "stray spaces": lambda rows: respelled(rows, str, " {} ".format),
    "another case": shouting_once,
    "loose accents": lambda rows: respelled(rows, str, lambda cell: cell.replace("é", "e\u0301")),
    "dollars": lambda rows: respelled(rows, float, "${:,.2f}".format),
    "euros": lambda rows: respelled(rows, float, european),
    "percent": lambda rows: respelled(rows, float, "{}%".format),
    "words for gaps": lambda rows: respelled(rows, type(None), lambda _: "N/A"),
    "day first": lambda rows: respelled(rows, date, "{:%d/%m/%Y}".format),
    "month names": lambda rows: respelled(rows, date, "{:%b %d, %Y}".format),
}
TEXTS = {
    "semicolons": lambda rows: text(respelled(rows, float, european), ";"),
    "tabs": lambda rows: text(rows, "\t"),
    "byte-order mark and CRLF": lambda rows: "\ufeff" + text(rows, end="\r\n"),
    "CR": lambda rows: text(rows, end="\r"),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "a space after separators": lambda rows: text(rows, "|").replace("|", "| "),
    "a hint of the separator": lambda rows: "sep=;\n" + text(rows, ";"),
}


@pytest.fixture(
    params=[(form, kind) for form in CELLS for kind in ("csv", "xlsx")]
    + [(t, None) for t in TEXTS],
    ids=str,
)
def save(request, saved, workbook):
    form, kind = request.param
    if kind is None:
        return lambda rows: saved(TEXTS[form](rows))
    write = workbook if kind == "xlsx" else lambda rows: saved(text(rows))
    return lambda rows: write(CELLS[form](rows))


def test_a_table(save):
    frame = read_table(save(TABLE))
    assert frame.columns == TABLE[0]
    assert list(map(list, frame.with_columns(frame["Joined"].dt.date()).rows())) == TABLE[1:]


@pytest.mark.parametrize("rows", [BASKETS, LINES], ids=["baskets", "order lines"])
def test_baskets(save, rows):
    baskets = Baskets.read(save(rows))
    items = baskets.vocabulary.labels.gather(baskets.rows.codes).to_list()
    starts = baskets.rows.starts
    assert [items[starts[n] : starts[n + 1]] for n in range(len(baskets))] == BASKETS


def test_order_lines_whose_products_were_lost_are_refused(saved):
    rows = [LINES[0], *([order, None, *others] for order, _, *others in LINES[1:])]
    with pytest.raises(InputError, match=r"'Product' .* is empty"):
        Baskets.read(saved(text(rows)))
