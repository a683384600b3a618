"""The outcome of `segment_image`."""

from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from shoal.compute.arrays import Array
from shoal.tables.paths import FilePath
from shoal.tables.wording import counted, percent, printable
from shoal.workflows.pictures.spaces import SPACES
from shoal.workflows.pictures.writing import write_picture

if TYPE_CHECKING:
    import polars as pl

_PALETTE_SIZE = 256
_PREVIEW = (640, 640)


@dataclass(frozen=True, eq=False, repr=False)
class ImageSegments:
    """The segments of a picture. Print it for the palette. A notebook shows the picture too.

    Attributes
    ----------
    k : int
        The number of segments.
    labels : ndarray of shape (height, width)
        The segment of each pixel of the upright picture, from 0 with the largest first. It is -1
        where a pixel is transparent.
    colours : ndarray of shape (k, 3)
        The red, green and blue of each segment, from 0 to 255.
    shares : ndarray of shape (k,)
        Each segment's share of what can be seen. A pixel counts as much as it is opaque.
    error : float
        The root mean square of the distances from pixels' colours to their segments', in `space`.
    opacity : ndarray of shape (height, width), or None
        That of each pixel, from 0 to 255, unless all are opaque.
    """

    labels: Array
    colours: Array
    shares: Array
    error: float
    opacity: Array | None
    space: str
    position: float
    name: str
    path: FilePath | None

    @property
    def k(self) -> int:
        return len(self.colours)

    @property
    def codes(self) -> list[str]:
        """Each segment's colour as a web page writes it, such as "#ff8000"."""
        return [f"#{bytes(colour).hex()}" for colour in self.colours.tolist()]

    def palette(self) -> "pl.DataFrame":
        """Return a row a segment: `cluster`, `colour`, `red`, `green`, `blue` and `share`."""
        import polars as pl

        channels = dict(zip(("red", "green", "blue"), self.colours.T.astype(int), strict=True))
        named = {"cluster": range(self.k), "colour": self.codes}
        return pl.DataFrame({**named, **channels, "share": self.shares})

    def to_image(self) -> Image.Image:
        """Return the picture with each pixel in its segment's colour, as a Pillow image.

        It is greyscale if the colours are, and has the transparency of the original.
        """
        is_grey = (self.colours == self.colours[:, :1]).all()
        if self.opacity is None and not is_grey and self.k <= _PALETTE_SIZE:
            image = Image.fromarray(self.labels.astype(np.uint8))
            image.putpalette(self.colours.tobytes())
            return image
        colours = self.colours[:, 0] if is_grey else self.colours
        image = Image.fromarray(colours[self.labels])
        if self.opacity is not None:
            image.putalpha(Image.fromarray(self.opacity))
        return image

    def save(self, path: FilePath) -> None:
        """Write `to_image` as a .png, .webp, .tif or .jpg file, with no metadata."""
        write_picture(self.to_image(), path, [self.path])

    @property
    def findings(self) -> list[str]:
        """What was found, in two sentences or three."""
        height, width = self.labels.shape
        count = counted(self.k, "segment" if self.position else "colour")
        features = f"{SPACES[self.space].name} colour{' and position' if self.position else ''}"
        scale = "where about 2 can just be seen" if self.space == "lab" else "in levels of 255"
        lines = [
            f"{count} in {self.name} ({width:,} x {height:,} pixels), by k-means on {features}.",
            f"Colour error {self.error:.1f} (root mean square, {scale}).",
        ]
        if self.opacity is not None:
            clear = percent(1 - float(self.opacity.mean()) / 255)
            lines.append(f"The picture is {clear} transparent. Shares are of the rest.")
        return lines

    def __repr__(self) -> str:
        rows = enumerate(zip(self.codes, map(percent, self.shares), strict=True))
        lines = [f"{number:>4}  {code}  {share:>6}" for number, (code, share) in rows]
        return "\n".join([*map(printable, self.findings), *lines])

    def _repr_png_(self) -> bytes:
        image, file = self.to_image(), BytesIO()
        image.thumbnail(_PREVIEW, Image.Resampling.NEAREST)
        image.save(file, "PNG")
        return file.getvalue()
