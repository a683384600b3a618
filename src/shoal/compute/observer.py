"""How drivers tell the outside what they are doing.

A driver calls `report` with a named tuple at each step. Whoever wants to know wraps the call in
`observing`. Arrays in an event belong to the driver, so an observer copies what it keeps.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

Observer: TypeAlias = Callable[[object], None]

_observers: ContextVar[tuple[Observer, ...]] = ContextVar("observers", default=())


class Compiling(NamedTuple):
    """A kernel is about to be compiled, because the cache does not hold it."""

    kernel: str


class Unsaved(NamedTuple):
    """A compiled kernel could not be kept, in `folder` or anywhere else."""

    folder: str


class Progress(NamedTuple):
    """`done` units of a stage are finished, of `total` if that is known."""

    stage: str
    done: float
    total: float | None = None


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Call `observer` with every event of the work done inside the `with` block."""
    token = _observers.set((*_observers.get(), observer))
    try:
        yield
    finally:
        _observers.reset(token)


def report(event: object) -> None:
    """Hand `event` to each observer. It may be called from any of a driver's threads."""
    for observer in _observers.get():
        observer(event)
