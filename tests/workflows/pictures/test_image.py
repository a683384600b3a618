"""`segment_image`, against plain arithmetic on every pixel."""

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from shoal.errors import InputError, ShoalWarning, TooLargeError
from shoal.workflows.pictures.image import segment_image
from shoal.workflows.pictures.spaces import SPACES, from_lab, to_lab

RED, BLUE = (200, 30, 30), (30, 30, 200)


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


def stripes(*colours):
    return np.uint8([colours]).repeat(10, axis=0).repeat(10, axis=1)


def test_cielab_has_its_published_values():
    colours = np.uint8([(255, 255, 255), (0, 0, 0), (255, 0, 0), (0, 0, 255), (119, 119, 119)])
    known = [(100, 0, 0), (0, 0, 0), (53.24, 80.09, 67.2), (32.3, 79.19, -107.86), (50.03, 0, 0)]
    np.testing.assert_allclose(to_lab(colours), known, atol=0.03)


def test_colours_come_back_from_cielab():
    colours = np.vstack([noise(5000, 3), noise(5000, 3) // 16])
    assert np.array_equal(from_lab(to_lab(colours)), colours)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("channels", [3, 4])
def test_each_pixel_has_the_nearest_colour_and_the_figures_are_of_all(space, channels):
    pixels = noise(300, 260, channels)
    found = segment_image(pixels, 6, space=space)
    weights = pixels[..., 3] / 255 if channels == 4 else np.ones(pixels.shape[:2])
    seen, place = weights > 0, SPACES[space].coordinates
    squares = ((place(pixels[seen][:, :3])[:, None] - place(found.colours)) ** 2).sum(axis=2)
    labels, weights = found.labels[seen], weights[seen]
    assert np.array_equal(found.labels == -1, ~seen)
    np.testing.assert_allclose(squares[np.arange(len(labels)), labels], squares.min(1), atol=0.01)
    np.testing.assert_allclose(found.shares, np.bincount(labels, weights) / weights.sum())
    assert (np.diff(found.shares) <= 0).all()
    assert found.error**2 == pytest.approx(np.average(squares.min(1), weights=weights), 1e-4)


def test_one_odd_pixel_is_not_lost():
    pixels = np.full((700, 700, 3), 250, np.uint8)
    pixels[::100], pixels[345, 678] = 251, RED
    assert segment_image(pixels, 2).colours[1].tolist() == list(RED)


def test_fewer_colours_than_k_are_kept_exactly():
    pixels = stripes(RED, RED, (200, 30, 31), BLUE)
    with pytest.warns(ShoalWarning, match="Found 3 of the 8 .* no more colours"):
        found = segment_image(pixels)
    assert (found.k, found.error) == (3, 0)
    assert np.array_equal(found.to_image().convert("RGB"), pixels)


@pytest.mark.parametrize("position", [0, 1])
def test_hidden_colours_take_no_part_and_opacity_is_kept(position, tmp_path):
    pixels = stripes((*RED, 255), (0, 255, 0, 0), (0, 255, 0, 0), (*BLUE, 85))
    found = segment_image(pixels, 2, position=position)
    assert found.palette().rows() == [
        (0, "#c81e1e", *RED, pytest.approx(0.75)),
        (1, "#1e1ec8", *BLUE, pytest.approx(0.25)),
    ]
    assert found.labels[0, ::10].tolist() == [0, -1, -1, 1]
    for name in "a.png", "a.webp", "a.tif":
        found.save(tmp_path / name)
        with Image.open(tmp_path / name) as image:
            written = np.asarray(image)
        assert np.array_equal(written[..., 3], pixels[..., 3])
        assert np.array_equal(written[pixels[..., 3] > 0], pixels[pixels[..., 3] > 0])
    with pytest.raises(InputError, match="JPEG cannot hold"):
        found.save(tmp_path / "a.jpg")


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("space", SPACES)
def test_grey_stays_grey(space, position):
    found = segment_image(noise(30, 30), 4, space=space, position=position)
    assert (found.k, found.to_image().mode) == (4, "L")


def test_position_parts_regions_of_one_colour():
    pixels = stripes(RED, BLUE, RED).repeat(30, axis=0).repeat(32, axis=1)
    found = segment_image(pixels, 3, position=1)
    thirds = [np.unique(third).tolist() for third in np.hsplit(found.labels, 3)]
    assert sorted(thirds) == [[0], [1], [2]]
    assert np.array_equal(found.to_image().convert("RGB"), pixels)
    assert found.error == pytest.approx(0, abs=1e-3)


def test_more_colours_than_a_palette_holds():
    pixels = noise(15, 20, 3)
    assert np.array_equal(segment_image(pixels, 300).to_image(), pixels)


@pytest.mark.parametrize("position", [0, 0.5])
def test_threads_change_nothing(position):
    one, many = (segment_image(noise(300, 300, 3), 3, position=position, n_jobs=n) for n in (1, 4))
    assert np.array_equal(one.labels, many.labels)
    assert (one.codes, one.error) == (many.codes, many.error)


def test_every_form_of_a_picture_gives_one_answer(tmp_path):
    pixels = noise(9, 7, 3)
    image = Image.fromarray(pixels)
    image.info["note"] = "mine"
    image.save(tmp_path / "a.png")
    forms = [image, tmp_path / "a.png", pixels / 255, pixels.astype(np.uint16) * 257]
    forms += [pixels.tolist(), np.asfortranarray(pixels), image.convert("RGBA")]
    assert all(segment_image(form, 3).codes == segment_image(pixels, 3).codes for form in forms)
    assert image.info == {"note": "mine"}


@pytest.mark.filterwarnings("ignore:JPEG blurs")
@pytest.mark.parametrize("source", ["in.jpg", "in.png"])
def test_no_metadata_is_passed_on(source, tmp_path):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[315] = exif.get_ifd(0x8825)[18] = "private"
    text.add_text("Comment", "private")
    private = {"exif": exif, "pnginfo": text, "comment": "private", "xmp": b"private"}
    Image.fromarray(noise(20, 20, 3)).save(tmp_path / source, **private)
    assert (tmp_path / source).read_bytes().count(b"private") >= 3
    found = segment_image(tmp_path / source, 2)
    for name in "a.png", "a.jpg", "a.webp", "a.tif":
        found.save(tmp_path / name)
        assert b"private" not in (tmp_path / name).read_bytes()


def test_the_input_is_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(noise(5, 5, 3)).save("a.png")
    (tmp_path / "link.png").symlink_to("a.png")
    with Image.open("a.png") as image:
        results = segment_image("a.png", 2), segment_image(image, 2)
    monkeypatch.chdir(tmp_path.parent)
    for found in results:
        with pytest.raises(InputError, match="would replace the input"):
            found.save(tmp_path / "link.png")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(self, file, *arguments, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.png").write_text("old")
    monkeypatch.setattr(Image.Image, "save", fail)
    with pytest.raises(InputError, match="No space left"):
        segment_image(stripes(RED), 1).save(tmp_path / "a.png")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("picture", "options", "message"),
    [
        (stripes(RED), {"k": 0}, "`k` must be"),
        (stripes(RED), {"k": 2000}, "limit for a picture is 1,024"),
        (stripes(RED), {"position": -1}, "`position` must be"),
        (stripes(RED), {"position": 1e30}, "`position` must be at most"),
        (stripes(RED), {"space": "hsv"}, "`space` must be"),
        (stripes((*RED, 0)), {}, "Every pixel of the picture is transparent"),
        (stripes(RED).astype(float), {}, "from 0 to 1"),
        (np.full((2, 2), np.nan), {}, "from 0 to 1"),
        (np.zeros((3, 8, 8)), {}, "shaped"),
        (np.zeros((0, 8)), {}, "no pixels"),
        ([[1, 2], [3]], {}, "shaped"),
        (None, {}, "shaped"),
        ("absent.png", {}, "There is no file"),
        (".", {}, "is a folder"),
    ],
)
def test_bad_input_is_named(picture, options, message):
    with pytest.raises((InputError, TooLargeError), match=message):
        segment_image(picture, **options)
