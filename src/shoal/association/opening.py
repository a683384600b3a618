"""A path to its baskets: in memory if they fit, and otherwise in parts, here or on workers."""

import weakref
from contextlib import ExitStack

from shoal.association.files import Read, Request, read_file
from shoal.association.spread.files import read_large
from shoal.association.spread.rows import Allowance
from shoal.compute.threads import Threads
from shoal.tables.opening import open_file
from shoal.tables.paths import FilePath
from shoal.tables.pieces import LargeFile
from shoal.tables.reading import Reading


class Connection:
    """Closes a `stack` once the last baskets that need it are gone."""

    def __init__(self, stack: ExitStack) -> None:
        weakref.finalize(self, stack.close)


def read_path(
    path: FilePath,
    request: Request,
    reading: Reading,
    memory: str | int | None,
    scheduler: str | None,
    threads: Threads,
) -> tuple[Read, Connection | None]:
    """Return the baskets, and with a `scheduler` the connection that must last as long as they."""
    request.layouts()
    with ExitStack() as stack:
        content = open_file(path, reading, memory, scheduler, threads, stack)
        if not isinstance(content, LargeFile):
            return read_file(content, path, request, reading), None
        allowance = Allowance(content.memory, scheduler is not None, memory is not None)
        read = read_large(content, request, allowance)
        # The workers keep the parts, and read the file again if one of them is lost.
        return read, None if scheduler is None else Connection(stack.pop_all())
