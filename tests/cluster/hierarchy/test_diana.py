from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from shoal import TooLargeError, cut, divisive_coefficient, linkage
from shoal.cluster.hierarchy.diana import Splinter
from shoal.compute.observer import observing


def textbook_heights(distances):
    """Return the height at which each pair is parted, in exact arithmetic."""
    table = [[Fraction(value) for value in row] for row in squareform(distances)]
    heights = np.zeros((len(table), len(table)))

    def mean(row, others):
        return sum(table[row][other] for other in others) / max(len(set(others) - {row}), 1)

    waiting = [list(range(len(table)))]
    while waiting:
        rest, group = waiting.pop(), []
        diameter = max(table[row][other] for row in rest for other in rest)
        while len(rest) > 1:
            gains = [mean(row, rest) - mean(row, group) for row in rest]
            if group and max(gains) <= 0:
                break
            group.append(rest.pop(gains.index(max(gains))))
        heights[np.ix_(rest, group)] = heights[np.ix_(group, rest)] = diameter
        waiting += [rest, sorted(group)] if group else []
    return squareform(heights)


def assert_as_in_the_textbook(Z, distances):
    assert hierarchy.is_valid_linkage(Z)
    assert (np.diff(Z[:, 2]) >= 0).all()
    np.testing.assert_allclose(hierarchy.cophenet(Z), textbook_heights(distances), rtol=1e-12)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=14))
def test_ties_and_duplicates_go_to_the_first_row(rows):
    distances = pdist(rows, "cityblock")
    assert_as_in_the_textbook(linkage(distances, "diana", "precomputed"), distances)


@pytest.mark.parametrize("far", [1, 1e8, 1e30])
def test_a_far_row_does_not_blur_the_splits_after_it(far):
    rows = np.random.default_rng(0).normal(size=(30, 3))
    rows[7] *= far
    assert_as_in_the_textbook(linkage(rows, "diana"), pdist(rows))


def test_a_chain_sheds_one_row_at_a_time():
    rows = 4.0 ** np.arange(150)[:, None]
    Z = linkage(rows, "diana")
    assert Z[:, 3].tolist() == list(range(2, 151))
    np.testing.assert_allclose(Z[:, 2], rows[1:, 0] - 1)


def test_rounding_does_not_move_rows_that_are_all_equally_far_apart():
    assert linkage(np.eye(60), "diana")[:, 3].tolist() == list(range(2, 61))


def test_an_observer_sees_the_moves_of_the_book():
    events = []
    with observing(events.append):
        linkage([2, 6, 10, 9, 5, 9, 8, 4, 5, 3], "diana", "precomputed")
    splits = [event for event in events if isinstance(event, Splinter)]
    assert [(sorted(each.rows), each.diameter) for each in splits] == [
        ([0, 1, 2, 3, 4], 10),
        ([2, 3, 4], 5),
        ([3, 4], 3),
        ([0, 1], 2),
    ]
    assert splits[0].moved.tolist() == [0, 1]
    np.testing.assert_allclose(splits[0].gains, [6.75, 16 / 3])


def numbers_of(data, name):
    return pl.read_csv(data / "tables" / f"{name}.csv").drop("name", "State", strict=False)


@pytest.mark.parametrize(
    ("name", "coefficient"),
    [("agriculture", 0.871106), ("ruspini", 0.960566), ("USArrests", 0.9464692)],
)
def test_coefficients_are_those_of_r(data, name, coefficient):
    Z = linkage(numbers_of(data, name), "diana")
    assert divisive_coefficient(Z) == pytest.approx(coefficient, abs=1e-6)


def test_heights_and_clusters_are_those_of_r(data):
    Z = linkage(numbers_of(data, "USArrests"), "diana")
    np.testing.assert_allclose(
        Z[:-6:-1, 2], [293.6228, 150.0456, 137.5167, 80.33212, 77.88453], 1e-6
    )
    assert np.bincount(cut(Z, n_clusters=4)).tolist() == [19, 14, 10, 7]


def test_one_row_has_no_splits():
    assert linkage([[1.0]], "diana").shape == (0, 4)


@pytest.mark.parametrize(("metric", "cure"), [("euclidean", "bisecting"), ("manhattan", "single")])
def test_too_many_rows_are_refused_with_a_method_that_fits(metric, cure):
    with pytest.raises(TooLargeError, match=f"2,000,000 rows needs 32 TB.*{cure}"):
        linkage(np.zeros((2_000_000, 1)), "diana", metric)
