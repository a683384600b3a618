"""What only a process of its own can show."""

import signal
import subprocess
import sys

import pytest

# Each of these runs for minutes, and finds too little to be refused.
LONG_RUNS = {
    "Finding itemsets": """
        onehot = numpy.random.default_rng(0).random((200_000, 120), "float32") < 0.5
        shoal.frequent_itemsets(
            shoal.Baskets.from_onehot(onehot), min_support=0.012, max_results=None, n_jobs=n_jobs
        )""",
    "Finding rules": """
        shoal.association_rules([range(21)], min_count=1, min_lift=2, n_jobs=n_jobs)""",
}

SCRIPT = """
import numpy, shoal
from shoal.compute.observer import Progress, observing

def announce(event, steps=iter(range(10**9))):
    if isinstance(event, Progress) and event.stage == {stage!r} and next(steps) == 10:
        print("running", flush=True)

n_jobs = {n_jobs}
try:
    with observing(announce):{run}
except KeyboardInterrupt:
    print("stopped", len(shoal.frequent_itemsets([[1, 2]], min_count=1)))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("stage", "n_jobs"), [("Finding itemsets", 1), ("Finding itemsets", 2), ("Finding rules", 1)]
)
def test_ctrl_c_stops_a_long_run(stage, n_jobs):
    script = SCRIPT.format(stage=stage, n_jobs=n_jobs, run=LONG_RUNS[stage])
    # A shell starts background jobs with Ctrl-C ignored, and Python would leave it so.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + script
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=10)[0] == b"stopped 3\n"
        finally:
            process.kill()


def test_mining_lists_and_files_imports_no_heavy_library(tmp_path):
    path = tmp_path / "baskets.csv"
    path.write_text("a,b\na,b\n")
    script = (
        "import sys, shoal\n"
        "for baskets in [[1, 2]], shoal.Baskets.read(sys.argv[1]):\n"
        "    repr(shoal.association_rules(baskets, min_count=1).sort('lift'))\n"
        "print(*{'pandas', 'pyarrow', 'scipy.sparse', 'sklearn'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, check=True)
    assert done.stdout.split() == []
