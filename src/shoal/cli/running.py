"""What surrounds the work of every command: notes, progress, and errors as messages."""

import errno
import os
import re
import shlex
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

import typer

from shoal.compute.observer import Compiling, Observer, Progress, observing, report
from shoal.errors import InputError, ShoalError, ShoalWarning

if TYPE_CHECKING:
    from shoal.cli.screen import Screen

_STANDARD_INPUT = 0
_BAD_INPUT = 2
_CLOSED_PIPE = 141

_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`")


@contextmanager
def running(
    context: typer.Context,
    file: str | None,
    output: str | None,
    n_jobs: int | None,
    also_reads: Sequence[str | None] = (),
    also_writes: Sequence[str | None] = (),
) -> Iterator["Screen"]:
    """Run a command that reads `file`, having first made sure that it can write what it is to."""
    if n_jobs is not None and n_jobs > 0 and "polars" not in sys.modules:
        # Polars reads this once, as it loads.
        os.environ.setdefault("POLARS_MAX_THREADS", str(min(n_jobs, os.cpu_count() or 1)))

    from shoal.cli.screen import Screen
    from shoal.compute.progress import progress_bar

    screen = Screen(output)
    # A bar would rub out what the user types.
    is_typed = "-" in (file, *also_reads) and os.isatty(_STANDARD_INPUT)
    bar = nullcontext() if is_typed else progress_bar(screen.notes)
    note = cache(lambda message: screen.note(with_flags(message, context)))
    with _guarding_output(screen), warnings.catch_warnings():
        warnings.simplefilter("always", ShoalWarning)
        warnings.showwarning = lambda message, *_: note(str(message))
        try:
            _check_files([file, *also_reads], output, also_writes)
            with bar, observing(_compiling_notice(screen)):
                report(Progress("Reading" if file else "Working", 0))
                yield screen
        except (ShoalError, MemoryError) as error:
            no_memory = "There is not enough memory. Use fewer rows, or ask for a smaller result."
            message = str(error) if isinstance(error, ShoalError) else no_memory
            screen.note(with_flags(message, context), "Error", "red")
            raise typer.Exit(_BAD_INPUT) from None


def _check_files(
    inputs: Sequence[str | None], output: str | None, others: Sequence[str | None]
) -> None:
    from shoal.tables.paths import STANDARD_STREAM, check_destination, resolved

    if inputs.count(STANDARD_STREAM) > 1:
        raise InputError("Only one of the inputs can be -, which is standard input.")
    if output is not None:
        from shoal.tables.write import check_output

        check_output(output, inputs)
    taken = [resolved(output)] if output else []
    for path in (path for path in others if path is not None):
        if path == STANDARD_STREAM:
            raise InputError("Only `output` can be -. Name a file for everything else.")
        check_destination(path, inputs)
        if resolved(path) in taken:
            raise InputError(f"Two results would be written to {path}. Give each its own name.")
        taken.append(resolved(path))


def with_flags(message: str, context: typer.Context) -> str:
    """Show each `parameter` or `parameter=value` in a message as the command's flag for it."""
    options = {option.name: option for option in context.command.params}

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in options:
            return match[0]
        option = options[name]
        if value == "False" and option.secondary_opts:
            return option.secondary_opts[0]
        if value in (None, "True"):
            return option.opts[0]
        return option.opts[0] + " " + shlex.quote(value.strip("'\""))

    return _PARAMETER.sub(flag, message)


def _compiling_notice(screen: "Screen") -> Observer:
    said = Lock()

    def observe(event: object) -> None:
        if isinstance(event, Compiling) and said.acquire(blocking=False):
            screen.note(
                "Shoal is compiling its kernels for this machine. It does that once, "
                "and later runs start at once."
            )

    return observe


@contextmanager
def _guarding_output(screen: "Screen") -> Iterator[None]:
    """End quietly if the reader of a pipe has left, and with a message if the disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        # Python flushes standard output as it exits, and would complain there.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:
            raise typer.Exit(_CLOSED_PIPE) from None
        screen.note("The disk is full. Free some space, or write elsewhere.", "Error", "red")
        raise typer.Exit(_BAD_INPUT) from None
