"""`shoal warmup`: compile the kernels ahead of their first use."""

import subprocess
import sys
import time
from typing import Annotated

from typer import Argument, Context, Exit, Option

from shoal.cli.running import running
from shoal.compute.observer import Unsaved, observing
from shoal.compute.parameters import one_of
from shoal.errors import InputError

# Those that share no kernels come first, so that the first processes do not repeat each other.
KINDS = ("kmeans", "hierarchies", "rules", "medoids", "scores", "fuzzy", "constrained", "segments")


def warmup(
    context: Context,
    kinds: Annotated[
        list[str] | None,
        Argument(metavar="[KIND]...", help=f"Only these kinds of work: {', '.join(KINDS)}."),
    ] = None,
    n_jobs: Annotated[
        int | None, Option("--jobs", metavar="N", help="Processes to use. [default: a core each]")
    ] = None,
) -> None:
    """Compile every kernel now, so that no later run waits.

    Use it when building a container's image. The kernels suit only this kind of processor.
    """
    with running(context, None, None, None) as screen:
        from shoal.compute.threads import Threads, stop_flag

        chosen = list(dict.fromkeys(kinds or KINDS))
        for kind in chosen:
            one_of("kind", kind, KINDS)
        if len(chosen) == 1:
            screen.say(_compile(chosen[0]))
            return

        # Numba compiles on one thread at a time, so each kind gets a process.
        def run(kind: str) -> None:
            command = [sys.executable, "-P", "-m", "shoal", "warmup", kind]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                sys.stderr.write(done.stderr)
                raise Exit(done.returncode)
            screen.say(done.stdout.strip())

        Threads(n_jobs).map(run, chosen, stop_flag())


def _compile(kind: str) -> str:
    from shoal.cli.rehearsals import rehearse

    def insist(event: object) -> None:
        if isinstance(event, Unsaved):
            raise InputError(
                f"The kernels cannot be kept in {event.folder}. Set NUMBA_CACHE_DIR to a folder "
                "that can be written and has room, here and wherever Shoal runs."
            )

    start = time.perf_counter()
    with observing(insist):
        rehearse(kind)
    return f"Ready for {kind}, after {time.perf_counter() - start:.0f} s."
