"""Collections of pictures whose classes are known. Each yields (class, picture) from a seed."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from benchmarks.photos import sample_photos

Album: TypeAlias = Iterator[tuple[int, Image.Image]]

_INKS = [(200, 40, 40), (40, 150, 60), (40, 70, 200)]
_LETTERS = list("etaoinshrdlucm   ")


def digits(data: Path, seed: int, count: int = 2000) -> Album:
    """Handwritten digits, drawn at random from mnist_10k."""
    arrays = np.load(data / "points" / "mnist_10k.npz")
    pixels, classes = arrays["X"].astype(np.uint8), arrays["y"]
    for row in np.random.default_rng(seed).choice(len(classes), count, replace=False):
        yield int(classes[row]), Image.fromarray(pixels[row].reshape(28, 28))


def _noisy(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    levels = np.asarray(picture)
    return Image.fromarray(rng.normal(levels, 4).clip(0, 255).astype(np.uint8))


def shapes(seed: int, count: int = 450) -> Album:
    """Discs, squares and triangles in three colours, of any size and place, a little turned."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        form, ink = divmod(number % 9, 3)
        size = rng.integers(80, 200, 2)
        radius = rng.uniform(0.15, 0.45) * size.min()
        picture = Image.new("RGB", size.tolist(), (int(rng.integers(225, 256)),) * 3)
        ImageDraw.Draw(picture).regular_polygon(
            (*rng.uniform(radius, size - radius).tolist(), float(radius)),
            (60, 4, 3)[form],
            rotation=rng.uniform(-10, 10),
            fill=tuple((_INKS[ink] + rng.integers(-25, 26, 3)).tolist()),
        )
        yield number % 9, _noisy(picture, rng)


def crops(seed: int, count: int = 480) -> Album:
    """Views of six parts of the sample photos, of mixed sizes, proportions and exposures."""
    rng, photos = np.random.default_rng(seed), sample_photos()
    parts = [("china", 190, 200), ("china", 480, 110), ("china", 480, 330), ("flower", 310, 220)]
    parts += [("portrait", 260, 200), ("portrait", 260, 470)]
    for number in range(count):
        name, *middle = parts[number % 6]
        centre, half = middle + rng.uniform(-30, 30, 2), rng.uniform(35, 67, 2)
        size = (half * rng.uniform(1, 8)).astype(int).tolist()
        view = photos[name].resize(size, box=(*(centre - half), *(centre + half)))
        gain = rng.uniform(0.8, 1.2)
        yield number % 6, _noisy(view.point((np.arange(768) % 256 * gain).astype(int)), rng)


def pages(seed: int, count: int = 200) -> Album:
    """Grey scans, a little askew: a letter, two columns, a ruled table, and text with a chart."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        kind, paper = number % 4, int(rng.integers(215, 256))
        page = Image.new("L", (420, 594), paper)
        draw, end = ImageDraw.Draw(page), int(rng.integers(400, 550))
        columns = [[(50, 66)], [(35, 33), (225, 33)], [(50, 9), (160, 9), (270, 9)], [(50, 66)]]
        for top in range(300 if kind == 3 else 50, end, 24 if kind == 2 else 13):
            for left, letters in columns[kind]:
                if rng.random() > 0.1:
                    draw.text((left, top), "".join(rng.choice(_LETTERS, letters)), fill=20)
                if kind == 2:
                    draw.rectangle((left - 6, top - 6, left + 104, top + 18), outline=20)
        for left in range(70, 340, 45) if kind == 3 else ():
            draw.rectangle((left, int(rng.integers(60, 230)), left + 28, 270), fill=90)
        shift = rng.integers(-20, 21, 2).tolist()
        askew = page.rotate(rng.uniform(-2, 2), Image.BICUBIC, translate=shift, fillcolor=paper)
        yield kind, _noisy(askew, rng)


def textures(seed: int, count: int = 250) -> Album:
    """Grey noise of one brightness and contrast: fine, medium, coarse, and streaked either way."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        blur = np.array([(1, 1), (3, 3), (8, 8), (1, 8), (8, 1)][number % 5]) * rng.uniform(
            0.8, 1.2
        )
        noise = gaussian_filter(rng.standard_normal((128, 128)), blur, mode="wrap")
        levels = 128 + 40 * (noise - noise.mean()) / noise.std()
        yield number % 5, Image.fromarray(levels.clip(0, 255).astype(np.uint8))
