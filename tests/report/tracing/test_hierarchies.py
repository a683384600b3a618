import re

import numpy as np
import pytest
from scipy.cluster import hierarchy

from shoal import DivisiveClustering, linkage
from shoal.cluster.hierarchy.agglomerative import METHODS

FEW = np.random.default_rng(1).normal(size=(8, 2))
MANY = np.random.default_rng(1).normal(size=(250, 2))


def distances_in(step):
    cells = [cell for line in step for cell in line[1:] if re.fullmatch(r"[\d.]+", cell)]
    return list(map(float, cells))


@pytest.mark.parametrize("method", METHODS)
def test_each_merge_is_the_least_of_the_table_before_it(traced, method):
    steps = traced(lambda: linkage(FEW, method))
    heights = hierarchy.linkage(FEW, method)[:, 2]
    tables = list(map(distances_in, steps.under("")[:-1]))
    assert list(map(len, tables)) == [28, 21, 15, 10, 6, 3, 1]
    assert np.allclose(list(map(min, tables)), heights, rtol=1e-3)
    told = re.findall(r"^Merge .* at ([\d.]+)", steps.text, re.MULTILINE)
    assert np.allclose(np.array(told, float), heights, rtol=1e-3)


def test_an_average_is_worked_out_with_the_sizes(traced):
    steps = traced(lambda: linkage([[0], [1], [3], [10]], "average"))
    assert "to x3: (2*9.5 + 1*7) / (2 + 1) = 8.667" in steps.text


def test_many_rows_get_the_highest_merges(traced):
    steps = traced(lambda: linkage(MANY, "average"))
    listed = steps.under("")[0][-20:]
    assert np.allclose([float(cells[1]) for cells in listed], steps.result[-20:, 2], rtol=1e-3)
    assert "the first 229 merges" in steps.text


def test_diana_shows_the_means_of_the_book(traced):
    """The example of Kaufman and Rousseeuw's chapter 6."""
    distances = np.array([2.0, 6, 10, 9, 5, 9, 8, 4, 5, 3])
    steps = traced(lambda: linkage(distances, "diana", "precomputed"), names="abcde")
    assert [" ".join(cells) for cells in steps.under("Split 1")[0]] == [
        *("row mean to the rest", "a 6.75", "b 6", "c 5", "d 6.5", "e 6.25", "a leaves."),
        "row mean to the rest to {a} gain",
        *("b 7.333 2 5.333", "c 4.667 6 -1.333", "d 5.333 10 -4.667", "e 5.333 9 -3.667"),
        "b leaves.",
        "row mean to the rest to {a, b} gain",
        *("c 4.5 5.5 -1", "d 3.5 9.5 -6", "e 4 8.5 -4.5", "None gains."),
        "It parts into {a, b} and {c, d, e}.",
    ]


@pytest.mark.parametrize("method", ["diana", "bisecting"])
def test_many_rows_get_the_highest_splits(traced, method):
    steps = traced(lambda: linkage(MANY, method))
    *listed, rest = steps.under("")[0][-21:]
    assert np.allclose([float(cells[1]) for cells in listed], steps.result[:-21:-1, 2], rtol=1e-3)
    assert rest == ["Not listed: 229 lower splits."]


def test_bisecting_stops_at_the_clusters_wanted(traced):
    model = DivisiveClustering(3, method="bisecting")
    steps = traced(lambda: model.fit([[0], [1], [10], [14]]))
    assert [cells[-1] for cells in steps.under("Bisecting")[0][-2:]] == [
        "{x0, x1} and {x2, x3}",
        "x2 and x3",
    ]
    assert steps.under("Cut into 3")[0][0] == ["c0 holds {x0, x1}"]


@pytest.mark.parametrize("method", ["single", "diana", "bisecting"])
def test_one_row_has_no_steps(traced, method):
    assert len(traced(lambda: linkage([[1.0]], method)).headings) == 1
