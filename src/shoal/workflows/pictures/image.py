"""`segment_image` from end to end: read a picture, find its colours, and label its pixels."""

import os
import sys
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from shoal.cluster.checks import random_generator, real_number
from shoal.compute.arrays import Array
from shoal.compute.parameters import one_of, whole_number
from shoal.compute.threads import Threads
from shoal.errors import InputError, TooLargeError
from shoal.tables.paths import STANDARD_STREAM, resolved
from shoal.tables.wording import warn
from shoal.workflows.pictures.distinct import distinct_colours
from shoal.workflows.pictures.opening import (
    Picture,
    check_size,
    open_picture,
    without_pillows_warnings,
)
from shoal.workflows.pictures.pixels import by_colour, by_colour_and_position
from shoal.workflows.pictures.result import ImageSegments
from shoal.workflows.pictures.spaces import SPACES

MOST_SEGMENTS = 1024

_GREATEST_POSITION = 1000


def _from_array(data: Any) -> Image.Image:
    try:
        pixels = np.asarray(data)
    except ValueError:
        pixels = np.empty(len(data), object)
    channels = pixels.shape[2:] if pixels.ndim >= 2 else None
    if channels not in ((), (1,), (2,), (3,), (4,)) or pixels.dtype.kind not in "buif":
        raise InputError(
            "`picture` must be a file, a Pillow image, or numbers shaped (height, width) or "
            f"(height, width, 1 to 4 channels), not {pixels.dtype} shaped {pixels.shape}."
        )
    check_size(pixels.shape[1], pixels.shape[0], "the picture")
    if pixels.dtype != np.uint8:
        white = 1 if pixels.dtype.kind in "bf" else 65535 if pixels.dtype == np.uint16 else 255
        if not ((pixels >= 0) & (pixels <= white)).all():
            raise InputError(f"Pixels of type {pixels.dtype} must be from 0 to {white}.")
        pixels = np.rint(pixels * np.float32(255 / white)).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if channels == (1,) else pixels)


def _read(picture: Any) -> tuple[Picture, str]:
    if not isinstance(picture, str | os.PathLike):
        image = picture if isinstance(picture, Image.Image) else _from_array(picture)
        return open_picture(image, "the picture"), "the picture"
    if picture == STANDARD_STREAM:
        return open_picture(BytesIO(sys.stdin.buffer.read()), "standard input"), "standard input"
    if resolved(picture).is_dir():
        raise InputError(
            f"{picture} is a folder. Name a picture in it, or group them with shoal cluster."
        )
    return open_picture(Path(picture).expanduser(), os.fspath(picture)), Path(picture).name


def _file_of(picture: Any) -> Path | None:
    """Return where a picture came from, in a form that outlasts a change of working folder."""
    file = picture if isinstance(picture, str | os.PathLike) else getattr(picture, "filename", "")
    return resolved(os.fsdecode(file)) if file else None


def _opacity(image: Image.Image, name: str) -> Array | None:
    if image.mode == "RGB" or (opacity := np.asarray(image.getchannel("A"))).min() == 255:
        return None
    if not opacity.any():
        raise InputError(f"Every pixel of {name} is transparent, so it has no colours to find.")
    return opacity


def _checked_position(position: Any) -> float:
    weight = real_number("position", float(position) if isinstance(position, bool) else position)
    if weight > _GREATEST_POSITION:
        raise InputError(f"`position` must be at most {_GREATEST_POSITION:,}, not {position!r}.")
    return weight


def segment_image(
    picture: Any,
    k: int = 8,
    *,
    position: float = 0,
    space: str = "lab",
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> ImageSegments:
    """Find the main colours of a picture, and give each pixel one of them.

    The picture is taken as a viewer shows it: turned upright, and in sRGB. Transparent pixels take
    no part.

    Parameters
    ----------
    picture
        A file of up to 150 million pixels, a Pillow image, or an array shaped (height, width) or
        (height, width, channels). Floats run from 0 to 1, uint16 to 65,535, and other integers
        to 255.
    k : int, default=8
        The number of segments, up to 1,024. A picture with fewer colours gets fewer, and a warning.
    position : float, default=0
        How much a pixel's place counts. At 1, the picture's longer side counts as much as the step
        from black to white. More gives more compact regions.
    space : {"lab", "rgb"}, default="lab"
        Where colours are compared: in CIELAB, which follows the eye, or as they are stored.
    random_state : int, generator or None, default=0
        The seed. None gives another result each time.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Returns
    -------
    ImageSegments
        With `.labels`, `.colours`, `.shares`, `.palette()`, `.to_image()` and `.save(path)`.

    Examples
    --------
    >>> from shoal import segment_image
    >>> pixels = [[(250, 0, 0), (254, 0, 0)], [(252, 0, 0), (0, 0, 255)]]
    >>> found = segment_image(pixels, k=2)
    >>> found.codes, found.shares.tolist(), found.labels.tolist()
    (['#fc0000', '#0000ff'], [0.75, 0.25], [[0, 0], [0, 1]])
    """
    k, position = whole_number("k", k), _checked_position(position)
    if k > MOST_SEGMENTS:
        raise TooLargeError(f"`k` is {k:,}. The limit for a picture is {MOST_SEGMENTS:,}.")
    how = SPACES[one_of("space", space, SPACES)], random_generator(random_state), Threads(n_jobs)
    with without_pillows_warnings():
        (image, has_more), name = _read(picture)
        opacity, distinct = _opacity(image, name), distinct_colours(image)
    del image
    if has_more:
        warn(f"{name} has several frames or pages. Only the first was used.")
    if position:
        found = by_colour_and_position(distinct, opacity, k, position, *how)
    else:
        found = by_colour(distinct, k, *how)
    if len(found.colours) < k:
        warn(
            f"Found {len(found.colours):,} of the {k:,} segments asked for, because {name} has no "
            f"more {'pixels' if position else 'colours'} that can be told apart."
        )
    total = found.weights.sum()
    return ImageSegments(
        found.labels,
        found.colours,
        found.weights / total,
        float(found.loss / total) ** 0.5,
        opacity,
        space,
        position,
        name,
        _file_of(picture),
    )
