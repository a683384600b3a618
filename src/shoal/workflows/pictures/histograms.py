"""Histograms of the edges and colours of pictures, in which a value is split between two bins.

Pictures are float32 CIELAB, shaped (pictures, 3, side, side).
"""

import math
from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel


@inline
def _slopes(plane: Array, row: int, column: int) -> tuple[Any, Any]:
    """Return the slope down and across, which at a border is one-sided."""
    above, below = max(row - 1, 0), min(row + 1, len(plane) - 1)
    left, right = max(column - 1, 0), min(column + 1, len(plane) - 1)
    half, whole = np.float32(0.5), np.float32(1)
    down = (plane[below, column] - plane[above, column]) * (half if below - above == 2 else whole)
    across = (plane[row, right] - plane[row, left]) * (half if right - left == 2 else whole)
    return down, across


@inline
def _steepest(picture: Array, row: int, column: int) -> tuple[Any, Any]:
    """Return the slopes of the steepest channel, turned to run from dark to light."""
    down, across = light_down, light_across = _slopes(picture[0], row, column)
    for tint in range(1, 3):
        tint_down, tint_across = _slopes(picture[tint], row, column)
        if tint_down * tint_down + tint_across * tint_across > down * down + across * across:
            agreement = tint_down * light_down + tint_across * light_across
            sign = math.copysign(np.float32(1), agreement)
            down, across = sign * tint_down, sign * tint_across
    return down, across


@kernel
def _vote(lab: Array, bins_a_turn: int, strengths: Array, votes: Array) -> None:
    """Write each pixel's strength, and add it to `votes`: (pictures, directions, pixels or 1)."""
    side, count, is_pooled = lab.shape[2], votes.shape[1], votes.shape[2] == 1
    for picture in range(len(lab)):
        for row in range(side):
            for column in range(side):
                down, across = _steepest(lab[picture], row, column)
                strength = strengths[picture, row, column] = np.sqrt(down * down + across * across)
                if strength:
                    place = (math.atan2(down, across) / (2 * np.pi) + 1) * bins_a_turn
                    lower, pixel = int(place), 0 if is_pooled else row * side + column
                    # The count is a power of two.
                    votes[picture, lower & (count - 1), pixel] += strength * (lower + 1 - place)
                    votes[picture, (lower + 1) & (count - 1), pixel] += strength * (place - lower)


def edges(lab: Array, count: int, *, signed: bool, pooled: bool) -> tuple[Array, Array]:
    """Return each pixel's strength of edge, and its shares in `count` directions.

    The shares are shaped (pictures, count, pixels), or if `pooled` are added up over the pixels.
    """
    strengths = np.empty(lab[:, 0].shape, np.float32)
    votes = np.zeros((len(lab), count, 1 if pooled else strengths[0].size), np.float32)
    _vote(np.ascontiguousarray(lab, np.float32), count * (1 if signed else 2), strengths, votes)
    return strengths, votes


@inline
def _between(place: float, count: int) -> tuple[int, float]:
    """Return the bin below a `place` from 0 to 1, and the share of the one above."""
    scaled = min(max(place, 0), 1) * (count - 1)
    lower = min(int(scaled), count - 2)
    return lower, scaled - lower


@kernel
def add_colours(places: Array, weights: Array, bins: Array) -> None:
    """Add `weights` to `bins`, which has an axis for the pictures and one for each channel.

    `places` is shaped (pictures, 3, pixels), and runs from 0 to 1.
    """
    for picture in range(len(places)):
        for pixel in range(places.shape[2]):
            grey, lighter = _between(places[picture, 0, pixel], bins.shape[1])
            red, redder = _between(places[picture, 1, pixel], bins.shape[2])
            yellow, yellower = _between(places[picture, 2, pixel], bins.shape[3])
            for corner in range(8):
                up, right, back = corner >> 2, (corner >> 1) & 1, corner & 1
                share = (lighter if up else 1 - lighter) * (redder if right else 1 - redder)
                share *= (yellower if back else 1 - yellower) * weights[picture, pixel]
                bins[picture, grey + up, red + right, yellow + back] += share
