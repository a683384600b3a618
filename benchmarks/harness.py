"""Races Shoal against its peers, and prints the outcome as a Markdown table."""

import gc
import math
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

HEADER = "| Case | Shoal, s | Peers, s | Ratio | Check | First call, s |\n|---|---|---|---|---|---|"

_GLANCE_SECONDS = 0.004
_MOST_GLANCES = 60
# A quicker call is repeated for this long, and its median taken.
_LEAST_SECONDS = 0.02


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


class Outcome(NamedTuple):
    """The median seconds of a race, and what its check said."""

    name: str
    ours: float
    peers: dict[str, float]
    remark: str
    right: bool
    first_call: float

    @property
    def ratio(self) -> float:
        """The fastest peer's time over ours: infinite where no peer does the job."""
        return min(self.peers.values(), default=math.inf) / self.ours

    def __str__(self) -> str:
        order = sorted(self.peers, key=self.peers.get)
        peers = ", ".join(f"{name} {self.peers[name]:.3g}" for name in order)
        ratio = f"{self.ratio:.{1 + (self.ratio < 1)}f}x" if self.peers else ""
        cells = (self.name, f"{self.ours:.3g}", peers, ratio, self.remark, f"{self.first_call:.3g}")
        return f"| {' | '.join(cells)} |"


def _settle() -> None:
    """Wait for idle threads: a library's keep spinning after a call, and would slow the next."""
    gc.collect()
    for _ in range(_MOST_GLANCES):
        before = time.process_time()
        time.sleep(_GLANCE_SECONDS)
        if time.process_time() - before < _GLANCE_SECONDS / 4:
            return


def _timed(case: Case, runner: Callable[[int], Any], turn: int) -> tuple[float, Any]:
    _settle()
    times: list[float] = []
    while sum(times) < _LEAST_SECONDS:
        result = None
        start = time.perf_counter()
        result = runner(turn)
        times.append(time.perf_counter() - start)
        if isinstance(result, SelfTimed):
            return result.seconds, case.summarise(result.result)
    return statistics.median(times), case.summarise(result)


def race(case: Case, turns: int, patience: float = math.inf) -> Outcome:
    """Time each runner in turn. No new turn starts after `patience` seconds."""
    start = time.perf_counter()
    case.ours(0)
    first_call = time.perf_counter() - start
    runners = {"shoal": case.ours, **case.peers}
    times: dict[str, list[float]] = {name: [] for name in runners}
    results: dict[str, list[Any]] = {name: [] for name in runners}
    for turn in range(turns):
        for name, runner in runners.items():
            seconds, result = _timed(case, runner, turn)
            times[name].append(seconds)
            results[name].append(result)
        if sum(map(sum, times.values())) > patience:
            break
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    try:
        remark, right = case.check(results), True
    except WrongAnswerError as error:
        remark, right = f"WRONG: {error}", False
    return Outcome(case.name, medians.pop("shoal"), medians, remark, right, first_call)


def run(cases: Iterable[Case], turns: int, patience: float = math.inf) -> list[Outcome]:
    """Race each case, printing its row at once, and then the mean of the ratios."""
    # The peers' modules would make each collection take a tenth of a second.
    gc.freeze()
    print(HEADER)
    outcomes = []
    for case in cases:
        outcomes.append(race(case, turns, patience))
        print(outcomes[-1], flush=True)
    if ratios := [outcome.ratio for outcome in outcomes if outcome.peers]:
        print(f"\nGeometric mean of {len(ratios)}: {statistics.geometric_mean(ratios):.1f}x")
    return outcomes
