import numpy as np
import polars as pl
import pytest

import shoal
from shoal import InputError, segment
from shoal.workflows.segments.methods import METHODS

FIVE = pl.DataFrame({"x": [1, 1, 4, 4, 8], "y": [1, 4, 1, 4, 1]})


@pytest.mark.parametrize("method", METHODS)
def test_every_method_counts_and_finds_distinct_segments(shoppers, kinds, method):
    found = segment(shoppers, method=method)
    assert (found.labels.tolist(), found.choice.k, found.choice.clear) == (kinds, 3, True)
    assert found.cautions == []
    if method not in ("kmeans", "fuzzy", "medoids"):
        assert shoal.cut(found.linkage_matrix, n_clusters=3).tolist() == kinds


@pytest.mark.parametrize("method", ["kmeans", "medoids", "ward"])
def test_choosing_k_gives_what_asking_for_it_does_on_any_threads(method):
    rows = np.random.default_rng(1).random((60, 3))
    chosen = segment(rows, method=method, random_state=5, n_jobs=1)
    asked = segment(rows, chosen.k, method, random_state=5, n_jobs=4)
    assert chosen.labels.tolist() == asked.labels.tolist()
    assert (chosen.stability, chosen.silhouette) == (asked.stability, asked.silhouette)


def test_a_large_table_is_judged_on_a_sample_and_labelled_whole():
    groups = np.repeat([0, 1, 2], [1500, 700, 300])
    rows = np.random.default_rng(0).normal(size=(2500, 2)) + 20 * groups[:, None]
    found = segment(rows, method="ward")
    assert found.labels.tolist() == found.choice.labels.tolist() == groups.tolist()
    assert found.choice.sample_size == 2000


def test_gower_is_that_of_the_columns_with_their_gaps(shoppers):
    expected = shoal.linkage(shoppers.drop("customer_id"), "average", "gower")
    found = segment(shoppers, 3, "average", metric="gower")
    np.testing.assert_allclose(found.linkage_matrix[:, 2], expected[:, 2], atol=1e-12)


def test_a_table_of_distances_may_name_its_rows():
    distances = shoal.pairwise_distances([[0], [1], [2], [20], [21]])
    table = pl.DataFrame(distances, list("abcde")).insert_column(0, pl.Series("to", list("abcde")))
    found = segment(table, method="medoids", metric="precomputed")
    assert found.labels.tolist() == [0, 0, 0, 1, 1]
    assert found.portraits[0].typical_name == "b"


def test_repeated_rows_end_the_choice():
    rows = np.repeat([[0], [1], [5]], 20, axis=0)
    assert [segment(rows, method=method).k for method in ("kmeans", "medoids", "ward")] == [3] * 3
    assert segment(np.ones((30, 2)), method="ward").k == 1


@pytest.mark.parametrize("init", [[[1, 1], [4, 4]], "1,1; 4,4", FIVE[[0, 3]].select("y", "x")])
def test_a_given_start_replays_the_textbook(init):
    found = segment(FIVE, init=init)
    assert (found.labels.tolist(), found.found.loss) == ([0, 0, 0, 1, 1], 24.5)
    assert found.profile().select("x", "y").rows() == [(2, 2), (6, 2.5)]


def test_a_start_keeps_its_numbering_and_its_units_when_scaled(shoppers, kinds):
    init = [[25, 5000], [60, 1000], [25, 1000]]
    found = segment(shoppers, columns=["age", "spend"], init=init, scale="standard")
    assert (2 - found.labels).tolist() == kinds


def test_starting_medoids_are_rows():
    assert segment(FIVE, method="medoids", init="1,1;4,4").found.loss == 10
    with pytest.raises(InputError, match="centre 2 of `init` is not one"):
        segment(FIVE, method="medoids", init="1,1;4,5")


def test_k_is_chosen_within_the_limits_on_size(shoppers):
    assert segment(shoppers, min_size=45).sizes.tolist() == [75, 45]
    found = segment(shoppers, max_size=25)
    assert found.sizes.max() <= 25
    assert found.stability > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 6}, "`k` is 6, but there are only 5 rows"),
        ({"k": 2, "min_size": 3}, "lower `k`"),
        ({"min_size": 3, "max_size": 4}, "No number of segments"),
        ({"method": "dbscan"}, "`method` must be one of"),
        ({"metric": "gower"}, "Use `method='medoids'`"),
        ({"method": "ward", "metric": "cosine"}, "needs Euclidean"),
        ({"method": "ward", "init": "1,1;4,4"}, "`init` does not go"),
        ({"method": "medoids", "min_size": 2}, "`min_size` does not go"),
        ({"m": 2}, "`m` needs"),
        ({"k": 3, "init": "1,1;4,4"}, "`init` has 2 centres"),
        ({"init": "1;4"}, "has 1 value, but the columns in use are x, y"),
        ({"init": "1,1;4"}, "the same number of values"),
        ({"init": [[1, np.nan], [4, 4]]}, "`init` has a gap"),
        ({"init": "best"}, "There is no file 'best'"),
    ],
)
def test_an_impossible_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        segment(FIVE, **options)
