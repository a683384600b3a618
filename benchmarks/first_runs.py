"""Time commands with no kernel compiled, and again: python -m benchmarks.first_runs [PATTERN]."""

import re
import shlex
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.photos import sample_photos
from benchmarks.processes import shoal
from benchmarks.sweep.inputs import documents, groups

EXAMPLES = Path(__file__).parents[1].resolve() / "examples"
COMMANDS = [
    "cluster penguins.csv --save model.json",
    "cluster penguins.csv --report page.html",
    "cluster penguins.csv --min-size 80",
    "cluster penguins.csv --method fuzzy",
    "cluster penguins.csv --method medoids --metric gower",
    "cluster penguins.csv --method diana",
    "cluster wide.npy --report page.html",
    "cluster wide.npy --metric manhattan",
    "cluster wide.npy --method fuzzy --report page.html",
    "cluster wide.npy --method medoids",
    "cluster wide.npy --method ward --report page.html",
    "cluster wide.npy --method bisecting",
    "cluster wide.npy --memory 4MB",
    "cluster texts.csv --text words --report page.html",
    "assign model.json penguins.csv",
    "rules baskets.csv -o rules.xlsx --report page.html",
    "rules penguins.csv --negative",
    "itemsets baskets.csv --min-count 5 --kind maximal",
    "recommend baskets.csv spaghetti",
    "image photo.jpg -o repainted.png",
]


def _write_inputs() -> None:
    for name in ("penguins.csv", "baskets.csv"):
        Path(name).write_bytes((EXAMPLES / name).read_bytes())
    np.save("wide.npy", groups(20_000, 64).astype(np.float32))
    texts = [" ".join(f"w{word}" for word in row.indices) for row in documents(1000)]
    pl.DataFrame({"words": texts, "number": range(len(texts))}).write_csv("texts.csv")
    sample_photos()["china"].save("photo.jpg")


def _seconds(command: str, cache: str) -> float:
    start = time.perf_counter()
    shoal(*shlex.split(command), NUMBA_CACHE_DIR=cache)
    return time.perf_counter() - start


def main(pattern: str = "") -> None:
    print("| Command | First run, s | Second, s |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_inputs()
        for command in filter(re.compile(pattern).search, COMMANDS):
            cache = tempfile.mkdtemp(dir=folder)
            first, second = _seconds(command, cache), _seconds(command, cache)
            print(f"| `{command}` | {first:.0f} | {second:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
