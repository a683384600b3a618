"""The distinct colours of a picture. A photo has some ten to a hundred times fewer than pixels.

Clustering them, each weighted by its pixels, has the same loss as clustering every pixel.
"""

from mmap import ACCESS_COPY, mmap
from typing import NamedTuple

import numpy as np
from PIL import Image

from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import spans
from shoal.compute.kernel import kernel

_ALL_COLOURS = 1 << 24
_OPAQUE = 255
# A strip of this size stays in the cache while it is unpacked and read.
_PIXELS_AT_ONCE = 1 << 16


class Distinct(NamedTuple):
    """`colours` shaped (n, 3), the `weights` of their pixels by opacity, and each pixel's place.

    `places` has the picture's shape. It counts from 1, and is 0 where a pixel cannot be seen.
    """

    colours: Array
    weights: Array
    places: Array


@kernel
def _enrol(
    pixels: Array, place_of: Array, count: int, colours: Array, opacities: Array, places: Array
) -> int:
    """Write the `places` of some `pixels`, adding new colours after the first `count`."""
    for pixel in range(len(pixels)):
        colour, opacity = pixels[pixel] & (_ALL_COLOURS - 1), pixels[pixel] >> 24
        # With red's high bits and blue's low ones swapped, like colours share a page of the table.
        swapped = (colour ^ colour >> 12) & 0xF0
        slot = colour ^ swapped ^ swapped << 12
        place = place_of[slot] if opacity else 0
        if opacity and not place:
            count += 1
            place = place_of[slot] = count
            colours[count] = colour
        opacities[place] += opacity
        places[pixel] = place
    return count


def distinct_colours(image: Image.Image) -> Distinct:
    """Return the visible colours of an RGB or RGBA image, in the order in which they occur."""
    width, height = image.size
    room = min(width * height, _ALL_COLOURS) + 1
    # NumPy would ask for huge pages, and so clear the whole table for a picture of a few colours.
    place_of = np.frombuffer(mmap(-1, 4 * _ALL_COLOURS, access=ACCESS_COPY), np.int32)
    places = np.empty((height, width), np.int32)
    colours, opacities = np.zeros(room, np.uint32), np.zeros(room, np.int64)
    count = 0
    for rows in spans(height, _PIXELS_AT_ONCE // width):
        strip = image.crop((0, rows.start, width, rows.stop))
        packed = strip.tobytes("raw", "RGBA" if image.mode == "RGBA" else "RGBX")
        pixels = frozen(np.frombuffer(packed, "<u4"), np.uint32)
        count = _enrol(pixels, place_of, count, colours, opacities, places[rows].reshape(-1))
    found = slice(1, count + 1)
    channels = colours[found].astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]
    return Distinct(channels, opacities[found] / _OPAQUE, places)
