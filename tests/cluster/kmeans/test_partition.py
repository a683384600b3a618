"""Whatever the centres do, a partition holds the true labels, weights and errors."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal.cluster.checks import checked_points
from shoal.cluster.kmeans import partition as partition_module
from shoal.cluster.kmeans import tally
from shoal.cluster.kmeans.assignment import nearest_centres
from shoal.cluster.kmeans.lloyd import lloyd
from shoal.cluster.kmeans.partition import Partition
from shoal.compute.threads import Threads
from tests.cluster import oracles

pytestmark = pytest.mark.usefixtures("small_tables_are_packed")


def partition_of(rows, centres, metric="euclidean", weights=None):
    points = checked_points(rows, metric, weights, Threads())
    return Partition(points, points.centres_near(centres), Threads())


def assert_true(partition, rows, weights, metric):
    labels, k = partition.labels, len(partition.centres)
    oracles.assert_nearest(rows, partition.centres, labels, metric)
    costs = oracles.costs(rows, partition.centres, metric)[np.arange(len(rows)), labels]
    np.testing.assert_allclose(partition.weights, np.bincount(labels, weights, k), rtol=1e-7)
    # A mean is known only to the spacing of floats, which shows where rows differ by little more.
    spacing = np.bincount(
        labels, weights * np.spacing(np.abs(rows).max(axis=1).astype(float)) ** 2, k
    )
    expected = np.bincount(labels, weights * costs, k)
    slack = 1e-6 * expected + 100 * np.sqrt(expected) * np.sqrt(spacing) + 100 * spacing
    assert (np.abs(partition.errors - expected) <= slack).all()


def wander(partition, rows, rng):
    """Yield after each of a mix of Lloyd steps, jumps, coincidences and returns."""
    start = partition.centres
    for _ in range(12):
        centres = partition.best_centres()
        some = rng.integers(len(centres), size=2)
        match rng.integers(6):
            case 0:
                centres[some] = rows[rng.integers(len(rows), size=2)]
            case 1:
                centres[some[0]] = centres[some[1]]
            case 2:
                centres = start
        partition.move_to(centres)
        if rng.random() < 0.3:
            partition.move_to_best()
        yield


@settings(max_examples=400)
@given(
    oracles.awkward_rows(),
    st.integers(1, 40),
    st.sampled_from(["euclidean"] * 3 + ["manhattan"]),
    oracles.SEEDS,
)
def test_labels_and_errors_stay_true_as_centres_move(rows, k, metric, seed):
    rng = np.random.default_rng(seed)
    weights = rng.choice([0, 0.1, 1, 1e12], len(rows), p=[0.1, 0.4, 0.49, 0.01])
    weights[0] = 1
    partition = partition_of(rows, rows[rng.integers(len(rows), size=k)], metric, weights)
    for _ in wander(partition, rows, rng):
        assert_true(partition, rows, weights, metric)


@given(
    oracles.WIDTHS, st.integers(1, 40), st.sampled_from(["euclidean", "manhattan"]), oracles.SEEDS
)
def test_sparse_rows_stay_true_as_centres_move(width, k, metric, seed):
    rng = np.random.default_rng(seed)
    rows = oracles.blobs(120, width, 4, seed) * (rng.random((120, width)) < 0.3)
    partition = partition_of(scipy.sparse.csr_array(rows), rows[:k], metric)
    for _ in wander(partition, rows, rng):
        table = oracles.costs(rows, partition.centres, metric)
        np.testing.assert_allclose(
            table[np.arange(120), partition.labels], table.min(axis=1), atol=1e-9
        )
        assert partition.loss == pytest.approx(table.min(axis=1).sum(), abs=1e-8)


@given(oracles.WIDTHS, oracles.DTYPES, oracles.SEEDS)
def test_exact_ties_go_to_the_lowest_centre(width, dtype, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(3, size=(200, width)).astype(dtype)
    partition = partition_of(rows, rows[:12])
    for _ in range(4):
        assert (partition.labels == oracles.costs(rows, partition.centres).argmin(axis=1)).all()
        centres = partition.centres.copy()
        centres[rng.integers(12)] = rows[rng.integers(200)]
        partition.move_to(centres)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_row_has_the_same_label_alone_as_among_many(metric):
    rows = np.random.default_rng(0).integers(3, size=(3000, 9)).astype(float)
    points = checked_points(rows, metric, None, Threads())
    together = nearest_centres(points, rows[:30], Threads())
    alone = [nearest_centres(points[row : row + 1], rows[:30], Threads())[0] for row in range(200)]
    assert alone == together[:200].tolist()


def test_bounds_survive_centres_that_travel_far():
    rows = oracles.blobs(500, 40, 6).astype(np.float32)
    rng = np.random.default_rng(0)
    partition = partition_of(rows, rows[:6])
    for _ in range(60):
        centres = partition.best_centres()
        centres[0] = rows[rng.integers(500)] * rng.choice([1, 1, 50])
        partition.move_to(centres)
        oracles.assert_nearest(rows, centres, partition.labels)


@pytest.mark.parametrize("width", [3, 40])
def test_blocks_shards_and_short_memory_change_only_rounding(width, monkeypatch):
    rows = oracles.blobs(5000, width, 9, apart=0.7)
    whole = partition_of(rows, rows[:9])
    lloyd(whole, 300, 0)
    monkeypatch.setattr(partition_module, "BLOCK_ROWS", 1700)
    monkeypatch.setattr(partition_module, "_SPARE_MEMORY", -3 * 300_000)
    monkeypatch.setattr(tally, "_SHARD_ROWS", 500)
    monkeypatch.setattr(tally, "_SHARD_ROWS_PER_CLUSTER", 1)
    monkeypatch.setattr(tally, "_MOVES_AT_ONCE", 64)
    cut = partition_of(rows, rows[:9])
    lloyd(cut, 300, 0)
    assert (cut.labels == whole.labels).all()
    np.testing.assert_allclose(cut.centres, whole.centres, atol=1e-12)
    assert cut.loss == pytest.approx(whole.loss, rel=1e-12)


@pytest.mark.parametrize(("width", "share"), [(2, 0.3), (16, 0.5), (64, 0.2)])
def test_bounds_spare_most_distances(width, share):
    rows = oracles.blobs(6000, width, 20, apart=12 / width**0.5)
    partition = partition_of(rows, rows[:30])
    lloyd(partition, 300, 0)
    assert partition.n_distances < share * partition.n_passes * 6000 * 30


@pytest.mark.parametrize("width", [2, 64])
def test_a_jump_disturbs_only_the_rows_near_it(width):
    rows = oracles.blobs(40_000, width, 50, apart=100 / width**0.5)
    partition = partition_of(rows, rows[:50])
    lloyd(partition, 300, 0)
    before = partition.n_distances
    centres = partition.centres.copy()
    centres[0] = rows[-1]
    partition.move_to(centres)
    assert partition.n_distances - before < 0.25 * 40_000 * 50
