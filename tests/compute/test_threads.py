import multiprocessing
import os
import signal
import threading

import pytest

from shoal.compute.atomic import atomic_add, atomic_read
from shoal.compute.blocks import Walk, row_blocks, spans
from shoal.compute.kernel import kernel
from shoal.compute.observer import observing, report
from shoal.compute.threads import Threads, stop_flag, usable_cores


@kernel
def spin_until(stop, started):
    atomic_add(started, 1)
    while not atomic_read(stop):
        pass


def squares(count):
    return Threads(3).map(lambda number: number**2, range(count))


@pytest.mark.parametrize("n_jobs", [1, 2, 8])
@pytest.mark.parametrize("stop", [None, stop_flag()])
def test_results_come_in_order(n_jobs, stop):
    assert Threads(n_jobs).map(str, range(100), stop) == [str(number) for number in range(100)]
    assert Threads(n_jobs).map(str, [], stop) == []


def test_tasks_really_run_at_the_same_time():
    meeting = threading.Barrier(4, timeout=30)
    assert sorted(Threads(4).map(lambda _: meeting.wait(), range(4))) == [0, 1, 2, 3]


def test_negative_counts_leave_cores_free():
    assert Threads().count == Threads(-1).count == usable_cores()
    assert Threads(-2).count == max(usable_cores() - 1, 1)


def test_an_error_stops_the_other_kernels_and_is_raised():
    stop = stop_flag()

    def task(number):
        return 1 / 0 if number else spin_until(stop, stop_flag())

    with pytest.raises(ZeroDivisionError):
        Threads(2).map(task, range(2), stop)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_running_kernel(n_jobs):
    stop, started = stop_flag(), stop_flag()

    def press_ctrl_c():
        while not started[0]:
            threading.Event().wait(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        Threads(n_jobs).map(lambda _: spin_until(stop, started), range(50), stop)
    assert started[0] <= n_jobs


def test_tasks_may_start_tasks():
    assert Threads(3).map(squares, range(4)) == [[], [0], [0, 1], [0, 1, 4]]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_work_after_a_fork():
    squares(9)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(squares, [4]).get(30) == [0, 1, 4, 9]


def test_observers_hear_from_every_thread_and_only_while_observing():
    heard = []
    with observing(heard.append):
        Threads(4).map(report, range(20), stop_flag())
    report("too late")
    assert sorted(heard) == list(range(20))


def test_spans_are_near_equal_and_cover_everything():
    assert spans(10, 4) == [slice(0, 3), slice(3, 6), slice(6, 10)]
    assert spans(0, 4) == []


def test_a_walk_adds_in_order_and_keeps_each_blocks_state():
    walk = Walk(row_blocks("abcdef", 2))

    def step(block, visits):
        visits = (visits or 0) + 1
        return f"{block}{visits}", visits

    assert [walk(step), walk(step)] == ["ab1cd1ef1", "ab2cd2ef2"]


@pytest.mark.parametrize(("share", "cores"), [("", 6), ("0", 6), ("4,2", 6), ("2", 2), ("9", 6)])
def test_a_process_keeps_to_its_share_of_the_cores(monkeypatch, share, cores):
    monkeypatch.setattr("joblib.cpu_count", lambda: 6)
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert usable_cores.__wrapped__() == cores
