"""The default fit finds the best clustering, with no restarts asked for."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from shoal.cluster.checks import checked_points
from shoal.cluster.kmeans import refine
from shoal.cluster.kmeans.fit import fit_kmeans
from shoal.cluster.kmeans.miniature import Miniature
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.sample import narrow_basis, stand_in
from shoal.compute.threads import Threads
from tests.cluster import oracles

BEST_KNOWN = [
    ("iris", 2, 152.347952),
    ("iris", 3, 78.851441),
    ("iris", 4, 57.228473),
    ("iris", 5, 46.446182),
    ("ruspini", 2, 89337.8321),
    ("ruspini", 3, 51063.4750),
    ("ruspini", 4, 12881.0512),
    ("ruspini", 5, 10126.7198),
    ("s1", 15, 8.91765e12),
    ("s3", 15, 1.688960e13),
    ("a1", 20, 1.214626e10),
    ("a3", 50, 2.893742e10),
    ("unbalance", 8, 2.144921e11),
    ("r15", 15, 108.619),
    ("birch1", 100, 9.277286e13),
]


@pytest.mark.parametrize(("name", "k", "best"), BEST_KNOWN)
def test_twenty_seeds_of_twenty_reach_the_best_known_sse(data, name, k, best):
    if name == "ruspini":
        rows = np.loadtxt(data / "tables/ruspini.csv", delimiter=",", skiprows=1, usecols=(-2, -1))
    else:
        rows = np.load(data / f"points/{name}.npz")["X"]
    found = [fit_kmeans(rows, k, random_state=seed).inertia for seed in range(20)]
    assert found == pytest.approx([best] * 20, rel=1e-3)


def test_twenty_seeds_of_twenty_solve_the_five_points():
    rows = [[1, 1], [1, 4], [4, 1], [4, 4], [8, 1]]
    assert {fit_kmeans(rows, 2, random_state=seed).inertia for seed in range(20)} == {18}


def grid_of_groups(side, n_each, width=2):
    places = np.zeros((side**2, width))
    places[:, :2] = 12 * np.indices((side, side)).reshape(2, -1).T + 5
    truth = np.arange(side**2).repeat(n_each)
    noise = np.random.default_rng(0).normal(size=(len(truth), width)) / np.sqrt(width / 2)
    return places[truth] + noise, truth


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("width", [2, 40])
def test_every_group_is_found_from_a_hopeless_start(metric, form, width):
    rows, truth = grid_of_groups(6, 30, width)
    start = rows[:36]
    plain = fit_kmeans(form(rows), 36, init=start, metric=metric)
    refined = fit_kmeans(form(rows), 36, init=start, metric=metric, refine=True)
    assert len(set(zip(truth, refined.labels, strict=True))) == 36
    assert refined.inertia < plain.inertia


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e10), (1e-30, 0), (1e30, 0)])
def test_groups_are_found_that_float32_cannot_tell_apart(scale, shift):
    rows, truth = grid_of_groups(4, 30)
    rows = scale * rows + shift * (truth[:, None] % 2)
    fit = fit_kmeans(rows, 16, init=rows[:16], refine=True)
    assert len(set(zip(truth, fit.labels, strict=True))) == 16


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n_rows", [40, 700])
def test_a_miniature_knows_the_loss_and_weights_of_its_centres(metric, n_rows):
    rng = np.random.default_rng(0)
    rows, weights = oracles.blobs(n_rows, 11, 4, apart=1), rng.choice([0, 0.1, 7], n_rows)
    points = checked_points(rows, metric, weights, Threads())
    miniature = Miniature(points, 5, 300, Threads())
    for _ in range(5):
        miniature.restart(rng, np.inf)
        exact = Partition(points, miniature.centres, Threads())
        assert miniature.loss == pytest.approx(exact.loss, rel=1e-5)
        np.testing.assert_allclose(miniature.weights, exact.weights)
        np.testing.assert_allclose(miniature.errors, exact.errors, atol=1e-5 * exact.loss)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_empty_sparse_columns_change_nothing(metric):
    rows = oracles.blobs(90, 6, 3)
    wide = np.zeros((90, 3000))
    wide[:, 7::500] = rows
    narrow, fit = (fit_kmeans(scipy.sparse.csr_array(x), 3, metric=metric) for x in (rows, wide))
    assert (fit.labels == narrow.labels).all()
    np.testing.assert_allclose(fit.centres[:, 7::500], narrow.centres)
    assert np.count_nonzero(fit.centres) == 18


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_columns_of_one_row_alone_are_merged_only_where_distances_survive_it(metric):
    rows = scipy.sparse.random_array((40, 3000), density=0.01, rng=0).toarray()
    rows[:, :4], rows[7] = oracles.blobs(40, 4, 3), 0
    points = checked_points(scipy.sparse.csr_array(rows), metric, None, Threads())
    basis = narrow_basis(points, rotate=True)
    assert (basis.shape[1] < 300) == (metric != "manhattan")
    np.testing.assert_allclose((points.matrix @ basis @ basis.T).toarray(), points.matrix.toarray())
    fit, dense = (fit_kmeans(x, 3, metric=metric) for x in (scipy.sparse.csr_array(rows), rows))
    assert fit.inertia == pytest.approx(dense.inertia)


@pytest.mark.parametrize(("apart", "ends_early"), [(50, True), (0, False)])
def test_the_search_ends_early_only_if_new_starts_agree(monkeypatch, apart, ends_early):
    events = []
    monkeypatch.setattr(refine, "report", events.append)
    fit_kmeans(oracles.blobs(200, 10, 4, apart=apart), 4)
    assert (sum(isinstance(event, refine.Trial) for event in events) < 14) == ends_early


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@given(st.integers(2, 40), st.integers(0, 3), oracles.SEEDS)
def test_awkward_small_tables_get_every_cluster_they_can(metric, n_rows, n_spare, seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(n_rows, 3))[rng.integers(n_rows, size=n_rows)]
    rows[0] += 10.0 ** rng.integers(14)
    weights = np.r_[rng.choice([0, 0.01, 1, 900], n_rows - 1), 1]
    k = max(len(np.unique(rows[weights > 0], axis=0)) - n_spare, 1)
    fit, again = (
        fit_kmeans(rows, k, metric=metric, sample_weight=weights, n_jobs=n) for n in (1, 3)
    )
    np.testing.assert_equal(fit[:5], again[:5])
    assert len(set(fit.labels[weights > 0])) == k
    nearest = oracles.costs(rows, fit.centres, metric).min(axis=1)
    assert fit.inertia == pytest.approx(nearest @ weights, rel=1e-9, abs=1e-9)


def test_directions_are_found_from_a_hopeless_start():
    rng = np.random.default_rng(0)
    truth = np.arange(12).repeat(40)
    rows = (np.eye(12)[truth] + rng.normal(size=(480, 12)) / 30) * rng.uniform(1, 99, (480, 1))
    fit = fit_kmeans(rows, 12, init=rows[:12], metric="cosine", refine=True)
    assert len(set(zip(truth, fit.labels, strict=True))) == 12


@given(oracles.WIDTHS, st.integers(2, 15), oracles.SEEDS)
def test_refining_never_does_worse_than_its_start(width, k, seed):
    rows = oracles.blobs(200, width, 8, seed, apart=1)
    settled = fit_kmeans(rows, k, init=rows[:k], tol=0)
    refined = fit_kmeans(rows, k, init=settled.centres, refine=True)
    assert refined.inertia <= settled.inertia * (1 + 1e-12)


def test_few_tiny_problems_are_left_unsolved():
    labellings = np.array(list(itertools.product(range(3), repeat=8)))
    members = (labellings[:, :, None] == np.arange(3)).astype(float)
    misses = 0
    for seed in range(100):
        rows = oracles.blobs(8, 2, 1, seed)
        sums = np.einsum("lrc,rd->lcd", members, rows)
        explained = ((sums**2).sum(axis=2) / np.maximum(members.sum(axis=1), 1)).sum(axis=1)
        misses += fit_kmeans(rows, 3).inertia > ((rows**2).sum() - explained.max()) * 1.001
    assert misses <= 1


def crowd_with_small_far_groups():
    rows = np.random.default_rng(0).normal(size=(200_000, 2))
    rows[5] += 1e12
    rows[100:103, 0] += 3000
    rows[200:204, 1] -= 2000
    return rows


def test_a_large_table_keeps_its_small_far_groups():
    rows = crowd_with_small_far_groups()
    for seed in range(5):
        fit = fit_kmeans(rows, 4, random_state=seed)
        assert np.bincount(fit.labels).tolist() == [len(rows) - 8, 4, 3, 1]


def test_the_sample_is_small_and_stands_for_the_whole():
    rows = crowd_with_small_far_groups()
    weights = np.where(rows[:, 0] > 0, 3.0, 0.0)
    sample = stand_in(
        checked_points(rows, "euclidean", weights, Threads()),
        4,
        np.random.default_rng(0),
        Threads(),
    )
    assert len(sample) < len(rows) / 5
    assert sample.weights.sum() == pytest.approx(weights.sum(), rel=0.03)
    assert (sample.matrix[:, 0] > 0).all()
    assert np.count_nonzero(sample.matrix[:, 0] > 1000) == 4


def test_copies_stand_in_as_one_heavy_row_each():
    distinct = oracles.blobs(30, 4, 3)
    rows = distinct.repeat(np.arange(40, 70), axis=0)
    points = checked_points(rows, "euclidean", np.full(len(rows), 0.5), Threads())
    sample = stand_in(points, 4, np.random.default_rng(0), Threads())
    order = sample.weights.argsort()
    assert (sample.weights[order] == np.arange(40, 70) / 2).all()
    assert (sample.matrix[order] == distinct).all()


def test_rows_that_differ_by_little_are_not_taken_for_copies():
    rows = np.column_stack([np.arange(2000) % 9 * 1e30, np.arange(2000)])
    points = checked_points(rows, "euclidean", None, Threads())
    assert stand_in(points, 4, np.random.default_rng(0), Threads()) is points


def test_pca_part_ignores_the_seed():
    rows = oracles.blobs(500, 5, 30, apart=1)
    first, second = (fit_kmeans(rows, 9, init="pca-part", random_state=seed) for seed in (1, None))
    np.testing.assert_equal(first[:5], second[:5])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_no_single_row_is_much_better_off_elsewhere(metric, form):
    rows = oracles.blobs(60, 200, 1, apart=0)
    fit = fit_kmeans(form(rows), 4, metric=metric)

    def loss(labels):
        groups = [rows[labels == label] for label in set(labels)]
        return sum(oracles.costs(g, [oracles.centre_of(g, metric)], metric).sum() for g in groups)

    for row, label in itertools.product(range(60), range(4)):
        assert loss(np.where(np.arange(60) == row, label, fit.labels)) > fit.inertia * (1 - 2e-4)
