"""Whether a table is held or read in parts, and how long what that needs is kept."""

import os
import weakref
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from shoal.compute.memory import free_memory, in_words
from shoal.compute.remote import Remote, connected, is_dask
from shoal.compute.threads import Threads
from shoal.errors import InputError, TooLargeError
from shoal.tables import large_arrays
from shoal.tables.large import LargeTable
from shoal.tables.opening import allowed, dask_table, large_table, open_file
from shoal.tables.pieces import LargeFile
from shoal.tables.read import as_table, table_in
from shoal.tables.reading import Reading
from shoal.tables.source import name_of
from shoal.tables.table import Table
from shoal.tables.wording import collected, warn
from shoal.workflows.segments.large.cutting import file_table

_THOSE_THAT_CAN = "`method='kmeans'` and `method='fuzzy'` can work in parts"


class Room(NamedTuple):
    """A caller's `memory` and `scheduler`, and any parameter that needs all the rows at once."""

    memory: Any = None
    scheduler: str | None = None
    obstacle: str | None = None


class Lease:
    """Copies of files, and a connection. They last until it is closed, or is no longer used."""

    def __init__(self, stack: ExitStack) -> None:
        self.close = weakref.finalize(self, stack.pop_all().close)

    def check(self) -> None:
        """Refuse to go on once it is closed."""
        if not self.close.alive:
            raise InputError("This result is closed, so its rows can no longer be read.")


def open_table(
    data: Any, reading: Reading, room: Room, threads: Threads, stack: ExitStack
) -> Table | LargeTable:
    """Return the table in `data`: in parts, which last as `stack` does, if it is large."""
    memory = allowed(room.memory)
    if room.obstacle and (room.scheduler is not None or is_dask(data)):
        raise InputError(
            f"{room.obstacle} needs all the rows in one process, so it cannot run on Dask. "
            f"Leave it out: {_THOSE_THAT_CAN}."
        )
    if is_dask(data):
        return _on_dask(data, reading, room, stack)
    if isinstance(data, str | os.PathLike):
        return _in_file(data, reading, room, threads, stack)
    if room.scheduler is not None:
        raise InputError(
            "`scheduler` needs a file that its workers can read, or a Dask array or data frame. "
            "Leave it out for data that is in this process."
        )
    if not large_arrays.is_large_map(data, memory):
        return as_table(data, reading)
    if not room.obstacle:
        return large_arrays.mapped_array(data, reading, memory, threads)
    if room.memory is not None or large_arrays.is_large_map(data, free_memory()):
        raise _too_large(room, "the array is too large")
    return as_table(data, reading)


def _too_large(room: Room, why: str) -> TooLargeError:
    if room.memory is None:
        limit, cure = f"the {in_words(free_memory())} of memory that is free", "Use fewer rows"
    else:
        limit, cure = f"a `memory` of {in_words(allowed(room.memory))}", "Raise that"
    return TooLargeError(
        f"{room.obstacle} needs all the rows at once, but {why} for {limit}. "
        f"{cure}, or leave it out: {_THOSE_THAT_CAN}."
    )


def _in_file(
    path: Any, reading: Reading, room: Room, threads: Threads, stack: ExitStack
) -> Table | LargeTable:
    memory = room.memory
    if room.obstacle and memory is None:
        # No result depends on this: the work is done in memory, or is refused.
        memory = max(free_memory(), allowed(None))
    with collected() as notes:
        content = open_file(path, reading, memory, room.scheduler, threads, stack)
    if isinstance(content, LargeFile) and room.obstacle and not content.fits:
        size = in_words(content.footprint)
        raise _too_large(room, f"{name_of(path)} would take about {size}, which is too much")
    for note in notes:
        warn(note)
    if not isinstance(content, LargeFile):
        return table_in(content, path, reading)
    if large_arrays.is_plain_array(content):
        return large_arrays.array_in_file(content)
    return large_table(content).held() if content.fits else file_table(content)


def _on_dask(data: Any, reading: Reading, room: Room, stack: ExitStack) -> LargeTable:
    import dask

    client = None
    if room.scheduler is not None:
        client = stack.enter_context(connected(room.scheduler))
    if hasattr(data, "chunks"):
        return large_arrays.dask_array(data, reading, allowed(room.memory), client)
    with dask.config.set({} if client is None else {"scheduler": client}):
        table = dask_table(data, reading, room.memory)
    return replace(table, sources=Remote(data.to_delayed(), client))
