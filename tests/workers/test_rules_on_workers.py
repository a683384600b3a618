import gc
import socket
import time
from functools import partial

import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import default_client, get_task_stream
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from benchmarks.large_baskets import write_orders
from shoal import (
    Baskets,
    InputError,
    TooLargeError,
    association_rules,
    discover_rules,
    frequent_itemsets,
)
from shoal.cli.app import app
from shoal.compute.observer import Progress, observing

pytestmark = pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")

# That cuts the file into about twenty parts, which takes two rounds to shuffle.
MEMORY = "20MB"


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    return write_orders(tmp_path_factory.mktemp("orders") / "orders.csv", 200_000)


def assert_same_results(ours, theirs, min_count=12):
    for miner in frequent_itemsets, partial(association_rules, min_confidence=0.1):
        expected = miner(theirs, min_count=min_count).to_polars()
        assert expected.height > 10
        assert_frame_equal(miner(ours, min_count=min_count).to_polars(), expected, check_exact=True)


def test_a_file_gives_the_results_of_memory(workers, orders):
    baskets, held = (
        Baskets.read(orders, memory=MEMORY, scheduler=workers.address),
        Baskets.read(orders),
    )
    assert_same_results(baskets, held)
    with pytest.raises(ValueError, match="No clients"):
        default_client()
    with pytest.raises(TooLargeError, match="`algorithm='auto'`"):
        frequent_itemsets(baskets, min_count=12, algorithm="apriori")

    client = baskets.rows.hands.client
    del baskets
    gc.collect()
    assert client.status == "closed"


def test_a_scan_is_one_task_for_each_part_so_that_no_baskets_move_between_tasks(workers, orders):
    baskets = Baskets.read(orders, memory=MEMORY, scheduler=workers.address)
    parts = baskets.rows.parts()
    with get_task_stream(parts.client) as stream:
        assert parts.total(lambda rows, _: len(rows.starts) - 1, "Scan") == len(baskets)
    scans = [task for task in stream.data if task["key"].startswith("Scan")]
    assert len(scans) == len(parts) < len(baskets.rows.hands)
    assert sum(task["nbytes"] for task in stream.data) < baskets.counts.sum() / 10


def test_a_worker_may_die_while_the_file_is_read(workers, orders, losing_a_worker):
    with losing_a_worker():
        baskets = Baskets.read(orders, memory=MEMORY, scheduler=workers.address)
    assert_same_results(baskets, Baskets.read(orders))


def test_a_worker_may_die_between_the_scans(workers, orders, losing_a_worker):
    baskets = Baskets.read(orders, memory=MEMORY, scheduler=workers.address)
    first = [workers.processes[0]]

    def kill(event):
        if first and isinstance(event, Progress) and event.stage == "Counting the candidates":
            with losing_a_worker():
                first.pop().wait(30)

    with observing(kill):
        assert_same_results(baskets, Baskets.read(orders))
    assert not first


@pytest.mark.parametrize("on_workers", [True, False])
def test_dask_collections_give_the_results_of_memory(request, orders, on_workers):
    if on_workers:
        request.getfixturevalue("client")
    lines = pl.read_csv(orders, n_rows=60_000).with_columns(pl.col("order") % 3_000)
    lists = lines.group_by("order").agg("product")["product"]
    held = Baskets.from_long(lines)
    frame = dd.from_pandas(lines.to_pandas(), npartitions=5)
    column = dd.from_pandas(lists.to_frame().to_pandas(use_pyarrow_extension_array=True), 3)
    for baskets in (
        Baskets.from_long(frame),
        db.from_sequence(lists.to_list(), npartitions=4),
        column,
    ):
        assert_same_results(baskets, held)

    marks = np.random.default_rng(0).random((900, 8)) < 0.5
    assert_same_results(
        Baskets.from_onehot(da.from_array(marks, (200, 3))), Baskets.from_onehot(marks)
    )
    table = pd.DataFrame({"age": np.arange(900) % 70, "pet": ["cat", "dog", None] * 300})
    table["old"] = table["age"] > 35
    assert_same_results(Baskets.from_table(dd.from_pandas(table, 4)), Baskets.from_table(table))


def test_bad_collections_are_clear_errors(client):
    with pytest.raises(InputError, match="several types"):
        Baskets.from_lists(db.from_sequence([[1], ["a"]], npartitions=2))
    with pytest.raises(InputError, match=r"Baskets\.from_long"):
        frequent_itemsets(dd.from_pandas(pd.DataFrame({"a": [1], "b": [2]})), min_count=1)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("command", [["itemsets", "--min-count", 20], ["rules"]])
def test_the_commands_write_the_same(workers, orders, command):
    here = run(*command, orders, "-o", "-")
    there = run(*command, orders, "-o", "-", "--scheduler", workers.address)
    assert (there.exit_code, there.stdout) == (0, here.stdout)
    assert here.stdout.count("\n") > 10
    assert "on the workers" in there.stderr


def test_a_workers_error_names_the_line(workers, orders, tmp_path):
    (path := tmp_path / "bad.csv").write_text(orders.read_text() + "1,2,3\n4,5\n")
    with pytest.raises(InputError, match="line 200002: there are 3 cells"):
        discover_rules(Baskets.read(path, scheduler=workers.address))


def test_no_scheduler_is_a_clear_error_in_seconds(orders):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address, start = f"127.0.0.1:{unused.getsockname()[1]}", time.monotonic()
        result = run("rules", orders, "--scheduler", address)
    assert result.exit_code == 2
    assert f"No Dask scheduler answers at {address}" in " ".join(result.stderr.split())
    assert time.monotonic() - start < 30
