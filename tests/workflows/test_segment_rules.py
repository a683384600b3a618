import re

import numpy as np
import polars as pl
import pytest

from shoal.compute.threads import Threads
from shoal.workflows.segment_rules import segment_rules


def rules_of(columns, labels, n_jobs=1):
    return segment_rules(pl.DataFrame(columns), np.asarray(labels, int), Threads(n_jobs))


def meets(row, rule):
    """Read a rule as a person would, from its text alone."""

    def holds(condition):
        if named := re.fullmatch(r"(\w+) is (not )?(.+)", condition):
            value = row[named[1]]
            return value is not None and (value in named[3].split(" or ")) != bool(named[2])
        low, name, sign, bound = re.fullmatch(
            r"(?:(\S+) < )?(\w+) (>|<=) (\S+)", condition
        ).groups()
        value, bound = row[name], float(bound.replace(",", ""))
        if value is None or (low and not value > float(low.replace(",", ""))):
            return False
        return value > bound if sign == ">" else value <= bound

    return all(map(holds, rule.split(" and ")))


def test_a_planted_rule_is_found_with_its_round_thresholds():
    random = np.random.default_rng(0)
    balance, visits = random.uniform(0, 8000, 40_000), random.integers(0, 10, 40_000)
    columns = {"noise": random.normal(size=40_000), "balance": balance, "visits": visits}
    rules = rules_of(columns, (balance > 3000) & (visits > 4))
    (rule,) = rules.filter(cluster=1).iter_rows(named=True)
    assert set(rule["rule"].split(" and ")) == {"balance > 3,000", "visits > 4"}
    assert rule["precision"] == rule["coverage"] == 1
    # The other segment is no box, and takes two rules.
    assert rules.filter(cluster=0)["precision"].to_list() == [1, 1]


@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_figures_are_true_of_all_rows_for_the_rule_as_printed(n_rows):
    random = np.random.default_rng(n_rows)
    labels = random.integers(0, 4, n_rows)
    x = (labels + random.normal(0, 0.5, n_rows)).round(1)
    x[::17] = np.nan
    towns = np.array(["Ayr", "Bath", "Cork", "Derby"])[(labels + (random.random(n_rows) < 0.4)) % 4]
    frame = pl.DataFrame(
        {
            "x": x,
            "y": pl.Series(labels % 2 * 2000 + random.poisson(3, n_rows) * 500, dtype=pl.UInt16),
            "town": pl.Series(towns).scatter(np.arange(0, n_rows, 11), None),
        }
    )
    rules = rules_of(frame, labels)
    assert set(rules["cluster"]) == {0, 1, 2, 3}
    assert rules.equals(rules_of(frame, labels, n_jobs=3))
    rows = frame.to_dicts()
    for cluster, rule, matched, count, precision, coverage in rules.rows():
        met = np.array([meets(row, rule) for row in rows])
        assert (matched, count) == (met.sum(), (labels[met] == cluster).sum())
        assert (precision, coverage) == (count / matched, count / (labels == cluster).sum())


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pl.Series([1, 1, 5, 5, 9, 9], dtype=pl.UInt8), "3 < ^a.*$ <= 5"),
        (pl.Series([0.28, 0.28, 0.3, 0.3, 0.29, 0.29], dtype=pl.Float32), "^a.*$ > 0.29"),
        (pl.Series([-np.inf, 1, 2e6, 3e6, None, np.nan]), "^a.*$ > 1,000,000"),
        (pl.Series(list("aabbcc"), dtype=pl.Enum(list("cba"))), "^a.*$ is b"),
        (pl.Series([False, False, True, True, False, None]), "^a.*$ is true"),
    ],
)
def test_any_type_and_name_of_column_gives_a_rule(cells, expected):
    rules = rules_of({"^a.*$": cells, "lists": [[1]] * 6}, [0, 0, 1, 1, 2, 2])
    assert rules.filter(cluster=1).rows() == [(1, expected, 2, 2, 1.0, 1.0)]


def test_a_tiny_segment_of_a_large_table_gets_its_rule():
    values = np.random.default_rng(0).normal(size=(100_000, 12))
    values[:3, 9] += 500
    rules = segment_rules(pl.DataFrame(values), (values[:, 9] > 100).astype(int), Threads(1))
    assert rules["rule"].str.starts_with("column_9").all()
    assert rules.select("cluster", "matched").rows() == [(0, 99_997), (1, 3)]


def test_segments_that_nothing_sets_apart_have_no_rule():
    random = np.random.default_rng(0)
    columns = {"x": random.normal(size=2000), "same": [1] * 2000, "gap": [np.nan] * 2000}
    columns["name"] = [f"customer {number}" for number in range(2000)]
    assert rules_of(columns, random.integers(0, 3, 2000)).is_empty()
    assert rules_of(columns, [0] * 2000).is_empty()


def test_the_first_segments_have_the_same_rules_without_the_rest():
    frame = pl.DataFrame({"x": np.arange(400.0)})
    labels = np.arange(400) // 50
    whole, first = (segment_rules(frame, labels, Threads(1), below) for below in (8, 3))
    assert whole.height == 8
    assert first.equals(whole.head(3))
