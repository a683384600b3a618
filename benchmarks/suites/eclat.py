"""All frequent itemsets by Eclat, against pyfim's algorithm of that name."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case
from benchmarks.miners import MIN_COUNTS, pyfim, race_on


def cases(data: Path) -> Iterator[Case]:
    return (race_on(data, name, pyfim("eclat"), algorithm="eclat") for name in MIN_COUNTS)
