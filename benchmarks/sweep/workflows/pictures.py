"""`segment_image`, its result, and a folder of pictures.

Pillow's quantisers do not seek the least error, so they are there for their time alone. Shoal must
have no more error than any peer, in RGB, where all of them work.
"""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import shoal
from benchmarks import albums
from benchmarks.harness import Case
from benchmarks.photos import enlarged, sample_photos
from benchmarks.sweep.workflows.scripts import case
from shoal.compute.arrays import Array

_USUAL = (1200, 900)
_SAMPLED = 10_000


def _photo(size: tuple[int, int] = _USUAL) -> Image.Image:
    return enlarged(sample_photos()["flower"], size)


def _opened(picture: Any) -> Image.Image:
    if isinstance(picture, Path):
        return Image.open(picture)
    return picture if isinstance(picture, Image.Image) else Image.fromarray(picture)


def _by_sklearn(k: int, picture: Any) -> Image.Image:
    image = _opened(picture)
    pixels = np.asarray(image, np.float32).reshape(image.width * image.height, -1)
    some = np.random.default_rng(0).choice(pixels, min(len(pixels), _SAMPLED), replace=False)
    model = KMeans(k, random_state=0).fit(some)
    labels = Image.fromarray(model.predict(pixels).astype(np.uint8).reshape(image.size[::-1]))
    labels.putpalette(
        np.broadcast_to(model.cluster_centers_.round().astype("u1"), (k, 3)).tobytes()
    )
    return labels


def _least_error(picture: Any, *painted: Image.Image) -> tuple[bool, str]:
    before, *after = (np.asarray(it.convert("RGB"), "f4") for it in (_opened(picture), *painted))
    ours, *theirs = (float(3 * np.mean((it - before) ** 2)) ** 0.5 for it in after)
    others = ", ".join(f"{error:.1f}" for error in theirs)
    return ours < 1.01 * min(theirs), f"Error {ours:.1f} against {others}"


def _colours(folder: Path) -> Iterator[Case]:
    path = folder / "photo.jpg"
    sizes = (15, 10), _USUAL, (3800, 2850)
    inputs = [(f"Pillow, {it[0]:,} x {it[1]:,}", partial(_photo, it), 16) for it in sizes]
    inputs += [
        ("array, 1,200 x 900", lambda: np.asarray(_photo()), 16),
        ("JPEG file, 1,200 x 900", lambda: _photo().save(path, quality=92) or path, 16),
        ("grey, 1,200 x 900", lambda: _photo().convert("L"), 16),
        *(("Pillow, 1,200 x 900", _photo, k) for k in (2, 256)),
    ]
    for name, make, k in inputs:
        yield case(
            f"segment_image, {name}, k={k}",
            make,
            lambda it, k=k: shoal.segment_image(it, k, space="rgb").to_image(),
            {"Pillow": lambda it, k=k: _opened(it).quantize(k), "sklearn": partial(_by_sklearn, k)},
            _least_error,
        )
    for name, options in {"CIELAB": {}, "position": {"position": 1}}.items():
        yield case(
            f"segment_image, {name}, Pillow, 1,200 x 900, k=16",
            _photo,
            partial(shoal.segment_image, k=16, **options),
            {} if options else {"Pillow": lambda it: it.quantize(16)},
            lambda _, found, *__: (found.k == 16 and found.error < 20, f"Error {found.error:.1f}"),
        )


def _results(folder: Path) -> Iterator[Case]:
    @cache
    def painted() -> tuple[shoal.ImageSegments, Image.Image]:
        found = shoal.segment_image(_photo(), 16)
        return found, found.to_image()

    def as_labelled(it: Any, image: Image.Image) -> tuple[bool, str]:
        return np.array_equal(image.convert("RGB"), it[0].colours[it[0].labels]), "The same pixels"

    ours, theirs = folder / "ours.png", folder / "theirs.png"
    name = "ImageSegments.{}, 1,200 x 900, k=16".format
    yield case(name("to_image"), painted, lambda it: it[0].to_image(), {}, as_labelled)
    yield case(
        name("save"),
        painted,
        lambda it: it[0].save(ours),
        {"Pillow": lambda it: it[1].save(theirs)},
        lambda it, *_: as_labelled(it, Image.open(ours)),
    )
    yield case(
        name("palette"),
        painted,
        lambda it: it[0].palette(),
        {"Pillow": lambda it: it[1].getcolors()},
        lambda it, palette, counts: (
            np.allclose(palette["share"] * it[0].labels.size, [count for count, _ in counts]),
            "The same shares",
        ),
    )


def _by_pixels(k: int, folder: Path) -> Array:
    pixels = [np.ravel(Image.open(file).resize((28, 28))) for file in sorted(folder.iterdir())]
    return KMeans(k, n_init=10, random_state=0).fit_predict(np.array(pixels, "f4"))


def _truer(folder: Path, *labels: Array) -> tuple[bool, str]:
    truth = [file.stem.partition("_")[2] for file in sorted(folder.iterdir())]
    ours, theirs = (adjusted_rand_score(truth, it) for it in labels)
    return ours > theirs, f"ARI {ours:.2f} against {theirs:.2f}"


def _folders(data: Path, room: Path) -> Iterator[Case]:
    def filled(folder: Path, album: albums.Album) -> Path:
        folder.mkdir()
        for number, (truth, picture) in enumerate(album):
            picture.save(folder / f"{number:04}_{truth}.png", compress_level=1)
        return folder

    for name, album, k in (
        ("150 crops", albums.crops(7, 150), 6),
        ("2,000 digits", albums.digits(data, 7), 10),
    ):
        yield case(
            f"segment, folder of {name}, k={k}",
            partial(filled, room / name, album),
            lambda folder, k=k: shoal.segment(folder, k).labels,
            {"sklearn": partial(_by_pixels, k)},
            _truer,
        )


def cases(data: Path, folder: Path) -> Iterator[Case]:
    yield from _colours(folder)
    yield from _results(folder)
    yield from _folders(data, folder)
