"""A full disk gives a message, leaves nothing behind, and spares an older file of that name."""

import gzip
import tempfile
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from PIL import Image

from shoal.compute.parts import Streamed, itself
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.write import write_table

resource = pytest.importorskip("resource")

ITEMSETS = "itemsets baskets.csv --min-count 50"


@contextmanager
def room_for(n_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def files(tmp_path, examples, monkeypatch):
    """List what is in the folder of the command's inputs, which is the temporary folder too."""
    for name in "baskets.csv", "penguins.csv":
        (tmp_path / name).symlink_to(examples / name)
    pixels = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda: {path.name: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        *(f"{ITEMSETS} -o out.{end}" for end in ("csv", "csv.gz", "xlsx", "parquet", "json")),
        *(f"image photo.png -k 4 -o out.{end}" for end in ("png", "webp", "tif", "jpg")),
        f"{ITEMSETS} --report out.html",
        "cluster penguins.csv -k 3 --save out.json",
    ],
)
def test_a_result_that_all_but_fits(shoal, files, command):
    words = command.split()
    shoal(*words)
    before = files()
    with room_for(len(before[words[-1]]) * 9 // 10):
        said = shoal(*words, status=2).stderr
    assert "Cannot write" in said
    assert "File too large" in said
    assert files() == before


def test_a_packed_file_that_must_be_unpacked(shoal, files, tmp_path):
    (tmp_path / "rows.csv.gz").write_bytes(gzip.compress(b"x,y\n" + b"1,2\n3,4\n" * 50_000))
    before = files()
    with room_for(10_000):
        said = shoal("cluster", "rows.csv.gz", "--memory", "100kB", status=2).stderr
    assert "temporary folder" in said
    assert files() == before


def test_parquet_from_parts(files, tmp_path):

    before, part = files(), pl.DataFrame({"x": np.random.default_rng(0).random(5000)})
    for room, place in (1000, "temporary folder"), (60_000, "out.parquet"):
        with room_for(room), pytest.raises(InputError, match=f"{place}.*File too large"):
            write_table([part, part + 1, part + 2], tmp_path / "out.parquet")
        assert files() == before


def test_labels_that_spill():
    parts = Streamed([np.zeros(300)] * 20, itself, 100_000, Threads(1))
    with room_for(20_000), pytest.raises(InputError, match="temporary folder"):
        parts.rows(itself, np.empty(0), "Measuring")
