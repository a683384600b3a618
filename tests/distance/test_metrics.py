from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

from shoal import InputError, TooLargeError, pairwise_distances, silhouette_samples
from shoal.cluster.distances import checked_objects
from shoal.compute.arrays import frozen
from shoal.compute.threads import Threads
from shoal.distance.objects import Given, condensed_starts
from shoal.distance.tables import condensed_table, distance_table

SCIPY = {
    "euclidean": {},
    "manhattan": {"metric": "cityblock"},
    "minkowski": {"p": 3.5},
    "chebyshev": {},
    "cosine": {},
    "correlation": {},
    "hamming": {},
    "jaccard": {},
}


def rows(n_rows, n_columns=9, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.integers(-3, 4, (n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.6)
    values[:, :2] = 4, 5
    return values * 1.25


def expected(left, right, metric):
    if metric == "jaccard":
        left, right = left != 0, right != 0
    return cdist(left, right, **{"metric": metric, **SCIPY[metric]})


def options(metric):
    return {"metric": metric, "p": SCIPY[metric].get("p", 2)}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", SCIPY)
def test_each_metric_is_scipys(metric, form):
    for n_rows in 1, 2, 33, 300:
        left, right = rows(n_rows), rows(45, seed=1)
        square = pairwise_distances(form(left), **options(metric))
        np.testing.assert_allclose(square, expected(left, left, metric), atol=1e-12)
        assert (square == square.T).all()
        oblong = pairwise_distances(form(left), form(right), **options(metric))
        np.testing.assert_allclose(oblong, expected(left, right, metric), atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_dense_rows_can_be_measured_against_sparse_ones(metric):
    left, right = rows(20), rows(7, seed=1)
    found = pairwise_distances(left, sparse.csr_array(right), metric=metric)
    np.testing.assert_allclose(found, expected(left, right, metric), atol=1e-12)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_large_tables_are_whole(n_jobs):
    wide = rows(1100, 40)
    objects = checked_objects(wide, "euclidean", Threads(n_jobs))
    np.testing.assert_allclose(condensed_table(objects, Threads(n_jobs)), pdist(wide))
    np.testing.assert_allclose(pairwise_distances(wide, n_jobs=n_jobs), cdist(wide, wide))
    np.testing.assert_allclose(pairwise_distances(wide[:3], wide), cdist(wide[:3], wide))


@pytest.mark.parametrize("scale", [1e-90, 1, 1e90])
def test_a_high_power_neither_overflows_nor_vanishes(scale):
    found = pairwise_distances(np.array([[0, 0], [1, 1]]) * scale, metric="minkowski", p=500)
    assert found[0, 1] == pytest.approx(2 ** (1 / 500) * scale, rel=1e-12, abs=0)


def test_rows_with_nothing_in_them_have_defined_distances():
    empty = [[0, 0], [0, 0], [1, 2]]
    assert pairwise_distances(empty, metric="cosine").tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert pairwise_distances(empty[1:], empty, metric="cosine").tolist() == [[1, 1, 1], [1, 1, 0]]
    assert pairwise_distances(empty, metric="jaccard").tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("read", [pd.read_csv, lambda path: pl.read_csv(path, null_values="NA")])
def test_gower_on_penguins_is_rs(read):
    penguins = read("examples/penguins.csv")
    found = pairwise_distances(penguins[list(penguins.columns[1:7])], metric="gower")
    np.testing.assert_allclose(found[0, [1, 3, 199]], [0.2113237, 0, 0.4919958], atol=1e-7)


def test_gower_takes_dates_flags_gaps_and_numbered_categories():
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-09", None]),
            "flag": pd.array([True, False, None, None], "boolean"),
            "code": pd.Categorical([1, 2, 9, None]),
            "size": pd.array([None, 1, 1, 5], "Int64"),
        }
    )
    found = pairwise_distances(frame, metric="gower")
    # The first and last rows share no column, which puts them as far apart as can be.
    np.testing.assert_allclose(found[0], [0, (0.25 + 1 + 1) / 3, 1, 1])
    assert found[1, 2] == pytest.approx((0.75 + 1 + 0) / 3)


def test_new_rows_are_coded_as_the_first_were():
    old, new = [[0, "a"], [10, "b"]], [[5, "b"], [900, "z"], [None, "a"]]
    assert pairwise_distances(old, new, metric="gower").tolist() == [[0.75, 1, 0], [0.25, 1, 1]]
    assert pairwise_distances(old, new[:2], metric="hamming").tolist() == [[1, 1], [0.5, 1]]


@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_given_distances_are_read_as_they_are(form):
    given = pdist(rows(70))
    assert (pairwise_distances(form(given), metric="precomputed") == squareform(given)).all()
    objects, some = checked_objects(form(given), "precomputed", Threads()), np.array([5, 0, 69])
    assert (distance_table(objects[some], objects, Threads()) == squareform(given)[some]).all()


@pytest.mark.parametrize("n_rows", [65_537, 100_000, 2**22])
def test_a_condensed_matrix_may_have_more_cells_than_32_bits_count(n_rows):
    starts = condensed_starts(n_rows)
    assert starts[0] + 1 == 0
    assert (np.diff(starts) == np.arange(n_rows - 2, -1, -1)).all()
    assert starts[-2] + n_rows == n_rows * (n_rows - 1) // 2 > 2**31


def test_given_distances_are_read_beyond_the_cell_that_32_bits_count(tmp_path):
    n_rows, last = 100_000, pdist(rows(70))
    # The file takes no room where it is not written.
    values = np.memmap(tmp_path / "far", np.float64, "w+", shape=n_rows * (n_rows - 1) // 2)
    values[-len(last) :] = last
    given = Given(frozen(values), condensed_starts(n_rows), np.arange(n_rows - 70, n_rows))
    found = condensed_table(given, Threads())
    del values, given
    (tmp_path / "far").unlink()
    assert (found == last).all()


@pytest.mark.parametrize("metric", ["chebyshev", "jaccard", "gower", "precomputed"])
def test_silhouettes_take_any_metric(metric):
    data, labels = rows(150), np.arange(150) % 4
    data = pdist(data) if metric == "precomputed" else data
    square = pairwise_distances(data, metric=metric)
    np.testing.assert_allclose(
        silhouette_samples(data, labels, metric=metric),
        sklearn.metrics.silhouette_samples(square, labels, metric="precomputed"),
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        ([[0, 1], [2, 0]], "precomputed", "symmetric, but row 0 is 1 from row 1, which is 2"),
        ([[0, -1], [-1, 0]], "precomputed", "between rows 0 and 1 .* has -1"),
        ([1, 2, np.nan], "precomputed", "between rows 1 and 2 .* has NaN"),
        ([[1, 0.5], [0.5, 1]], "precomputed", "zeros on its diagonal.*similarities"),
        ([1, 2], "precomputed", r"shape is \(2,\)"),
        ([[0, 1, 2], [1, 0, 3]], "precomputed", r"shape is \(2, 3\)"),
        (sparse.csr_array((2, 2)), "precomputed", "cannot be sparse"),
        ([[1, "a"], [None, None]], "gower", "Row 1 .* no value"),
        ([[1, "a"], [np.inf, "b"]], "gower", "inf at row 1"),
        ([1, 2], "gower", "rows and columns"),
        ([[1, "a"], [2, None]], "hamming", "NaN at row 1, column 1"),
        ([[1]], "mahalanobis", "must be one of euclidean"),
    ],
)
def test_what_cannot_be_measured_is_refused(data, metric, message):
    with pytest.raises(InputError, match=message):
        pairwise_distances(data, metric=metric)


@pytest.mark.parametrize(("metric", "p"), [("minkowski", 0.5), ("minkowski", "2"), ("cosine", 3)])
def test_a_bad_power_is_refused(metric, p):
    with pytest.raises(InputError, match="`p`"):
        pairwise_distances([[1]], metric=metric, p=p)


def test_a_table_beyond_memory_is_refused():
    with pytest.raises(TooLargeError, match="needs 32 TB of memory"):
        pairwise_distances(np.ones((2_000_000, 1)))


@pytest.mark.parametrize(
    "amount",
    [
        Decimal,
        timedelta,
        time,
        lambda step: date(2020, 1, 1 + step),
        lambda step: datetime(2020, 1, 1, step),
        lambda step: datetime(2020, 1, 1, step, tzinfo=UTC),
        lambda step: np.datetime64("2020-01-01") + step,
        lambda step: np.timedelta64(step, "Y"),
    ],
)
def test_gower_measures_times_and_decimals_that_are_objects(amount):
    cells = np.array([[amount(0), "a"], [amount(1), "a"], [amount(4), "a"], [None, "a"]], object)
    for data in cells, cells.tolist(), pd.DataFrame(cells, dtype=object):
        assert pairwise_distances(data, metric="gower")[0].tolist() == [0, 0.125, 0.5, 0]


def test_gower_measures_months():
    months = np.array([["2021-07"], ["2021-08"], ["2021-09"]], "M8[M]")
    assert pairwise_distances(months, metric="gower")[0].tolist() == [0, 0.5, 1]


def test_hamming_tells_long_identifiers_apart():
    cells = [[2**60], [2**60 + 1], [2**60]]
    for data in cells, np.array(cells), pl.DataFrame(cells, orient="row"):
        assert pairwise_distances(data, metric="hamming")[0].tolist() == [0, 1, 0]
        assert pairwise_distances(data, cells[1:], metric="hamming")[0].tolist() == [1, 0]


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_two_frames_are_matched_by_name(metric):
    ours, theirs = pd.DataFrame({"a": [0, 1], "b": [10, 20]}), {"b": [10, 20], "a": [0, 1]}
    for library in pd, pl:
        found = pairwise_distances(ours, library.DataFrame(theirs), metric=metric)
        assert (found == pairwise_distances(ours, metric=metric)).all()


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_frames_that_cannot_be_read_say_why(metric):
    with pytest.raises(InputError, match="lazy frame"):
        pairwise_distances(pl.LazyFrame({"a": [1, 2]}), metric=metric)
    with pytest.raises(InputError, match="the same name"):
        pairwise_distances(pd.DataFrame([[1, 2]], columns=["a", "a"]), metric=metric)
