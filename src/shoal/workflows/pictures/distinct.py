"""The distinct colours of a picture. A photo has some ten to a hundred times fewer than pixels.

Clustering them, each weighted by its pixels, has the same loss as clustering every pixel.
"""

from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import spans
from shoal.compute.kernel import kernel

_ALL_COLOURS = 1 << 24
_OPAQUE = 255
_PIXELS_AT_ONCE = 1 << 22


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
        place = place_of[colour] if opacity else 0
        if opacity and not place:
            count += 1
            place = place_of[colour] = count
            colours[count] = colour
        opacities[place] += opacity
        places[pixel] = place
    return count


def distinct_colours(rgba: Array) -> Distinct:
    """Return the visible colours of 8-bit pixels shaped (height, width, 4), as they first occur."""
    pixels = frozen(rgba.view("<u4").reshape(-1), np.uint32)
    room = min(len(pixels), _ALL_COLOURS) + 1
    place_of, places = np.zeros(_ALL_COLOURS, np.int32), np.empty(len(pixels), np.int32)
    colours, opacities = np.zeros(room, np.uint32), np.zeros(room, np.int64)
    count = 0
    for span in spans(len(pixels), _PIXELS_AT_ONCE):
        count = _enrol(pixels[span], place_of, count, colours, opacities, places[span])
    found = slice(1, count + 1)
    channels = colours[found].astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]
    return Distinct(channels, opacities[found] / _OPAQUE, places.reshape(rgba.shape[:2]))
