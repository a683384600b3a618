import pickle

import numpy as np
import pytest

from shoal import FuzzyCMeans, InputError, KMeans, ShoalWarning
from shoal.cluster.kmeans.sample import weighted_sample
from shoal.compute.memory import memory_bytes
from shoal.compute.threads import Threads
from shoal.distance.points import UNWEIGHTED, Points

# Blocks of about a hundred rows.
SMALL = "300kB"


def groups(n_rows=6000, n_groups=6, seed=0):
    """Rows that are sorted by group, so that no block is like the whole."""
    rng = np.random.default_rng(seed)
    centres = 6 * rng.standard_normal((n_groups, 3))
    return np.repeat(centres, n_rows // n_groups, axis=0) + rng.standard_normal((n_rows, 3))


@pytest.fixture
def mapped(tmp_path):
    def save(rows):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"
        np.save(path, rows)
        return np.load(path, mmap_mode="r")

    return save


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weighted", [False, True])
def test_from_the_same_start_streaming_gives_the_same_kmeans(mapped, metric, weighted):
    rows = groups()
    rows[17] = 0
    weights = (np.arange(len(rows)) % 4) * (np.arange(len(rows)) > 500) if weighted else None
    # The last centre is too far away to get a row, so an empty cluster is filled too.
    start = np.vstack([rows[600::1100], [[-900, -900, 900]]])
    settings = {"n_clusters": 6, "init": start, "tol": 0, "metric": metric}
    held = KMeans(**settings).fit(rows, sample_weight=weights)
    streamed = KMeans(**settings, memory=SMALL).fit(mapped(rows), sample_weight=weights)
    np.testing.assert_allclose(streamed.cluster_centers_, held.cluster_centers_, atol=1e-10)
    assert (streamed.labels_ == held.labels_).all()
    assert (streamed.inertia_, streamed.n_iter_) == (pytest.approx(held.inertia_), held.n_iter_)


def test_the_default_fit_finds_a_few_far_rows_and_does_not_depend_on_threads(mapped):
    rows = groups(18_000)
    rows[7000:7003] += 500
    fits = [KMeans(7, memory=SMALL, n_jobs=n_jobs).fit(mapped(rows)) for n_jobs in (1, 3)]
    assert (fits[0].cluster_centers_ == fits[1].cluster_centers_).all()
    assert fits[0].inertia_ == pytest.approx(KMeans(7).fit(rows).inertia_, rel=1e-3)
    sizes = np.bincount(fits[0].labels_)
    assert sizes[-1] == 3
    assert (np.diff(sizes) <= 0).all()
    assert isinstance(fits[0].labels_, np.memmap)


def test_new_rows_are_streamed_too(mapped):
    rows = groups().astype(np.float32)
    model, fuzzy = KMeans(4, memory=SMALL).fit(rows), FuzzyCMeans(4, memory=SMALL).fit(rows)
    on_disk = mapped(rows)
    assert (model.predict(on_disk) == model.labels_).all()
    assert (model.transform(on_disk) == model.transform(rows)).all()
    assert model.score(on_disk) == pytest.approx(-model.inertia_)
    assert (fuzzy.predict_membership(on_disk) == fuzzy.membership_).all()
    assert fuzzy.score(on_disk) == pytest.approx(-fuzzy.objective_)


@pytest.mark.parametrize("given", [True, False])
def test_streaming_gives_the_same_fuzzy_clusters(mapped, given):
    rows = groups()
    rows = np.vstack([rows[1000 * group :][: 1000 - 90 * group] for group in range(6)])
    settings = {"n_clusters": 6, "init": rows[::800] if given else "k-means++"}
    held = FuzzyCMeans(**settings).fit(rows)
    streamed = FuzzyCMeans(**settings, memory=SMALL).fit(mapped(rows))
    near = 1e-9 if given else 1e-3
    np.testing.assert_allclose(streamed.cluster_centers_, held.cluster_centers_, atol=near)
    np.testing.assert_allclose(streamed.membership_, held.membership_, atol=near)
    assert streamed.objective_ == pytest.approx(held.objective_)
    assert streamed.partition_coefficient_ == pytest.approx(held.partition_coefficient_, abs=near)


def test_too_few_distinct_rows_give_fewer_clusters(mapped):
    rows = np.repeat([[0.0], [1.0]], 4000, axis=0)
    with pytest.warns(ShoalWarning, match="Found 2 of the 3"):
        assert KMeans(3, memory=SMALL).fit(mapped(rows)).inertia_ == 0


def test_a_gap_is_placed_in_the_whole(mapped):
    rows = groups()
    rows[4321, 2] = np.nan
    with pytest.raises(InputError, match="NaN at row 4321, column 2"):
        KMeans(2, memory=SMALL).fit(mapped(rows))


def test_medians_do_not_stream(mapped):
    with pytest.raises(InputError, match=r"beyond `memory`.* Euclidean"):
        KMeans(2, metric="manhattan", memory=SMALL).fit(mapped(groups()))


def test_sizes_are_read_as_people_write_them():
    sizes = ["2GB", "2g", " 0.5 gb", "512MiB", 10**9]
    assert list(map(memory_bytes, sizes)) == [2e9, 2e9, 5e8, 2**29, 1e9]
    for bad in "2", "lots", 500, "-1GB", None, 2.5e9j:
        with pytest.raises(InputError, match="`memory` must be a size"):
            memory_bytes(bad)


def test_one_far_row_is_in_the_sample_even_of_a_tiny_block():
    rows = np.vstack([groups(24), [[1e4] * 3]])
    points = Points.under("euclidean", rows, 1e4, UNWEIGHTED)
    for seed in range(200):
        sample = weighted_sample(points, 4, 8, np.random.default_rng(seed), Threads(1))
        assert sample.matrix.max() == 1e4


def test_a_bad_weight_is_placed_in_the_whole(mapped):
    weights = np.where(np.arange(6000) == 4321, -1, 1)
    with pytest.raises(InputError, match="row 4321 has -1"):
        KMeans(2, memory=SMALL).fit(mapped(groups()), sample_weight=weights)


@pytest.mark.parametrize(("fitted", "new"), [("f4", "f8"), ("f8", "f4")])
def test_a_streamed_table_has_the_type_of_one_in_memory(mapped, fitted, new):
    model, rows = KMeans(2, memory=SMALL).fit(groups().astype(fitted)), groups().astype(new)
    np.testing.assert_array_equal(model.transform(mapped(rows)), model.transform(rows), strict=True)


@pytest.mark.parametrize("estimator", [KMeans, FuzzyCMeans])
def test_a_fit_of_a_dask_array_is_saved_without_its_rows(estimator):
    rows = groups()
    lazy = pytest.importorskip("dask.array").from_array(rows, chunks=3000)
    model = estimator(2).fit(lazy)
    saved = pickle.dumps(model)
    assert len(saved) < 5000
    assert (pickle.loads(saved).predict(rows) == model.labels_.compute()).all()
    assert model.predict(lazy).shape == (6000,)
    assert model.score(lazy[:0]) == 0


def test_dask_weights_that_do_not_match_the_rows_are_refused():
    array = pytest.importorskip("dask.array")
    lazy = array.from_array(groups(), chunks=3000)
    for data, weights in [
        (lazy, array.ones(5999)),
        (lazy[lazy[:, 0] > 0], np.ones(6000)),
        (groups(), array.ones(6000)),
    ]:
        with pytest.raises(InputError, match="`sample_weight`"):
            KMeans(2).fit(data, sample_weight=weights)
