"""A pass over a large table that keeps what it reads, and tells the warnings of reading once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from shoal.compute.parts import Parts, Place, Receiver, Step
from shoal.tables.notes import Notes, noting


def _noting(step: Step, source: Any, place: Place) -> tuple[Any, Any]:
    (summary, block), notes = noting(step, source, place)
    return (summary, notes), block


def noted_pass(
    keep: Callable[[Step, Receiver, str], Parts], step: Step, receive: Receiver, stage: str
) -> Parts:
    """Call `keep`, which is `stored` or `shuffled` of some parts, and add up their warnings."""
    notes = Notes()

    def take(summary: tuple[Any, list[str]]) -> None:
        receive(summary[0])
        notes.add(summary[1])

    parts = keep(partial(_noting, step), take, stage)
    notes.tell()
    return parts
