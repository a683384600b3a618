"""Whatever is done to a file, reading it gives a result or one of Shoal's errors."""

import gzip
import io
import os
import random
import zipfile
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

from shoal import Baskets, read_table
from shoal.errors import ShoalError

pytestmark = pytest.mark.filterwarnings("ignore::shoal.errors.ShoalWarning")

ROUNDS = int(os.environ.get("SHOAL_FUZZ_ROUNDS", "20"))
ROWS = [[n // 2, f"2024-01-{n + 10}", "abc"[n % 3], n - 1.5] for n in range(8)]
LINES = pl.DataFrame(ROWS, ["Order", "Date", "Item", "Qty"], orient="row")
SCRAPS = [
    *(bytes([byte]) for byte in b"\n\r\t ,;|\"'[]{}#-.%0\0\xff"),
    *(word.encode() for word in ("NA", "1e999", "9" * 25, "²", "\u0663", "\nTotal,1\n", "^.*$")),
]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


FILES = {
    "order lines": LINES.write_csv().encode(),
    "European": LINES.write_csv(separator=";", decimal_comma=True).encode(),
    "baskets": b"tea,jam\nmilk\njam,milk,tea\n" * 3,
    "numbers": b"1 2 3\n2 5\n1 7 9\n" * 3,
    "one-hot": b"id,tea,jam\n" + b"x,1,0\ny,0,1\n" * 3,
    "lists": b'n,items\n1,"[1, 2]"\n2,"[3, 4]"\n',
    "JSON Lines": LINES.with_columns(tags=pl.concat_list("Item")).write_ndjson().encode(),
    "gzip": gzip.compress(LINES.write_csv().encode(), mtime=0),
    "Parquet": written(LINES.write_parquet),
    "npy": written(lambda file: np.save(file, np.eye(3))),
    "npz": written(lambda file: np.savez(file, np.eye(3))),
}


def damaged(data, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(data))
        scrap = chance.choice([b"", chance.choice(SCRAPS), chance.choice(SCRAPS)])
        cut = chance.choice([0, len(scrap), len(scrap), 1, 7, len(data) * (chance.random() < 0.3)])
        data = data[:start] + scrap + data[start + cut :]
    return data


def read_every_way(path):
    for read in read_table, Baskets.read:
        with suppress(ShoalError):
            assert len(read(path)) > 0, path.read_bytes()


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file(saved, kind):
    for seed in range(ROUNDS):
        read_every_way(saved(damaged(FILES[kind], random.Random(f"{kind} {seed}"))))


def test_a_workbook_that_is_damaged_outside_or_inside(saved, workbook):
    data = workbook([LINES.columns, *ROWS]).read_bytes()
    book = zipfile.ZipFile(io.BytesIO(data))
    for chance in map(random.Random, range(ROUNDS)):
        victim = chance.choice(["sheet1.xml", "sharedStrings.xml", "workbook.xml"])
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for part in book.namelist():
                xml = book.read(part)
                copy.writestr(part, damaged(xml, chance) if part.endswith(victim) else xml)
        read_every_way(saved(file.getvalue()))
        read_every_way(saved(damaged(data, chance)))
