"""Bytes that are put aside on disk, in a file with no name, which the system itself removes."""

import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from threading import Lock
from typing import IO, Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.errors import InputError

# Less than this is not worth a file, of which a process may have only so many open.
_KEPT_IN_MEMORY = 1 << 20


@contextmanager
def spilling() -> Iterator[None]:
    """Say what to do if temporary files cannot be written."""
    try:
        yield
    except OSError as error:
        # Asking for the folder would fail too, if no candidate has room.
        folder = f" {tempfile.tempdir}" if tempfile.tempdir else ""
        raise InputError(
            f"Cannot write to the temporary folder{folder}: {error.strerror or error}. "
            "Free some space, or name another folder in the environment variable TMPDIR."
        ) from error


def _drop(file: IO[bytes]) -> None:
    # Closing would try again to write what a full disk refused.
    with suppress(OSError):
        file.close()


class Spill:
    """A file that threads append to and read from. It lasts as long as this object.

    Up to `most` bytes, it stays in memory.
    """

    def __init__(self, most: int = _KEPT_IN_MEMORY) -> None:
        self._file = tempfile.SpooledTemporaryFile(most)  # noqa: SIM115
        self._lock = Lock()
        weakref.finalize(self, _drop, self._file)
        self._most = most

    def put(self, pieces: Sequence[bytes]) -> Array:
        """Append `pieces`, and return where each starts, and then where the last one ends."""
        with self._lock, spilling():
            start = self._file.seek(0, 2)
            for piece in pieces:
                self._file.write(piece)
            self._file.flush()
        return np.array(list(accumulate(map(len, pieces), initial=start)))

    def get(self, start: int, stop: int) -> bytes:
        """Read back a piece."""
        with self._lock:
            self._file.seek(start)
            return self._file.read(stop - start)

    def as_array(self, dtype: Any) -> Array:
        """Return all that was put, as numbers. A file is mapped, and lasts as long as they do."""
        if (size := self._file.seek(0, 2)) > self._most:
            return np.memmap(self._file, dtype)
        return np.frombuffer(bytearray(self.get(0, size)), dtype)
