"""Closed itemsets, from Python lists to the finished table, against pyfim.

Its apriori was timed once on every set, and was never the fastest of its modes. rusket's LCM took
over twice the processor time of the fastest on every set, and on chess it lists too many sets.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case
from benchmarks.miners import MIN_COUNTS, pyfim, race_on


def cases(data: Path) -> Iterator[Case]:
    peers = pyfim("eclat", "fpgrowth", "relim", target="c")
    return (race_on(data, name, peers, kind="closed") for name in MIN_COUNTS)
