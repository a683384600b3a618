"""A picture as a viewer shows it: upright, in 8-bit sRGB, with its transparency and no metadata."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from shoal.compute.memory import require_memory
from shoal.errors import InputError, ShoalError, TooLargeError

MOST_PIXELS = 150_000_000

# Pillow knows more, but hands some of them to other programs. The first five load quickest.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
# Deep greys are scaled as float64.
_BYTES_A_PIXEL, _BYTES_A_DEEP_PIXEL = 18, 40
_SMALLER = "Make a smaller copy."
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class NotAPictureError(InputError):
    """A file is in none of the formats that are read."""


class Picture(NamedTuple):
    """An `image` in mode RGB or RGBA, and whether its file has further frames or pages."""

    image: Image.Image
    has_more: bool = False


@contextmanager
def without_pillows_warnings() -> Iterator[None]:
    """Silence remarks on odd metadata, and on sizes within our limit. Start threads inside it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


def open_picture(source: Path | IO[bytes] | Image.Image, name: str, least: int = 0) -> Picture:
    """Read the first frame of a file, or the current one of an image, which is left as it is.

    Given `least`, a JPEG may be read at a fraction of its size, with sides no shorter than that.
    """
    with _explaining(name):
        if isinstance(source, Image.Image):
            check_size(*source.size, name)
            _require_room(source, name)
            return Picture(_as_shown(source.copy()))
        with Image.open(source, formats=_FORMATS) as image:
            check_size(*image.size, name)
            # The further frames of a camera's JPEG are previews and depth maps.
            has_more = image.format != "MPO" and getattr(image, "is_animated", False)
            if least:
                image.draft(None, (least, least))
            _require_room(image, name)
            image.load()
            return Picture(_as_shown(image), has_more)


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (ShoalError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise NotAPictureError(
            f"{name} is damaged, or is not a JPEG, PNG, GIF, BMP, TIFF, WebP, AVIF, JPEG 2000 or "
            "PPM picture. Save it as one of those."
        ) from None
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check the name and the folder.") from None
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    # A decoder meets damage with an error of almost any class.
    except Exception as error:
        raise InputError(f"{name} is damaged: {error}. Get another copy.") from error


def _too_large(name: str) -> TooLargeError:
    return TooLargeError(f"{name} is over the limit of {MOST_PIXELS:,} pixels. {_SMALLER}")


def check_size(width: int, height: int, name: str) -> None:
    """Refuse a picture with no pixels, or too many."""
    if width * height > MOST_PIXELS:
        raise _too_large(name)
    if not width * height:
        raise InputError(f"{name} has no pixels.")


def _require_room(image: Image.Image, name: str) -> None:
    each = _BYTES_A_DEEP_PIXEL if image.mode[0] in "IF" else _BYTES_A_PIXEL
    require_memory(each * image.width * image.height, f"Reading {name}", _SMALLER)


def _as_shown(image: Image.Image) -> Image.Image:
    turn, profile = _turn(image), image.info.get("icc_profile")
    if image.mode[0] in "IF":
        image = _in_eight_bits(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode not in (mode, "CMYK"):
        image = image.convert(mode)
    if profile:
        image = _in_srgb(image, profile, mode)
    if image.mode != mode:
        image = image.convert(mode)
    image.info = {}
    return image if turn is None else image.transpose(turn)


def _turn(image: Image.Image) -> Image.Transpose | None:
    # Viewers show a picture whose metadata is damaged as it lies.
    with suppress(Exception):
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep greys, which Pillow would clip. Numbers with no usual range are stretched."""
    values = np.asarray(image, np.float64)
    visible = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    low, high = (
        values.min(initial=np.inf, where=visible),
        values.max(initial=-np.inf, where=visible),
    )
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        low, high = 0, 65535
    elif low >= 0 and high <= 1:
        low, high = 0, 1
    levels = np.where(visible, values - low, 0) * (255 / (high - low or 1))
    grey = Image.fromarray(np.rint(levels).astype(np.uint8))
    if not visible.all():
        grey.putalpha(Image.fromarray(visible))
    return grey


def _in_srgb(image: Image.Image, profile: bytes, mode: str) -> Image.Image:
    from PIL import ImageCms

    # Viewers ignore a profile that is damaged, or that is for another kind of picture.
    with suppress(ImageCms.PyCMSError, OSError):
        own = ImageCms.ImageCmsProfile(BytesIO(profile))
        if not ImageCms.getProfileDescription(own).startswith("sRGB"):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(own, srgb, image.mode, mode).apply(image)
    return image
