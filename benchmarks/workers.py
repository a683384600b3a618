"""A real Dask scheduler and worker processes, all listening on 127.0.0.1 alone."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_HERE = "127.0.0.1"
_SECONDS_TO_START = 60


class Workers:
    """The processes of a cluster. Its scheduler is at `address`."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self.processes: list[subprocess.Popen[bytes]] = []
        card = folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", str(card))
        deadline = time.monotonic() + _SECONDS_TO_START
        while not (card.exists() and card.read_text().rstrip().endswith("}")):
            if time.monotonic() > deadline:
                raise TimeoutError((folder / "log").read_text())
            time.sleep(0.05)
        self.address: str = json.loads(card.read_text())["address"]

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        # Even with no dashboard, each process serves HTTP, on every interface unless told.
        local = "--host", _HERE, "--no-dashboard", "--dashboard-address", f"{_HERE}:0"
        with (self._folder / "log").open("ab") as log:
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = subprocess.Popen(command, stdout=log, stderr=log)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def add(self, memory: str = "auto") -> None:
        """Start a worker with one thread, and nothing that would restart it."""
        where = "--local-directory", str(self._folder), "--memory-limit", memory
        self.processes.append(
            self._start("worker", self.address, "--nthreads", "1", "--no-nanny", *where)
        )


@contextmanager
def local_workers(count: int = 2, memory: str = "auto") -> Iterator[Workers]:
    """Run a scheduler and so many workers. A client should wait for the workers to arrive."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        workers = Workers(Path(folder), stack)
        for _ in range(count):
            workers.add(memory)
        yield workers
