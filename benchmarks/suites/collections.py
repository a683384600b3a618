"""From a folder of PNG files to a file of labels, against k-means on raw pixels: whole processes.

Each turn has its own pictures and its own seed. Shoal must have the higher ARI in every turn.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from benchmarks import albums
from benchmarks.harness import Case, SelfTimed, WrongAnswerError
from benchmarks.processes import python

SCRIPT = Path(__file__).parents[1] / "folder_script.py"
# That of the digits, whose pixels the script therefore takes as they are.
SIDE = 28


def _ari(output: Path) -> float:
    names, labels = pl.read_csv(output)
    return adjusted_rand_score(names.str.extract(r"_(\d+)"), labels)


def _check(scores: dict[str, list[float]]) -> str:
    ours, theirs = np.array(scores["shoal"]), np.array(scores["raw pixels"])
    spans = (f"{it.mean():.2f} ({it.min():.2f} to {it.max():.2f})" for it in (ours, theirs))
    remark = f"ARI {' against '.join(spans)}"
    if (ours <= theirs).any():
        raise WrongAnswerError(remark)
    return remark


def _case(name: str, album: Callable[[int], albums.Album], k: int, room: Path) -> Case:
    output = room / "labels.csv"

    @cache
    def folder(seed: int) -> Path:
        (path := room / f"{name} {seed}").mkdir()
        for number, (truth, picture) in enumerate(album(seed)):
            picture.save(path / f"{number:04}_{truth}.png")
        return path

    def run(*arguments: object) -> SelfTimed:
        start = time.perf_counter()
        python(*arguments)
        return SelfTimed(time.perf_counter() - start, output)

    flags = ["-k", k, "-o", output]
    return Case(
        f"{name}, k={k}",
        lambda seed: run("-m", "shoal", "cluster", folder(seed), *flags, "--seed", seed),
        {"raw pixels": lambda seed: run(SCRIPT, folder(seed), output, k, seed, SIDE)},
        _check,
        _ari,
    )


def cases(data: Path) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as room:
        yield _case("digits", partial(albums.digits, data), 10, Path(room))
        yield _case("shapes", albums.shapes, 9, Path(room))
        yield _case("crops", albums.crops, 6, Path(room))
        yield _case("pages", albums.pages, 4, Path(room))
        yield _case("textures", albums.textures, 5, Path(room))
