import socket
import time
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from shoal import InputError, segment
from shoal.cli.app import app

N_ROWS = 40_000
START = "--init", "0,0;1,1;2,0", "--columns", "x,y"


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    groups = np.sort(rng.integers(3, size=N_ROWS))
    x, y = (np.array([[0, 0], [4, 4], [8, 0]])[groups] + rng.standard_normal((N_ROWS, 2))).T
    y = pl.Series(np.where(rng.random(N_ROWS) < 0.01, np.nan, y), nan_to_null=True)
    return pl.DataFrame({"id": range(N_ROWS), "x": x, "y": y, "shop": np.array([*"abc"])[groups]})


@pytest.fixture
def shoal(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows.write_csv("rows.csv")

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def on(workers):
    return "--scheduler", workers.address, "--memory", "4MB"


def assert_as_in_memory(shoal, spread, *flags):
    held = shoal("cluster", "rows.csv", *START, *flags, "-o", "held.csv")
    assert "on the workers" in spread.stderr
    assert_frame_equal(pl.read_csv("spread.csv"), pl.read_csv("held.csv"), abs_tol=1e-6)
    # These come from a sample.
    varying = "Separation", "  Rule"
    ours, theirs = (
        [line for line in result.stdout.splitlines() if not line.startswith(varying)]
        for result in (spread, held)
    )
    assert ours == theirs


@pytest.mark.parametrize("method", ["kmeans", "fuzzy"])
def test_the_command_gives_the_result_of_memory(shoal, workers, method):
    flags = "--method", method
    spread = shoal("cluster", "rows.csv", *START, *flags, *on(workers), "-o", "spread.csv")
    assert_as_in_memory(shoal, spread, *flags)


def test_losing_a_worker_changes_nothing(shoal, workers, losing_a_worker):
    with losing_a_worker():
        spread = shoal("cluster", "rows.csv", *START, *on(workers), "-o", "spread.csv")
    assert_as_in_memory(shoal, spread)


def test_a_saved_model_assigns_on_the_workers(shoal, workers):
    found = shoal("cluster", "rows.csv", *on(workers), "--save", "model.json", "-o", "first.csv")
    assert "3 segments in 40,000 rows" in found.stdout
    shoal("assign", "model.json", "rows.csv", *on(workers), "-o", "again.csv")
    assert Path("again.csv").read_text() == Path("first.csv").read_text()


def test_customers_are_summed_up_on_the_workers(workers, tmp_path):
    orders = np.random.default_rng(0).integers(3000, size=20_000)
    days = np.datetime64("2024-01-01") + orders // 10
    lines = {"order": orders, "customer": orders % 70, "date": days, "amount": orders % 13}
    pl.DataFrame(lines).write_parquet(path := tmp_path / "lines.parquet")
    with pytest.warns(Warning, match="Took|workers"):
        spread, held = (
            segment(path, 2, rfm=True, memory="9MB", scheduler=it) for it in (workers.address, None)
        )
    assert spread.to_polars().equals(held.to_polars())


@pytest.mark.parametrize("kind", ["array", "frame"])
@pytest.mark.parametrize("where", ["threads", "client", "scheduler"])
def test_dask_collections_give_the_result_of_memory(rows, request, workers, kind, where):
    if kind == "array":
        data = rows["x", "y"].to_numpy()
        parts = da.from_array(data, chunks=((9000, 0, 30_999, 1), 1))
    else:
        data = rows["x", "y"].to_pandas()
        parts = dd.from_pandas(data, npartitions=5)
    if where == "client":
        request.getfixturevalue("client")
    scheduler = workers.address if where == "scheduler" else None
    spread, held = segment(parts, init=START[1], scheduler=scheduler), segment(data, init=START[1])
    assert_frame_equal(spread.contrasts, held.contrasts)
    assert_frame_equal(spread.to_polars(), held.to_polars())
    with pytest.warns(Warning, match="Filled gaps"):
        assert (held.assign(parts, scheduler=scheduler) == held.labels).all()
    with pytest.raises(InputError, match=r"cannot run on Dask.*`method='kmeans'`"):
        segment(parts, method="ward", scheduler=scheduler)
    spread.close()


def test_no_scheduler_is_a_clear_error_in_seconds(shoal):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address, start = f"127.0.0.1:{closed.getsockname()[1]}", time.monotonic()
        found = shoal("cluster", "rows.csv", "--scheduler", address, "-o", "out.csv", status=2)
    assert time.monotonic() - start < 15
    assert f"No Dask scheduler answers at {address}. Check --scheduler" in found.stderr
    assert not Path("out.csv").exists()
