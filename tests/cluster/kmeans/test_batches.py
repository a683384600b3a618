import numpy as np
import pytest
from scipy import sparse

from shoal import InputError, KMeans


def groups(seed=0):
    rng = np.random.default_rng(seed)
    centres = 8 * rng.standard_normal((8, 4))
    return np.repeat(centres, 1000, axis=0) + rng.standard_normal((8000, 4))


def fed(model, rows, size):
    for start in range(0, rows.shape[0], size):
        model.partial_fit(rows[start : start + size])
    return model


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shuffled", [True, False])
def test_batches_come_close_to_a_whole_fit_even_if_sorted_by_group(shuffled, seed):
    rows = groups(seed)
    order = np.random.default_rng(0).permutation(len(rows)) if shuffled else slice(None)
    assert -fed(KMeans(8), rows[order], 170).score(rows) < 1.03 * KMeans(8).fit(rows).inertia_


def test_from_a_given_start_each_centre_is_the_mean_of_its_rows():
    model = KMeans(3, init=[[0], [10], [99]]).partial_fit([[1], [9]])
    model.partial_fit([[4], [12], [8]], sample_weight=[2, 1, 0])
    assert model.cluster_centers_.tolist() == [[3], [10.5], [99]]
    assert (model.labels_.tolist(), model.inertia_) == ([0, 1, 1], 2 + 1.5**2)


def test_batches_go_on_from_a_fit():
    model = KMeans(2).fit([[0], [2], [10]], sample_weight=[3, 3, 1]).partial_fit([[1.7]])
    np.testing.assert_allclose(model.cluster_centers_, [[1.1], [10]])


def test_single_rows_are_enough():
    model = fed(KMeans(2), np.array([[0.0], [0], [1], [10], [11]]), 1)
    np.testing.assert_allclose(sorted(model.cluster_centers_.ravel()), [1 / 3, 10.5])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_batches_give_what_dense_ones_do(metric):
    rows = groups()[::4]
    dense, held = (
        fed(KMeans(8, metric=metric), form, 300) for form in (rows, sparse.csr_array(rows))
    )
    assert dense.score(rows) == pytest.approx(held.score(rows), rel=0.05)


def test_a_bad_batch_loses_nothing():
    model = KMeans(1).partial_fit([[1, 2]])
    with pytest.raises(InputError, match="NaN"):
        model.partial_fit([[np.nan, 0]])
    with pytest.raises(ValueError, match="features"):
        model.partial_fit([[1]])
    assert model.partial_fit([[3, 4]]).cluster_centers_.tolist() == [[2, 3]]


def test_medians_take_no_batches():
    with pytest.raises(InputError, match="cannot cluster batches"):
        KMeans(1, metric="manhattan").partial_fit([[1]])


def test_a_float32_batch_does_not_round_float64_centres():
    model = KMeans(2).partial_fit([[0.0], [1e9 + 1]]).partial_fit(np.float32([[2]]))
    assert sorted(model.cluster_centers_.ravel().tolist()) == [1, 1e9 + 1]
