"""Paths, and files that appear whole or not at all and never replace an input."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

from shoal.errors import InputError
from shoal.tables.folders import is_read_with

FilePath: TypeAlias = str | os.PathLike[str]

STANDARD_STREAM = "-"

_drafts: set[Path] = set()


def resolved(path: FilePath) -> Path:
    """Return the file that `path` leads to, so that writing to a link keeps the link."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's may raise)


def check_destination(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse a path that could not be written, or that is one of `inputs`."""
    try:
        target = resolved(path)
        if target.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write in it.")
        if target.exists() and any(_is_same(target, source) for source in inputs if source):
            raise InputError(f"Writing to {path} would replace the input. Choose another name.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"Cannot replace {path}: it is not a writable file.")
        if not os.access(target.parent, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {path}: its folder is read-only. Choose another.")
    except OSError as error:
        raise _cannot_write(path, error) from error


def _is_same(target: Path, source: FilePath) -> bool:
    try:
        # The shell may have put a file on standard input.
        status = os.fstat(0) if source == STANDARD_STREAM else resolved(source).stat()
    except OSError:
        return False
    if os.path.samestat(target.stat(), status):
        return True
    folders = (own for own in target.parents if os.path.samestat(own.stat(), status))
    return any(is_read_with(folder, target) for folder in folders)


def _cannot_write(path: FilePath, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}.")


class _Draft(io.FileIO):
    """A file that remembers a failure to write, which libraries disguise or overlook."""

    failure: OSError | None = None

    def fileno(self) -> int:
        raise io.UnsupportedOperation("Every byte is to go through `write`")

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            raise


@contextmanager
def whole_file(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> Iterator[IO[bytes]]:
    """Open a draft beside `path`, which takes its place only if the block runs to its end."""
    check_destination(path, inputs)
    target = resolved(path)
    draft = target.with_name(f".shoal-{os.urandom(6).hex()}.part")
    _drafts.add(draft)
    try:
        with io.BufferedWriter(raw := _Draft(draft, "x")) as file:
            if target.exists():
                shutil.copymode(target, draft)
            try:
                yield file
            finally:
                if raw.failure:
                    raise raw.failure
        draft.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        _discard(draft)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make a private folder, which is removed as drafts are."""
    from shoal.compute.spill import spilling

    with spilling():
        folder = Path(tempfile.mkdtemp(prefix="shoal-"))
    _drafts.add(folder)
    try:
        yield folder
    finally:
        _discard(folder)


def discard_drafts() -> None:
    """Remove what is half written, for a process that is about to end without unwinding."""
    for draft in tuple(_drafts):
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        (shutil.rmtree if draft.is_dir() else Path.unlink)(draft)
    _drafts.discard(draft)
