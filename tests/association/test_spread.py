"""Baskets in parts give what the same baskets give in memory, row for row."""

import json
import tempfile
import warnings
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from shoal import (
    Baskets,
    Recommender,
    association_rules,
    discover_rules,
    frequent_itemsets,
    negative_rules,
)
from shoal.association.itemsets import partition, spread
from shoal.association.spread.rows import Allowance, Hand, SpreadRows, picked
from shoal.compute.observer import Progress, observing
from shoal.compute.parts import Streamed, itself
from shoal.compute.spill import Spill
from shoal.compute.threads import Threads
from shoal.errors import InputError, TooLargeError

pytestmark = pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")

SMALL = "200kB"
RNG = np.random.default_rng(0)
# Each basket has some of a theme's four items, and a few others. They are sorted by theme.
LISTS = [
    sorted(
        {f"p{item}" for item in [*(4 * theme + RNG.integers(4, size=4)), *RNG.zipf(1.5, 2) % 60]}
    )
    for theme in np.sort(RNG.integers(6, size=1_500))
]
LINES = (
    pl.DataFrame({"product": LISTS})
    .with_row_index("order")
    .explode("product")
    .sample(fraction=1, shuffle=True, seed=0)
)


@pytest.fixture(autouse=True)
def _larger_pieces(monkeypatch):
    """Dealing takes time as the square of the pieces, and a dozen or two show as much as many."""
    monkeypatch.setattr("shoal.tables.pieces.PIECES_IN_MEMORY", 3)


def same(ours, theirs):
    assert len(theirs) > 0
    assert_frame_equal(ours.to_polars(), theirs.to_polars(), check_exact=True)


def heard(path, **options):
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        return Baskets.read(path, **options), sorted(str(note.message) for note in notes)


def read_both(path, **options):
    whole, expected = heard(path, **options)
    parts, notes = heard(path, memory=SMALL, **options)
    assert not parts.rows.fits
    assert len(parts.rows.hands) > 5
    assert [note for note in notes if " in parts" not in note] == expected
    assert (len(parts), parts.columns, parts.item_of) == (len(whole), whole.columns, whole.item_of)
    assert_frame_equal(parts.item_counts(), whole.item_counts())
    same(*(frequent_itemsets(own, min_count=40) for own in (parts, whole)))
    return parts, whole


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.csv"
    LINES.with_columns(shop=pl.format("s{}", pl.col("order") % 3)).write_csv(path)
    return path


@pytest.fixture(scope="module")
def both(orders):
    return read_both(orders)


def in_parts(lists, cuts):
    """Cut baskets where they lie, however unevenly, as if they did not fit."""
    baskets = Baskets.from_lists(lists)
    pieces = [picked(baskets.rows, rows) for rows in np.split(np.arange(len(lists)), cuts)]
    parts = Streamed(pieces, itself, 0, Threads(1))
    baskets.rows = SpreadRows(parts, Hand, baskets.n_items, Allowance(1, False, True))
    return baskets


@given(
    st.lists(st.lists(st.integers(0, 7), max_size=7), min_size=1, max_size=30),
    st.lists(st.integers(0, 30), max_size=3),
    st.integers(1, 4),
    st.sampled_from(["all", "closed", "maximal"]),
    st.sampled_from([None, 2, 3]),
)
def test_any_cuts_give_the_rows_of_the_default_search(lists, cuts, min_count, kind, max_len):
    settings = {"min_count": min_count, "kind": kind, "max_len": max_len}
    ours, theirs = (
        frequent_itemsets(b, **settings) for b in (in_parts(lists, sorted(cuts)), lists)
    )
    assert ours.to_polars().rows() == theirs.to_polars().rows()


def scans_of(work):
    stages = []
    with observing(lambda e: isinstance(e, Progress) and e.done == 0 and stages.append(e.stage)):
        work()
    return [stage for stage in stages if stage in ("Mining the parts", "Counting the candidates")]


def test_there_are_two_scans(both):
    scans = scans_of(lambda: association_rules(both[0], min_count=100))
    assert scans == ["Mining the parts", "Counting the candidates"]


def test_a_tiny_last_part_does_not_explode():
    baskets = in_parts([[0, 1, 2]] * 200 + [list(range(40))], [100, 200])
    assert frequent_itemsets(baskets, min_count=100).to_polars()["count"].to_list() == [201] * 7


def test_sorted_baskets_are_dealt_evenly(tmp_path):
    # The first hundredth has 2**30 sets that are frequent there, and nowhere else.
    rare, common = " ".join(map(str, range(30))), " ".join(map(str, range(100, 104)))
    (path := tmp_path / "a.txt").write_text(f"{rare}\n" * 80 + f"{common}\n" * 8_000)
    baskets = Baskets.read(path, layout="baskets", memory="1MB")
    holders = list(baskets.rows.parts().map(lambda rows, _: (rows.codes == 0).sum(), ""))
    assert len(holders) > 4
    assert max(holders) < 30
    assert len(frequent_itemsets(baskets, min_support=0.5)) == 15


def test_too_many_candidates_are_counted_level_by_level(both, monkeypatch):
    monkeypatch.setattr(spread, "_FEWEST_CANDIDATES", 3_000)
    monkeypatch.setattr(partition, "_SHARE_OF_A_PART", 0.2)
    assert len(scans_of(lambda: frequent_itemsets(both[0], min_count=4))) > 4
    same(*(frequent_itemsets(own, min_count=4) for own in both))
    monkeypatch.setattr(spread, "_FEWEST_CANDIDATES", 100)
    with pytest.raises(InputError, match="too low for baskets in"):
        frequent_itemsets(both[0], min_count=4)


def test_max_results_bounds_the_result_and_not_the_candidates(both):
    n_sets = len(frequent_itemsets(both[1], min_count=30))
    assert len(frequent_itemsets(both[0], min_count=30, max_results=n_sets)) == n_sets
    with pytest.raises(TooLargeError, match="More than"):
        frequent_itemsets(both[0], min_count=30, max_results=n_sets - 1)


@pytest.mark.parametrize(
    ("miner", "settings"),
    [
        (frequent_itemsets, {"top": 50}),
        (frequent_itemsets, {"min_count": 30, "algorithm": "partition"}),
        (association_rules, {"min_count": 30, "alpha": 0.05}),
        (association_rules, {"min_count": 10, "consequent": ["p1", "p5"], "drop_redundant": True}),
        (association_rules, {"min_count": 10, "antecedent_has": "p4", "ignore_items": "p1"}),
        (negative_rules, {}),
        (discover_rules, {}),
        (discover_rules, {"consequent": "p5", "max_basket": 5}),
    ],
)
def test_every_miner_gives_the_same_rows(both, miner, settings):
    same(*(miner(own, **settings) for own in both))


def test_groups_give_the_same_rules(orders):
    same(*map(discover_rules, read_both(orders, by="shop", ignore_items="p2")))


def test_messy_order_lines_are_read_as_the_whole(tmp_path):
    row, product = pl.int_range(pl.len()), pl.col("product")
    lines = LINES.select(
        InvoiceNo=pl.when(row % 500 == 7)
        .then(pl.lit("NA"))
        .otherwise(
            pl.format(
                "{}{}", pl.when(row == 5_000).then(pl.lit(" ")).otherwise(pl.lit("")), "order"
            )
        ),
        # The spelling that the first parts have is not the commonest.
        StockCode=pl.when(row < 2_000).then(product.str.to_uppercase()).otherwise(product),
        Description=pl.when(row < 1_000).then(pl.lit("?")).otherwise("thing " + product),
        Quantity=pl.when(row == 6_001).then(-1).otherwise(1),
        shop=row // 3_000,
    )
    lines.write_csv(tmp_path / "a.csv")
    parts, _ = read_both(tmp_path / "a.csv", by="shop")
    assert parts.groups.to_list() == ["0", "1", "2"]


def merged(last="A1499"):
    """Only an order's first line has its id and shop, and one order is longer than a part."""
    orders = [*LISTS[:700], LISTS[700] * 300, *LISTS[701:]]
    heads = [f"A{n},s{n % 3}" for n in range(1_499)] + [f"{last},s0"]
    rows = (
        f"{',' if place else head},{item}"
        for head, items in zip(heads, orders, strict=True)
        for place, item in enumerate(items)
    )
    return "\n".join(["order_id,shop,product", *rows])


def test_lines_under_merged_cells_go_with_the_order_above(tmp_path):
    (path := tmp_path / "a.csv").write_text(merged())
    parts, _ = read_both(path, basket="order_id", item="product", by="shop")
    assert (len(parts), parts.counts.sum()) == (len(LISTS), sum(map(len, LISTS)))


def test_an_id_that_comes_again_far_away_shows_that_no_cells_are_merged(tmp_path):
    (path := tmp_path / "a.csv").write_text(merged(last="A0"))
    parts, _ = read_both(path, basket="order_id", item="product")
    assert len(parts) == len(LISTS) - 1


@pytest.mark.parametrize("memory", [None, SMALL])
def test_a_first_file_with_only_a_header_changes_nothing(tmp_path, memory):
    for name, text in ("merged", merged()), ("table", "\n".join(attributes())):
        (folder := tmp_path / name).mkdir()
        (folder / "0.csv").write_text(text.partition("\n")[0])
        (folder / "1.csv").write_text(text)
        ours, theirs = Baskets.read(folder, memory=memory), Baskets.read(folder / "1.csv")
        assert_frame_equal(ours.item_counts(), theirs.item_counts())


def test_no_part_decides_alone_how_ids_are_written(tmp_path):
    ids = pl.col("order").cast(pl.String) + pl.when(pl.int_range(pl.len()) > 5_000).then(
        pl.lit(".0")
    ).otherwise(pl.lit(""))
    LINES.with_columns(ids).write_csv(tmp_path / "a.csv")
    read_both(tmp_path / "a.csv")


def test_one_late_number_that_is_too_long_makes_a_column_of_codes(tmp_path):
    rows = [f"{'cd'[n % 2]}at,{2**53 + 1 if n == 3_334 else n % 50}" for n in range(4_000)]
    (path := tmp_path / "a.csv").write_text("\n".join(["pet,code", *rows]))
    parts, _ = read_both(path, layout="table")
    assert len(parts.columns["code"]) == 51


def test_a_customers_scattered_visits_are_recognised_and_joined_across_files(tmp_path):
    order = pl.col("order")
    day = pl.date(2024, 1, 1 + order % 3)
    lines = LINES.select("product", customer_id=order // 3, date=day, price=1.5)
    lines.write_parquet(tmp_path / "whole.parquet")
    for number, some in enumerate(lines.iter_slices(3_000)):
        some.write_parquet(tmp_path / f"folder/{number}.parquet", mkdir=True)
    _, whole = read_both(tmp_path / "whole.parquet")
    for memory in SMALL, None:
        folder = Baskets.read(tmp_path / "folder", memory=memory)
        same(*(frequent_itemsets(own, min_count=40) for own in (folder, whole)))


def onehot():
    items = sorted({item for basket in LISTS for item in basket})[:30]
    rows = ([str(n), *("01"[item in own] for item in items), "0"] for n, own in enumerate(LISTS))
    lines = [",".join(row) for row in (["id", *items, "never"], *rows)]
    # Some parts then have no rows.
    return [*lines[:900], "\n" * 6_000, *lines[900:]]


def attributes():
    pets = ["Cat", "cat", "cat ", "dog", ""]
    rows = (
        f"{n + 1},{n % 90},{pets[n % 5]},{n % 27 + 1}/01/2024,w{n},{n % 400 / 8}"
        for n in range(4_000)
    )
    return ["row,age,pet,day,word,size", *rows]


LAYOUTS = {
    "lines.txt": lambda: [" ".join(own) for own in LISTS],
    "titled.csv": lambda: ["# Sales", *(",".join([*own, "NA", "Tea", "TEA"]) for own in LISTS)],
    "numbered.csv": lambda: [",".join([f"T{n}", *own]) for n, own in enumerate(LISTS)],
    "bracketed.txt": lambda: list(map(str, LISTS)),
    "lists.jsonl": lambda: [json.dumps({"items": own}) for own in [*LISTS, [], None]],
    "column.csv": lambda: ["n,items", *(f'{n},"{own}"' for n, own in enumerate(LISTS))],
    "onehot.csv": onehot,
    "table.csv": attributes,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_is_read_as_the_whole(tmp_path, name):
    (path := tmp_path / name).write_text("\n".join(LAYOUTS[name]()))
    read_both(path, **({"keep_gaps": True} if name == "table.csv" else {}))


def test_what_needs_all_the_baskets_names_what_does_not(both):
    with pytest.raises(TooLargeError, match=r"'fpgrowth'` needs all .* `algorithm='auto'`"):
        association_rules(both[0], min_count=30, algorithm="fpgrowth")
    with pytest.raises(TooLargeError, match=r"Recommending needs all .* raise `memory` to"):
        Recommender().fit(both[0])
    with pytest.raises(InputError, match="no order"):
        both[0].take([0])


def test_with_the_default_memory_it_goes_on_in_memory(orders, both, monkeypatch):
    monkeypatch.setattr("shoal.tables.opening.DEFAULT_MEMORY", SMALL)
    baskets = Baskets.read(orders)
    assert not baskets.rows.fits
    same(
        *(frequent_itemsets(own, min_count=30, algorithm="fpgrowth") for own in (baskets, both[1]))
    )


def test_the_spill_has_no_name_that_could_be_left_behind(orders, tmp_path, monkeypatch):
    monkeypatch.setattr("shoal.compute.parts.Spill", partial(Spill, 1))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    baskets = Baskets.read(orders, memory=SMALL)
    assert not list(tmp_path.iterdir())
    assert len(baskets) == len(LISTS)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "none"))
    with pytest.raises(InputError, match="TMPDIR"):
        Baskets.read(orders, memory=SMALL)
