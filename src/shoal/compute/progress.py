"""A progress bar, on a terminal, for any work that goes on for more than a second.

It is drawn by the clock, from a thread of its own, so it moves even while a stage reports nothing.
`Progress` events only give it a name and a length.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import timedelta
from threading import Event, RLock, Thread
from typing import TYPE_CHECKING

from shoal.compute.aside import side_work
from shoal.compute.observer import Compiling, Progress, observing

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.live import Live

_QUIET_SECONDS = 1.0
_SECONDS_AFTER_OUTPUT = 0.3
_SECONDS_PER_FRAME = 0.1
_BAR_WIDTH = 30


class _Bar:
    """One line that follows the latest stage. Drivers may call it from any thread."""

    def __init__(self, console: "Console", delay: float) -> None:
        self._console = console
        self._began = time.monotonic()
        self._due = self._began + delay
        self._latest = Progress("Working", 0)
        self._live: Live | None = None
        self._screen = RLock()
        self._closed = Event()
        self._compiler: ExitStack | None = None
        self._n_compiling = 0

    def __call__(self, event: object) -> None:
        if isinstance(event, Progress) and side_work() in (None, event.stage):
            self._latest = event
        elif isinstance(event, Compiling):
            self._watch_compiler()

    def _watch_compiler(self) -> None:
        """Only Numba knows when a compilation ends."""
        from numba.core import event

        bar = self

        class Counter(event.Listener):  # type: ignore[misc]
            def on_start(self, _: object) -> None:
                bar._n_compiling += 1

            def on_end(self, _: object) -> None:
                # One that began before the counting did may end here.
                bar._n_compiling = max(bar._n_compiling - 1, 0)

        with self._screen:
            if self._compiler is None:
                self._compiler = ExitStack()
                self._compiler.enter_context(event.install_listener("numba:compile", Counter()))

    def _line(self) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        stage, done, total = Progress("Compiling", 0) if self._n_compiling else self._latest
        # Once a stage is complete, the time goes on whatever follows it.
        total = total if total and done < total else None
        share = f"{int(100 * done / total)}% " if total else ""
        elapsed = timedelta(seconds=int(time.monotonic() - self._began))
        line = Table.grid(padding=(0, 1))
        line.add_row(
            Text(stage, no_wrap=True, overflow="ellipsis"),
            ProgressBar(total, done, min(_BAR_WIDTH, self._console.width // 4)),
            Text(f"{share}{elapsed}", no_wrap=True),
        )
        return line

    def _draw(self) -> None:
        from rich.live import Live

        if self._live is None:
            self._live = Live(
                console=self._console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        self._live.update(self._line(), refresh=True)

    def _keep_drawing(self) -> None:
        while not self._closed.wait(_SECONDS_PER_FRAME):
            with self._screen:
                if time.monotonic() >= self._due:
                    self._draw()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Keep off the screen during the block, and for a moment after it."""
        with self._screen:
            if self._live is not None:
                self._live.stop()
                self._live = None
            try:
                yield
            finally:
                self._due = max(self._due, time.monotonic() + _SECONDS_AFTER_OUTPUT)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Draw whenever it is due, until the block ends."""
        painter = Thread(target=self._keep_drawing, name="shoal-progress", daemon=True)
        painter.start()
        try:
            yield
        finally:
            self._closed.set()
            painter.join()
            with self.hidden():
                if self._compiler is not None:
                    self._compiler.close()


_bar: ContextVar[_Bar | None] = ContextVar("bar", default=None)


@contextmanager
def progress_bar(console: "Console | None" = None, delay: float = _QUIET_SECONDS) -> Iterator[None]:
    """Show the progress of the work inside a `with` block, if there is a terminal to show it on.

    Parameters
    ----------
    console : rich.console.Console, optional
        Where to draw. By default, on standard error.
    delay : float, default=1.0
        The seconds that pass before the bar appears.

    Examples
    --------
    >>> from shoal import linkage
    >>> with progress_bar():
    ...     tree = linkage([[0], [1], [3]])
    """
    from rich.console import Console

    console = console or Console(stderr=True)
    if _bar.get() is not None or not (console.file.isatty() and console.is_interactive):
        yield
        return
    bar = _Bar(console, delay)
    token = _bar.set(bar)
    try:
        with observing(bar), bar.running():
            yield
    finally:
        _bar.reset(token)


@contextmanager
def bar_hidden() -> Iterator[None]:
    """Take any bar off the screen while a block, or a function, writes there."""
    bar = _bar.get()
    if bar is None:
        yield
    else:
        with bar.hidden():
            yield
