"""From the order lines of online_retail to a file of rules, each run a whole process.

With no threshold, the script is handed the support that Shoal chose, and tests nothing. The
FP-growth of mlxtend is over ten times slower here than its other miners, and is not raced.
"""

import json
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.processes import python

SCRIPT = Path(__file__).parents[1] / "retail_script.py"
COLUMNS = {"basket": "InvoiceNo", "item": "StockCode", "quantity": "Quantity"}
MINERS = {"tuned": ("hmine", "apriori"), "usual": ("apriori",)}
OUTPUT = "rules.csv"

Found = set[tuple[str, str, int]]


def _found(path: Path) -> Found:
    rules = pl.read_csv(path, infer_schema=False).select(pl.nth(0, 1), pl.col("count").cast(int))

    def side(cell: str) -> str:
        items = json.loads(cell) if cell.startswith("[") else cell.split()
        return " ".join(sorted(map(str.upper, items)))

    return {(side(left), side(right), count) for left, right, count in rules.rows()}


def _run(folder: Path, *arguments: object) -> Path:
    python(*arguments)
    return folder / OUTPUT


def _case(orders: Path, folder: Path, style: str, min_count: int, is_given: bool) -> Case:
    confidence, output = 0.5 if is_given else 0, folder / OUTPUT
    flags = [f"--{role}={column}" for role, column in COLUMNS.items()]
    if is_given:
        flags += [f"--min-count={min_count}", f"--min-confidence={confidence}", "--max-len=3"]

    def peer(miner: str) -> Callable[[int], Path]:
        return lambda _: _run(folder, SCRIPT, orders, output, style, miner, min_count, confidence)

    def check(results: dict[str, list[Found]]) -> str:
        ours, theirs = results["shoal"][0], results[f"mlxtend {MINERS[style][0]}"][0]
        remark = f"{len(ours & theirs):,} of {len(ours):,} rules are among its {len(theirs):,}"
        if not ours or not (ours == theirs if is_given else ours <= theirs):
            raise WrongAnswerError(remark)
        return remark

    thresholds = f"{min_count} baskets and {confidence:.0%}" if is_given else "no threshold"
    return Case(
        f"online_retail, {thresholds}, {style} script",
        lambda _: _run(folder, "-m", "shoal", "rules", orders, *flags, "-o", output),
        {f"mlxtend {miner}": peer(miner) for miner in MINERS[style]},
        check,
        _found,
    )


def cases(data: Path) -> Iterator[Case]:
    orders = data / "baskets" / "online_retail.csv.gz"
    with warnings.catch_warnings(action="ignore"):
        chosen = shoal.discover_rules(shoal.Baskets.read(orders, **COLUMNS)).min_count
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _run(folder, "-c", "import mlxtend.frequent_patterns")
        for style in MINERS:
            yield _case(orders, folder, style, chosen, is_given=False)
            yield _case(orders, folder, style, 200, is_given=True)
