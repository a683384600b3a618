"""Baskets, itemsets, rules and recommendations. Every runner ends with a frame."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case
from benchmarks.sweep.association import mining, results, sources


def cases(data: Path) -> Iterator[Case]:
    for part in mining, sources, results:
        yield from part.cases()
