"""The files under a folder, and which of them are meant as pictures."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shoal.errors import InputError
from shoal.tables.paths import resolved

_READ = "jpg jpeg jpe jfif mpo png apng gif bmp ppm pgm pbm pnm tif tiff webp avif jp2 j2k"
_NOT_READ = "heic heif jxl svg psd xcf ico tga exr dcm dng cr2 cr3 nef arw orf raf rw2"
_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_READ} {_NOT_READ}".split())


def is_named_as_picture(path: Path) -> bool:
    """Say whether a file is meant as a picture, whether or not it can be read."""
    return path.suffix.lower() in _SUFFIXES


def is_hidden(path: Path) -> bool:
    """Say whether a file or folder is of the kind where systems keep previews and deleted files."""
    return path.name.startswith(".")


def walk(folder: Path) -> Iterator[Path]:
    """Yield all that is under `folder`, in order of name. A hidden folder is yielded, not entered.

    Links are followed, but never back into a folder that is being walked.
    """
    pending: list[tuple[Path, tuple[Path, ...]]] = [(folder, ())]
    while pending:
        path, above = pending.pop()
        if above and (is_hidden(path) or not os.path.isdir(path)):  # noqa: PTH112 (Path's may raise)
            yield path
        elif (real := resolved(path)) not in above:
            try:
                inside = sorted(path.iterdir(), key=lambda it: it.name, reverse=True)
            except OSError as error:
                raise InputError(f"Cannot read the folder {path}: {error.strerror}.") from error
            pending += [(it, (*above, real)) for it in inside]


def holds_pictures(source: Any) -> bool:
    """Say whether `source` is the path of a picture, or of a folder with one somewhere in it."""
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        return False
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's may raise)
    if not os.path.isdir(path):  # noqa: PTH112
        return is_named_as_picture(path)
    return any(is_named_as_picture(it) and not is_hidden(it) for it in walk(path))
