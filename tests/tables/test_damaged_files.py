"""Whatever is done to a file, reading it gives a result or one of Shoal's errors."""

import gzip
import io
import os
import random
import re
import zipfile
from contextlib import suppress
from functools import cache

import numpy as np
import polars as pl
import pytest

from shoal import Baskets, read_table
from shoal.errors import ShoalError
from shoal.tables.large import LargeTable
from shoal.tables.opening import opened
from shoal.tables.reading import Reading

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


@cache
def files(copies):
    """Return a file of each format and layout, with so many copies of its rows."""
    lines, matrix = pl.concat([LINES] * copies), np.eye(3).repeat(4 * copies, axis=0)
    prices = lines.with_columns(Qty=pl.format("${}", "Qty"), Date=pl.lit("31/01/2024 9:30"))
    return {
        "order lines": lines.write_csv().encode(),
        "European": lines.write_csv(separator=";", decimal_comma=True).encode(),
        "a report": b"Sales\n\n" + prices.write_csv().encode() + b"3 Total,,,4\nTotal,,,9\n",
        "baskets": b"tea,jam\nmilk\njam,milk,tea\n" * 3 * copies,
        "numbers": b"1 2 3\n2 5\n1 7 9\n" * 3 * copies,
        "one-hot": b"id,tea,jam\n" + b"x,1,0\ny,0,1\n" * 3 * copies,
        "lists": b"n,items\n" + b'1,"[1, 2]"\n2,"[3, 4]"\n' * 3 * copies,
        "JSON Lines": lines.with_columns(tags=pl.concat_list("Item")).write_ndjson().encode(),
        "JSON": lines.select("Order", inner=pl.struct("Item", "Qty")).write_json().encode(),
        "gzip": gzip.compress(lines.write_csv().encode(), mtime=0),
        "Parquet": written(lines.write_parquet),
        "xlsx": written(lines.write_excel),
        "npy": written(lambda file: np.save(file, matrix)),
        "npz": written(lambda file: np.savez(file, matrix)),
    }


def damaged(data, chance):
    """Put scraps in, cut bytes out, or change single bytes."""
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(data))
        scrap = chance.choice([b"", chance.randbytes(1), *chance.choices(SCRAPS, k=2)])
        cut = chance.choice([0, len(scrap), len(scrap), 1, 7, len(data) * (chance.random() < 0.3)])
        data = data[:start] + scrap + data[start + cut :]
    return data


def rearranged(data, chance):
    """Drop, repeat, swap or respell whole lines, cells, tags or numbers."""
    for _ in range(chance.randint(1, 3)):
        parts = re.split(chance.choice([rb"(?<=\n)", rb"([,; ])", rb"(?=<)", rb"([0-9]+)"]), data)
        one, other = chance.choices(range(len(parts)), k=2)
        parts[one], parts[other] = chance.choice(
            [
                (parts[other], parts[one]),
                (b"", parts[other]),
                (parts[one] * chance.choice([2, 30]), parts[other]),
                (chance.choice(SCRAPS), parts[other]),
            ]
        )
        data = b"".join(parts)
    return data


def mutated(data, chance):
    """Change a file, or else what is packed in it, so that its checksums hold."""
    change = chance.choice([damaged, rearranged])
    if data.startswith(b"\x1f\x8b") and chance.random() < 0.3:
        return gzip.compress(change(gzip.decompress(data), chance), mtime=0)
    if not data.startswith(b"PK") or chance.random() < 0.3:
        return change(data, chance)
    archive = zipfile.ZipFile(io.BytesIO(data))
    victim = chance.choice([part for part in archive.namelist() if "docProps" not in part])
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for part in archive.namelist():
            content = archive.read(part)
            copy.writestr(part, change(content, chance) if part == victim else content)
    return file.getvalue()


def read_whole(path):
    for read in read_table, Baskets.read:
        with suppress(ShoalError):
            assert len(read(path)) > 0


def read_in_parts(path):
    with suppress(ShoalError), opened(path, Reading(), "100kB") as table:
        if isinstance(table, LargeTable):
            table = table.settled(table.sample.cells.columns).held()
        assert table.cells.height > 0
    with suppress(ShoalError):
        assert len(Baskets.read(path, memory="100kB")) > 0


@pytest.mark.parametrize("kind", files(1))
@pytest.mark.parametrize(
    ("read", "copies", "rounds"), [(read_whole, 1, ROUNDS), (read_in_parts, 150, ROUNDS // 20)]
)
def test_a_damaged_file(saved, kind, read, copies, rounds):
    for seed in range(rounds):
        read(saved(mutated(files(copies)[kind], random.Random(f"{kind} {seed}"))))
