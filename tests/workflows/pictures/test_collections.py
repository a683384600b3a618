"""Folders of pictures, through `segment`."""

import os
import re
import shutil
from base64 import b64decode

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageDraw
from sklearn.metrics import adjusted_rand_score

from benchmarks import albums
from shoal import KMeans, load, segment
from shoal.errors import InputError, ShoalWarning
from shoal.report import sheets


def fill(folder, album):
    folder.mkdir(exist_ok=True)
    classes = []
    for number, (truth, picture) in enumerate(album):
        picture.save(folder / f"{number:04}.png", compress_level=0)
        classes.append(truth)
    return np.array(classes)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """A folder whose nth picture has form n % 9 // 3 and colour n % 3."""
    fill(folder := tmp_path_factory.mktemp("shapes"), albums.shapes(0, 45))
    return folder


@pytest.fixture
def few(tmp_path):
    fill(tmp_path / "few", albums.shapes(0, 4))
    return tmp_path / "few"


@pytest.mark.parametrize(
    ("options", "truth"),
    [
        ({"k": 9}, np.arange(45) % 9),
        ({"k": 3, "columns": "shape"}, np.arange(45) % 9 // 3),
        ({"k": 3, "exclude": ["shape", "texture"]}, np.arange(45) % 3),
        ({"k": 3, "weights": {"colour": 5}, "method": "ward"}, np.arange(45) % 3),
    ],
)
def test_figures_group_by_form_and_colour_wherever_they_lie(shapes, options, truth):
    assert adjusted_rand_score(truth, segment(shapes, **options).labels) == 1


@pytest.mark.parametrize(("album", "k"), [(albums.crops, 6), (albums.textures, 5)])
def test_other_kinds_of_picture(album, k, tmp_path):
    truth = fill(tmp_path, album(0, 8 * k))
    assert adjusted_rand_score(truth, segment(tmp_path, k).labels) > 0.7


def test_digits_group_better_than_by_their_pixels(data, tmp_path):
    digits = list(albums.digits(data, 0))
    truth = fill(tmp_path, digits)
    by_pixels = KMeans(10).fit_predict(np.float32([np.ravel(picture) for _, picture in digits]))
    ours = adjusted_rand_score(truth, segment(tmp_path, 10).labels)
    assert ours > adjusted_rand_score(truth, by_pixels) + 0.05


def test_threads_change_nothing(shapes):
    assert np.array_equal(*(segment(shapes, 2, n_jobs=n).matrix for n in (1, 4)))


@pytest.mark.parametrize("count", [19, 37])
def test_copies_of_a_picture_are_never_parted(count, shapes, tmp_path):
    for number in range(count):
        shutil.copy(shapes / f"000{number % 2}.png", tmp_path / f"{number:02}.png")
    assert segment(tmp_path).labels.tolist() == [number % 2 for number in range(count)]


def test_the_look_is_that_of_the_picture_as_shown(tmp_path):
    upright = Image.new("L", (60, 90), 255)
    ImageDraw.Draw(upright).polygon([(10, 10), (50, 10), (10, 80)], fill=0)
    exif = Image.Exif()
    exif[274] = 6
    upright.save(tmp_path / "a.png")
    upright.rotate(90, expand=True).save(tmp_path / "b.png", exif=exif)
    Image.fromarray(np.asarray(upright, np.uint16) * 257).save(tmp_path / "c.png")
    for name, ink in ("d.png", 0), ("e.png", 255):
        Image.merge("LA", [Image.new("L", upright.size, ink), upright]).save(tmp_path / name)
    Image.new("RGB", (1, 1)).save(tmp_path / "f.png")
    matrix = segment(tmp_path, 2).matrix
    assert np.linalg.norm(matrix - matrix[0], axis=1).round(4).astype(bool).tolist() == [
        *[False] * 3,
        *[True] * 3,
    ]


def test_no_file_is_lost_in_silence(few):
    good = (few / "0000.png").read_bytes()
    (few / "deep" / ".previews").mkdir(parents=True)
    for name in "deep/UPPER.JPG", "no suffix", os.fsdecode(b"caf\xe9.png"), "deep/.previews/a.png":
        (few / name).write_bytes(good)
    for name, content in {"cut.png": good[:500], "empty.jpg": b"", "phone.heic": b"?"}.items():
        (few / name).write_bytes(content)
    (few / "notes.txt").write_text("words")
    (few / "gone.png").symlink_to("absent")
    (few / "deep" / "loop").symlink_to(few)
    os.mkfifo(few / "pipe.png")
    red, blue = (Image.new("RGB", (9, 9), colour) for colour in ("red", "blue"))
    red.save(few / "moving.gif", save_all=True, append_images=[blue])
    with pytest.warns(ShoalWarning) as caught:
        found = segment(few, 2)
    others, frames, unread = (str(warning.message) for warning in caught)
    assert others.endswith("deep/.previews, notes.txt, pipe.png.")
    assert frames.endswith("1 picture: moving.gif.")
    assert "4 pictures: cut.png, empty.jpg, gone.png, phone.heic" in unread
    assert found.cautions[0] == "These segments leave out 4 unreadable pictures."
    rows = found.to_polars()
    assert rows.columns == ["path", "cluster", "problem"]
    assert rows["path"][4:8].to_list() == [
        "caf\\xe9.png",
        "deep/UPPER.JPG",
        "moving.gif",
        "no suffix",
    ]
    assert rows["cluster"].to_list() == [*found.labels, *[None] * 4]
    assert rows["problem"][8].startswith("cut.png is damaged")


def test_a_saved_model_assigns_folders_and_single_pictures(shapes, tmp_path):
    found = segment(shapes, 9)
    found.save(tmp_path / "model.json")
    truth, model = fill(tmp_path / "new", albums.shapes(1, 9)), load(tmp_path / "model.json")
    assert np.array_equal(model.assign(shapes), found.labels)
    assert np.array_equal(model.assign(tmp_path / "new"), found.labels[truth])
    rows = model.apply(tmp_path / "new" / "0004.png").to_polars().rows()
    assert rows == [("0004.png", found.labels[4])]
    with pytest.raises(InputError, match="would replace the input"):
        found.save(shapes / "0000.png")


def test_what_is_no_collection_is_refused(few, tmp_path):
    with pytest.raises(InputError, match=r"is one picture.*shoal image"):
        segment(few / "0000.png")
    with pytest.raises(InputError, match="only 4"):
        segment(few, 5)
    with pytest.raises(InputError, match="cannot compare pictures"):
        segment(few, method="average", metric="jaccard")
    with pytest.raises(InputError, match="not by their path"):
        segment(few, columns="path")
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "notes.txt").write_text("words")
    with pytest.raises(InputError, match="no rows"):
        segment(tmp_path / "bad")
    (tmp_path / "bad" / "a.png").write_text("words")
    with pytest.raises(InputError, match=r"No picture in bad can be read\. a\.png is damaged"):
        segment(tmp_path / "bad")


def test_sheets_run_from_the_typical_to_the_odd_within_their_bytes(shapes, monkeypatch):
    found = segment(shapes, 2)
    for portrait, sheet in zip(found.portraits, sheets.contact_sheets(found, 2), strict=True):
        rows = [int(name[:4]) for name, _ in sheet]
        assert len(set(rows)) == min(portrait.size, 20)
        assert set(found.labels[rows]) == {portrait.number}
        mean = found.matrix[found.labels == portrait.number].mean(axis=0)
        assert (np.diff(np.linalg.norm(found.matrix[rows] - mean, axis=1)) > 0).all()
        assert sheet[0][0] == portrait.typical_name
    monkeypatch.setattr(sheets, "_MOST_BYTES", 10_000)
    addresses = [address for sheet in sheets.contact_sheets(found, 2) for _, address in sheet]
    assert 5_000 < sum(len(b64decode(it.partition(",")[2])) for it in addresses) <= 10_000


def test_the_page_has_thumbnails_with_names_as_text_and_no_metadata(few, tmp_path):
    exif = Image.Exif()
    exif[315] = "private"
    Image.new("RGB", (50, 50), "red").save(few / "photo.jpg", exif=exif, comment="private")
    shutil.move(few / "0000.png", few / '"><script>$x$.png')
    segment(few, 2).report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    thumbnails = [b64decode(it) for it in re.findall(r'"data:image/jpeg;base64,([^"]+)"', page)]
    assert len(thumbnails) == 5
    assert not any(b"private" in thumbnail for thumbnail in thumbnails)
    assert 'alt="&#34;&gt;&lt;script&gt;$x$.png"' in page


@pytest.mark.parametrize("parts", [1, 3])
def test_a_stray_picture_leaves_a_folder_of_tables_a_table(parts, tmp_path):
    for number in range(parts):
        pl.DataFrame({"x": [0.1, 0.2, 9.1, 9.3]}).write_parquet(tmp_path / f"{number}.parquet")
    Image.new("RGB", (8, 8)).save(tmp_path / "0.png")
    with pytest.warns(ShoalWarning, match=r"Passed over the pictures and pages in .*: 0\.png"):
        assert segment(tmp_path, k=2).sizes.tolist() == [2 * parts, 2 * parts]


def test_notes_on_each_picture_leave_a_folder_of_pictures_a_collection(few):
    for name in [*(f"{file.name}.json" for file in few.iterdir()), "labels.csv"]:
        (few / name).write_text("{}")
    with pytest.warns(ShoalWarning, match="Passed over 5 files"):
        assert segment(few, k=2).to_polars()["path"].to_list() == [f"000{n}.png" for n in range(4)]
