"""Run a suite of benchmarks: python -m benchmarks SUITE --data FOLDER.

A suite is a module of `benchmarks.suites` whose `cases(data)` yields `Case` objects.
"""

import argparse
import importlib
import os
import pkgutil
import sys
from pathlib import Path

from benchmarks import harness, suites


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suite", choices=[m.name for m in pkgutil.iter_modules(suites.__path__)])
    parser.add_argument("--data", type=Path, default=os.environ.get("SHOAL_DATA"))
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    if options.data is None:
        parser.error("name the folder of data sets with --data or SHOAL_DATA")
    suite = importlib.import_module(f"benchmarks.suites.{options.suite}")
    cases = (case for case in suite.cases(options.data) if options.only in case.name)
    sys.exit(0 if harness.run(cases, options.turns) else 1)


main()
