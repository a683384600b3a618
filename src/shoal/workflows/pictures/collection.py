"""A folder of pictures as a table: a row for each, with its path and how it looks."""

import os
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from PIL import Image

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.memory import require_memory
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads
from shoal.errors import InputError, ShoalError
from shoal.tables.folders import is_hidden, is_named_as_picture, walk
from shoal.tables.paths import FilePath, resolved
from shoal.tables.table import Table
from shoal.tables.wording import counted, listed, warn
from shoal.workflows.pictures.looks import SIDE, looks
from shoal.workflows.pictures.opening import (
    NotAPictureError,
    open_picture,
    without_pillows_warnings,
)

PATH_COLUMN = "path"

_COMPONENTS = 40
_THUMBNAIL_SIDE = 96
# Behind transparency: both black and white figures show on it.
_GROUND = (190, 190, 190)
# A thumbnail, the looks, and their copies on the way to components.
_BYTES_A_PICTURE = 25_000
_FILES_AT_ONCE = 512
_LOOKS_AT_ONCE = 16
_MOST_NAMED = 5


class Collection(NamedTuple):
    """The pictures that were read, as a `table`, with the file and a small JPEG of each.

    `unread` has the `path` and the `problem` of each of the others.
    """

    table: Table
    files: list[Path]
    thumbnails: list[bytes]
    unread: pl.DataFrame

    @property
    def looks(self) -> list[str]:
        """The names of the columns that describe a picture."""
        return self.table.cells.columns[1:]

    def n_components(self, used: list[str]) -> int:
        """Say how many principal components to keep of the `used` columns."""
        if PATH_COLUMN in used:
            raise InputError(
                f"Pictures are grouped by {listed(self.looks)}, and not by their path."
            )
        width = sum(len(self.table.cells[name][0]) for name in used)
        return min(_COMPONENTS, len(self.files), width)

    def listing(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the table's `rows` without their looks, and then any pictures that are unread."""
        parts = [rows.drop(self.looks), *([self.unread] if self.unread.height else [])]
        return pl.concat(parts, how="diagonal")


class _Glance(NamedTuple):
    square: Array
    size: tuple[int, int]
    thumbnail: bytes
    has_more: bool


def _glance(file: Path, name: str) -> _Glance:
    image, has_more = open_picture(file, name, least=2 * _THUMBNAIL_SIDE)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, _GROUND), image).convert("RGB")
    square, size = image.resize((SIDE, SIDE), reducing_gap=3), (image.height, image.width)
    image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    image.save(thumbnail := BytesIO(), "JPEG", quality=80)
    return _Glance(np.asarray(square), size, thumbnail.getvalue(), has_more)


def _outcome(file: Path, name: str) -> _Glance | str | None:
    """Return a glance at a picture, or why it cannot be read, or None if it is no picture."""
    # Opening a pipe or a device might never end.
    if is_hidden(file) or (os.path.exists(file) and not file.is_file()):  # noqa: PTH110
        return None
    try:
        return _glance(file, name)
    except ShoalError as error:
        is_other = isinstance(error, NotAPictureError) and not is_named_as_picture(file)
        return None if is_other else str(error)


def _looks(glances: list[_Glance], threads: Threads) -> list[pl.DataFrame]:
    def describe(part: slice) -> pl.DataFrame:
        squares = np.stack([glance.square for glance in glances[part]])
        return pl.DataFrame(looks(squares, np.array([glance.size for glance in glances[part]])))

    return threads.map(describe, spans(len(glances), _LOOKS_AT_ONCE))


def _spelled(name: str) -> str:
    """Spell out the bytes of a file's name that are not UTF-8, which no table can hold."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _warn_of(names: list[str], noun: str, text: str) -> None:
    if names:
        warn(text.format(counted(len(names), noun), listed(names, _MOST_NAMED)))


def read_collection(source: FilePath, threads: Threads) -> Collection:
    """Read every picture under a folder, or a single one. Warnings tell of what is left out."""
    top, title = Path(source).expanduser(), _spelled(resolved(source).name or os.fspath(source))
    folder, files = (top, list(walk(top))) if top.is_dir() else (top.parent, [top])
    named = [(file, _spelled(file.relative_to(folder).as_posix())) for file in files]
    job = f"Grouping {counted(len(files), 'picture')}"
    require_memory(_BYTES_A_PICTURE * len(files), job, "Group some, and assign the rest.")
    read, thumbnails, parts, problems, others, longer = {}, [], [], {}, [], []
    for part in spans(len(named), _FILES_AT_ONCE):

        def outcome(number: int) -> _Glance | str | None:
            report(Progress("Reading pictures", number, len(named)))
            return _outcome(*named[number])

        with without_pillows_warnings():
            outcomes = threads.map(outcome, range(len(named))[part])
        for (file, name), found in zip(named[part], outcomes, strict=True):
            if found is None:
                others.append(name)
            elif isinstance(found, str):
                problems[name] = _spelled(found)
            else:
                read[file] = name
                thumbnails.append(found.thumbnail)
                longer += [name] * found.has_more
        parts += _looks([it for it in outcomes if isinstance(it, _Glance)], threads)
    if not read:
        lead = f"No picture in {title} can be read. " if top.is_dir() else ""
        raise InputError(lead + next(iter(problems.values()), f"{title} is hidden, or is no file."))
    _warn_of(others, "file", "Passed over {}, hidden or in no picture format: {}.")
    _warn_of(longer, "picture", "Used only the first frame or page of {}: {}.")
    text = "Could not read {}: {}. The whole result lists each, with its problem and no cluster."
    _warn_of(list(problems), "picture", text)
    cells = pl.concat(parts, rechunk=True).insert_column(0, pl.Series(PATH_COLUMN, read.values()))
    unread = pl.DataFrame({PATH_COLUMN: list(problems), "problem": list(problems.values())})
    return Collection(Table(cells, title, source), list(read), thumbnails, unread)
