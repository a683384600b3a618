"""Writing a picture: whole or not at all, with pixels and nothing else."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from shoal.errors import InputError
from shoal.tables.paths import FilePath, check_destination, whole_file
from shoal.tables.wording import warn


class _Format(NamedTuple):
    name: str
    longest_side: int
    options: dict[str, Any]


# Higher levels of compression take several times as long, to save a sixth.
_PNG = _Format("PNG", 2**31 - 1, {"compress_level": 2})
_WEBP = _Format("WebP", 16_383, {"lossless": True, "method": 1, "quality": 0})
_TIFF = _Format("TIFF", 2**31 - 1, {"compression": "tiff_lzw"})
_JPEG = _Format("JPEG", 65_500, {"quality": 95, "subsampling": 0})
_FORMATS = {".png": _PNG, ".webp": _WEBP, ".tif": _TIFF, ".tiff": _TIFF}
_FORMATS |= {".jpg": _JPEG, ".jpeg": _JPEG}


def _format(path: FilePath) -> _Format:
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise InputError(
            f"Cannot write a picture to {os.fspath(path)}: the name must end in one of "
            f"{', '.join(_FORMATS)}. For a table of its colours, use `palette`."
        )
    return _FORMATS[suffix]


def check_picture_output(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse a path that `write_picture` could not write, or that is one of `inputs`."""
    check_destination(path, inputs)
    _format(path)


def write_picture(image: Image.Image, path: FilePath, inputs: Iterable[FilePath | None]) -> None:
    """Write `image` in the format that `path` ends in. None of `inputs` is replaced."""
    kind = _format(path)
    if max(image.size) > kind.longest_side:
        raise InputError(
            f"{kind.name} holds at most {kind.longest_side:,} pixels a side. Write a .png file."
        )
    if kind is _JPEG and image.has_transparency_data:
        raise InputError("JPEG cannot hold this picture's transparency. Write a .png file.")
    if kind is not _PNG and image.mode == "P":
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    with whole_file(path, inputs) as file:
        image.save(file, kind.name, **kind.options)
    if kind is _JPEG:
        warn(
            "JPEG blurs the edges between colours. A .png file keeps exactly those of the palette."
        )
