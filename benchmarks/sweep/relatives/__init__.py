"""The relatives of k-means, the scores of a clustering, and the choice of k."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case
from benchmarks.sweep.relatives import choosing, constrained, fuzzy, inductive, scores


def cases(data: Path) -> Iterator[Case]:
    for part in fuzzy, constrained, inductive, scores, choosing:
        yield from part.cases()
