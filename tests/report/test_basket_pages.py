from functools import partial

import matplotlib
import numpy as np
import polars as pl
import pytest

import shoal
from shoal import Baskets, InputError, Rules, association_rules, discover_rules
from shoal.association.ranking import best

TEA = [["tea", "scone"]] * 40 + [["tea"]] * 20 + [["coffee"]] * 60


def many_rules(count, names):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "antecedent": pl.Series([names] * count),
            "consequent": np.arange(count).astype(str)[:, None].tolist(),
            "count": rng.integers(1, 4, count),
            "support": 0.1,
            "confidence": rng.integers(1, 4, count) / 4,
            "lift": rng.integers(1, 4, count) * 1.0,
        }
    )
    return Rules(table, 100, 1)


def test_the_page_goes_from_the_finding_to_the_rules_to_the_call(report):
    page = report(association_rules(TEA, min_count=10, min_confidence=0.6))
    parts = [
        "2 rules in 120 baskets",
        "Of 40 baskets with scone, 40 (100.0%) have tea, against 50.0% of all.",
        *("Support is", "Confidence is", "Lift is"),
        "at least 10 of them (8.3%), with confidence at least 60%.",
        "shoal.association_rules(baskets, min_count=10, min_confidence=0.6)",
    ]
    assert sorted(parts, key=page.text.index) == parts
    assert page.tables["rules"] == [
        ["If", "Then", "Baskets", "Support", "Confidence", "Lift"],
        ["scone", "tea", "40", "33.3%", "100.0%", "2.00"],
        ["tea", "scone", "40", "33.3%", "66.7%", "2.00"],
    ]
    assert {"tea", "scone"} <= set(page.labels("How the first rules connect"))


def test_every_measure_is_explained(report):
    page = report(association_rules(TEA, min_count=10, measures="all", alpha=0.05))
    headings, first, _ = page.tables["rules"]
    assert first[headings.index("Conviction")] == "∞"
    assert all(f"{name} " in page.text.partition("If Then")[0] for name in headings[3:])
    assert sum(tag == "dt" for tag, _ in page.tags) == len(headings[3:])


def test_sorted_rules_keep_their_order(report, examples):
    rules = association_rules(Baskets.read(examples / "baskets.csv"), min_support=0.02)
    page = report(rules.sort("confidence"))
    shown = [float(row[4].rstrip("%")) for row in page.tables["rules"][1:]]
    assert len(shown) == len(rules)
    assert shown == sorted(shown, reverse=True)
    assert "These have the highest confidence." in page.text


def test_the_best_rows_are_those_of_a_full_sort():
    rules, keys = many_rules(500, ["a"]), ["lift", "count", "confidence"]
    for count in (0, 1, 60, 499, 600):
        assert best(rules, "lift", count).equals(rules.sort(keys).head(count).to_polars())


@pytest.mark.parametrize("names", [["a"], [f"{n}" + '"<\x01' * 200 for n in range(60)]])
def test_a_large_result_is_cut_to_size_and_says_so(names, report):
    page = report(many_rules(2_100, names))
    listed = len(page.tables["rules"]) - 1
    assert f"This page lists {listed:,} of the 2,100, the highest lift first." in page.text
    assert page.size < 2_000_000


def test_discovered_rules_with_groups_and_an_outcome(report):
    groups = ["north"] * 120 + ["south"] * 30
    page = report(discover_rules(TEA + [["tea"], ["jam"]] * 15, consequent="tea", by=groups))
    assert page.tables["rules"][1:] == [
        ["north", "scone", "tea", "40", "33.3%", "100.0%", "50.0%", "2.00"]
    ]
    assert page.tables["groups"] == [
        ["Group", "Baskets", "Rules", "tea"],
        ["north", "120", "1", "50.0%"],
        ["south", "30", "0", "50.0%"],
    ]
    assert "shoal.discover_rules(baskets, consequent='tea', by=...)" in page.text


def test_nothing_significant_is_said_with_its_reason(report):
    page = report(discover_rules([["a", "b"], ["a"], ["b"], ["c"]] * 30))
    assert "Nothing is significant in 120 baskets" in page.text
    assert "no more often than chance" in page.text
    assert page.tables == page.figures == {}


def test_negative_rules_lead_with_their_pairs(report):
    page = report(shoal.negative_rules(TEA))
    assert "2 pairs are rarely together in 120 baskets" in page.text
    assert page.tables["pairs"][1] == ["coffee", "tea", "0", "30.0", "< 0.001"]
    assert ["tea", "not coffee"] in [row[:2] for row in page.tables["rules"]]


def test_untested_negative_rules_are_told_one_by_one(report):
    page = report(shoal.negative_rules(TEA, alpha=None, forms="neither", min_confidence=0.9))
    assert "Of 60 baskets that fit “not tea”, 60 (100.0%) fit “not scone”" in page.text
    assert list(page.tables) == ["rules"]


def test_itemsets(report):
    page = report(shoal.frequent_itemsets([[1, 2], [1, 2], [1]], min_count=2, kind="closed"))
    assert "2 closed itemsets in 3 baskets" in page.text
    assert page.tables["itemsets"][1:] == [["1", "1", "3", "100.0%"], ["1 2", "2", "2", "66.7%"]]
    assert "1, 2" in page.labels("The commonest combinations")


@pytest.mark.parametrize("miner", [association_rules, shoal.frequent_itemsets])
def test_an_empty_result_says_what_to_lower(miner, report):
    page = report(miner(TEA, min_count=100))
    assert "lower min_support" in page.text
    assert page.tables == page.figures == {}


def test_names_stay_text_in_the_page_and_its_figures(report):
    names = ["<script>x()</script>", r"$\no$", "]]>&amp;", "寿司", "{{ 7*7 }}", "a\x1b\uffffb"]
    baskets = [[name, "tea"] for name in names]
    page = report(association_rules(baskets, min_count=1), title="<b>Q1</b>")
    shown = {*names[:-1], r"a\x1b\uffffb"}
    assert {row[0] for row in page.tables["rules"][1:]} == shown
    assert shown <= set(page.labels("How the first rules connect"))
    assert "<b>Q1</b>" in page.text
    assert sum(tag == "script" for tag, _ in page.tags) == 1


def test_the_page_is_the_same_whatever_the_callers_settings_and_leaves_them(report):
    rules = association_rules(TEA, min_count=10)
    plain = report(rules)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 40, "figure.facecolor": "k"}):
        before = dict.copy(matplotlib.rcParams)
        assert report(rules).html == plain.html
        assert dict.copy(matplotlib.rcParams) == before
    links = [value for _, tag in plain.tags for name, value in tag.items() if name in "src href"]
    assert len(links) == 3
    assert all(link.startswith("data:") for link in links)


@pytest.mark.parametrize(
    ("name", "message"), [("data.csv", "must end in .html"), ("no/r.html", "there is no folder")]
)
def test_a_bad_destination_is_refused(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        association_rules(TEA, min_count=10).report(tmp_path / name)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("miner", [partial(association_rules, min_count=1), discover_rules])
def test_a_report_names_its_input_and_never_replaces_it(miner, tmp_path, report):
    path = tmp_path / "till.html"
    path.write_text("tea,scone\ntea,jam\ntea\n")
    rules = miner(Baskets.read(path))
    assert "Association rules · till.html" in report(rules).text
    with pytest.raises(InputError, match="would replace the input"):
        rules.report(path)


def test_rules_plot_themselves(ax):
    rules = association_rules(TEA, min_count=10)
    assert len(rules.plot("network", ax=ax).get_yticklabels()) == 2
    with pytest.raises(InputError, match="scatter, network"):
        rules.plot("pie")


def test_a_rule_between_right_to_left_names_still_reads_from_if_to_then(report):
    tea, milk = "תה 2 ירוק", "حليب"
    page = report(association_rules([[tea, milk]] * 2 + [[milk]] * 3 + [["jam"]], min_count=2))
    assert f"{tea}\u200e → {milk}\u200e" in page.text
    assert f"with {tea}\u200e, 2 (100.0%)" in page.text
    assert page.tables["rules"][1][:2] == [tea, milk]
