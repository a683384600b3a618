"""The files under a folder, and what their names say they are meant as."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shoal.errors import InputError

_READ = "jpg jpeg jpe jfif mpo png apng gif bmp ppm pgm pbm pnm tif tiff webp avif jp2 j2k"
_NOT_READ = "heic heif jxl svg psd xcf ico tga exr dcm dng cr2 cr3 nef arw orf raf rw2"
_PICTURES = frozenset(f".{suffix}" for suffix in f"{_READ} {_NOT_READ}".split())
_TABLES = frozenset(
    {".parquet", ".pq", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".npy", ".xlsx"}
)


def is_named_as_picture(path: Path) -> bool:
    """Say whether a file is meant as a picture, whether or not it can be read."""
    return path.suffix.lower() in _PICTURES


def is_named_as_page(path: Path) -> bool:
    """Say whether a browser would open a file as a page."""
    return path.name.lower().endswith((".html", ".htm"))


def _is_named_as_table(path: Path) -> bool:
    # The last suffix may be that of the compression.
    return not _TABLES.isdisjoint(map(str.lower, path.suffixes[-2:]))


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
        elif (real := Path(os.path.realpath(path))) not in above:
            try:
                inside = sorted(path.iterdir(), key=lambda it: it.name, reverse=True)
            except OSError as error:
                raise InputError(f"Cannot read the folder {path}: {error.strerror}.") from error
            pending += [(it, (*above, real)) for it in inside]


def holds_pictures(source: Any) -> bool:
    """Say whether `source` is the path of a picture, or of a folder with more of them than tables.

    A table that is named after a picture, as a.json or a.jpg.json is, holds notes on that picture.
    """
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        return False
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's may raise)
    if not os.path.isdir(path):  # noqa: PTH112
        return is_named_as_picture(path)
    files = [it for it in walk(path) if not is_hidden(it)]
    pictures = [_stem(it) for it in files if is_named_as_picture(it)]
    noted = set(pictures) if len(pictures) > 1 else set()
    return len(pictures) > sum(_is_named_as_table(it) and _stem(it) not in noted for it in files)


def _stem(path: Path) -> str:
    return path.name.partition(".")[0]


def is_read_with(folder: Path, file: Path) -> bool:
    """Say whether a `file` under `folder` is part of its data, as an earlier result is not."""
    if is_named_as_picture(file):
        return True
    return not (is_named_as_page(file) or (_is_named_as_table(file) and holds_pictures(folder)))
