"""All frequent itemsets, from Python lists to the finished table, against pyfim and rusket.

pyfim's eclat, fpgrowth, relim and apriori were each timed once on every set. Eclat was the fastest
or within 5% of it, except on the sets that are given to FP-Growth here. rusket is left out where it
took more than two and a half times the processor time of that mode.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.baskets import FIMI, rusket_itemsets
from benchmarks.harness import Case
from benchmarks.miners import MIN_COUNTS, pyfim, race_on

_FOR_FPGROWTH = ("chess", "adult")
_NOT_FOR_RUSKET = ("retail", "completejourney")


def cases(data: Path) -> Iterator[Case]:
    for name in MIN_COUNTS:
        peers = pyfim("fpgrowth" if name in _FOR_FPGROWTH else "eclat")
        if name not in _NOT_FOR_RUSKET:
            peers["rusket"] = rusket_itemsets
        for text in (False, True) if name in FIMI else (False,):
            yield race_on(data, name, peers, text)
