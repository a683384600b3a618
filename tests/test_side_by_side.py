"""Calls from threads, forks and joblib give what a plain call does."""

import multiprocessing
import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numba.core.compiler_lock import global_compiler_lock
from sklearn.model_selection import GridSearchCV

import shoal
from shoal.compute.threads import usable_cores

EXAMPLES = Path(__file__).parents[1] / "examples"
ROWS = np.random.default_rng(0).normal(size=(20_000, 8))
BASKETS = np.random.default_rng(0).integers(0, 40, (5000, 6)).astype(str).tolist()

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="forks")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork", "ignore::shoal.ShoalWarning")


def clusters(rows=ROWS):
    return shoal.KMeans(5, n_jobs=2).fit(rows).labels_.tolist()


def rules(baskets=BASKETS):
    return shoal.association_rules(baskets, min_count=10, min_confidence=0.1).to_polars().rows()


def segments():
    return repr(shoal.segment(EXAMPLES / "penguins.csv", k=3))


def in_a_fork(job):
    """Return what `job` gives in a forked process, or the error that it raises."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def run():
        try:
            theirs.send(job())
        except Exception as error:
            theirs.send(error)

    child = context.Process(target=run)
    child.start()
    try:
        assert ours.poll(60), "The child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()


def test_threads_may_share_models_and_baskets():
    model, baskets = shoal.KMeans(5).fit(ROWS), shoal.Baskets.from_lists(BASKETS)
    recommender = shoal.Recommender().fit(baskets)
    jobs = [
        clusters,
        segments,
        lambda: rules(baskets),
        lambda: model.predict(ROWS).tolist(),
        lambda: recommender.recommend(["1", "2"]).to_polars().rows(),
    ]
    expected, filters = [job() for job in jobs], list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        for job, own in zip(jobs, expected, strict=True):
            assert list(pool.map(lambda job: job(), [job] * 4)) == [own] * 4
    assert warnings.filters == filters


@on_linux
def test_clustering_works_in_a_fork_of_a_process_that_has_used_every_pool():
    expected, _ = clusters(), rules()
    assert in_a_fork(clusters) == expected
    assert in_a_fork(lambda: clusters(pd.DataFrame(ROWS))) == expected


@on_linux
def test_what_needs_polars_is_refused_in_such_a_fork_rather_than_left_hanging():
    baskets, file = shoal.Baskets.from_lists(BASKETS), EXAMPLES / "penguins.csv"
    recommender, table = shoal.Recommender().fit(baskets), pd.read_csv(file)
    model = shoal.segment(file, k=3).model
    for job in (
        rules,
        segments,
        lambda: rules(baskets),
        lambda: recommender.recommend(["1"]),
        lambda: shoal.Baskets.read(EXAMPLES / "baskets.csv"),
        lambda: shoal.Baskets.from_onehot(ROWS > 0),
        lambda: shoal.Baskets.from_table(table),
        lambda: shoal.read_table(file),
        lambda: shoal.segment(ROWS),
        lambda: model.assign(table),
    ):
        error = in_a_fork(job)
        assert isinstance(error, shoal.ShoalError)
        assert "spawn" in str(error)


@on_linux
def test_rules_work_in_a_fork_if_polars_has_only_been_imported():
    script = (
        "import multiprocessing, polars, shoal\n"
        "def count(n): return len(shoal.association_rules([['a', 'b']] * n, min_count=2))\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool: print(pool.map(count, [1, 2]))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120) == b"[0, 2]\n"


@on_linux
def test_a_fork_waits_for_a_thread_that_is_compiling():
    expected, has_begun = clusters(), threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            has_begun.set()
            threading.Event().wait(0.3)

    def child():
        with global_compiler_lock:
            return clusters()

    threading.Thread(target=compile_slowly).start()
    has_begun.wait()
    assert in_a_fork(child) == expected


@pytest.mark.parametrize(
    "backend", ["threading", "loky", pytest.param("multiprocessing", marks=on_linux)]
)
def test_a_grid_search(backend):
    def scores(n_jobs):
        search = GridSearchCV(shoal.KMeans(), {"n_clusters": [2, 5]}, cv=2, n_jobs=n_jobs)
        return search.fit(ROWS).cv_results_["mean_test_score"].tolist()

    expected = scores(1)
    with joblib.parallel_config(backend):
        assert scores(2) == expected


@pytest.mark.skipif("OMP_NUM_THREADS" in os.environ, reason="joblib passes that number on")
def test_joblibs_workers_share_the_cores_and_can_find_rules():
    expected = shoal.association_rules(BASKETS, min_count=10, min_confidence=0.1)
    jobs = [
        joblib.delayed(usable_cores)(),
        joblib.delayed(shoal.association_rules)(BASKETS, min_count=10, min_confidence=0.1),
    ]
    cores, found = joblib.Parallel(2)(jobs)
    assert cores == max(usable_cores() // 2, 1)
    assert found.to_polars().equals(expected.to_polars())
