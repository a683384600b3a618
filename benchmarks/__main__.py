"""Run benchmarks: python -m benchmarks SUITE... --data FOLDER.

A suite is a module of `benchmarks.suites` or `benchmarks.sweep` whose `cases(data)` yields `Case`
objects. Those of the sweep are named `sweep.AREA`, and `sweep` is all of them.
"""

import argparse
import importlib
import math
import os
import pkgutil
import re
import sys
from pathlib import Path

from benchmarks import harness, suites, sweep

# The sweep has hundreds of cases, so one that has taken this many seconds gets no further turn.
_SWEEP_PATIENCE = 1.0


def _modules() -> dict[str, list[str]]:
    named = {m.name: [f"suites.{m.name}"] for m in pkgutil.iter_modules(suites.__path__)}
    areas = [f"sweep.{area}" for area in sweep.AREAS]
    return named | {area: [area] for area in areas} | {"sweep": areas}


def main() -> None:
    modules = _modules()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="+", choices=modules)
    parser.add_argument("--data", type=Path, default=os.environ.get("SHOAL_DATA"))
    parser.add_argument("--only", default="", help="run the cases whose name has this pattern")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--worst", type=int, default=0, help="end with this many lowest ratios")
    options = parser.parse_args()
    if options.data is None:
        parser.error("name the folder of data sets with --data or SHOAL_DATA")
    chosen = [module for name in options.suites for module in modules[name]]
    loaded = [importlib.import_module(f"benchmarks.{module}") for module in chosen]
    cases = (case for suite in loaded for case in suite.cases(options.data))
    patience = _SWEEP_PATIENCE if any(name.startswith("sweep") for name in chosen) else math.inf
    outcomes = harness.run(
        (case for case in cases if re.search(options.only, case.name)), options.turns, patience
    )
    if options.worst:
        worst = sorted(outcomes, key=lambda outcome: outcome.ratio)[: options.worst]
        print("", harness.HEADER, *worst, sep="\n")
    sys.exit(0 if all(outcome.right for outcome in outcomes) else 1)


main()
