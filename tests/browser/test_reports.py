from pathlib import Path

import numpy as np
import polars as pl
import pytest

import shoal

EXAMPLES = Path(__file__).parents[2] / "examples"
PHONE, DESKTOP = 360, 1200
HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(2)>',
    "</style></title><b>",
    r"$\frac$ and $5",
    "{{ 7*7 }} &amp;",
    "寿司と味噌汁" * 9,
    "W" * 55,
]


@pytest.fixture(scope="module")
def baskets():
    return shoal.Baskets.read(EXAMPLES / "baskets.csv")


@pytest.fixture(scope="module")
def rules(baskets):
    return shoal.association_rules(baskets, min_support=0.02, min_confidence=0.3)


def column(page, number):
    return page.locator(f"#rules tbody tr:visible td:nth-child({number})").all_text_contents()


def numbers(page, number):
    return [float(text.strip("%").replace(",", "")) for text in column(page, number)]


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def broken_pictures(page):
    return page.evaluate("[...document.images].filter((image) => !image.naturalWidth).length")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_heading_sorts_every_row_by_value_and_then_the_other_way(visit, rules, width):
    page, counts = visit(rules, width), rules.to_polars()["count"].sort(descending=True).to_list()
    heading = page.get_by_role("button", name="Baskets")
    heading.click()
    shown = numbers(page, 3)
    assert shown == counts[: 20 if width == DESKTOP else 10]
    heading.press("Enter")
    assert numbers(page, 3) == counts[::-1][: len(shown)]
    assert page.locator("th[aria-sort=ascending]").all_text_contents() == ["Baskets"]
    page.get_by_role("button", name="Show all").click()
    page.get_by_role("button", name="Then").click()
    assert len(column(page, 2)) == len(rules)
    firsts = [text[0] for text in column(page, 2)]
    assert firsts == sorted(firsts)


def test_filters_combine(visit, rules):
    page, table = visit(rules), rules.to_polars()
    items = pl.concat_list("antecedent", "consequent").cast(pl.List(pl.String)).list.join(" ")
    table = table.filter(items.str.contains("flour") & items.str.contains("eggs"))
    page.get_by_role("button", name="Show all").click()
    page.get_by_label("Filter").fill("FLOUR eggs")
    assert 0 < len(column(page, 1)) == table.height < len(rules)
    page.get_by_label("Least confidence").fill("60")
    assert 0 < len(column(page, 1)) == (table["confidence"] >= 0.6).sum() < table.height
    page.get_by_label("Least lift").fill("1000")
    assert column(page, 1) == []
    assert page.get_by_role("status").inner_text() == "Nothing here matches."


def test_a_floor_is_inclusive_and_infinity_sorts_first(visit):
    baskets = [["a", "b"]] * 57 + [["a"]] * 43 + [["c"]] * 50
    page = visit(shoal.association_rules(baskets, min_count=1, measures="conviction"))
    page.get_by_label("Least confidence").fill("57")
    page.get_by_role("button", name="Conviction").click()
    assert column(page, 7) == ["∞", "1.44"]


def test_a_menu_picks_a_group(visit, baskets):
    page = visit(shoal.discover_rules(baskets, by=["All", "<b>odd"] * (len(baskets) // 2)))
    for place, name in enumerate(["<b>odd", "All"], start=1):
        page.locator("#rules select").select_option(index=place)
        assert set(column(page, 1)) == {name}


def test_without_scripts_every_row_is_there(visit, rules):
    page = visit(rules, scripts=False)
    assert len(column(page, 1)) == len(rules)
    assert page.get_by_label("Filter").is_hidden()


def hostile_rules():
    return shoal.association_rules([[name, "tea"] for name in HOSTILE], min_count=1)


def hostile_segments():
    values = np.random.default_rng(0).normal(size=(70, len(HOSTILE)))
    return shoal.segment(pl.DataFrame(values, HOSTILE).with_columns(kind=np.tile(HOSTILE, 10)), 7)


@pytest.mark.parametrize("result", [hostile_rules, hostile_segments])
def test_hostile_names_are_only_text(visit, result):
    page = visit(result(), PHONE)
    assert all(name in page.locator("main").text_content() for name in HOSTILE)
    assert page.locator("script").count() == 1
    assert page.locator("img").count() == page.locator("figure").count() > 0
    assert not broken_pictures(page)
    assert not overflows(page)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize(
    "result",
    [
        lambda _: shoal.segment(EXAMPLES / "penguins.csv"),
        lambda _: shoal.segment(EXAMPLES / "penguins.csv", 12, "ward"),
        shoal.discover_rules,
        lambda baskets: shoal.negative_rules(baskets, alpha=None, measures="all"),
        lambda baskets: shoal.frequent_itemsets(baskets, min_support=0.05),
    ],
    ids=["segments", "hierarchy", "discovery", "negative", "itemsets"],
)
def test_a_page_fits_its_window(visit, baskets, result, width):
    page = visit(result(baskets), width)
    assert page.locator("figure").count() >= 2
    assert not broken_pictures(page)
    assert not overflows(page)


def test_print_leaves_out_the_controls_and_keeps_the_filter(visit, rules):
    page = visit(rules, 690)
    page.get_by_label("Filter").fill("flour")
    before = column(page, 1)
    page.emulate_media(media="print")
    assert page.get_by_label("Filter").is_hidden()
    assert column(page, 1) == before
    assert not overflows(page)
