"""From the order lines of online_retail to a file of rules, each run a whole process.

With no threshold, the script is handed the support that Shoal chose, and tests nothing. The
FP-growth of mlxtend is over ten times slower here than its other miners, and is not raced.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

import shoal
from benchmarks.harness import Case, WrongAnswerError

SCRIPT = Path(__file__).parents[1] / "retail_script.py"
COLUMNS = {"basket": "InvoiceNo", "item": "StockCode", "quantity": "Quantity"}
MINERS = ("hmine", "apriori")

Found = set[tuple[str, str, int]]


def _found(path: Path) -> Found:
    rules = pl.read_csv(path, infer_schema=False).select(pl.nth(0, 1), pl.col("count").cast(int))

    def side(cell: str) -> str:
        items = json.loads(cell) if cell.startswith("[") else cell.split()
        return " ".join(sorted(map(str.upper, items)))

    return {(side(left), side(right), count) for left, right, count in rules.rows()}


def _case(name: str, orders: Path, output: Path, flags: list[str], thresholds: list[str]) -> Case:
    def run(*arguments: object) -> Path:
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        return output

    def peer(miner: str) -> Callable[[int], Path]:
        return lambda _: run(SCRIPT, orders, output, miner, *thresholds)

    def check(results: dict[str, list[Found]]) -> str:
        ours, theirs = results["shoal"][0], results[f"mlxtend {MINERS[0]}"][0]
        remark = f"{len(ours & theirs):,} of {len(ours):,} rules are among its {len(theirs):,}"
        if not ours or not (ours == theirs if flags else ours <= theirs):
            raise WrongAnswerError(remark)
        return remark

    columns = [f"--{role}={column}" for role, column in COLUMNS.items()]
    return Case(
        f"online_retail, {name}",
        lambda _: run("-m", "shoal", "rules", orders, *columns, *flags, "-o", output),
        {f"mlxtend {miner}": peer(miner) for miner in MINERS},
        check,
        _found,
    )


def cases(data: Path) -> Iterator[Case]:
    orders = data / "baskets" / "online_retail.csv.gz"
    chosen = str(shoal.discover_rules(shoal.Baskets.read(orders, **COLUMNS)).min_count)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "rules.csv"
        yield _case("no threshold", orders, output, [], [chosen, "0"])
        flags = ["--min-count=200", "--min-confidence=0.5", "--max-len=3"]
        yield _case("200 baskets and 50%", orders, output, flags, ["200", "0.5"])
