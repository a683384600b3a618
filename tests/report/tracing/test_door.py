import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from shoal import InputError, KMeans, frequent_itemsets, linkage, segment, trace

ODD = ["\x1b[2J", "[red]a\nb", "`init`"]


def test_names_from_the_data_stay_text(traced):
    def work():
        frequent_itemsets([ODD, ODD], min_count=1, algorithm="apriori")
        segment(pl.DataFrame({"id\x1b": ODD, "x\x1b": [0, 1, 5]}), 2, "single", scale="none")

    text = traced(work).text
    assert "\x1b" not in text
    assert "{\\x1b[2J, [red]a\\nb, `init`}" in text
    assert "Merge 1: \\x1b[2J and [red]a\\nb, at 1" in text


def test_columns_line_up_under_wide_letters(traced):
    lines = traced(lambda: linkage([[0], [1], [3]]), names=["a", "東京", "c"]).text.splitlines()
    assert lines[3:5] == ["  東京  1", "  c     3     2"]


def test_a_table_lends_its_names_to_its_own_run_and_hides_its_resampling(traced):
    rows = np.random.default_rng(0).normal(size=(20, 2))
    table = pl.DataFrame(rows).insert_column(0, pl.Series("name", list("ABCDEFGHIJKLMNOPQRST")))

    def work():
        return segment(table, 2).stability, KMeans(2).fit(rows)

    steps = traced(work)
    assert steps.result[0] is not None
    first, second = ("".join(cells[0] for cells in step) for step in steps.under("Result"))
    assert ("{A" in first, "{x0" in second) == (True, True)


def test_batches_are_not_taken_for_a_fit(traced):
    assert traced(lambda: KMeans(2).partial_fit([[0, 1], [1, 1], [5, 1]])).text == ""


def test_nothing_is_printed_after_the_block(capsys):
    with trace():
        linkage([[0], [1]])
    assert "Merge 1" in capsys.readouterr().out
    linkage([[0], [1]])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("name", "value"),
    [("trace_rows", -1), ("trace_rows", 201), ("names", 3), ("file", "steps.txt")],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(InputError, match=f"`{name}`"), trace(**{name: value}):
        pass


def test_a_trace_loads_no_plots_or_estimators():
    code = "import sys, shoal.report.tracing.door; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "sklearn", "pandas"} & set(loaded)
