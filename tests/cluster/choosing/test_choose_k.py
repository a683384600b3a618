import numpy as np
import polars as pl
import pytest
import scipy.sparse
from scipy.spatial.distance import pdist

import shoal
from shoal import InputError, ShoalWarning, choose_k, elbow
from shoal.cluster.choosing.curves import bends
from shoal.cluster.choosing.parting import least_parting
from tests.cluster import oracles


def mixture(k, n_columns, seed=0, size=40):
    """Clusters of unit spread and uneven size, the closest two of them 7 apart."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(k, n_columns))
    labels = np.repeat(np.arange(k), rng.integers(size, 2 * size, k))
    return centres[labels] * 7 / pdist(centres).min() + rng.normal(size=(len(labels), n_columns))


@pytest.mark.parametrize(("k", "n_columns"), [(2, 2), (3, 1), (5, 20), (9, 3), (14, 6), (47, 8)])
def test_distinct_clusters_are_counted(k, n_columns):
    choice = choose_k(mixture(k, n_columns))
    assert (choice.k, choice.clear) == (k, True)


def test_groups_of_clusters_win_the_silhouette_but_not_the_choice():
    choice = choose_k(np.concatenate([mixture(3, 2), mixture(4, 2, seed=1) + 1000]))
    assert (choice.picks["silhouette"], choice.k) == (2, 7)


@pytest.mark.parametrize("k", [2, 3])
def test_gaps_count_the_clusters_where_columns_of_noise_hide_the_bend(k):
    rows = np.random.default_rng(0).normal(size=(100 * k, 2 * k - 2))
    rows[:, : k - 1] += 15 * np.repeat(np.eye(k)[:, 1:], 100, axis=0)
    choice = choose_k(rows / rows.std(axis=0))
    assert (choice.k, choice.clear, choice.reason) == (k, True, "the gaps between the clusters")


def test_parting_is_in_deviations_and_is_not_fooled_by_many_dimensions():
    rng, halves = np.random.default_rng(0), np.repeat([0, 1], 5000)
    rows = rng.normal(size=(10_000, 2)) * [1, 50] + np.outer(halves, [60, 0]) + 1e6
    for unit in 1, 1e90, 1e-90:
        assert least_parting(rows * [1, 0.02] * unit, halves, 2) == pytest.approx(30, 0.03)
    for noise in rng.normal(size=(40, 2000)), rng.normal(size=(200, 100)):
        assert least_parting(noise, shoal.KMeans(2).fit_predict(noise), 2) < 1.8


@pytest.mark.parametrize("shape", [(12, 2), (40, 1), (300, 2), (300, 20)])
def test_rows_with_no_clusters_get_a_small_k_that_is_not_called_clear(shape):
    choice = choose_k(np.random.default_rng(0).normal(size=shape))
    assert not choice.clear
    assert 2 <= choice.k <= 10
    assert "No number of clusters stands out" in repr(choice)


@pytest.mark.parametrize(
    ("name", "k"),
    [("s1", 15), ("s3", 15), ("a1", 20), ("a3", 50), ("unbalance", 8), ("r15", 15), ("iris", 3)],
)
def test_public_sets_get_their_known_k(data, name, k):
    assert choose_k(np.load(data / "points" / f"{name}.npz")["X"]).k == k


def test_ruspini_gets_4_and_its_optimal_sse(data):
    choice = choose_k(pl.read_csv(data / "tables" / "ruspini.csv").select("x", "y"), range(2, 6))
    assert choice.k == 4
    optimal = [89337.8321, 51063.4750, 12881.0512, 10126.7198]
    assert choice.scores["sse"].to_list() == pytest.approx(optimal)


@pytest.mark.parametrize(
    ("form", "metric"),
    [(np.float64, metric) for metric in oracles.METRICS]
    + [(np.float32, "euclidean"), (scipy.sparse.csr_array, "correlation")],
)
def test_the_scores_are_those_of_the_clustering_returned(form, metric):
    rows = mixture(5, 8, size=200)
    choice = choose_k(form(rows), [7, 3, 5, 5], metric=metric)
    assert (choice.scores["k"].to_list(), choice.k) == ([3, 5, 7], 5)
    costs = oracles.costs(rows, choice.centers, metric)
    assert (costs.argmin(axis=1) == choice.labels).all()
    assert (np.diff(np.bincount(choice.labels)) <= 0).all()
    placed = oracles.unit(rows, metric) if metric in ("cosine", "correlation") else rows
    expected = {
        "sse": costs.min(axis=1).sum(),
        "silhouette": shoal.silhouette_score(rows, choice.labels, metric=metric),
        "calinski_harabasz": shoal.calinski_harabasz_score(placed, choice.labels),
        "davies_bouldin": shoal.davies_bouldin_score(placed, choice.labels),
    }
    assert choice.scores.select(*expected).row(1, named=True) == pytest.approx(expected, 1e-5)


def test_growing_k_finds_what_fresh_fits_do():
    rows = oracles.blobs(3000, 4, 8)
    fresh = [shoal.KMeans(k).fit(rows).inertia_ for k in range(1, 13)]
    assert choose_k(rows, range(1, 13)).scores["sse"].to_list() == pytest.approx(fresh, 0.02)


def test_the_true_k_is_clear_at_either_end_of_a_given_range():
    rows = mixture(14, 6)
    for ks in range(14, 18), range(2, 15), [14]:
        choice = choose_k(rows, ks)
        assert (choice.k, choice.clear) == (14, True)


def test_a_sample_is_declared_and_changes_only_the_silhouette():
    rows = mixture(4, 3, size=500)
    whole, sampled = (choose_k(rows, range(2, 6), sample_size=size) for size in ("auto", 600))
    assert (whole.sample_size, sampled.sample_size) == (None, 600)
    assert "sample" not in repr(whole)
    assert f"sample: 600 of {len(rows):,} rows" in repr(sampled)
    assert whole.scores.drop("silhouette").equals(sampled.scores.drop("silhouette"))
    np.testing.assert_allclose(sampled.scores["silhouette"], whole.scores["silhouette"], atol=0.02)


def test_large_data_is_sampled_but_the_sse_is_of_all_rows_on_any_threads():
    rows = mixture(3, 2, size=6000)
    one, other = (choose_k(rows, range(2, 5), n_jobs=n) for n in (1, 8))
    assert one.scores.equals(other.scores)
    assert 2000 <= one.sample_size < len(rows)
    assert one.k == 3
    assert one.scores["sse"][1] == pytest.approx(oracles.costs(rows, one.centers).min(axis=1).sum())


def test_the_gap_statistic_tells_clusters_from_none():
    uniform = choose_k(np.random.default_rng(0).random((200, 10)), range(1, 5), gap=True)
    assert uniform.picks["gap"] == 1
    assert (uniform.scores["gap_error"] > 0).all()
    assert choose_k(mixture(3, 5), range(1, 7), gap=True).picks["gap"] == 3
    assert "gap" not in choose_k(mixture(3, 5), range(1, 7)).scores.columns


def test_repeated_rows_end_the_range():
    rows = np.repeat([[0, 0], [1, 0], [5, 5]], 20, axis=0)
    assert choose_k(rows, gap=True).scores["k"].to_list() == [1, 2, 3]
    with pytest.warns(ShoalWarning, match="only 3 distinct rows"):
        assert choose_k(rows, range(2, 9)).k == 3
    with pytest.raises(InputError, match="only 3 distinct rows, fewer than any k"):
        choose_k(rows, [20])
    assert choose_k(np.ones((9, 2))).k == 1


@pytest.mark.parametrize("n_values", [12, 32, 64])
def test_evenly_spaced_values_are_not_taken_for_clusters(n_values):
    choice = choose_k(np.random.default_rng(0).integers(n_values, size=(2000, 1)))
    assert not choice.clear
    assert choice.k <= 10


def test_the_repr_shows_the_chosen_row_among_its_neighbours():
    lines = repr(choose_k(mixture(14, 6))).splitlines()
    assert lines[0] == "k = 14: the last sharp bend in the SSE."
    assert [line.split()[0] for line in lines if line.endswith("<")] == ["14"]
    assert lines[-1] == "and 28 more in .scores"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ks": 5}, r"such as range\(2, 11\), not 5"),
        ({"ks": []}, "`ks` must list"),
        ({"ks": [0, 2]}, "`ks` must be a whole number of at least 1"),
        ({"ks": [2.5]}, "`ks` must be a whole number"),
        ({"ks": [2, 9]}, "fewer clusters than the 9 rows"),
        ({"sample_size": 0}, "`sample_size`"),
        ({"sample_size": "all"}, "`sample_size`"),
        ({"X": [[0], [1]]}, "at least 3 rows"),
        ({"X": scipy.sparse.eye_array(9), "gap": True}, "Leave `gap` off"),
    ],
)
def test_bad_requests_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        choose_k(**{"X": np.eye(9), **options})


@pytest.mark.parametrize(
    ("sse", "expected"),
    [
        ([50, 40, 30, 20, 10], None),
        ([50, 48, 44, 30, 10], None),
        ([7, 7, 7], None),
        ([9, 1], None),
        ([], None),
        ([100, 20, 15, 12, 10], 2),
        ([100, 60, 20, 18, 16], 3),
    ],
)
def test_the_elbow(sse, expected):
    assert elbow(range(1, len(sse) + 1), sse) == expected


@pytest.mark.parametrize(("ks", "sse"), [([1, 2], [3]), ([2, 1], [3, 4]), ([1, 2], [3, np.nan])])
def test_a_bad_curve_is_refused(ks, sse):
    with pytest.raises(InputError, match="`ks`"):
        elbow(ks, sse)


def test_a_power_law_has_no_bend_until_its_exponent_changes():
    ks = np.array([1, 2, 3, 5, 8, 13, 20, 30])
    sse = np.where(ks <= 8, (ks / 8) ** -3.0, (ks / 8) ** -0.5)
    np.testing.assert_allclose(bends(ks, sse), [np.nan, 1, 1, 1, 6, 1, 1, np.nan])


def test_too_many_k_are_refused_without_being_listed():
    with pytest.raises(shoal.TooLargeError, match="more than 1,000 k"):
        choose_k(np.eye(9), range(2, 10**12))


def test_a_bend_between_distant_ks_is_not_called_clear():
    choice = choose_k(mixture(15, 2), [10, 20, 30])
    assert (choice.k, choice.clear) == (20, False)
    assert "not tried" in choice.reason


def test_a_grid_of_many_clusters_is_counted_though_small_k_show_no_sign_of_it():
    grid = np.indices((8, 9)).reshape(2, -1).T * 5.5
    rows = np.repeat(grid, 70, axis=0) + np.random.default_rng(0).normal(size=(72 * 70, 2))
    choice = choose_k(rows, sample_size=200)
    assert (choice.k, choice.clear) == (72, True)
