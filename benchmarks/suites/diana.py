"""DIANA against R's cluster package, which needs Rscript on the PATH and is timed inside R.

R is slow here, so consider `--turns 1`.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import shoal
from benchmarks.harness import Case, SelfTimed, WrongAnswerError
from benchmarks.points import blobs
from shoal.compute.arrays import Array


def _heights_in_r(rows: Array) -> SelfTimed:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        np.savetxt(path, rows, delimiter=",")
        command = ["Rscript", Path(__file__).parents[1] / "diana.R", path]
        seconds, *heights = map(float, subprocess.check_output(command, text=True).split())
    return SelfTimed(seconds, np.array(heights))


def _same_heights(heights: dict[str, list[Array]]) -> str:
    if not np.allclose(heights["shoal"], heights["R"], rtol=1e-9, atol=0):
        raise WrongAnswerError("the heights differ")
    return "same heights"


def cases(data: Path) -> Iterator[Case]:
    rows = blobs(3000, 8, 10).astype(np.float64)
    yield Case(
        "blobs 3,000 x 8",
        lambda _: shoal.linkage(rows, "diana")[:, 2],
        {"R": lambda _: _heights_in_r(rows)},
        _same_heights,
    )
