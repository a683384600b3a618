"""Races Shoal against its peers, and prints the outcome as a Markdown table."""

import gc
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Another library's threads keep spinning after a call, and would slow the next runner.
_SETTLE_SECONDS = 0.25


@dataclass
class Case:
    """One job on one input. Each runner takes the turn's number, which it may use as a seed.

    `check` receives each runner's results by name, one a turn. It returns a remark for the
    table, or raises `WrongAnswerError`.
    """

    name: str
    ours: Callable[[int], Any]
    peers: dict[str, Callable[[int], Any]]
    check: Callable[[dict[str, list[Any]]], str]
    summarise: Callable[[Any], Any] = field(default=lambda result: result)
    """Reduces a result to what `check` needs, outside the timing."""


class SelfTimed(NamedTuple):
    """What a runner returns if it works in another process, whose start is not to be counted."""

    seconds: float
    result: Any


class WrongAnswerError(Exception):
    """Shoal's answer differs from its peers', or is worse."""


def _timed(case: Case, runner: Callable[[int], Any], turn: int) -> tuple[float, Any]:
    gc.collect()
    time.sleep(_SETTLE_SECONDS)
    start = time.perf_counter()
    result = runner(turn)
    seconds = time.perf_counter() - start
    if isinstance(result, SelfTimed):
        seconds, result = result
    return seconds, case.summarise(result)


def race(case: Case, turns: int) -> tuple[float, bool]:
    """Print a row for `case`. Return the ratio to the fastest peer, and whether the check held."""
    first_call, _ = _timed(case, case.ours, 0)
    runners = {"shoal": case.ours, **case.peers}
    times: dict[str, list[float]] = {name: [] for name in runners}
    results: dict[str, list[Any]] = {name: [] for name in runners}
    for turn in range(turns):
        for name, runner in runners.items():
            seconds, result = _timed(case, runner, turn)
            times[name].append(seconds)
            results[name].append(result)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    ours = medians.pop("shoal")
    ratio = min(medians.values()) / ours
    try:
        remark, right = case.check(results), True
    except WrongAnswerError as error:
        remark, right = f"WRONG: {error}", False
    peers = ", ".join(f"{name} {medians[name]:.3g}" for name in sorted(medians, key=medians.get))
    print(f"| {case.name} | {ours:.3g} | {peers} | {ratio:.1f}x | {remark} | {first_call:.3g} |")
    return ratio, right


def run(cases: Iterable[Case], turns: int) -> bool:
    """Race each case, and say whether every check held."""
    print("| Case | Shoal, s | Peers, s | Ratio | Check | First call, s |")
    print("|---|---|---|---|---|---|")
    outcomes = [race(case, turns) for case in cases]
    if outcomes:
        mean = statistics.geometric_mean(ratio for ratio, _ in outcomes)
        print(f"\nGeometric mean: {mean:.1f}x")
    return all(right for _, right in outcomes)
