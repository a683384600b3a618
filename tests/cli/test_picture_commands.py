"""`shoal image`, and `shoal cluster` and `shoal assign` on a folder."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from shoal.cli.app import app


@pytest.fixture
def flag(shoal):
    pixels = np.uint8([[(255, 0, 0)] * 3 + [(0, 0, 255)]] * 2)
    Image.fromarray(pixels).save("flag.png")
    return pixels


def test_the_palette_is_printed_and_the_picture_written(shoal, flag):
    lines = shoal("image", "flag.png", "-k", 2, "-o", "out.png").stdout.splitlines()
    assert lines[0] == "2 colours in flag.png (4 x 2 pixels), by k-means on CIELAB colour."
    assert [line.split() for line in lines[-2:]] == [
        ["0", "#ff0000", "255", "0", "0", "75.0%"],
        ["1", "#0000ff", "0", "0", "255", "25.0%"],
    ]
    with Image.open("out.png") as written:
        assert np.array_equal(written.convert("RGB"), flag)


def test_a_terminal_shows_each_colour(shoal, flag, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_COLOR", raising=False)
    *_, red, blue = shoal("image", "flag.png", "-k", 2).stdout.splitlines()
    assert "\x1b[48;2;255;0;0m    " in red
    assert "\x1b[48;2;0;0;255m    " in blue


def test_from_standard_input_to_a_table_on_standard_output(flag):
    arguments = ["image", "-", "-k", "2", "--palette", "-"]
    result = CliRunner().invoke(app, arguments, input=Path("flag.png").read_bytes())
    assert result.stdout.splitlines() == [
        "cluster,colour,red,green,blue,share",
        "0,#ff0000,255,0,0,0.75",
        "1,#0000ff,0,0,255,0.25",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["flag.png", "-o", "./flag.png"], "would replace the input"),
        (["absent.png", "-o", "out.txt"], "must end in one of .png"),
        (["absent.png", "-o", "out.csv"], "--palette"),
        (["absent.png", "-o", "nowhere/out.png"], "there is no folder"),
        (["absent.png", "-o", "out.png"], "There is no file absent.png"),
        (["flag.png", "-k", "0"], "-k must be"),
        (["flag.png", "--position", "nan"], "--position must be"),
    ],
)
def test_a_refusal_writes_nothing(shoal, flag, arguments, message):
    before = Path("flag.png").read_bytes()
    assert message in shoal("image", *arguments, status=2).stderr
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_a_folder_is_clustered_saved_and_assigned(shoal):
    Path("tiles").mkdir()
    for number, colour in enumerate(["#f00", "#e00", "#d00", "#00f", "#00e"]):
        Image.new("RGB", (20, 10 + number), colour).save(f"tiles/{number}.png")
    Path("tiles/5.png").write_text("damaged")
    made = shoal("cluster", "tiles", "-k", 2, "-o", "-", "--save", "model.json")
    assert "2 segments in 5 pictures of tiles" in made.stderr
    assert "Could not read 1 picture: 5.png" in made.stderr
    cells = [line.split(",")[:2] for line in made.stdout.splitlines()[1:]]
    assert cells == [[f"{n}.png", label] for n, label in enumerate([*"00011", ""])]
    assert shoal("assign", "model.json", "tiles", "-o", "-").stdout == made.stdout
