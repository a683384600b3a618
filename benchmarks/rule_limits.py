"""The peak memory of mining rules, and the time to refuse too many under a cap of 2 GB.

Run it as python -m benchmarks.rule_limits --data FOLDER, on Linux. Each case has a process of its
own. Its peak is all that the process held, less the Python lists that it was given.
"""

import argparse
import os
import pickle
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import shoal
from benchmarks.baskets import as_lists

MEGABYTE = 1_000_000
CAP = 2 * 2**30

MEASURED: list[tuple[str, dict[str, Any]]] = [
    ("adult", {"min_count": 50, "min_confidence": 0.9, "max_consequent": 1}),
    ("chess", {"min_count": 1598, "min_confidence": 0.9, "max_consequent": 1}),
    ("online_retail", {"min_count": 50, "min_confidence": 0.9, "max_consequent": 1}),
    ("mushroom", {"min_count": 407, "max_consequent": 1, "drop_redundant": True}),
    ("chess", {"min_count": 1400, "max_consequent": 1, "min_lift": 1.9}),
    ("chess", {"min_count": 1120, "max_consequent": 1, "min_lift": 2.5}),
]
REFUSED: list[tuple[str, dict[str, Any]]] = [
    ("completejourney", {"min_count": 5}),
    ("online_retail", {"min_count": 10}),
    ("mushroom", {"min_count": 407}),
    ("chess", {"min_count": 1598}),
    ("chess", {"min_count": 1120, "max_consequent": 1}),
    ("chess", {"min_count": 1120, "max_consequent": 1, "min_lift": 1.01}),
    ("chess", {"min_count": 300, "drop_redundant": True}),
    ("retail", {"min_count": 1, "consequent": 39}),
]
CASES = MEASURED + REFUSED


def _resident(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def _run(number: int) -> str:
    """Mine the baskets that come on standard input, so that no loader's memory is in the way."""
    name, settings = CASES[number]
    shoal.association_rules([[1, 2]], min_count=1)
    bare = _resident("VmRSS")
    baskets = pickle.load(sys.stdin.buffer)
    lists = _resident("VmRSS") - bare
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    start = time.perf_counter()
    try:
        rules = shoal.association_rules(baskets, **settings).to_polars()
        outcome, size = f"{len(rules):,} rules", rules.estimated_size()
    except shoal.TooLargeError:
        outcome, size = "refused", 0
    seconds, peak = time.perf_counter() - start, _resident("VmHWM") - lists
    flat = 4 * sum(map(len, baskets)) + 8 * len(baskets) + size
    allowed = CAP if number >= len(MEASURED) else 3 * flat + 300 * MEGABYTE
    request = ", ".join(f"{key}={value}" for key, value in settings.items())
    figures = f"{seconds:.2f} | " + " | ".join(
        f"{n / MEGABYTE:,.0f}" for n in (bare, peak, allowed)
    )
    return f"| {name}, {request} | {outcome} | {figures} |"


def _cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("SHOAL_DATA"))
    parser.add_argument(
        "--only", default="", help="run the cases of the sets with this in the name"
    )
    parser.add_argument("--case", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case is not None:
        print(_run(options.case))
        return
    if options.data is None:
        parser.error("name the folder of data sets with --data or SHOAL_DATA")
    print("| Case | Outcome | Seconds | At rest, MB | Peak, MB | Allowed, MB |")
    print("|---|---|---|---|---|---|", flush=True)
    for number, (name, _) in enumerate(CASES):
        if options.only in name:
            command = [sys.executable, "-m", __spec__.name, "--case", str(number)]
            baskets = pickle.dumps(as_lists(options.data, name))
            cap = _cap_memory if number >= len(MEASURED) else None
            subprocess.run(command, input=baskets, check=True, preexec_fn=cap)


main()
