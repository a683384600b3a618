"""How a picture looks, as three lists of numbers that depend on no other picture.

A picture's *subject* is the square around its edges: a figure on a plain ground wherever it lies,
or the whole of a photo. `shape` is where in the subject edges run which way, as in histograms of
oriented gradients (Dalal and Triggs 2005). `colour` is a histogram of the subject's colours.
`texture` is how strong the picture's edges are, by direction and coarseness, wherever they lie.

Each is the square root of a histogram, so that Euclidean distance is Hellinger's. They are not
scaled by their spread: among grey scans colour hardly varies, and so it hardly counts.

Saved models hold centres in these terms, so a change to any number here needs new column names.
"""

from functools import cache

import numpy as np

from shoal.compute.arrays import Array
from shoal.workflows.pictures.histograms import add_colours, edges
from shoal.workflows.pictures.spaces import to_lab

SIDE = 64
"""Pictures come squeezed into a square of this many pixels a side."""

_SUBJECT_SIDE = 32
# The subject reaches this many standard deviations from the middle of the edges.
_REACH = 2.2
# In CIELAB units a pixel. Grain is fainter than the first, and a blank area than the second.
_FAINT = 3.0
_BLANK = 0.25
_CELLS = 6
_CELL_BLUR = 0.4
_DIRECTIONS = 16
# A cell with this share of the mean cell's edges counts half as much as a full one.
_HALF_FULL = 0.3
_LIGHTNESSES = 5
_TINTS = 7
_GREATEST_TINT = 75
# A pixel this far from grey counts double, so that a figure's colour outweighs its plain ground.
_VIVID = 20
_TEXTURE_SCALES = 4
_TEXTURE_DIRECTIONS = 4
_COLOUR_WEIGHT = 0.7
_TEXTURE_WEIGHT = 1.2


def _shares(places: Array, count: int) -> Array:
    """Split each place between the bins beside it, of `count` along a new last axis but one."""
    bins = np.arange(count, dtype=np.float32)[:, None]
    gaps = np.abs(np.clip(places, 0, count - 1)[..., None, :] - bins)
    return np.asarray(np.maximum(1 - gaps, 0), np.float32)


def _roots(histograms: Array, floor: float = 0) -> Array:
    """Return the roots of each picture's shares. A total well below `floor` gives next to none."""
    flat = histograms.reshape(len(histograms), -1)
    return np.asarray(np.sqrt(flat / (flat.sum(axis=1, keepdims=True) + floor)), np.float32)


def _subject(lab: Array, strengths: Array, sizes: Array) -> Array:
    faint = np.minimum(_FAINT, strengths.max(axis=(1, 2), keepdims=True) / 2)
    # With no edge at all, the subject is the whole picture.
    marks = np.maximum(strengths - faint, 1e-6)
    profiles = np.stack([marks.sum(axis=2), marks.sum(axis=1)], axis=1)
    profiles /= profiles.sum(axis=2, keepdims=True)
    places = np.arange(SIDE, dtype=np.float32)
    middles = (profiles * places).sum(axis=2, keepdims=True)
    reaches = _REACH * np.sqrt((profiles * (places - middles) ** 2).sum(axis=2, keepdims=True))
    # The window is square in the picture's own proportions, as far as the picture goes.
    sides = sizes.astype(np.float32)[..., None]
    square = (reaches * sides).max(axis=1, keepdims=True) / sides
    steps = np.linspace(-1, 1, 2 * _SUBJECT_SIDE, dtype=np.float32)
    picks = _shares(middles + np.minimum(square, SIDE / 2) * steps, SIDE)
    picks = (picks[..., ::2] + picks[..., 1::2]) / 2
    return np.asarray(picks[:, :1].swapaxes(2, 3) @ lab @ picks[:, 1:])


@cache
def _pooling() -> Array:
    """Return the weight of each of a subject's pixels in each of its cells."""
    places = (np.arange(_SUBJECT_SIDE) + 0.5) * _CELLS / _SUBJECT_SIDE - 0.5
    nearness = np.exp(-(((places[:, None] - np.arange(_CELLS)) / _CELL_BLUR) ** 2) / 2)
    # Numbers too small for float32 to hold in full are very slow to multiply.
    return np.kron(*[nearness / nearness.sum(axis=0)] * 2).round(9).astype(np.float32)


def _shape(subject: Array) -> Array:
    cells = edges(subject, _DIRECTIONS, signed=True, pooled=False)[1] @ _pooling()
    totals = cells.sum(axis=1, keepdims=True)
    evened = cells / (totals + _HALF_FULL * totals.mean(axis=2, keepdims=True) + _BLANK)
    return _roots(evened, floor=1)


def _colour(subject: Array) -> Array:
    lab = subject.reshape(len(subject), 3, -1)
    places = (lab / _GREATEST_TINT + 1) / 2
    places[:, 0] = lab[:, 0] / 100
    bins = np.zeros((len(lab), _LIGHTNESSES, _TINTS, _TINTS))
    add_colours(places, 1 + np.sqrt(lab[:, 1] ** 2 + lab[:, 2] ** 2) / _VIVID, bins)
    return _roots(bins)


def _texture(lab: Array) -> tuple[Array, Array]:
    """Return the texture, and the strength of the edge at each pixel."""
    scales = [lab]
    while len(scales) < _TEXTURE_SCALES:
        lab = lab[:, :, ::2] + lab[:, :, 1::2]
        scales.append(lab := (lab[..., ::2] + lab[..., 1::2]) / 4)
    found = [edges(scale, _TEXTURE_DIRECTIONS, signed=False, pooled=True) for scale in scales]
    means = [votes / strengths[0].size for strengths, votes in found]
    return _roots(np.hstack(means), floor=_FAINT), found[0][0]


def looks(squares: Array, sizes: Array) -> dict[str, Array]:
    """Return the `shape`, `colour` and `texture` of some pictures, with a row for each picture.

    `squares` is 8-bit sRGB shaped (pictures, SIDE, SIDE, 3), and `sizes` has their true heights
    and widths.
    """
    lab = np.ascontiguousarray(to_lab(squares).transpose(0, 3, 1, 2))
    texture, strengths = _texture(lab)
    subject = _subject(lab, strengths, sizes)
    return {
        "shape": _shape(subject),
        "colour": _COLOUR_WEIGHT * _colour(subject),
        "texture": _TEXTURE_WEIGHT * texture,
    }
