"""Tests against a real Dask scheduler and two worker processes. They need the extra `dask`."""

from contextlib import contextmanager
from threading import Event, Thread

import pytest
from distributed import Client

from benchmarks.workers import local_workers


@pytest.fixture(scope="session")
def _cluster():
    with local_workers(2) as workers, Client(workers.address, set_as_default=False) as watcher:
        yield workers, watcher


@pytest.fixture
def workers(_cluster):
    """Two live workers, whose scheduler is at `workers.address`. No client is the default."""
    workers, watcher = _cluster
    watcher.wait_for_workers(2, timeout=60)
    return workers


@pytest.fixture
def client(workers):
    with Client(workers.address) as client:
        yield client


@pytest.fixture
def losing_a_worker(workers, _cluster):
    """A context in which a worker is killed once both hold results. It fails if none was."""
    watcher = _cluster[1]

    @contextmanager
    def losing():
        over, killed = Event(), Event()

        def held(dask_scheduler):
            return [len(worker.has_what) for worker in dask_scheduler.workers.values()]

        def kill():
            while not over.wait(0.005):
                if min(watcher.run_on_scheduler(held)) > 1:
                    victim = workers.processes.pop(0)
                    victim.kill()
                    victim.wait()
                    return killed.set()
            return None

        thread = Thread(target=kill)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
            if killed.is_set():
                workers.add()
        assert killed.is_set()

    return losing
