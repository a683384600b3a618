"""A plot as a picture for the page, made with no display and no trace on Matplotlib's state."""

import warnings
from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from threading import Lock
from typing import Any, NamedTuple

import matplotlib.figure
from matplotlib import style

from shoal.report.plots.style import HEIGHT, INK, MUTED, WIDTH

_PIXELS_PER_INCH = 96

_STYLE = {
    # Text stays text, which the browser sets in whatever script it is written.
    "svg.fonttype": "none",
    "svg.hashsalt": "shoal",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 11,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": INK,
    "axes.labelsize": 10.5,
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
    "savefig.dpi": 170,
}

# Matplotlib's settings are global, and two threads would each put back the other's.
_drawing = Lock()


class Figure(NamedTuple):
    """A picture, with what it shows and how to read it."""

    title: str
    caption: str
    address: str
    pixels: int

    @property
    def wide(self) -> bool:
        return self.pixels > 1.2 * WIDTH * _PIXELS_PER_INCH


def figure(
    title: str, caption: str, draw: Callable[..., Any], size: tuple[float, float] = (WIDTH, HEIGHT)
) -> Figure:
    """Return what `draw(ax=...)` draws, on a figure of `size` inches, as SVG in a data address."""
    picture = BytesIO()
    with _drawing, style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        # The font serves only to measure the text, so a letter that it lacks is still shown.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = matplotlib.figure.Figure(size, layout="constrained")
        draw(ax=canvas.subplots())
        canvas.savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    address = f"data:image/svg+xml;base64,{b64encode(picture.getvalue()).decode()}"
    return Figure(title, caption, address, round(size[0] * _PIXELS_PER_INCH))
