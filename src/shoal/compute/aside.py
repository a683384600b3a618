"""Work on the side, such as the many fits behind a choice of k, whose steps are not the result's.

A trace passes over those steps, and the progress bar follows the work as one stage.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from shoal.compute.observer import Progress, report

_stage: ContextVar[str | None] = ContextVar("aside", default=None)


@contextmanager
def aside(stage: str) -> Iterator[None]:
    """Mark a block, or a function, as side work. Its own `Progress` events name that `stage`."""
    token = _stage.set(_stage.get() or stage)
    try:
        report(Progress(stage, 0))
        yield
    finally:
        _stage.reset(token)
    report(Progress("Working", 0))


def side_work() -> str | None:
    """Return the stage of the outermost side work under way, if there is any."""
    return _stage.get()
