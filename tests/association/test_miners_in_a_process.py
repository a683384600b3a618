"""What only a process of its own can show about the itemset miners."""

import signal
import subprocess
import sys

import pytest

# Each run would take minutes. It is stopped once it is well into the stage that it announces.
LONG_RUNS = """
import signal, numpy, shoal
from shoal.compute.observer import Progress, observing

signal.signal(signal.SIGINT, signal.default_int_handler)
onehot = numpy.random.default_rng(0).random((100_000, 120), "float32") < 0.5
baskets = shoal.Baskets.from_onehot(onehot)
for algorithm, kind, stage, step in {runs}:
    def announce(event, steps=iter(range(10**9))):
        if isinstance(event, Progress) and event.stage == stage and next(steps) == step:
            print("running", flush=True)
    try:
        with observing(announce):
            shoal.frequent_itemsets(
                baskets, min_support=0.012, algorithm=algorithm, kind=kind, max_results=None
            )
    except KeyboardInterrupt:
        print(algorithm, kind, flush=True)
"""

RUNS = [
    ("auto", "closed", "Finding itemsets", 3),
    ("auto", "maximal", "Finding itemsets", 3),
    ("apriori", "all", "Counting sets of 4 items", 0),
    ("rarm", "all", "Counting sets of 4 items", 0),
    ("fpgrowth", "all", "Finding itemsets", 6),
    ("charm", "closed", "Finding itemsets", 60),
    ("partition", "all", "Finding itemsets", 3),
    ("ais", "all", "Counting sets of 2 items", 3),
    ("setm", "all", "Counting sets of 2 items", 3),
]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_every_miner():
    command = [sys.executable, "-c", LONG_RUNS.format(runs=RUNS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            for algorithm, kind, *_ in RUNS:
                assert process.stdout.readline() == "running\n"
                process.send_signal(signal.SIGINT)
                assert process.stdout.readline() == f"{algorithm} {kind}\n"
        finally:
            process.kill()


def test_an_algorithm_is_imported_only_when_it_is_asked_for():
    script = (
        "import sys, shoal\n"
        "from shoal.association.itemsets.engine import ALGORITHMS\n"
        "for name in 'fpgrowth', 'auto':\n"
        "    shoal.frequent_itemsets([[1, 2]], min_count=1, algorithm=name)\n"
        "    print(*(a for a in ALGORITHMS if 'shoal.association.itemsets.' + a in sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.splitlines() == [b"fpgrowth", b"fpgrowth eclat"]
