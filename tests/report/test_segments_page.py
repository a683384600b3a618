import subprocess
import sys
from datetime import date

import numpy as np
import polars as pl
import pytest

from shoal import InputError, segment


def shoppers(rows=90, **more):
    rng, kind = np.random.default_rng(0), np.arange(rows) % 3 // 2
    columns = {"age": 30 + 30 * kind, "spend": 900 - 500 * kind, "visits": 5 + 9 * kind}
    return pl.DataFrame({n: v + rng.normal(size=rows) for n, v in columns.items()} | more)


def test_the_page_goes_from_the_finding_to_the_segments_to_the_call(report, examples):
    found = segment(examples / "penguins.csv", exclude=["species"])
    page = report(found)
    parts = [
        f"{found.k} segments in 344 rows",
        "The largest has",
        *(f"{size} rows" for size in found.sizes),
        "How far to trust them",
        *(note.text for note in found.notes),
        "shoal.segment('penguins.csv', exclude=['species'])",
    ]
    assert sorted(parts, key=page.text.index) == parts
    assert str(examples) not in page.html
    assert all(rule in page.text for rule in found.rules()["rule"])
    assert f"k = {found.k}" in page.labels("Other numbers of segments: tightness")
    mass = found.profile()["body_mass_g"]
    assert {f"{mean:,.0f}" for mean in mass} <= set(page.labels("Where they differ"))


def test_only_the_typical_rows_are_in_the_file_and_nothing_that_was_left_out(report):
    people = shoppers(
        name=[f"person-{row:03}" for row in range(90)],
        note=[f"secret{row % 2}" for row in range(90)],
    )
    found = segment(people, 2, exclude="note")
    page = report(found)
    typical = {people["name"][portrait.typical_row] for portrait in found.portraits}
    assert {name for name in people["name"] if name in page.html} == typical
    assert "secret" not in page.html
    assert "person-" not in report(segment(people, 2, exclude="name")).html
    # Dots drawn as shapes would give every row's place away, to any precision.
    assert not page.figures["A map of the rows"].findall(".//{*}use")


@pytest.mark.parametrize(
    ("method", "figure"), [("ward", "The family tree"), ("fuzzy", "How rows are shared")]
)
def test_a_method_gets_its_own_figure(method, figure, report):
    page = report(segment(shoppers(), 2, method))
    assert {"0", "1"} <= set(page.labels(figure))
    assert len(page.figures) == 4


def test_text_is_told_by_its_words(report):
    texts = [
        "goal match team win",
        "team goal cup match",
        "vote party law tax",
        "law vote tax bill",
    ]
    found = segment(pl.DataFrame({"story": texts * 10}), 2, text="story")
    page = report(found)
    assert all(f"“{portrait.words[0]}”" in page.text for portrait in found.portraits)
    assert "Where they differ" not in page.figures


def test_names_stay_text_and_dates_are_dates(report):
    names = {"age": "<img src=x>", "spend": r"$\no$"}
    joined = [date(2020 + 4 * (row % 3 // 2), 6, 15) for row in range(90)]
    page = report(segment(shoppers(joined=joined).rename(names), 2, include="joined"))
    assert {*names.values(), "Jun 20", "Jun 24"} <= set(page.labels("Where they differ"))
    assert all(name in page.text for name in names.values())
    assert all(tag["src"].startswith("data:") for name, tag in page.tags if name == "img")


def test_many_segments_and_columns_go_into_tables(report):
    values = np.random.default_rng(0).normal(size=(120, 20)) * 100
    page = report(segment(pl.DataFrame(values), 32))
    assert "the first 30 of the 32" in page.text
    assert sum(int(row[2]) for row in page.tables["overview"][1:]) == 120
    assert np.shape(page.tables["columns"]) == (21, 32)


def test_one_segment(report):
    page = report(segment(shoppers(), 1))
    assert "All the rows are in one segment." in page.text
    assert list(page.figures) == ["A map of the rows"]


def test_two_columns_are_mapped_in_their_own_units(ax):
    people = shoppers().drop("visits")
    dots = segment(people, 2).plot(ax=ax).collections[0].get_offsets()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "spend")
    assert sorted(map(tuple, dots.tolist())) == sorted(people.rows())


@pytest.mark.parametrize(
    ("kind", "message"),
    [("dendrogram", "needs a hierarchy"), ("elbow", "`k` was given"), ("pie", "must be one of")],
)
def test_a_figure_that_does_not_apply_says_why(kind, message):
    with pytest.raises(InputError, match=message):
        segment(shoppers(), 2).plot(kind)


def test_a_report_needs_no_display_and_picks_no_backend(tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "tkagg")
    monkeypatch.delenv("DISPLAY", raising=False)
    script = (
        "import shoal, sys; shoal.segment([[0], [1], [8], [9]], 2).report(sys.argv[1]);"
        "assert not {'matplotlib.pyplot', 'tkinter', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "r.html"], check=True)
    assert "2 segments in 4 rows" in (tmp_path / "r.html").read_text("utf-8")


def test_no_name_on_a_card_can_reverse_the_text(report):
    page = report(segment(shoppers().rename({"age": "a_\u202eb\x1b"}), 2))
    assert r"a_\u202eb\x1b" in page.text
    assert not {"\u202e", "\x1b"} & set(page.html)


@pytest.mark.parametrize(("rows", "outlier"), [(5, "5"), (40, "(1)")])
def test_a_lone_row_in_the_tree_has_the_cards_number_or_its_size(rows, outlier, ax):
    table = pl.DataFrame({"x": [*np.linspace(0, 1, rows - 1), 99.0]})
    segment(table, 2, "ward").plot("dendrogram", ax=ax)
    texts = [text.get_text() for text in ax.get_xticklabels()]
    assert outlier in (texts[0], texts[-1])
