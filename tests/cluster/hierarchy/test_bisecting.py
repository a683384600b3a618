import numpy as np
import pytest
import scipy.sparse
from scipy.cluster import hierarchy

from shoal import DivisiveClustering, InputError, cut, linkage
from shoal.cluster.hierarchy.bisecting import Halved
from shoal.cluster.hierarchy.cut import Cut
from shoal.compute.observer import observing


def labels_of(rows, n_clusters, **options):
    return DivisiveClustering(n_clusters, method="bisecting", **options).fit_predict(rows)


def sse(rows, labels):
    return sum(
        rows[labels == label].var(axis=0).sum() * (labels == label).sum() for label in set(labels)
    )


RNG = np.random.default_rng(0)
TABLES = {
    "large": RNG.normal(size=(12_000, 3)),
    "ties": RNG.integers(3, size=(300, 2)).astype(float),
    "equal": np.full((200, 2), 0.1),
    "chain": 3.0 ** np.arange(150)[:, None],
    "wide": np.eye(70),
}


@pytest.mark.parametrize("name", TABLES)
def test_stopping_early_gives_the_cut_of_the_whole_hierarchy(name):
    rows = TABLES[name]
    Z = linkage(rows, "bisecting", n_jobs=1)
    assert hierarchy.is_valid_linkage(Z)
    assert (np.diff(Z[:, 2]) >= 0).all()
    assert (linkage(rows, "bisecting", n_jobs=8) == Z).all()
    for count in 1, 2, 3, 8, 25, 70:
        assert (labels_of(rows, count) == cut(Z, n_clusters=count)).all()


def test_a_height_is_the_root_of_twice_the_error_saved():
    rows = np.array([[0.0], [1], [10], [12], [100], [104]])
    Z = linkage(rows, "bisecting")
    np.testing.assert_allclose(Z, hierarchy.linkage(rows, "ward"))
    errors = [sse(rows, cut(Z, n_clusters=count)) for count in range(6, 0, -1)]
    np.testing.assert_allclose(Z[:, 2] ** 2 / 2, np.diff(errors))


def test_a_split_ends_with_nearly_every_row_on_the_side_of_its_nearer_mean():
    rows = np.random.default_rng(1).exponential(size=(5000, 4)) * [3, 2, 1, 1]
    labels = labels_of(rows, 2)
    costs = [((rows - rows[labels == side].mean(axis=0)) ** 2).sum(axis=1) for side in (0, 1)]
    assert np.mean(np.argmin(costs, axis=0) == labels) > 0.998


def test_the_next_split_is_the_one_that_saves_most():
    wide = np.random.default_rng(0).normal(size=(200, 40))
    pair = np.repeat([[50.0], [51.0]], 20, axis=0) * np.ones(40) * 2
    assert np.bincount(labels_of(np.vstack([wide, pair]), 3)).tolist() == [200, 20, 20]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("spread", [0, 1])
def test_one_far_row_is_found_among_many(spread, form):
    rows = np.random.default_rng(0).normal(size=(20_000, 5)) * [3, 1, 1, 1, 1] * spread
    rows[1234, 4] = 5000
    assert np.flatnonzero(labels_of(form(rows), 2)).tolist() == [1234]


def test_float32_rows_far_from_the_origin_keep_their_digits():
    rows = np.float32(1e6) + np.array([[0], [1], [10], [11]], np.float32)
    np.testing.assert_allclose(linkage(rows, "bisecting")[:, 2], [1, 1, 200**0.5])


def test_sparse_rows_give_what_dense_ones_do():
    rows = scipy.sparse.random_array((120, 20), density=0.5, rng=0, format="csr")
    assert (labels_of(rows, 12) == labels_of(rows.toarray(), 12)).all()


def test_an_observer_sees_each_split_and_then_the_cut():
    events = []
    with observing(events.append):
        labels_of([[0], [1], [10], [100]], 3)
    splits = [event for event in events if isinstance(event, Halved)]
    halves = [sorted([sorted(each.first), sorted(each.second)]) for each in splits]
    assert halves == [[[0, 1, 2], [3]], [[0, 1], [2]]]
    assert [each.labels.tolist() for each in events if isinstance(each, Cut)] == [[0, 0, 1, 2]]


def test_cosine_goes_by_direction():
    assert labels_of([[1, 0], [100, 1], [0, 1], [1, 100]], 2, metric="cosine").tolist() == [
        0,
        0,
        1,
        1,
    ]


@pytest.mark.parametrize("metric", ["manhattan", "gower", "precomputed"])
def test_a_metric_without_means_is_refused(metric):
    with pytest.raises(InputError, match="diana"):
        linkage([[0, 1], [1, 0]], "bisecting", metric)
