"""Colour spaces: sRGB as files hold it, and CIELAB, where equal distances look about equally far.

The white is sRGB's own, D65. Lightness runs from 0 to 100, and a distance of 2 is just visible.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shoal.compute.arrays import Array

# IEC 61966-2-1. Dividing each row by its sum makes white (1, 1, 1), and keeps greys grey.
_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_XYZ /= _XYZ.sum(axis=1, keepdims=True)
_OPPONENTS = np.array([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])
_BLACK = np.array([16.0, 0, 0])
# Below its cube, the cube root gives way to its tangent.
_KNEE = 6 / 29
_SLOPE = 1 / (3 * _KNEE**2)

_LEVELS = np.arange(256) / 255
_LIGHT = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)


def to_lab(colours: Array) -> Array:
    """Return 8-bit sRGB colours, shaped (..., 3), as float32 lightness, red and yellow."""
    xyz = _XYZ.astype(np.float32) @ _LIGHT.astype(np.float32).take(colours.reshape(-1, 3).T)
    roots = np.where(xyz > _KNEE**3, np.cbrt(xyz), xyz * _SLOPE + 4 / 29)
    lab = roots.T @ _OPPONENTS.T.astype(np.float32)
    lab[:, 0] -= _BLACK[0]
    return np.asarray(lab).reshape(colours.shape)


def from_lab(lab: Array) -> Array:
    """Return the 8-bit sRGB colours of rows of CIELAB, clipped to those that it has."""
    roots = (lab + _BLACK) @ np.linalg.inv(_OPPONENTS).T
    xyz = np.where(roots > _KNEE, roots**3, (roots - 4 / 29) / _SLOPE)
    return _rounded(np.interp(xyz @ np.linalg.inv(_XYZ).T, _LIGHT, np.arange(256)))


def _as_floats(colours: Array) -> Array:
    return colours.astype(np.float32)


def _rounded(levels: Array) -> Array:
    return np.asarray(np.rint(levels), np.uint8)


class Space(NamedTuple):
    """How colours become coordinates and back. Its `extent` is how far black is from white."""

    name: str
    coordinates: Callable[[Array], Array]
    colours: Callable[[Array], Array]
    grey: Array
    """The direction of the greys, as a multiple of their first coordinate."""
    extent: float


SPACES = {
    "lab": Space("CIELAB", to_lab, from_lab, np.array([1, 0, 0]), 100.0),
    "rgb": Space("RGB", _as_floats, _rounded, np.ones(3), 255 * 3**0.5),
}
