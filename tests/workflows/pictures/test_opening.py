"""A picture is read as a viewer shows it, or refused in one sentence."""

import struct
import zlib
from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from shoal import segment_image
from shoal.errors import InputError, ShoalError, TooLargeError
from shoal.workflows.pictures.opening import open_picture, without_pillows_warnings

NOISE = np.random.default_rng(0).integers(256, size=(24, 40, 3), dtype=np.uint8)


def saved(image, kind, **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def opened(content):
    with without_pillows_warnings():
        return open_picture(BytesIO(content), "a.png")


def shown(image, kind, **options):
    return np.asarray(opened(saved(image, kind, **options)).image).tolist()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_every_orientation_is_turned_upright(kind):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        content = saved(Image.fromarray(NOISE), kind, exif=exif)
        image = opened(content).image
        assert image.size == ((24, 40) if orientation > 4 else (40, 24))
        assert np.array_equal(image, ImageOps.exif_transpose(Image.open(BytesIO(content))))


@pytest.mark.parametrize(
    "options", [{"exif": b"Exif\0\0II*\0\x08\0\0\0\xff\xff junk"}, {"icc_profile": b"junk" * 50}]
)
def test_damaged_metadata_is_ignored(options):
    image = Image.fromarray(NOISE)
    assert shown(image, "JPEG", **options) == shown(image, "JPEG")


@pytest.mark.parametrize(("kind", "dtype"), [("PNG", "<u2"), ("TIFF", ">u2"), ("PPM", "<u2")])
def test_sixteen_bit_greys_are_scaled_and_not_clipped(kind, dtype):
    image = Image.fromarray(np.array([[2570, 25700, 51400]], dtype))
    assert shown(image, kind) == [[[10] * 3, [100] * 3, [200] * 3]]


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (np.float32([0.2, 0.4]), [51, 102]),
        (np.float32([-10, 0, 40]), [0, 51, 255]),
        (np.float32([-3e38, 3e38]), [0, 255]),
        (np.int32([1, 2, 6]), [0, 51, 255]),
        (np.int32([100_000, 200_000]), [0, 255]),
    ],
)
def test_measurements_with_no_usual_range_are_stretched(values, levels):
    assert shown(Image.fromarray(values[None]), "TIFF") == [[[level] * 3 for level in levels]]


def test_every_kind_of_transparency_becomes_opacity():
    indexed = Image.fromarray(np.uint8([[0, 1]]))
    indexed.putpalette([9, 9, 9, 255, 255, 255])
    for image, kind, options in [
        (indexed, "PNG", {"transparency": 0}),
        (indexed, "GIF", {"transparency": 0}),
        (indexed.convert("RGB"), "PNG", {"transparency": (9, 9, 9)}),
        (indexed.convert("L"), "PNG", {"transparency": 9}),
        (Image.fromarray(np.uint8([[[9, 0], [255, 255]]])), "PNG", {}),
        (Image.fromarray(np.uint16([[900, 65535]])), "PNG", {"transparency": 900}),
        (Image.fromarray(np.float32([[np.nan, 1]])), "TIFF", {}),
    ]:
        [[clear, solid]] = shown(image, kind, **options)
        assert (clear[3], solid) == (0, [255] * 4)


@pytest.mark.parametrize(
    ("mode", "ink", "kind", "colour"),
    [
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("CMYK", (255, 0, 0, 0), "TIFF", (0, 255, 255)),
        ("LAB", (255, 128, 128), "TIFF", (255, 255, 255)),
        ("1", 1, "PNG", (255, 255, 255)),
    ],
)
def test_other_modes_become_rgb(mode, ink, kind, colour):
    assert shown(Image.new(mode, (8, 8), ink), kind)[0][0] == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("opacity", [(), (100,)])
def test_a_colour_profile_is_applied(opacity):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "Swap".encode("utf-16-be"))
    image = Image.fromarray(np.uint8([[[200, 0, 0, *opacity]]]))
    assert shown(image, "PNG", icc_profile=swapped) == [[[0, 0, 200, *opacity]]]


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "MPO"])
def test_the_first_frame_is_read(kind):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    image, has_more = opened(saved(first, kind, save_all=True, append_images=[second]))
    assert image.getpixel((0, 0))[:3] == pytest.approx((255, 0, 0), abs=2)
    assert has_more == (kind != "MPO")


@pytest.mark.parametrize("side", [12_300, 60_000])
def test_a_vast_picture_is_refused_by_its_header(side):
    content = saved(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(TooLargeError, match="limit of 150,000,000 pixels"):
        opened(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


def test_a_vast_array_is_refused_before_it_is_converted():
    with pytest.raises(TooLargeError, match="limit of 150,000,000 pixels"):
        segment_image(np.broadcast_to(0.5, (100_000, 100_000, 3)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF"])
def test_a_file_that_is_cut_short_is_refused(kind):
    content = saved(Image.fromarray(NOISE), kind)
    for length in 0, 5, 30, len(content) // 2, len(content) * 9 // 10:
        with pytest.raises(InputError, match=r"a\.png is damaged"):
            opened(content[:length])


def intact_pictures():
    image, exif = Image.fromarray(NOISE), Image.Exif()
    exif[274] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tagged = {"exif": exif, "icc_profile": profile.replace(b"\0s\0R", b"\0x\0R")}
    frames = {"save_all": True, "append_images": [image.rotate(9)]}
    deep = Image.fromarray(NOISE[..., 0].astype(np.uint16) * 257)
    for kind in "JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000":
        yield from (saved(image.convert(mode), kind) for mode in ("RGB", "L"))
    yield from (saved(image, kind, **tagged) for kind in ("JPEG", "PNG", "TIFF", "WEBP"))
    yield from (saved(image, kind, **frames) for kind in ("GIF", "PNG", "TIFF", "WEBP", "MPO"))
    yield from (saved(deep, kind) for kind in ("PNG", "TIFF", "PPM"))
    yield from (saved(image.convert(mode), "TIFF") for mode in ("CMYK", "F", "1", "RGBA"))
    yield saved(image, "TIFF", compression="tiff_lzw")
    yield saved(image.convert("P"), "PNG", transparency=3)


def damaged(content, rng):
    """Overwrite, drop or repeat a few bytes, mostly in the header."""
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        start, length = int(len(content) * rng.random() ** 4), int(rng.choice([1, 1, 1, 2, 4, 30]))
        old = content[start : start + length]
        news = rng.bytes(length), rng.bytes(length), bytes(length), b"\xff" * length, b"", old * 2
        content[start : start + length] = news[rng.integers(len(news))]
    return bytes(content)


def test_any_damage_gives_an_error_of_ours_or_a_picture():
    rng, outcomes = np.random.default_rng(0), Counter()
    for content in list(intact_pictures()) * 10:
        try:
            outcomes[opened(damaged(content, rng)).image.mode] += 1
        except ShoalError:
            outcomes["refused"] += 1
    assert set(outcomes) == {"RGB", "RGBA", "refused"}


def test_postscript_is_never_run():
    with pytest.raises(InputError, match="not a JPEG"):
        opened(saved(Image.fromarray(NOISE), "EPS"))
