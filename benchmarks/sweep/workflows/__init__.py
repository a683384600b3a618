"""`segment` and its results, saved models, `rfm` and pictures, against the usual scripts."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case
from benchmarks.sweep.workflows import customers, fitting, pictures, using


def cases(data: Path) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for part in fitting, using, customers, pictures:
            yield from part.cases(data, Path(folder))
