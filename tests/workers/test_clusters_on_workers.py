import socket
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest

import shoal
from shoal import FuzzyCMeans, InputError, KMeans
from shoal.compute.remote import connected

ROWS = np.random.default_rng(0).standard_normal((20_000, 4))
FROM_A_START = {"n_clusters": 5, "init": ROWS[:5], "tol": 0, "max_iter": 12}


def assert_same_fit(model):
    held = KMeans(**FROM_A_START).fit(ROWS)
    np.testing.assert_allclose(model.cluster_centers_, held.cluster_centers_, atol=1e-10)
    assert model.inertia_ == pytest.approx(held.inertia_)
    assert (model.labels_.compute() == held.labels_).all()


def test_an_array_gives_the_result_of_memory(client):
    model = KMeans(**FROM_A_START).fit(da.from_array(ROWS, chunks=((7000, 0, 12_999, 1), 3)))
    assert_same_fit(model)
    assert model.labels_.shape == (len(ROWS),)


def test_a_frame_gives_it_too_and_keeps_its_column_names(client):
    frame = dd.from_pandas(pd.DataFrame(ROWS, columns=list("abcd")), npartitions=5)
    model = KMeans(**FROM_A_START).fit(frame)
    assert_same_fit(model)
    assert model.feature_names_in_.tolist() == list("abcd")
    assert (model.predict(frame).compute() == model.labels_.compute()).all()
    weighted = KMeans(1).fit(frame, sample_weight=frame["a"].abs())
    np.testing.assert_allclose(weighted.cluster_centers_[0], np.average(ROWS, 0, abs(ROWS[:, 0])))


def test_a_worker_may_be_killed_midway(client, losing_a_worker):
    with losing_a_worker():
        model = KMeans(**FROM_A_START).fit(da.from_array(ROWS, chunks=(2000, 4)) + 0)
    assert_same_fit(model)


def test_fuzzy_clusters_and_weights(client):
    settings, weights = {"init": ROWS[:3], "m": 1.3, "max_iter": 5}, np.arange(len(ROWS)) % 3
    held = FuzzyCMeans(3, **settings).fit(ROWS, sample_weight=weights)
    model = FuzzyCMeans(3, **settings).fit(da.from_array(ROWS, chunks=6000), sample_weight=weights)
    np.testing.assert_allclose(model.membership_.compute(), held.membership_, atol=1e-10)


def test_the_default_fit_leaves_nothing_on_the_workers(client):
    model = KMeans(4).fit(da.from_array(ROWS, chunks=5000))
    assert model.inertia_ == pytest.approx(KMeans(4).fit(ROWS).inertia_, rel=0.01)
    deadline = time.monotonic() + 20
    while any(client.has_what().values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_error_on_a_worker_is_shoals(client):
    with pytest.raises(InputError, match=r"Part 1 of the data holds NaN at row 0, column 0"):
        KMeans(1).fit(da.from_array(np.array([[1.0], [np.nan]]), chunks=1))


def test_with_no_client_dask_uses_its_own_threads():
    assert_same_fit(KMeans(**FROM_A_START).fit(da.from_array(ROWS, chunks=6000)))


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: shoal.KMedoids(2).fit(rows),
        lambda rows: shoal.ConstrainedKMeans(2).fit(rows),
        lambda rows: shoal.AgglomerativeClustering().fit(rows),
        lambda rows: shoal.linkage(rows, "single", "gower"),
        lambda rows: shoal.silhouette_score(rows, np.arange(len(ROWS)) % 2),
    ],
)
def test_what_cannot_scale_out_names_what_can(call):
    with pytest.raises(InputError, match="KMeans and FuzzyCMeans do"):
        call(da.from_array(ROWS))


def test_no_scheduler_is_a_clear_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            connected(address).__enter__()


def test_only_the_cluster_listens_and_only_on_this_machine(client):
    KMeans(2).fit(da.from_array(ROWS))
    this = psutil.Process()

    def listening(process):
        return {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}

    assert not listening(this)
    assert set().union(*map(listening, this.children())) == {"127.0.0.1"}
