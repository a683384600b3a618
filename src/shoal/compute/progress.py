"""An observer that shows `Progress` events as a bar, on a terminal, once the work proves long."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Display

from shoal.compute.observer import Progress, observing

_QUIET_SECONDS = 1.0


class _Bar:
    """One line that follows the latest stage. Drivers may call it from any thread."""

    def __init__(self, console: Console, delay: float) -> None:
        self._display = Display(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._due = time.monotonic() + delay
        self._stage: Progress | None = None
        self._lock = Lock()

    def __call__(self, event: object) -> None:
        if not isinstance(event, Progress) or time.monotonic() < self._due:
            return
        with self._lock:
            display, last, self._stage = self._display, self._stage, event
            # Rich cannot take a task's total away again, so each stage is a new task.
            if last is None or (last.stage, last.total) != (event.stage, event.total):
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(event.stage, total=event.total, completed=int(event.done))
            display.update(display.task_ids[0], completed=event.done)
            if last is None:
                display.start()

    def close(self) -> None:
        """Take the bar off the screen."""
        if self._stage is not None:
            self._display.stop()


@contextmanager
def progress_bar(console: Console | None = None, delay: float = _QUIET_SECONDS) -> Iterator[None]:
    """Show the progress of the work inside the block, on standard error unless given a console."""
    console = console or Console(stderr=True)
    if not (console.file.isatty() and console.is_interactive):
        yield
        return
    bar = _Bar(console, delay)
    try:
        with observing(bar):
            yield
    finally:
        bar.close()
