"""Paths, and files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from shoal.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

STANDARD_OUTPUT = "-"

_drafts: set[Path] = set()


def resolved(path: FilePath) -> Path:
    """Return the file that `path` leads to, so that writing to a link keeps the link."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's may raise)


def cannot_write(path: FilePath, error: OSError) -> InputError:
    """Put the system's reason into a message."""
    return InputError(f"Cannot write {path}: {error.strerror or error}.")


@contextmanager
def whole_file(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a draft beside `path`, which takes its place only if the block runs to its end."""
    target = resolved(path)
    draft = target.with_name(f".shoal-{os.urandom(6).hex()}.part")
    _drafts.add(draft)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        _discard(draft)


def discard_drafts() -> None:
    """Remove what is half written, for a process that is about to end without unwinding."""
    for draft in tuple(_drafts):
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)
